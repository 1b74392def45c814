"""Every control, in Voila and in JupyterLab, against the data that Plotly has drawn."""

import csv
import io
import re
from urllib.parse import parse_qsl
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image, ImageColor
from playwright.sync_api import expect

import prviz as pv
from prviz.figures import controls, theme
from prviz.live.links import read_link
from prviz.live.scene import scene_of
from prviz.live.state import State
from tests.browser import driving
from tests.explorers.choices import SMALL

VIEWS = pv.figures.views()


def shown_state(explorer):
    states, _ = read_link(explorer.query, [State(view, view.defaults) for view in VIEWS.values()])
    return next(iter(states.values()))


def assert_drawn(explorer):
    """The page holds what a fresh computation gives for the state that it reports."""
    state = shown_state(explorer)
    frame = state.view.frame(state.params, state.t, state.pins)
    assert explorer.panel_keys() == [panel.key for panel in frame.panels]
    for panel in scene_of(state, frame)["panels"]:
        for (name, x, y), trace in zip(explorer.traces(panel["key"]), panel["data"], strict=True):
            assert name == trace.get("name", "")
            expected = [trace.get("x", []), trace.get("y", [])]
            np.testing.assert_allclose(np.r_[x, y], np.concatenate(expected), rtol=1e-6, atol=1e-9)
    expect(explorer.message).to_have_text(frame.message)
    return state


def move_each_control(explorer):
    for name, control in shown_state(explorer).view.linkable.items():
        before = shown_state(explorer).params[name]
        with explorer.changing():
            match control:
                case controls.SeedBox():
                    explorer.press("New draw")
                case controls.Slider():
                    explorer.nudge(
                        name, "ArrowLeft" if before == control.stops[-1] else "ArrowRight"
                    )
                case controls.Choice():
                    explorer.select(
                        name, next(v for k, v in control.options.items() if k != before)
                    )
                case _:
                    explorer.field(name).locator("input").last.click()
        assert assert_drawn(explorer).params[name] != before


@pytest.fixture(params=["voila", "lab"])
def explorer(request, page):
    if request.param == "voila":
        yield request.getfixturevalue("dashboard")
        return
    driving.run_in_lab(page, request.getfixturevalue("lab"), "one.ipynb")
    yield driving.ExplorerPage(page).settle()
    driving.lab_command(page, "notebook:shutdown-kernel")


def test_the_main_explorers_controls(explorer):
    page, first = explorer.page, explorer.query
    drawn = driving.drawn_lines(explorer.panel("error"))
    move_each_control(explorer)
    assert drawn != driving.drawn_lines(explorer.panel("error"))

    explorer.type("n", 38)
    assert assert_drawn(explorer.settle(n=38)).params["m"] == 475  # m/n is 12.5 by now
    explorer.type("n", "lots")
    expect(explorer.notice).to_contain_text("n must be a whole number from 2 to 10,000")
    explorer.press("Reset")
    expect(explorer.board).to_have_attribute("data-query", first)

    explorer.type("m", 300)  # Stage 2's shading, and the inside marker, must go
    assert_drawn(explorer.settle(m=300))

    explorer.panel("path").scroll_into_view_if_needed()
    page.mouse.move(*explorer.position("path", 0.2, 1.1))
    page.mouse.down()
    explorer.settle(init="chosen")
    with explorer.changing():
        page.mouse.move(*explorer.position("path", 0.7, 0.4))
        page.mouse.up()
    x, y = explorer.trace("path", "this run")
    assert (x[0], y[0]) == pytest.approx((0.7, 0.4), abs=0.015)

    explorer.press("Pin")
    explorer.preset("Too large a step")
    assert len(assert_drawn(explorer.settle(step_size=0.35)).pins) == 1
    with explorer.changing():
        explorer.root.locator(".pv-pin button").click()
    explorer.preset("Figure 5")
    assert_drawn(explorer.settle(n=2, t=0))
    assert len(explorer.trace("region", "aᵢ")[0]) > 20


def test_the_time_cursor_and_the_exports(explorer):
    page = explorer.page
    last = len(explorer.trace("error", "error")[0]) - 1
    handle = explorer.root.locator(".pv-timeline .noUi-handle")
    expect(handle).to_have_attribute("aria-valuenow", f"{last}.0")
    explorer.press("One step back")
    explorer.settle(t=last - 1)
    handle.press("Home")
    explorer.settle(t=0)
    explorer.press("One step forward")
    assert_drawn(explorer.settle(t=1))
    play = explorer.root.locator(".widget-play button").first
    play.click()
    expect(explorer.board).to_have_attribute("data-query", re.compile(r"&t=\d\d"))
    play.click()
    page.wait_for_timeout(700)
    paused = assert_drawn(explorer.settle()).t
    page.wait_for_timeout(400)
    assert shown_state(explorer).t == paused

    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    explorer.press("Copy as code")
    expect(explorer.root.locator(".pv-sheet")).to_contain_text(f"pv.figures.trajectory(t={paused})")
    assert f"trajectory(t={paused})" in page.evaluate("navigator.clipboard.readText()")
    explorer.press("Symbols")
    expect(explorer.root.locator(".pv-sheet")).to_contain_text("the true signal")
    page.keyboard.press("Escape")
    expect(explorer.root.locator(".pv-sheet")).to_be_hidden()

    def saved(button):
        with page.expect_download() as download:
            button.click()
        return download.value.path().read_bytes()

    table = saved(explorer.root.get_by_text("CSV")).decode("utf-8-sig")
    errors = [
        float(row["y"]) for row in csv.DictReader(io.StringIO(table)) if row["series"] == "error"
    ]
    np.testing.assert_allclose(errors, explorer.trace("error", "error")[1])
    svg = ElementTree.fromstring(saved(explorer.panel("error").get_by_text("SVG")))
    assert {"The two stages", "error", "population"} <= set(svg.itertext())
    png = Image.open(io.BytesIO(saved(explorer.panel("path").get_by_text("PNG")))).convert("RGB")
    assert png.size == (1920, 1080)
    pixels = np.asarray(png)
    for colour in (theme.RUN, theme.THEORY):
        assert (pixels == ImageColor.getrgb(colour)).all(axis=-1).sum() > 2000


ALWAYS = ("landscape", "race")  # with the main explorer, these have every kind of control


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=() if name in ALWAYS else pytest.mark.full) for name in [*VIEWS][1:]],
)
def test_every_other_explorers_controls(name, page, server):
    view = VIEWS[name]
    page.goto(f"{server.url}/?{State(view, view.resolve(SMALL.get(name, {}))).to_query()}")
    explorer = driving.ExplorerPage(page).settle(view=name)
    assert_drawn(explorer)
    move_each_control(explorer)
    for index, key in enumerate(view.pointers):
        with explorer.changing():
            page.mouse.click(*explorer.position(key, 1 - 0.3 * index, 0.3))
        assert_drawn(explorer)
        if name == "landscape":  # a click must find its place
            link = dict(parse_qsl(explorer.query))
            start = float(link["alpha0"]), float(link["beta0"])
            assert start == pytest.approx([1 - 0.3 * index, 0.3], abs=0.03)
    sidebar = explorer.root.locator(".pv-sidebar")
    assert sidebar.evaluate("bar => bar.scrollHeight <= bar.clientHeight")


def test_a_phone_photo(page, server, tmp_path):
    noise = np.random.default_rng(0).integers(256, size=(3000, 4000, 3), dtype=np.uint8)
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(noise).save(tmp_path / "photo.jpg", quality=97, exif=exif)
    assert (tmp_path / "photo.jpg").stat().st_size > 10 * 2**20  # more than one message may hold
    (tmp_path / "huge.jpg").write_bytes(bytes(26_000_000))
    page.goto(f"{server.url}/?view=image&size=32")
    explorer = driving.ExplorerPage(page).settle(view="image")
    page.locator("input[type=file]").set_input_files(tmp_path / "photo.jpg")
    expect(explorer.panel("original")).to_contain_text("24 × 32")
    page.locator("input[type=file]").set_input_files(tmp_path / "huge.jpg")
    expect(explorer.notice).to_contain_text("the limit is 25 MB")


def test_jupyterlab_themes_reloads_and_reruns(page, lab):
    driving.run_in_lab(page, lab, "rerun.ipynb")
    explorer = driving.ExplorerPage(page).settle()
    counts = page.locator(".jp-OutputArea-output", has_text="explorers")
    expect(counts).to_contain_text("explorers 1")
    for _ in range(4):
        page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
    expect(counts).to_contain_text("explorers 1")
    explorer.type("n", 50)
    explorer.settle(n=50)
    driving.lab_command(page, "apputils:change-theme", theme="JupyterLab Dark")
    expect(explorer.panel("error").locator(".xtick text").first).to_have_css(
        "fill", "rgb(238, 241, 244)"
    )
    page.evaluate("jupyterapp.commands.execute('docmanager:save')")
    page.reload()
    assert_drawn(explorer.settle(n=50))
