"""The whole course in a browser. It is slow, so it runs only with --full."""

import os
import re
import shutil

import nbformat
import pytest

import prviz as pv
from prviz.base.lessons import lessons
from prviz.explorers.problems import MOST_STORED
from prviz.live.controller import Controller
from prviz.live.state import State
from tests.browser import driving
from tests.browser.driving import expect
from tests.browser.serving import test_other_browsers as other
from tests.browser.site import hosting
from tests.browser.site.conftest import write_lessons
from tests.lessons import reading
from tests.lessons.lectures import SLIDES

pytestmark = pytest.mark.full

VIEWS = pv.figures.views()
# By default these have a lazy A, in which a change to the last bit of one sum grows to a few per
# cent of the late error, natively too. So their curves are compared at sizes for which A is stored.
STORED_SIZES = {"population": "n=150&m=1500", "stages": "n=100&trials=10"}
PRESETS = [(name, preset) for name, view in VIEWS.items() for preset in view.presets]
LECTURE_LINKS = [(slide.query, slide.says) for slide in SLIDES]
RUNNABLE = [file for file in lessons() if "import prviz" in reading.source(file)]


@pytest.fixture(scope="module")
def tab(browser, course):
    """One dashboard for all the links, as in a lecture."""
    page = driving.new_page(browser)
    hosting.live_dashboard(page, f"{course.url}dashboard/")
    yield page
    assert (page.errors, page.outside) == ([], [])
    page.context.close()


@pytest.mark.parametrize("name", VIEWS)
def test_an_explorer_gives_the_native_numbers(tab, name):
    explorer, scene = hosting.follow(tab, f"view={name}")
    expect(explorer.message).to_have_text(scene["message"])
    if name in STORED_SIZES:
        explorer, scene = hosting.follow(tab, f"view={name}&{STORED_SIZES[name]}")
    hosting.assert_same_numbers(explorer, scene)


@pytest.mark.parametrize(("name", "preset"), PRESETS)
def test_a_preset_runs(tab, name, preset):
    native = Controller(State(VIEWS[name], VIEWS[name].defaults))
    hosting.go_to(tab, native.state.to_query())
    explorer = driving.ExplorerPage(tab)
    expect(explorer.board).to_have_attribute("data-query", native.state.to_query())
    explorer.preset(preset)
    native.apply_preset(preset)
    hosting.settled(explorer, native.state.to_query())
    expect(explorer.board).to_have_attribute("data-state", "done")
    assert explorer.panel_keys()


@pytest.mark.parametrize(("query", "ending"), LECTURE_LINKS)
def test_a_lectures_link_ends_as_its_plan_says(tab, query, ending):
    explorer, scene = hosting.follow(tab, query)
    expect(explorer.root).to_have_class(re.compile("pv-presenting"))
    assert explorer.panel_keys() == [panel["key"] for panel in scene["panels"]]
    if "&t=0" in query:  # presenter mode withholds the sentence until the end
        explorer.scrub("End")
    expect(explorer.message).to_contain_text(ending)


def test_a_slow_run_streams_and_can_be_stopped(tab):
    hosting.go_to(tab, "view=phase-transition&trials=100")
    explorer = driving.ExplorerPage(tab)
    expect(explorer.board).to_have_attribute("data-query", re.compile("trials=100"))
    expect(explorer.board).to_have_attribute("data-state", "running")
    expect(explorer.message).not_to_have_text(explorer.message.text_content())
    explorer.press("Stop")
    expect(explorer.message).to_contain_text("Stopped early")


def test_a_tab_holds_the_largest_stored_matrix_and_refuses_a_larger(tab):
    link = "view=trajectory&n=2000&design=rademacher&steps=10&forecast=0"
    hosting.go_to(tab, f"{link}&m=100000")
    expect(driving.ExplorerPage(tab).notice).to_contain_text("Lower n or m.")
    hosting.assert_same_numbers(*hosting.follow(tab, f"{link}&m={MOST_STORED // 2000}"))


@pytest.mark.parametrize("file", RUNNABLE, ids=lambda file: file.stem)
def test_a_lesson_runs_with_its_solutions(page, course, file):
    notebook = reading.read(file)
    trials = [reading.solution_code(cell) for cell in notebook.cells if reading.is_solution(cell)]
    trials += [f"assert (said := {check}), said" for _, check, _ in reading.exercises(notebook)]
    page.goto(f"{course.url}jupyter/notebooks/?path={file.name}")
    hosting.wait_for_kernel(page)
    for code in filter(None, [*trials, "print('the end')"]):
        hosting.add_cell(page, code)
    outputs = hosting.run_all(page)
    assert [o for o in outputs if o["output_type"] == "error" or o.get("name") == "stderr"] == []
    assert "the end" in str(outputs[-1])


@pytest.mark.parametrize("file", RUNNABLE, ids=lambda file: file.stem)
def test_every_figure_of_a_lesson_goes_live(page, course, file):
    page.goto(f"{course.url}{file.stem}.html")
    figures = page.locator("[data-cell]").all()
    assert len(figures) == page.locator(".pv-frozen").count()
    for figure in figures:
        hosting.make_live(figure)
        expect(figure.locator(".pv-panel").first).to_be_visible()


def test_an_explorer_in_a_page_of_another_origin(page, course, tmp_path):
    link = f"{course.url}embed/?view=population&amp;n=300"
    (tmp_path / "index.html").write_text(f'<iframe src="{link}" width=1100 height=650></iframe>')
    with hosting.host(tmp_path) as her_page:
        page.goto(her_page.url)
        explorer = driving.ExplorerPage(page.frames[1]).settle(view="population", n=300)
        expect(page.frames[1].locator(".pv-cover")).to_have_count(0)
        expect(page.frames[1].locator(".pv-nav")).to_be_hidden()
        with explorer.changing():
            explorer.nudge("n")


def test_on_a_phone(browser, course):
    size = {"width": 390, "height": 844}
    page = driving.new_page(browser, viewport=size, is_mobile=True, has_touch=True)
    page.goto(course.url)
    hosting.make_live(page.locator("[data-cell]"))
    assert page.evaluate("document.documentElement.scrollWidth") == size["width"]
    explorer = hosting.live_dashboard(page, f"{course.url}dashboard/")
    with explorer.changing():
        explorer.field("step_size").locator(".noUi-base").tap()
    assert (page.errors, page.outside) == ([], [])
    page.context.close()


@pytest.mark.parametrize("engine", [other.firefox, other.webkit])
def test_in_other_browsers(engine, course):
    with other.session(*engine()) as post:

        def wait_for(script):
            return driving.wait_until(lambda: post("execute/sync", script=script, args=[]), 300)

        post("url", url=f"{course.url}dashboard/?view=trajectory&seed=2")
        wait_for("return !document.querySelector('.pv-cover')")
        before = wait_for(other.FINISHED_FRAME)
        said = wait_for("return document.querySelector('.pv-message').textContent")
        assert said == hosting.native_scene("view=trajectory&seed=2")["message"]
        found = post("element", using="css selector", value=".pv-field-step_size .noUi-handle")
        post(f"element/{next(iter(found.values()))}/value", text=other.ARROW_RIGHT)
        driving.wait_until(lambda: wait_for(other.FINISHED_FRAME)[1] != before[1])

        post("url", url=f"{course.url}jupyter/notebooks/?path=dashboard.ipynb")
        wait_for(f"return {hosting.KERNEL_IS_IDLE}")
        wait_for("jupyterapp.commands.execute('notebook:run-all-cells'); return true")
        wait_for(other.FINISHED_FRAME)


def test_republishing_keeps_her_work_and_brings_the_new_package(page, tmp_path):
    installed, source, site = (tmp_path / name for name in ("installed", "lessons", "site"))
    hosting.install_wheel(installed)
    write_lessons(source)
    shutil.copy(source / "her one.ipynb", source / "withdrawn.ipynb")
    hosting.build(installed, site, "--lessons", source)
    for path in site.rglob("*"):
        os.utime(path, (1e9, 1e9))  # so old that a browser reuses its copies without asking
    with hosting.host(site) as server:
        notebook = f"{server.url}jupyter/notebooks/?path=her%20one.ipynb"
        page.goto(notebook)
        hosting.wait_for_kernel(page)
        hosting.add_cell(page, "print('her work on', getattr(pv, 'EDITION', 'the first edition'))")
        assert "her work on the first edition" in str(hosting.run_all(page))
        hosting.wait_until_saved(page)
        page.goto("about:blank")

        with (installed / "prviz/__init__.py").open("a", encoding="utf-8") as package:
            package.write("EDITION = 'the second edition'\n")
        edited = nbformat.read(source / "her one.ipynb", as_version=4)
        edited.cells[0].source = "# An edited lesson"
        nbformat.write(edited, source / "her one.ipynb")
        (source / "withdrawn.ipynb").unlink()
        hosting.build(installed, site, "--lessons", source)
        assert not list(site.rglob("withdrawn*"))

        page.goto(notebook)
        hosting.wait_for_kernel(page)
        assert "her work on the second edition" in str(hosting.run_all(page))

        hosting.wait_until_saved(page)
        page.evaluate("jupyterapp.serviceManager.contents.rename('her one.ipynb', 'mine.ipynb')")
        page.context.new_cdp_session(page).send("Network.clearBrowserCache")  # it has expired
        page.goto(notebook)
        expect(page.get_by_role("heading", name="An edited lesson")).to_be_visible()
