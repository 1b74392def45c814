"""The lessons as pages to read, exported or served, on a projector and on a phone."""

import re
import shutil
import subprocess
import sys

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell
from playwright.sync_api import expect

from prviz.base.lessons import NOTEBOOKS, lessons, topic
from tests.browser import driving

PHONE = {"width": 390, "height": 844}
NEEDS_EDITOR = r"Not answered yet|Shift\+Enter|\b[Rr]un (this|the|each) cell"
NEEDS_CONTROLS = r"(?i)\b(click|(?<!University )press|drag|(un)?tick|presets?)\b"
# Whatever sticks out of the screen, and is not inside something that scrolls.
OUT_OF_REACH = """(selector) => [...document.querySelectorAll(selector)].filter((node) => {
  const edge = document.documentElement.clientWidth + 1;
  const range = document.createRange();
  range.selectNodeContents(node);
  const right = Math.max(node.getBoundingClientRect().right, range.getBoundingClientRect().right);
  if (right <= edge || !node.checkVisibility()) return false;
  for (let box = node; !box.matches("body, #rendered_cells"); box = box.parentElement) {
    const scrolls = /auto|scroll/.test(getComputedStyle(box).overflowX);
    if (scrolls && box.getBoundingClientRect().right <= edge && box.scrollWidth > box.clientWidth)
      return false;
  }
  return true;
}).map((node) => node.textContent.slice(0, 60))"""


def export(folder, *options):
    command = [sys.executable, "-m", "prviz", "export", folder, *options]
    assert subprocess.run(command, capture_output=True, text=True).stderr == ""
    return folder


def unfold(page):
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")


def marks(explorer):
    """The shape and place of every curve and point, once the drawing is complete."""
    expect(explorer.locator(".pv-board")).to_have_attribute("data-state", "done")
    return explorer.locator(".scatterlayer path").evaluate_all(
        "paths => paths.map(path => path.getAttribute('d') + path.getAttribute('transform'))"
    )


def abridged_lessons(folder):
    """All of the course's text, with the code of only the first lesson and the rank-one one."""
    shutil.copytree(NOTEBOOKS, folder)
    for file in lessons():
        if topic(file) not in ("random-start", "rank-one"):
            notebook = nbformat.read(file, as_version=4)
            notebook.cells = [cell for cell in notebook.cells if cell.cell_type != "code"]
            nbformat.write(notebook, folder / file.name)
    return folder


@pytest.mark.parametrize("extent", ["abridged", pytest.param("whole", marks=pytest.mark.full)])
def test_the_exported_course(page, tmp_path, extent):
    source = NOTEBOOKS if extent == "whole" else abridged_lessons(tmp_path / "lessons")
    course = export(tmp_path / "my course", *([] if extent == "whole" else ["--lessons", source]))
    page.context.set_offline(True)
    page.set_viewport_size(PHONE)
    for file, title in lessons().items():
        page.goto((course / "index.html").as_uri())
        page.get_by_role("link", name=title, exact=True).click()
        expect(page.locator("h1")).to_contain_text(title)
        page.wait_for_load_state()
        unfold(page)
        text = page.locator("main").inner_text()
        assert not re.search(r"[$\\]", " ".join(page.locator("main p").all_inner_texts())), title
        assert page.locator("a p").count() == 0, title
        assert not re.search(NEEDS_EDITOR, text), title
        assert not re.search(NEEDS_CONTROLS, text), title
        assert page.evaluate(OUT_OF_REACH, "pre, math, img, table, .pv-panel") == [], title
        assert page.evaluate("[...document.images].every(image => image.naturalWidth)"), title
        for link in page.locator("main a:not([href^=http], [href^='#'])").all():
            assert (course / link.get_attribute("href").partition("#")[0]).exists(), title

        cells = nbformat.read(source / file.name, as_version=4).cells
        code = "".join(cell.source for cell in cells if cell.cell_type == "code")
        expect(page.locator(".pv-frozen")).to_have_count(code.count("pv.explore("))
        for explorer in page.locator(".pv-frozen:has(input:visible)").all():
            explorer.locator("input").press("Home")
            before = marks(explorer)
            explorer.locator("input").press("End")
            assert marks(explorer) not in ([], before), title


def test_exported_formulas_are_spaced_aligned_and_tagged(page, tmp_path):
    sums = " + ".join(f"a_{{{k}}}" for k in range(30))
    cells = [
        new_markdown_cell(r"$\log n$"),
        new_markdown_cell(r"$$\begin{aligned} a &= 1 \\ bbbb &= 2 + c \end{aligned} \tag{9}$$"),
        new_markdown_cell(rf"$${sums} \tag{{40a}}$$"),
        new_markdown_cell('# A heading\n\nSeen. <span class="needs-controls">Press *Play*.</span>'),
        new_code_cell(f"# {sums}"),
    ]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), tmp_path / "maths.ipynb")
    page.set_viewport_size(PHONE)
    page.goto((export(tmp_path / "out", "--lessons", tmp_path) / "maths.html").as_uri())
    assert page.evaluate("document.fonts.ready.then(all => [...all][0].status)") == "loaded"

    def boxes(selector):
        return [node.bounding_box() for node in page.locator(selector).all()]

    (log,), (n,) = boxes("mi:text-is('log')"), boxes("mi:text-is('n')")
    assert n["x"] - (log["x"] + log["width"]) > 2
    upper, lower = boxes("mo:text-is('=')")
    assert upper["x"] == pytest.approx(lower["x"], abs=0.5)
    assert upper["y"] < lower["y"]
    for tag in ("(9)", "(40a)"):
        (box,) = boxes(f"mtext:text-is('{tag}')")
        assert 300 < box["x"] < box["x"] + box["width"] <= PHONE["width"]
    assert page.evaluate(OUT_OF_REACH, "pre, math") == []
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    assert "Seen." in page.locator("main").inner_text()
    assert "Play" not in page.locator("main").inner_text()


def test_a_served_lesson_reads_on_a_phone(page, server):
    page.set_viewport_size(PHONE)
    page.goto(f"{server.url}/{next(iter(lessons())).name}")
    driving.ExplorerPage(page).settle()
    expect(page.locator("mjx-container[display]").first).to_be_visible()
    expect(page.locator(".pv-unanswered").first).to_be_attached()
    unfold(page)
    assert not re.search(NEEDS_EDITOR, page.locator("body").inner_text())
    assert page.evaluate(OUT_OF_REACH, "pre, mjx-math, img, table, .pv-panel") == []
