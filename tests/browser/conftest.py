import os

import pytest

from tests.browser import driving


# Not for the whole session: other tests would find Playwright's event loop still running.
@pytest.fixture(scope="package")
def browser():
    if not driving.CHROMIUM:
        reason = "No Chromium on the path; install it, or set PRVIZ_CHROMIUM."
        pytest.fail(reason) if os.environ.get("CI") else pytest.skip(reason)
    # Repainting only part of a tile shades a curve's edge differently from a fresh load.
    with driving.chromium("--disable-partial-raster") as browser:
        yield browser


@pytest.fixture
def page(browser):
    page = driving.new_page(browser)
    yield page
    assert (page.errors, page.outside) == ([], [])
    page.goto("about:blank")  # as leaving does for a user, this frees the kernel
    page.context.close()


@pytest.fixture(scope="package")
def server(browser):
    with driving.dashboard_server() as server:
        yield server
        assert "Traceback" not in server.log


@pytest.fixture(scope="package")
def lab(browser, tmp_path_factory):
    """JupyterLab, with a one-cell notebook for each way in."""
    folder = tmp_path_factory.mktemp("lessons")
    count = "import gc, threading; gc.collect(); print('explorers', sum(type(o).__name__ == "
    count += "'Explorer' for o in gc.get_objects()), 'threads', threading.active_count())"
    rerun = "import prviz as pv\ne = pv.explore('trajectory'); e.wait(); display(e)"
    driving.write_notebook(folder / "one.ipynb", "import prviz as pv\npv.explore('trajectory')")
    driving.write_notebook(folder / "rerun.ipynb", rerun, count)
    with driving.lab_server(folder) as server:
        server.folder = folder
        yield server


@pytest.fixture
def dashboard(page, server):
    page.goto(server.url)
    return driving.ExplorerPage(page).settle()
