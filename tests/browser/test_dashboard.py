"""The dashboard as a lecturer uses it."""

import re

import pytest
from playwright.sync_api import expect

from prviz.base.lessons import lessons
from tests.browser import driving
from tests.lessons.lectures import PLANS


def test_it_fits_the_screen(dashboard):
    page = dashboard.page
    assert page.evaluate("document.documentElement.scrollHeight <= innerHeight")
    for box in page.locator(".pv-panel, .pv-field, .pv-bar button:visible").all():
        place = box.bounding_box()
        assert place["x"] + place["width"] <= 1280
        assert place["y"] + place["height"] <= 720


def test_the_address_restores_every_explorer_and_presenter_mode(dashboard):
    page = dashboard.page
    dashboard.press("Pin")
    dashboard.type("n", 40)
    trajectory = dashboard.settle(n=40).trace("error", "error")[1].tolist()
    expect(page).to_have_url(re.compile("n=40"))
    page.get_by_role("button", name="Landscape").click()
    dashboard.settle(view="landscape").press("Present")
    dashboard.press("Choose controls")
    page.get_by_role("checkbox", name="seed").click()
    dashboard.panel("basins").get_by_title("Hide").click()
    dashboard.settle(hide="basins").panel("region").get_by_title("Enlarge or restore").click()
    expect(page).to_have_url(re.compile("zoom=region"))

    page.reload()
    assert dashboard.settle(zoom="region", present=1).panel_keys() == ["region"]
    expect(dashboard.field("seed")).to_be_visible()
    expect(dashboard.field("steps")).to_be_hidden()
    with dashboard.changing():
        dashboard.press("Reveal")
    assert len(dashboard.panel_keys()) == 4
    expect(dashboard.root.get_by_title("One step forward")).to_be_focused()
    page.get_by_role("button", name="Trajectory").click()
    assert dashboard.settle(view="trajectory").trace("error", "error")[1].tolist() == trajectory
    expect(dashboard.root.locator(".pv-pin")).to_contain_text("n = 100")


def test_a_bad_link_opens_and_is_shown_as_text(page, server):
    page.goto(
        f"{server.url}/?n=1e9&m=abc&colour=1&init=<script>x=1</script>&step_size=0.2&theme=dark"
    )
    explorer = driving.ExplorerPage(page).settle(step_size=0.2, n=100)
    for text in ("n=1e9", "m=abc", "colour=1", "init=<script>x=1</script>"):
        expect(explorer.notice).to_contain_text(f"Set aside {text}")
    assert explorer.notice.evaluate("notice => notice.children.length") == 0
    expect(explorer.root).to_have_css("background-color", "rgb(17, 17, 17)")


def test_a_long_run_streams_and_gives_way(dashboard):
    dashboard.type("steps", 5000)
    dashboard.type("step_size", 0.001)
    dashboard.type("n", 1000)
    expect(dashboard.board).to_have_attribute("data-query", re.compile("n=1000&"))
    expect(dashboard.board).to_have_attribute("data-state", "running")
    dashboard.press("Stop")
    assert 1 < len(dashboard.settle().trace("error", "error")[0]) < 5000
    expect(dashboard.message).to_contain_text("Stopped early")
    dashboard.select("design", "Rademacher ±1")
    dashboard.type("n", 10_000)
    expect(dashboard.notice).to_contain_text("n can be at most 2,000")
    dashboard.press("Reset")
    expect(dashboard.message).to_contain_text("Converged")


def test_reset_returns_to_the_slide_and_stops_playing(page, server):
    page.goto(f"{server.url}/?n=50&t=0&present=1&hide=ratio")
    explorer = driving.ExplorerPage(page).settle(n=50)
    slide = explorer.query
    explorer.nudge("n")
    explorer.settle(n=60).root.locator(".widget-play button").first.click()
    expect(explorer.board).to_have_attribute("data-query", re.compile("&t=[3-9]"))
    explorer.press("Reset")
    explorer.settle(n=50).page.wait_for_timeout(600)
    assert explorer.query == slide


def test_a_lesson_opens_beside_the_dashboard(dashboard):
    page = dashboard.page
    page.get_by_text("Lessons").click()
    assert page.locator(".pv-lessons a").all_inner_texts() == list(lessons().values())
    with page.context.expect_page() as opened:
        page.locator(".pv-lessons a", has_text="How many samples?").click()
    lesson = opened.value
    driving.ExplorerPage(lesson).settle(view="image")
    expect(lesson.locator("mjx-container").first).to_be_visible()
    expect(lesson.locator(".js-plotly-plot", has_text="trials a point")).to_be_visible()
    expect(lesson.locator("details pre").first).to_be_hidden()
    lesson.get_by_text("Solution", exact=True).first.click()
    expect(lesson.locator("details pre").first).to_contain_text("def trial")
    lesson.goto("about:blank")
    with dashboard.changing():
        dashboard.nudge("step_size")


@pytest.mark.full
@pytest.mark.parametrize("plan", PLANS, ids=["first", "second", "third"])
def test_a_lecture_plan_plays_through(plan, page, server):
    for *_, link, says in plan:
        page.goto(f"{server.url}/?{link}")
        explorer = driving.ExplorerPage(page).settle(present=1)
        if "&t=0" in link:
            expect(explorer.message).to_be_empty()
            explorer.scrub("End")
        expect(explorer.message).to_contain_text(says)
        expect(explorer.notice).to_be_hidden()
        hidden = "".join(re.findall("hide=([^&]*)", link)).split(",")
        for _ in filter(None, hidden):
            with explorer.changing():
                explorer.press("Reveal")
        assert set(hidden) - {""} <= set(explorer.panel_keys())
