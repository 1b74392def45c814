"""Nothing that a user has set up is lost."""

import base64
import re
import subprocess
import sys
from xml.etree import ElementTree

from PIL import Image
from playwright.sync_api import expect

from tests.browser import driving


def test_reset_and_back(page, server):
    page.goto(f"{server.url}/?n=50&pin=step_size%3D0.05")
    explorer = driving.ExplorerPage(page).settle(n=50)
    explorer.press("Present")
    explorer.settle(present=1).type("n", 20)
    explorer.settle(n=20).press("Reset")
    explorer.settle(n=50, pin="step_size%3D0.05", present=1)
    expect(page).to_have_url(re.compile("n=50"))
    page.go_back()
    explorer.settle(n=20).preset("Too large a step")
    expect(page).to_have_url(re.compile("step_size=0.35"))
    page.get_by_role("button", name="Landscape").click()
    explorer.settle(view="landscape")
    page.go_back()
    explorer.settle(view="trajectory", step_size=0.35)
    page.go_back()
    explorer.settle(n=20, step_size=0.1)
    page.reload()
    explorer.settle(n=20).press("Reset")
    explorer.settle(n=50)


def test_the_theme_switch_keeps_a_photo_and_a_double_click_hides_one_panel(page, server, tmp_path):
    Image.linear_gradient("L").resize((80, 40)).save(tmp_path / "photo.png")
    page.goto(f"{server.url}/?view=image&size=16&steps=20")
    explorer = driving.ExplorerPage(page).settle(view="image")
    page.locator("input[type=file]").set_input_files(tmp_path / "photo.png")
    explorer.settle(picture="yours")
    page.get_by_role("button", name="Dark").click()
    expect(explorer.root).to_have_css("background-color", "rgb(17, 17, 17)")
    tick = explorer.panel("error").locator(".xtick text").first
    expect(tick).to_have_css("fill", "rgb(238, 241, 244)")
    expect(explorer.panel("original")).to_contain_text("16 × 8")
    expect(page).to_have_url(re.compile("theme=dark"))

    hide = explorer.root.get_by_title("Hide").first
    with explorer.changing():
        hide.click()
    hide.hover()
    page.mouse.down(click_count=2)  # the second half, on the panel that has moved up
    page.mouse.up(click_count=2)
    with explorer.changing():
        explorer.press("Pin")
    assert len(explorer.panel_keys()) == 3
    explorer.press("Reset")
    explorer.settle(picture="camera", size=16)


def test_a_reload_keeps_every_explorer_of_a_notebook(page, tmp_path):
    cell = "import prviz as pv\npv.explore('trajectory', panels=['error'], controls=['n'])"
    driving.write_notebook(tmp_path / "two.ipynb", cell, cell)
    options = ["--no-browser", "--Voila.ip=127.0.0.1", f"--port={driving.free_port()}"]
    with driving.Server(
        "voila", "two.ipynb", "--template=prviz", *options, folder=tmp_path
    ) as voila:
        page.goto(voila.url)
        first, second = (driving.ExplorerPage(page, index).settle() for index in (0, 1))
        second.type("n", 33)
        expect(page).to_have_url(re.compile("n%3D33"))
        page.reload()
        second.settle(n=33)
        first.settle(n=100)
        page.goto("about:blank")


def saved_picture(page):
    """The picture on show, read as XML; the dead widget beside it must be out of sight."""
    image = page.locator(".pv-saved img")
    expect(image).to_be_visible()
    expect(page.get_by_text("To make it live, run this cell")).to_be_visible()
    assert image.evaluate("image => image.decode().then(() => image.naturalWidth)") > 400
    svg = ElementTree.fromstring(base64.b64decode(image.get_attribute("src").split(",")[1]))
    return " ".join(svg.itertext())


def test_a_saved_notebook_shows_its_last_picture(page, lab):
    file = lab.folder / "saved.ipynb"
    driving.write_notebook(file, "import prviz as pv\npv.explore('trajectory')")
    driving.run_in_lab(page, lab, file.name)
    explorer = driving.ExplorerPage(page).settle()
    explorer.type("step_size", 5)
    expect(page.locator(".pv-saved img")).to_have_attribute("alt", re.compile("Diverged"))
    expect(page.locator(".pv-saved")).to_be_hidden()
    page.evaluate("jupyterapp.commands.execute('docmanager:save')")
    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")
    assert file.stat().st_size < 150_000
    page.reload()
    dead = page.get_by_text("Error displaying widget")
    expect(dead).to_be_attached()
    expect(dead).to_be_hidden()
    assert "Diverged" in saved_picture(page)
    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")
    page.errors.clear()  # JupyterLab's own, about the widget that it cannot find

    page.context.set_offline(True)
    for options, sentence in ([], "Diverged"), (["--execute"], "Converged"):
        convert = [sys.executable, "-m", "nbconvert", "--to=html", *options, file]
        subprocess.run(convert, check=True, capture_output=True)
        page.goto(file.with_suffix(".html").as_uri())
        assert sentence in saved_picture(page)
    page.outside.clear()  # nbconvert's template asks for its own scripts
    page.errors.clear()
