import os

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell

from tests.browser.serving.visiting import program
from tests.browser.site import hosting

TEXT = "# Her lesson\n\nSee [the race](dashboard.ipynb?view=race), with $x^2$. ![Greek](a.svg)"
PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" width="20" height="20"><text>α</text></svg>'
OWN_FIGURE = """from helper import first_number
pv.explore("trajectory", n=first_number("data/sizes.txt"), panels=["error"], controls=["seed"])"""
SWEEP = """def trial(ratio, seed):
    problem = pv.Problem.synthetic(10, 10 * ratio, seed=seed)
    return pv.solve(problem, seed=seed).status == "converged"

pv.sweep(trial, {"ratio": [2, 20]}, trials=2, n_jobs=2).plot()"""


def write_lessons(folder):
    """A lecturer's folder: a lesson, the files that it uses, and one that is private."""
    cells = [
        new_markdown_cell(TEXT),
        new_code_cell('import prviz as pv\n\npv.explore(panels=["path"], controls=["step_size"])'),
        new_code_cell(OWN_FIGURE),
        new_code_cell(SWEEP),
    ]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    (folder / "data").mkdir(parents=True)
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), folder / "her one.ipynb")
    (folder / "helper.py").write_text(
        "def first_number(path):\n    return int(open(path).read())\n"
    )
    (folder / "data/sizes.txt").write_text("37")
    (folder / "a.svg").write_text(PICTURE, encoding="utf-8")
    (folder / "marks.csv").write_text("student,mark\n")


def _site(tmp_path_factory, variable, own_lessons):
    """A site that an installed wheel has built, or the one in the folder that `variable` names."""
    program("npm")
    pytest.importorskip("jupyterlite_pyodide_kernel")
    if os.environ.get(variable):
        return hosting.host(os.environ[variable])
    root = tmp_path_factory.mktemp("site")
    hosting.install_wheel(root / "installed")
    write_lessons(root / "lessons")
    options = ["--lessons", root / "lessons"] if own_lessons else []
    hosting.build(root / "installed", root / "site", *options)
    return hosting.host(root / "site")


@pytest.fixture(scope="package")
def her_host(browser, tmp_path_factory):
    with _site(tmp_path_factory, "PRVIZ_HER_SITE", own_lessons=True) as server:
        yield server


@pytest.fixture
def her_site(her_host):
    her_host.requested.clear()
    yield her_host
    her_host.interfere = lambda _: False


@pytest.fixture(scope="package")
def course(browser, tmp_path_factory):
    with _site(tmp_path_factory, "PRVIZ_COURSE_SITE", own_lessons=False) as server:
        yield server
