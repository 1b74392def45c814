"""Phones, tablets, keyboards and screen readers."""

import itertools
import re

import pytest
from playwright.sync_api import expect

from tests.browser import driving

BOXES = """panel => Object.fromEntries(
  [".pv-tools", "strong", ".pv-note", ".pv-legend", ".nsewdrag"]
  .map(part => [part, panel.querySelector(part).getBoundingClientRect().toJSON()]))"""
# A swipe's momentum would otherwise carry on after the test's own scrolling.
UNTIL_STILL = """async grid => {
  let before;
  while (before !== grid.scrollLeft) {
    before = grid.scrollLeft;
    for (let frame = 0; frame < 30; frame++) await new Promise(requestAnimationFrame);
  }
}"""


def overlap(one, other):
    across = min(one["right"], other["right"]) - max(one["left"], other["left"])
    return (
        across > 0.5 and min(one["bottom"], other["bottom"]) - max(one["top"], other["top"]) > 0.5
    )


def swipe(page, start, across, down):
    session = page.context.new_cdp_session(page)
    for kind, share in [("touchStart", 0), *(("touchMove", step / 6) for step in range(1, 7))]:
        point = {"x": start[0] + share * across, "y": start[1] + share * down}
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


@pytest.mark.parametrize(("width", "height"), [(390, 844), (844, 390), (820, 1180)])
def test_a_touch_screen(width, height, browser, server):
    viewport = {"width": width, "height": height}
    page = driving.new_page(browser, viewport=viewport, has_touch=True, is_mobile=True)
    page.goto(server.url)
    explorer = driving.ExplorerPage(page).settle()
    assert page.evaluate("document.querySelector('.pv-dashboard').scrollWidth") <= width

    grid = explorer.root.locator(".pv-grid")
    swipe(page, explorer.position("path", 1, 0.8), -150, 0)
    if grid.evaluate("grid => grid.scrollWidth > grid.clientWidth"):
        page.wait_for_function("grid => grid.scrollLeft > 0", arg=grid.element_handle())
        grid.evaluate(UNTIL_STILL)
    explorer.press("Symbols")
    meaning = explorer.root.locator(".pv-sheet dd").first
    expect(meaning).to_be_in_viewport(ratio=1)
    assert meaning.bounding_box()["width"] > 200
    explorer.press("Close")
    assert "init=random" in explorer.query

    for key in reversed(explorer.panel_keys()):
        panel = explorer.panel(key)
        panel.evaluate("panel => panel.scrollIntoView({block: 'nearest', inline: 'start'})")
        expect(panel).to_be_in_viewport(ratio=0.99)
        boxes = panel.evaluate(BOXES)
        assert boxes[".nsewdrag"]["height"] >= 150
        tools = boxes.pop(".pv-tools")
        assert not any(overlap(tools, box) for box in boxes.values())
    page.touchscreen.tap(*explorer.position("path", 0.6, 0.9))
    x, y = explorer.settle(init="chosen").trace("path", "this run")
    assert (x[0], y[0]) == pytest.approx((0.6, 0.9), abs=0.02)
    page.set_viewport_size({"width": 270, "height": 844})  # a cell's width in JupyterLab on a phone
    for part in (".pv-bar", ".pv-timeline"):
        assert explorer.root.locator(part).evaluate("row => row.scrollWidth <= row.clientWidth")
    assert page.errors == []
    page.goto("about:blank")
    page.context.close()


def test_a_narrow_axis_drops_labels_that_would_collide(page, server):
    page.goto(f"{server.url}/?view=phase-transition&trials=1&steps=50")
    ticks = driving.ExplorerPage(page).settle().panel("map").locator(".xtick text:not(:empty)")
    expect(ticks).to_have_count(11)
    page.set_viewport_size({"width": 290, "height": 844})
    expect(ticks).not_to_have_count(11)
    boxes = ticks.evaluate_all("ticks => ticks.map(t => t.getBoundingClientRect().toJSON())")
    assert len(boxes) >= 5
    assert not any(overlap(*pair) for pair in itertools.pairwise(boxes))


def test_in_jupyterlab_on_a_phone_the_panels_stay_while_the_controls_scroll(page, lab):
    driving.run_in_lab(page, lab, "one.ipynb")
    explorer = driving.ExplorerPage(page).settle()
    driving.lab_command(page, "application:toggle-left-area")
    page.set_viewport_size({"width": 390, "height": 844})
    expect(explorer.board).to_have_css("position", "sticky")
    seed = explorer.root.locator(".pv-field-seed")
    seed.evaluate("field => field.scrollIntoView({block: 'end'})")
    expect(seed).to_be_in_viewport()
    expect(explorer.panel("path")).to_be_in_viewport(ratio=0.95)
    driving.lab_command(page, "notebook:shutdown-kernel")


def test_the_theme_needs_no_storage(page, server):
    denied = "Object.defineProperty(window, 'localStorage', {get() { throw new Error('denied') }})"
    page.add_init_script(denied)
    page.emulate_media(color_scheme="dark")
    page.goto(server.url)
    driving.ExplorerPage(page).settle()
    expect(page.locator("body")).to_have_attribute("data-jp-theme-light", "false")
    page.locator(".pv-theme").click()
    expect(page.locator("body")).to_have_attribute("data-jp-theme-light", "true")


def test_names_values_and_focus(dashboard):
    page, root = dashboard.page, dashboard.root
    step_size = root.get_by_role("slider", name="η step size")
    expect(step_size).to_have_attribute("aria-valuetext", "0.1")
    step_size.press("ArrowRight")
    dashboard.settle(step_size=0.11)
    expect(step_size).to_have_attribute("aria-valuetext", "0.11")
    cursor = root.get_by_role("slider", name="Time cursor")
    expect(cursor).to_have_attribute("aria-valuetext", re.compile(r"t = \d+"))
    expect(root.get_by_role("button", name="Play or pause")).to_be_visible()
    assert (
        root.get_by_role("slider", name=re.compile(".")).count()
        == root.get_by_role("slider").count()
    )

    root.get_by_title("Hide").first.focus()
    for left in (3, 2):
        page.keyboard.press("Enter")
        expect(root.locator(".pv-panel")).to_have_count(left)
        expect(root.get_by_title("Hide").first).to_be_focused()
    reveal = root.get_by_role("button", name="Reveal")
    reveal.press("Enter")
    expect(root.locator(".pv-panel")).to_have_count(3)
    expect(reveal).to_be_focused()
    page.keyboard.press("Enter")
    expect(root.get_by_title("One step forward")).to_be_focused()
