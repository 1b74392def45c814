"""The dashboard, a lesson and a notebook, in a small site. One test worker runs them all."""

import io
import json
import re
import threading

import numpy as np
import pytest
from PIL import Image

import prviz as pv
from tests.browser import driving
from tests.browser.driving import expect
from tests.browser.serving.visiting import move_a_slider
from tests.browser.site import hosting

pytestmark = pytest.mark.xdist_group("site")


def test_only_what_the_lessons_name_is_published(her_site):
    files = her_site.folder / "jupyter/files"
    published = {path.relative_to(files).as_posix() for path in files.rglob("*.*")}
    assert published == {"her one.ipynb", "dashboard.ipynb", "helper.py", "a.svg", "data/sizes.txt"}


def test_the_dashboard(page, her_site, tmp_path):
    may_load = threading.Event()
    her_site.interfere = lambda request: "/numpy-" in request.path and not may_load.wait(60)
    page.goto(f"{her_site.url}dashboard/")
    expect(page.locator(".pv-cover .pv-panel")).to_have_count(4)
    expect(page.locator(".pv-status")).to_have_text(re.compile(r"Downloading Python: [1-9]\d%"))
    may_load.set()
    expect(page.locator(".pv-cover")).to_have_count(0)
    explorer = hosting.settled(driving.ExplorerPage(page))
    hosting.assert_same_numbers(explorer, hosting.native_scene(""))
    move_a_slider(page)
    expect(page).to_have_url(re.compile(r"/dashboard/\?.*step_size=0\.11"))
    assert page.locator(".pv-lessons a").evaluate("a => a.href") == f"{her_site.url}her%20one.html"

    page.get_by_role("button", name="Dark").click()
    expect(page.locator(".pv-dashboard")).to_have_css("background-color", "rgb(17, 17, 17)")
    explorer, scene = hosting.follow(page, "view=landscape&m=12&present=1&hide=region")
    hosting.assert_same_numbers(explorer, scene)
    expect(explorer.root).to_have_class(re.compile("pv-presenting"))

    explorer, _ = hosting.follow(page, "view=image&size=32&steps=10")
    upload = explorer.field("image").locator("input")
    upload.set_input_files({"name": "a.jpg", "mimeType": "image/jpeg", "buffer": b"no picture"})
    expect(explorer.notice).to_contain_text("This file cannot be read here")
    photo = _sideways_photo(tmp_path / "photo.png")
    upload.set_input_files(photo)
    explorer.settle(picture="yours")
    source = explorer.panel("original").locator(".js-plotly-plot").evaluate("p => p.data[0].source")
    shown = np.array(page.evaluate("async s => [...await (await fetch(s)).bytes()]", source))
    expected = pv.load_image(photo, 32)
    np.testing.assert_allclose(
        pv.load_image(io.BytesIO(shown.astype(np.uint8).tobytes())),
        expected / expected.max(),
        atol=0.02,
    )


def _sideways_photo(path):
    """In colour, partly transparent, larger than what the browser sends, and tagged as turned."""
    y, x = np.mgrid[0:1:800j, 0:1:1600j]
    pixels = np.stack([x, y, x * y, np.where(x > 0.75, 0, 1)], axis=-1)
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray((255 * pixels).astype(np.uint8)).save(path, exif=exif)
    return path


@pytest.mark.parametrize(
    ("file", "status", "reason"),
    [
        ("/manifest.json", 404, "The host answered 404 when asked for manifest.json"),
        (".wasm", 200, "The host sent a damaged copy of pyodide.asm.wasm"),
        ("/worker.js", 404, "The scripts that start it could not be downloaded"),
    ],
)
def test_a_failed_load_says_why(page, her_site, file, status, reason):
    def interfere(request):
        if file in request.path:
            request.send_response(status)
            request.end_headers()
        return file in request.path

    her_site.interfere = interfere
    page.goto(f"{her_site.url}dashboard/?view=race")
    expect(page.get_by_role("alert")).to_contain_text(f"Python could not start. {reason}")
    expect(page.locator(".pv-panel")).to_have_count(0)  # the default picture is not this link's


def test_a_lesson_reads_at_once_and_its_figures_go_live(page, her_site):
    page.goto(her_site.url)
    page.get_by_role("link", name="Her lesson").click()
    expect(page.locator(".pv-frozen .js-plotly-plot")).to_have_count(2)
    expect(page.get_by_role("link", name="the race")).to_have_attribute(
        "href", "dashboard/?view=race"
    )
    assert not [path for path in her_site.requested if "/python/" in path]

    first, second = page.locator("[data-cell]").all()
    hosting.make_live(first)
    explorer = driving.ExplorerPage(page).settle()
    with explorer.changing():
        explorer.nudge("step_size")
    assert not [path for path in her_site.requested if "/plotly-" in path]
    hosting.make_live(second)
    driving.ExplorerPage(page, 1).settle(n=37)


def test_a_notebook_runs_and_keeps_the_students_work(page, her_site):
    page.goto(f"{her_site.url}her%20one.html")
    page.get_by_role("link", name="Open as a notebook").click()
    hosting.wait_for_kernel(page)
    expect(page.get_by_alt_text("Greek")).to_have_js_property("naturalWidth", 20)
    answer = (
        "pv.exercises.check('gradient', lambda A, y, x: A.T @ (((A@x)**2 - y) * (A@x)) / len(y))"
    )
    hosting.add_cell(page, answer)
    hosting.add_cell(page, "pv.Problem.synthetic(10_000, 100_000)")
    *outputs, refusal = hosting.run_all(page)
    assert "the budget is 0.80 GB" in refusal["evalue"]
    assert [
        each for each in outputs if each["output_type"] == "error" or "Warning" in str(each)
    ] == []
    assert any("application/vnd.plotly.v1+json" in each.get("data", {}) for each in outputs)
    assert "pv-right" in str(outputs[-1])
    page.locator(".pv-explorer").first.scroll_into_view_if_needed()  # live, despite the failed cell
    explorer = driving.ExplorerPage(page).settle()
    with explorer.changing():
        explorer.nudge("step_size")

    hosting.wait_until_saved(page)
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    expect(page.get_by_text("Her lesson").first).to_be_attached()
    page.get_by_role("menuitem", name="File").click()
    with page.expect_download() as download:
        page.get_by_role("menuitem", name="Download").first.click()
    saved = json.loads(download.value.path().read_bytes())
    assert answer in ["".join(cell["source"]) for cell in saved["cells"]]
