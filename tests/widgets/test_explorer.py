import asyncio
import gc
import threading
import weakref
from typing import Annotated

import ipywidgets
import pytest

import prviz as pv
from prviz.figures import controls
from prviz.widgets.canvas import Canvas
from prviz.widgets.parts import make
from tests.explorers.choices import assert_same_picture
from tests.live.toys import counting_view, toy_view

VIEWS = pv.figures.views()


def descendants(widget):
    yield widget
    for child in getattr(widget, "children", ()):
        yield from descendants(child)


def part(explorer, kind, name=None):
    """A widget of the explorer, found as the page's styles find it."""
    scope = explorer
    if name:
        scope = next(w for w in descendants(explorer) if f"pv-field-{name}" in w._dom_classes)
    return next(widget for widget in descendants(scope) if isinstance(widget, kind))


def press(explorer, text):
    next(w for w in descendants(explorer) if getattr(w, "description", "") == text).click()


def test_dragging_n_keeps_the_sampling_ratio_exactly():
    explorer = pv.explore("trajectory", m=250, steps=10)
    slider = part(explorer, ipywidgets.IntSlider, "n")
    home = slider.value
    for index in [*range(home - 1, -1, -1), *range(1, home + 1)]:
        slider.value = index
    assert (explorer.state.params["n"], explorer.state.params["m"]) == (100, 250)


def test_moving_one_coordinate_of_a_random_start_keeps_the_other():
    explorer = pv.explore("trajectory")
    beta0 = explorer.wait().implied["beta0"]
    part(explorer, ipywidgets.Text, "alpha0").value = "0.5"
    params = explorer.state.params
    assert (params["init"], params["alpha0"], params["beta0"]) == ("chosen", 0.5, beta0)


def test_choosing_the_start_begins_where_it_stands():
    explorer = pv.explore("trajectory")
    implied = explorer.wait().implied
    part(explorer, ipywidgets.Dropdown, "init").label = "chosen α₀, β₀"
    assert implied.items() <= explorer.state.params.items()


@pytest.mark.parametrize(
    ("name", "text", "value"), [("m", "1,500", 1500), ("step_size", "0,2", 0.2)]
)
def test_numbers_as_people_type_them(name, text, value):
    explorer = pv.explore("trajectory")
    part(explorer, ipywidgets.Text, name).value = text
    assert explorer.state.params[name] == value


def test_a_typed_value_is_checked_and_not_clamped():
    explorer = pv.explore("trajectory")
    box = part(explorer, ipywidgets.Text, "n")
    box.value = "1e9"
    explorer.wait()
    assert (explorer.state.params["n"], box.value) == (100, "100")


def test_controls_share_their_layouts_and_styles_even_after_all_widgets_were_closed():
    pv.explore("race").close()
    ipywidgets.Widget.close_all()
    explorer = pv.explore("race")
    inner = [w for child in explorer.children for w in descendants(child)]
    layouts = {w.layout for w in inner}
    styles = {w.style for w in inner if hasattr(w, "style")}
    assert len(layouts) == 2  # the canvas has its own
    assert len(styles) == len({type(style) for style in styles})
    assert all(part.comm is not None for part in layouts | styles)
    explorer.close()


def test_a_discarded_explorer_keeps_no_picture():
    explorer = pv.explore("race")
    frame = weakref.ref(explorer.wait())
    explorer.discard()
    gc.collect()
    assert frame() is None


def test_closing_frees_every_control_and_plot_though_the_explorer_is_kept():
    explorer = pv.explore("race")
    before = explorer.figure()
    inner = [w for child in explorer.children for w in descendants(child)]
    parts = [weakref.ref(part) for part in (*inner, *(w.layout for w in inner))]
    del inner
    explorer.close()
    gc.collect()
    shared = make(ipywidgets.Box).layout
    assert {reference() for reference in parts} == {None, shared}
    assert_same_picture(explorer.figure(), before)
    with pytest.raises(ValueError, match="has been closed"):
        explorer.set(n=20)
    whole = weakref.ref(explorer)
    del explorer
    gc.collect()
    assert whole() is None


def test_the_dashboard_builds_explorers_when_opened_and_keeps_their_state():
    board = pv.dashboard()
    assert list(board.explorers) == ["trajectory"]
    board.explorers["trajectory"].set(n=20)
    board.explorers["trajectory"].wait()
    board.show("landscape").wait()
    assert board.show("trajectory").state.params["n"] == 20
    assert list(board.explorers) == ["trajectory", "landscape"]


def test_a_subclass_of_a_control_gets_its_field():
    class Percent(controls.Slider):
        pass

    def compute(share: Annotated[float, Percent("", "share", [0, 0.5, 1])] = 0):
        yield share

    explorer = pv.explore(toy_view(compute))
    part(explorer, ipywidgets.IntSlider, "share").value = 1
    assert explorer.wait().message == "0.5"


def test_a_slider_ends_at_what_the_other_settings_allow():
    def compute(
        size: Annotated[int, controls.Slider("", "size", range(1, 10))] = 4,
        index: Annotated[int, controls.Slider("", "index", range(1, 10))] = 1,
    ):
        yield index

    explorer = pv.explore(toy_view(compute, most=lambda params: {"index": params["size"]}))
    slider = part(explorer, ipywidgets.IntSlider, "index")
    slider.value = 8
    assert explorer.state.params["index"] == 4
    part(explorer, ipywidgets.Text, "index").value = "5"
    assert "index can be at most 4" in explorer.controller.notice
    explorer.set(size=7)
    assert (slider.max, slider.value) == (6, 3)


def test_a_users_own_choice_joins_the_menu():
    choice = controls.Choice("", "rule", {"a": "A", "b": "B"}, takes_own=True)

    def compute(rule: Annotated[str, choice] = "b"):
        yield rule

    explorer = pv.explore(toy_view(compute), rule=max)
    menu = part(explorer, ipywidgets.Dropdown, "rule")
    assert menu.label == "max"
    menu.label = "A"
    assert explorer.state.params["rule"] == "a"
    menu.label = "max"
    assert explorer.state.params["rule"] is max


def test_an_open_code_sheet_follows_the_controls():
    explorer = pv.explore("trajectory")
    press(explorer, "Copy as code")
    explorer.set(n=20)
    explorer.wait()
    assert any("trajectory(n=20" in str(getattr(w, "value", "")) for w in descendants(explorer))


def test_a_small_figure_has_only_its_panels_and_controls():
    explorer = pv.explore("trajectory", panels=["error", "path"], controls=["step_size"])
    assert [panel.key for panel in explorer.wait().panels] == ["error", "path"]
    sliders = [w for w in descendants(explorer) if isinstance(w, ipywidgets.IntSlider)]
    assert [slider.tooltip for slider in sliders] == ["η step size"]
    assert_same_picture(explorer.figure(), eval(explorer.controller.code.splitlines()[-1]))
    assert "Did you mean 'path'" in pv.explore("trajectory", panels=["paths"]).wait().message
    with pytest.raises(ValueError, match="Did you mean 'step_size'"):
        pv.explore("trajectory", controls=["stepsize"])


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0)


def test_the_event_loop_runs_explorers_and_hears_other_threads():
    threads = set()

    def compute(value: Annotated[int, controls.Slider("", "value", range(9))] = 0):
        threads.add(threading.current_thread())
        yield value

    async def session():
        endless, quick = pv.explore(counting_view()), pv.explore(toy_view(compute))
        await until(lambda: endless.controller.status == "running")
        slider = part(quick, ipywidgets.IntSlider, "value")
        await asyncio.to_thread(setattr, slider, "value", 5)
        await until(lambda: quick.controller.frame.message == "5")
        press(endless, "Stop")
        await until(lambda: endless.controller.frame.message.startswith("Stopped"))
        for explorer in (endless, quick):
            explorer.close()

    asyncio.run(session())
    assert threads == {threading.current_thread()}


def test_a_failed_send_does_not_wedge_the_explorer(monkeypatch, caplog):
    sent = []

    def send(_, message, buffers=()):
        if message.get("serial") == 2:
            raise OSError("The socket is full.")
        sent.append(message)

    monkeypatch.setattr(Canvas, "send", send)
    explorer = pv.explore("trajectory", n=10)
    part(explorer, Canvas)._receive(None, {"type": "hello"}, [])
    for n in (11, 12, 13):
        explorer.set(n=n)
        explorer.wait()
    assert "The socket is full" in caplog.text
    assert "n=13&" in sent[-1]["query"]
    assert all(patch["whole"] and patch["layout"] for patch in sent[-1]["panels"])
