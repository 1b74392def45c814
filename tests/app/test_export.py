"""A lecturer exports notebooks of her own."""

import base64
import json
import os
import subprocess
import sys
from xml.etree import ElementTree

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell

from prviz.app.export import export_course
from prviz.app.formulas import formula
from prviz.app.rendering import markdown_html

DIAGRAM = b'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>'


def write(path, *cells):
    metadata = {"kernelspec": {"name": "python3", "display_name": "Hers"}}
    path.parent.mkdir(exist_ok=True)
    nbformat.write(nbformat.v4.new_notebook(cells=list(cells), metadata=metadata), path)


def export(tmp_path):
    """Run the command for a user whose own `python3` kernel has no prviz."""
    spec = {"argv": ["another-python"], "display_name": "Hers", "language": "python"}
    (tmp_path / "kernels" / "python3").mkdir(parents=True, exist_ok=True)
    (tmp_path / "kernels" / "python3" / "kernel.json").write_text(json.dumps(spec))
    command = [sys.executable, "-P", "-m", "prviz", "export", "out", "--lessons", "hers"]
    environment = os.environ | {"JUPYTER_PATH": str(tmp_path)}
    return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)


def test_her_lessons_become_pages(tmp_path):
    hers = tmp_path / "hers"
    write(hers / "week 2.ipynb", new_markdown_cell("No heading."))
    write(hers / "dashboard.ipynb", new_code_cell("1 / 0"))
    write(
        hers / "week 1.ipynb",
        new_markdown_cell("# Is m < n & more?\n\n![A](a.svg) [Next](week%202.ipynb#End)"),
        new_markdown_cell("Press Play.", metadata={"tags": ["needs-controls"]}),
        new_code_cell("import helper, prviz as pv", metadata={"tags": ["hide-input"]}),
        new_code_cell("print(helper.WORD, open('data.txt').read())"),
        new_code_cell("pv.exercises.check('gradient', ...)"),
        new_code_cell("from IPython.display import Math; Math(r'\\sqrt{7}')"),
        new_code_cell("import ipywidgets; ipywidgets.Button()"),
        new_code_cell("pv.explore('population')"),
    )
    (hers / "a.svg").write_bytes(DIAGRAM)
    (tmp_path / "ipywidgets.py").write_text("1 / 0")
    (hers / "helper.py").write_text("WORD = 'beside'")
    (hers / "data.txt").write_text("<her> notebook")
    before = {file: file.read_bytes() for file in hers.glob("*.ipynb")}
    result = export(tmp_path)
    assert (result.returncode, result.stderr) == (0, "")
    assert {file: file.read_bytes() for file in before} == before

    pages = {file.stem: file.read_text("utf-8") for file in (tmp_path / "out").glob("*.html")}
    assert set(pages) == {"index", "week 1", "week 2"}
    assert '<a href="week%201.html">Is m &lt; n &amp; more?</a>' in pages["index"]
    assert '<a href="week%202.html">week 2</a>' in pages["index"]
    for shown in (
        base64.b64encode(DIAGRAM).decode(),
        'href="week%202.html#End"',
        "beside &lt;her&gt; notebook",
        "<msqrt><mn>7</mn></msqrt>",
        "a control here, which needs Python",
        'class="pv-frozen"',
    ):
        assert shown in pages["week 1"]
    for hidden in ("Press Play", "Not answered yet", ">prviz</span>"):
        assert hidden not in pages["week 1"]


@pytest.mark.parametrize(
    ("cell", "complaint"),
    [
        (new_code_cell("1 / 0"), "cell 2 raised ZeroDivisionError"),
        (new_markdown_cell(r"$\nonsense$"), r"cannot set the formula $\nonsense$"),
    ],
    ids=["code", "formula"],
)
def test_a_fault_is_located_and_no_page_is_written(tmp_path, cell, complaint):
    write(tmp_path / "hers" / "a.ipynb", new_markdown_cell("# A"), cell)
    write(tmp_path / "hers" / "b.ipynb", new_code_cell("import time; time.sleep(600)"))
    (line,) = export(tmp_path).stderr.splitlines()
    assert line.startswith(f"prviz: a.ipynb: {complaint}")
    assert not list((tmp_path / "out").glob("*.html"))


def test_a_folder_must_hold_notebooks(tmp_path):
    with pytest.raises(FileNotFoundError, match="not a folder with notebooks"):
        export_course(tmp_path / "out", tmp_path / "missing")
    (tmp_path / "half.ipynb").write_text('{"cells": [')
    with pytest.raises(ValueError, match=r"half\.ipynb is damaged"):
        export_course(tmp_path / "out", tmp_path)


def test_an_export_leaves_a_strangers_page_alone(tmp_path):
    (tmp_path / "index.html").write_text("my site")
    with pytest.raises(FileExistsError, match="not an earlier export"):
        export_course(tmp_path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["my site"]


def test_punctuation_stays_on_the_line_of_its_formula(tmp_path):
    page = ElementTree.fromstring(markdown_html("If $a$ then ($b$).", tmp_path))
    assert ["".join(span.itertext()) for span in page.iter("span")] == ["(b)."]


@pytest.mark.parametrize(
    ("latex", "reading"),
    [
        (r"a \tag{9}", "a(9)"),
        (r"a \tag*{A}", "aA"),
        (r"a \tag{$\ast$}", "a(∗)"),
        (r"\begin{equation} a \end{equation}", "a"),
        (r"\begin{equation} \begin{split} a &= b \end{split} \tag{3} \end{equation}", "a=b(3)"),
        (r"\begin{align} a &= b \tag{1a} \\ c &= d \end{align}", "a=b(1a)c=d"),
        (r"1 \text{if$x<2$and$y$}", "1ifx<2andy"),
    ],
)
def test_a_formula_reads_as_it_does_in_jupyter(latex, reading):
    assert "".join(ElementTree.fromstring(formula(latex, display=True)).itertext()) == reading
