import gc
import io
import queue
import random
import threading
import time
import weakref
from typing import Annotated

import ipywidgets
import numpy as np
import pytest
from PIL import Image

import prviz as pv
from prviz.figures import controls, marks
from prviz.figures.frame import Axis, Frame, Panel
from prviz.widgets.canvas import Canvas
from tests.explorers.choices import SMALL, assert_same_picture, values_of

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


def toy_view(compute):
    def draw(count, t):
        return Frame(
            [Panel("p", "", Axis("", 0, 1), Axis("", 0, 1), [marks.dots(0, 0)])], str(count)
        )

    return pv.figures.View("toy", "Toy", compute, draw)


@pytest.mark.parametrize("name", VIEWS)
def test_random_moves_end_in_the_static_picture(name, caplog, monkeypatch):
    monkeypatch.setenv("PRVIZ_MEMORY_GB", "1")
    view, rng = VIEWS[name], random.Random(name)
    small = view.resolve(SMALL.get(name, {}))
    explorer = pv.explore(name, **SMALL.get(name, {}))
    for _ in range(3):
        for _ in range(12):
            key = rng.choice(list(view.linkable))
            values = values_of(view.linkable[key])
            explorer.set(**{key: rng.choice([values[0], values[-1], rng.choice(values)])})
            time.sleep(rng.choice([0, 0.005, 0.04]))
        sizes = ("n", "m", "trials", "steps", "budget", "size", "runs", "left_out")
        explorer.set(**{key: small[key] for key in sizes if key in small})
        if name == "pls":
            explorer.set(step_size=max(explorer.state.params["step_size"], 0.005))
        frame = explorer.wait(120)
        if frame.panels:
            assert_same_picture(explorer.figure(), view.figure(**explorer.state.params))
        else:
            with pytest.raises(ValueError, match=frame.message[:20]):
                view.figure(**explorer.state.params)
    assert not caplog.records


@pytest.mark.parametrize("name", VIEWS)
def test_each_extreme_draws_or_explains_itself(name, monkeypatch):
    monkeypatch.setenv("PRVIZ_MEMORY_GB", "1")
    view = VIEWS[name]
    base = view.resolve(SMALL.get(name, {}))
    for key, control in view.linkable.items():
        values = values_of(control)
        for value in values if len(values) < 13 else (values[0], values[-1]):
            try:
                snapshots = view.compute(**view.resolve({key: value}, base))
                for snapshot, _ in zip(snapshots, range(8), strict=False):
                    assert view.draw(snapshot, 2).panels
            except ValueError as error:
                refusal = str(error)
                assert any(advice in refusal for advice in ("Tick", "at most", "Lower")), refusal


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
    part(explorer, ipywidgets.Dropdown, "init").value = "chosen"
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


def test_an_endless_run_streams_stops_and_leaves_no_thread():
    def compute(speed: Annotated[int, controls.Slider("", "speed", [1, 2])] = 1):
        count = 0
        while True:
            yield (count := count + speed)

    explorer = pv.explore(toy_view(compute))
    with pytest.raises(TimeoutError):
        explorer.wait(0.2)
    press(explorer, "Stop")
    assert explorer.wait(30).message.startswith("Stopped early")
    explorer.reset()
    with pytest.raises(TimeoutError):
        explorer.wait(0.3)
    explorer.close()
    for thread in threading.enumerate():
        if thread.name == "prviz":
            thread.join(60)
            assert not thread.is_alive()


@pytest.mark.parametrize("in_the_call", [False, True])
def test_a_fault_is_shown_and_logged_and_the_explorer_recovers(in_the_call, caplog):
    def compute(divisor: Annotated[int, controls.Slider("", "divisor", [0, 1])] = 0):
        snapshots = (top / divisor for top in [1])
        return iter(list(snapshots)) if in_the_call else snapshots

    explorer = pv.explore(toy_view(compute))
    assert "ZeroDivisionError" in explorer.wait(30).message
    assert "toy explorer failed" in caplog.text
    explorer.set(divisor=1)
    assert explorer.wait().message == "1.0"


def test_closing_frees_every_control_and_plot_though_the_explorer_is_kept():
    explorer = pv.explore("race")
    before = explorer.figure()
    inner = [w for child in explorer.children for w in descendants(child)]
    parts = [weakref.ref(part) for part in (*inner, *(w.layout for w in inner))]
    del inner
    explorer.close()
    time.sleep(0.05)
    gc.collect()
    assert [reference() for reference in parts if reference()] == []
    assert_same_picture(explorer.figure(), before)
    with pytest.raises(ValueError, match="has been closed"):
        explorer.set(n=20)
    whole = weakref.ref(explorer)
    del explorer
    gc.collect()
    assert whole() is None


def test_a_replaced_run_is_not_published_again_and_a_slow_start_is_announced(monkeypatch):
    gates, scenes = {1: threading.Event(), 2: threading.Event()}, queue.Queue()
    monkeypatch.setattr(Canvas, "show", lambda _, scene: scenes.put(scene["message"]))
    monkeypatch.setattr(Canvas, "amend", lambda _, **text: scenes.put(text["message"]))
    midway = threading.Event()

    def compute(run: Annotated[int, controls.Slider("", "run", [1, 2])] = 1):
        if run == 1:
            time.sleep(0.02)
            yield "first frame"
            midway.set()
        assert gates[run].wait(30)
        yield f"end of {run}"

    explorer = pv.explore(toy_view(compute))
    assert midway.wait(30)
    while scenes.get(timeout=30) != "first frame":
        pass
    explorer.set(run=2)
    assert scenes.get(timeout=30) == "Computing…"
    for gate in gates.values():
        gate.set()
    explorer.wait(30)
    assert set(scenes.queue) == {"end of 2"}


def test_a_photo_is_used_upright():
    photo, file = Image.linear_gradient("L").resize((80, 40)), io.BytesIO()
    exif = Image.Exif()
    exif[0x0112] = 6
    photo.save(file, "jpeg", exif=exif)
    explorer = pv.explore("image", image=file.getvalue(), size=16)
    assert explorer.wait().panels[3].note == "8 × 16"
    explorer.set(image=b"no picture")
    assert "not a JPEG" in explorer.wait().message


def test_the_dashboard_builds_explorers_when_opened_and_keeps_their_state():
    board = pv.dashboard()
    assert list(board.explorers) == ["trajectory"]
    board.explorers["trajectory"].set(n=20)
    board.explorers["trajectory"].wait()
    board.show("landscape").wait()
    assert board.show("trajectory").state.params["n"] == 20
    assert list(board.explorers) == ["trajectory", "landscape"]


def test_the_canvas_sends_only_changes_and_never_floods(monkeypatch):
    sent = []
    monkeypatch.setattr(
        Canvas, "send", lambda _, message, buffers=(): sent.append((message, buffers))
    )
    canvas = Canvas(print)

    def show(height):
        trace = {"x": np.array([np.nan, 1]), "y": np.full(2, float(height))}
        canvas.show({"panels": [{"key": "p", "layout": {}, "data": [trace]}]})

    show(0)
    assert sent == []
    canvas._receive(None, {"type": "hello"}, [])
    for height in range(1, 10):
        show(height)
    assert [np.frombuffer(numbers).size for _, (numbers,) in sent] == [4, 2, 2]
    canvas._receive(None, {"type": "drawn", "serial": 1}, [])
    assert np.frombuffer(sent[3][1][0]).tolist() == [9, 9]
