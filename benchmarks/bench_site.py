"""A site's dashboard, beside an untuned JupyterLite, an exported page and the native dashboard."""

import gzip
import hashlib
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import unquote, urlencode, urlsplit

from benchmarks.bench_dashboard import slider_to_paint, timed_page
from benchmarks.harness import Row
from prviz.app.copies import write_whole
from prviz.app.site import downloads
from prviz.app.site.runtime import npm_files
from prviz.figures import views
from tests.browser import driving
from tests.browser.site import hosting

LOADS = 3
SLIDER = ".pv-field-step_size .noUi-handle"
PICTURE = "document.querySelectorAll('.pv-plot .js-line').length > 3"
LIVE = f"!document.querySelector('.pv-cover') && document.querySelector('{SLIDER}') && {PICTURE}"
REPL = {"kernel": "python", "hideCodeInput": 1, "showBanner": 0}
REPL["code"] = "import prviz; prviz.dashboard()"
IPYTHON_NEEDS = """asttokens executing ipython-pygments-lexers jedi matplotlib-inline parso
    prompt-toolkit pure-eval pygments stack-data traitlets wcwidth"""
PRVIZ_NEEDS = "anywidget ipywidgets narwhals numpy packaging plotly psygnal typing-extensions"


def run(*arguments, folder):
    subprocess.run([sys.executable, "-m", *arguments], cwd=folder, check=True, stdout=sys.stderr)


def build_untuned(folder):
    """JupyterLite as it comes, with Pyodide and the same wheels beside it, all unchanged."""
    static = folder / "static/pyodide"
    pyodide = npm_files(downloads.fetch_npm_packages()["pyodide"])
    for name, content in pyodide.items():
        write_whole(static / name, content)
    run("pip", "wheel", "--quiet", "--no-deps", hosting.REPOSITORY, folder=folder)
    wheels = downloads.fetch_wheels() | {"prviz": next(folder.glob("prviz-*.whl"))}
    needs = {"ipython": IPYTHON_NEEDS, "jedi": "parso", "prviz": PRVIZ_NEEDS}
    lock = json.loads(pyodide["pyodide-lock.json"]) | {"packages": {}}
    for name, wheel in wheels.items():
        write_whole(static / wheel.name, wheel.read_bytes())
        lock["packages"][name] = {
            "name": name,
            "version": wheel.name.split("-")[1],
            "file_name": wheel.name,
            "sha256": hashlib.sha256(wheel.read_bytes()).hexdigest(),
            "package_type": "package",
            "install_dir": "site",
            "depends": needs.get(name, "").split(),
            "imports": [name],
        }
    write_whole(static / "pyodide-lock.json", json.dumps(lock).encode())
    wheels["prviz"].unlink()
    run("jupyterlite_core", "build", "--output-dir", "site", folder=folder)
    return folder / "site"


def load(browser, server, path, *conditions):
    """Seconds until each condition holds in a browser with an empty cache, and the page."""
    server.requested.clear()
    page = timed_page(browser)
    page.goto(server.url + path, wait_until="commit")
    scripts = [f"({condition}) && performance.now()" for condition in conditions]
    times = [page.wait_for_function(s, timeout=hosting.PATIENCE).json_value() for s in scripts]
    return [time / 1000 for time in times], page


def compressed_megabytes(server):
    """What a host that compresses would have sent for the latest load."""
    paths = {unquote(urlsplit(path).path.removeprefix(hosting.PREFIX)) for path in server.requested}
    files = [server.folder / path for path in paths if not path.startswith("/")]
    files = [file / "index.html" if file.is_dir() else file for file in files]
    return sum(len(gzip.compress(file.read_bytes(), 6)) for file in files if file.is_file()) / 1e6


def move(page):
    page.wait_for_timeout(4000)
    latency = slider_to_paint(page, page.locator(SLIDER), moves=32)
    page.context.close()
    return latency


def until_finished(page):
    """For each explorer but the first, the seconds from a click on its tab to its last frame."""
    seconds = {}
    for name, view in list(views().items())[1:]:
        start = time.perf_counter()
        page.get_by_role("button", name=view.title, exact=True).click()
        board = page.locator(f".pv-board[data-query^='view={name}'][data-state='done']")
        board.wait_for(timeout=hosting.PATIENCE)
        seconds[view.title] = time.perf_counter() - start
    return seconds


def measure():
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        (root / "lessons").mkdir()
        driving.write_notebook(root / "lessons/one.ipynb", "import prviz as pv\npv.explore()")
        run("prviz", "site", "site", "--lessons", "lessons", folder=root)
        run("prviz", "export", "export", "--lessons", "lessons", folder=root)
        with (
            driving.chromium() as browser,
            hosting.host(root / "site") as site,
            hosting.host(root / "export") as export,
            hosting.host(build_untuned(root / "untuned")) as untuned,
        ):
            yield from compare(browser, site, export, untuned)


def compare(browser, site, export, untuned):
    visits = [
        (export, "one.html", PICTURE),
        (site, "dashboard/", PICTURE, LIVE),
        (untuned, f"repl/index.html?{urlencode(REPL)}", LIVE),
    ]
    rounds, moves = [], {}
    for number in range(LOADS):  # in turns, so that a busy moment slows all three
        rounds.append([])
        for visit in visits:
            times, page = load(browser, *visit)
            rounds[-1] += times
            if number == LOADS - 1 and visit[0] is not export:
                moves[visit[0]] = move(page)
            page.context.close()
    static, picture, live, untuned_live = map(statistics.median, zip(*rounds, strict=True))
    with driving.dashboard_server() as server:
        page = timed_page(browser)
        page.goto(server.url)
        driving.ExplorerPage(page).settle()
        native_waits = until_finished(page)
        page.goto(server.url)
        driving.ExplorerPage(page).settle()
        native = move(page)

    size, untuned_size = compressed_megabytes(site), compressed_megabytes(untuned)
    yield Row("First picture, against an exported page", picture, "s", static, speedup=1)
    yield Row("Live, against untuned JupyterLite", live, "s", untuned_live, speedup=2)
    yield Row("Compressed download, against the same", size, "MB", untuned_size, at_most=25)
    yield Row("Slider to paint, against the same", moves[site], baseline=moves[untuned])
    yield Row("Slider to paint, against native", moves[site], baseline=native, speedup=0.5)
    _, page = load(browser, site, "dashboard/", LIVE)
    for title, seconds in until_finished(page).items():
        yield Row(f"{title}, to its last frame, against native", seconds, "s", native_waits[title])
