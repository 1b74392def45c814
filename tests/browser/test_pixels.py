"""Whatever the user has done, the page at rest has the pixels of a fresh load of its address."""

import contextlib
import io
import os
import random
import tempfile
from pathlib import Path

import pytest
from PIL import Image, ImageChops
from playwright.sync_api import expect

import prviz as pv
from prviz.figures import controls
from prviz.live.state import State
from tests.browser import driving
from tests.explorers.choices import SMALL

VIEWS = pv.figures.views()
SEED = os.environ.get("PRVIZ_TEST_SEED", "")  # set it to try other sequences
SCREENS = [(1280, 720), (1024, 640), (1500, 900), (820, 1180), (390, 844), (844, 390)]
SLOWDOWN = 3
MOVES = 12


@contextlib.contextmanager
def slow_machine(page):
    """Throttling keeps a whole core spinning, so it lasts no longer than it must."""
    session = page.context.new_cdp_session(page)
    session.send("Emulation.setCPUThrottlingRate", {"rate": SLOWDOWN})
    yield
    session.send("Emulation.setCPUThrottlingRate", {"rate": 1})


def picture(explorer):
    explorer.page.mouse.move(0, 0)
    explorer.board.evaluate(
        """board => {
          document.activeElement.blur();
          document.querySelectorAll(".pv-grid, .pv-dashboard").forEach(n => n.scrollTo(0, 0));
        }"""
    )
    shot = explorer.settle().board.screenshot(animations="disabled")
    return Image.open(io.BytesIO(shot)).convert("RGB")


def come_to_rest(explorer):
    """Python answers in order, so once a sheet has opened and closed, it has heard everything."""
    sheet = explorer.root.locator(".pv-sheet")
    explorer.press("Symbols")
    expect(sheet).to_be_visible()
    explorer.press("Close")
    expect(sheet).to_be_hidden()
    explorer.settle()
    if explorer.notice.text_content() and explorer.board.get_attribute("data-state") == "done":
        explorer.scrub("End")  # an address does not hold a refusal, and any change ends it
        expect(explorer.notice).to_be_hidden()
    explorer.page.wait_for_function(
        "({dataset}) => location.search === `?${dataset.query}` && /done|fail/.test(dataset.state)",
        arg=explorer.board.element_handle(),
    )


def assert_like_a_fresh_load(explorer):
    come_to_rest(explorer)
    page = explorer.page
    fresh = page.context.new_page()
    fresh.set_viewport_size(page.viewport_size)
    fresh.goto(page.url)
    loaded = driving.ExplorerPage(fresh)
    expect(loaded.board).to_have_attribute("data-query", explorer.query)
    ours, theirs = picture(explorer), picture(loaded)
    fresh.goto("about:blank")
    fresh.close()
    if ours.size != theirs.size or ImageChops.difference(ours, theirs).getbbox():
        folder = Path(tempfile.mkdtemp())
        ours.save(folder / "used.png")
        theirs.save(folder / "fresh.png")
        pytest.fail(f"The pictures of {page.url} differ: see {folder}.")


def click_any(rng, buttons):
    """Without waiting for the page, which may be about to replace them."""
    buttons.evaluate_all(
        "(nodes, share) => nodes[Math.floor(share * nodes.length)]?.click()", rng.random()
    )


def random_move(explorer, view, rng):
    page, root = explorer.page, explorer.root
    sliders = [name for name, kind in view.linkable.items() if type(kind) is controls.Slider]
    kinds = ["slide"] * 4 + ["point"] * 2 + ["refusal", "resize", "resize", "pin", "unpin"]
    match rng.choice([*kinds, "hide", "enlarge", "reveal", "reset", "present", "cursor"]):
        case "slide":
            handle = explorer.field(rng.choice(sliders)).locator(".noUi-handle")
            for _ in range(rng.randint(1, 3)):
                key = rng.choice(["ArrowLeft", "ArrowRight"])
                handle.dispatch_event("keydown", {"key": key})
        case "point":
            boxes = root.locator(".pv-pointer").evaluate_all(
                "frames => frames.map(frame => frame.getBoundingClientRect().toJSON())"
            )
            across, down = rng.uniform(0.3, 0.8), rng.uniform(0.2, 0.6)
            for box in boxes[-2:][:1]:
                page.mouse.click(box["x"] + across * box["width"], box["y"] + down * box["height"])
        case "refusal":
            explorer.field(rng.choice(sliders)).locator("input").evaluate(
                "b => { b.value = 'abc'; b.dispatchEvent(new Event('change', {bubbles: true})) }"
            )
        case "resize":
            width, height = rng.choice(SCREENS)
            page.set_viewport_size({"width": width, "height": height})
        case "unpin":
            click_any(rng, root.locator(".pv-pin button"))
        case kind:
            titles = {
                "pin": "Keep this run",
                "hide": "Hide",
                "enlarge": "Enlarge",
                "reveal": "Show the next",
                "reset": "Return to",
                "present": "Switch presenter",
                "cursor": "One step back",
            }
            click_any(rng, root.locator(f'button[title^="{titles[kind]}"]'))


def open_small(page, server, name):
    view = VIEWS[name]
    page.goto(f"{server.url}/?{State(view, view.resolve(SMALL.get(name, {}))).to_query()}")
    return driving.ExplorerPage(page).settle(view=name)


@pytest.mark.parametrize("name", VIEWS)
def test_random_use_on_a_slow_machine(name, page, server):
    rng = random.Random(name + SEED)
    explorer = open_small(page, server, name)
    with slow_machine(page):
        for _ in range(MOVES):
            random_move(explorer, VIEWS[name], rng)
        explorer.settle()
    assert_like_a_fresh_load(explorer)


@pytest.mark.parametrize(("name", "key"), [("phase-transition", "map"), ("landscape", "basins")])
def test_a_click_leaves_a_heatmap_in_place(name, key, page, server):
    explorer = open_small(page, server, name)
    with explorer.changing():
        page.mouse.click(*explorer.position(key, 1, 1))
    expect(explorer.panel(key).locator(".heatmaplayer image")).to_be_visible()
    assert_like_a_fresh_load(explorer)


def test_plots_are_whole_after_their_room_changes_in_mid_move(page, server):
    with slow_machine(page):
        page.goto(f"{server.url}/?view=trajectory&step_size=0.16&hide=ratio,region&t=27")
        explorer = driving.ExplorerPage(page).settle(t=27)
    opened = picture(explorer)
    explorer.type("n", "abc")
    expect(explorer.notice).to_be_visible()
    explorer.type("step_size", 0.2)
    explorer.settle(step_size=0.2).panel("path").get_by_title("Enlarge").click()
    explorer.nudge("step_size")
    explorer.settle(zoom="path", step_size=0.21).press("Reset")
    assert not ImageChops.difference(opened, picture(explorer.settle(t=27))).getbbox()
    assert_like_a_fresh_load(explorer)


def test_a_sketch_is_close_to_plotlys_drawing(dashboard):
    whole = picture(dashboard)
    page = dashboard.page
    with dashboard.changing():
        dashboard.press("One step back")
    page.evaluate("() => { Plotly.react = () => { throw 'held' }; onerror = () => true }")
    dashboard.press("One step forward")
    expect(dashboard.board).to_have_attribute("data-state", "moving")
    page.mouse.move(0, 0)
    sketched = Image.open(io.BytesIO(dashboard.board.screenshot())).convert("RGB")
    assert dashboard.root.locator(".pv-sketching").count() >= 2
    differences = ImageChops.difference(whole, sketched).convert("L").histogram()
    assert sum(differences[64:]) < 0.002 * sum(differences)
    page.errors.clear()
