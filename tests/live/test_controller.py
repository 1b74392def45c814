"""An explorer's behaviour, with no widgets and no waiting."""

import io
import itertools
import random
from typing import Annotated

import numpy as np
import pytest
from PIL import Image

import prviz as pv
from prviz.figures.controls import Slider
from prviz.figures.static import to_figure
from prviz.figures.view import BACKGROUND
from prviz.live.updates import PRESUMED_LOST, Updates
from tests.explorers.choices import SMALL, assert_same_picture, values_of
from tests.live.toys import controller_of, counting_view, scenes_from, toy_view

VIEWS = pv.figures.views()
Digit = Annotated[int, Slider("", "digit", range(10))]


@pytest.mark.parametrize("name", VIEWS)
def test_random_moves_end_in_the_static_picture(name, caplog, monkeypatch):
    monkeypatch.setenv("PRVIZ_MEMORY_GB", "1")
    view, rng = VIEWS[name], random.Random(name)
    small = view.resolve(SMALL.get(name, {}))
    controller = controller_of(view, **SMALL.get(name, {}))
    for _ in range(3):
        for _ in range(12):
            key = rng.choice(list(view.linkable))
            values = values_of(view.linkable[key])
            controller.choose({key: rng.choice([values[0], values[-1], rng.choice(values)])})
            for _ in range(rng.choice([0, 1, 3])):
                controller.step()
        sizes = ("n", "m", "trials", "steps", "budget", "size", "runs", "left_out", "trial")
        controller.set({key: small[key] for key in sizes if key in small})
        if name == "pls":
            controller.set({"step_size": max(controller.state.params["step_size"], 0.005)})
        frame = controller.finish()
        if frame.panels:
            assert_same_picture(to_figure(frame), view.figure(**controller.state.params))
        else:
            with pytest.raises(ValueError, match=frame.message[:20]):
                view.figure(**controller.state.params)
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
                yielded = view.compute(**view.resolve({key: value}, base))
                snapshots = (s for s in yielded if s is not None and s is not BACKGROUND)
                for snapshot in itertools.islice(snapshots, 8):
                    assert view.draw(snapshot, 2).panels
            except ValueError as error:
                refusal = str(error)
                assert any(advice in refusal for advice in ("Tick", "at most", "Lower")), refusal


def test_an_endless_run_streams_stops_and_begins_again():
    controller = controller_of(counting_view())
    with pytest.raises(TimeoutError):
        controller.finish(1)
    assert controller.status == "running"
    controller.stop()
    stopped = controller.finish().message
    assert stopped.startswith("Stopped early, so this is partial. At ")
    controller.move_cursor(3)
    assert controller.finish().message == stopped
    controller.reset()
    controller.step()
    assert controller.status == "running"


def test_a_replaced_run_sends_nothing_more_and_a_slow_start_is_announced():
    def compute(digit: Digit = 1):
        yield from [None] * 30 * (digit - 1)
        yield from itertools.repeat(f"run {digit}", 100)

    controller = controller_of(toy_view(compute))
    controller.step()
    controller.choose({"digit": 2})
    assert [message["type"] for message, _ in controller.take_messages()] == ["working"]
    seen = []
    while controller.is_busy:
        controller.step()
        seen += [(scene["status"], scene["message"]) for scene in scenes_from(controller)]
    assert seen == [("waiting", "Computing…"), ("running", "run 2"), ("done", "run 2")]


def grid_view(work):
    def compute(cell: Digit = 0, size: Digit = 0):
        yield f"cell {cell}"
        yield BACKGROUND
        for number in range(100):
            work.append(number)
            yield f"cell {cell}, {number} done"

    return toy_view(compute, selectors=lambda params: ["cell"])


def test_background_work_waits_for_the_end_of_a_drag():
    work = []
    controller = controller_of(grid_view(work))
    for size in range(5):
        controller.choose({"size": size})
        pause = controller.step()
        controller.step()
        assert (controller.frame.message, work) == ("cell 0", [])
    controller.clock.now += pause
    controller.step()
    assert work


def test_background_work_can_be_made_to_wait_longer():
    work = []
    controller = controller_of(grid_view(work))
    controller.background_delay = 2
    controller.choose({"size": 1})
    pause = controller.step()
    controller.clock.now += pause
    pause = controller.step()
    assert (controller.is_dragged, work) == (False, [])
    assert 1 < pause < 2
    controller.clock.now += pause
    controller.step()
    assert work


def test_stop_holds_while_only_the_selection_changes():
    work = []
    controller = controller_of(grid_view(work))
    controller.step()
    controller.step()
    controller.stop()
    done = len(work)
    for cell in (1, 2):
        controller.choose({"cell": cell})
        assert controller.finish().message.endswith(f"partial. At cell {cell}.")
    assert len(work) == done
    controller.choose({"size": 1})
    assert controller.finish().message == "cell 2, 99 done"


def test_an_interrupted_wait_is_marked_as_partial():
    def compute():
        yield 1
        raise KeyboardInterrupt

    controller = controller_of(toy_view(compute))
    with pytest.raises(KeyboardInterrupt):
        controller.finish()
    assert controller.finish().message.startswith("Stopped early")


@pytest.mark.parametrize("in_the_call", [False, True])
def test_a_fault_is_shown_and_logged_and_the_explorer_recovers(in_the_call, caplog):
    def compute(divisor: Digit = 0):
        snapshots = (top / divisor for top in [1])
        return iter(list(snapshots)) if in_the_call else snapshots

    controller = controller_of(toy_view(compute))
    controller.finish()
    controller.download_csv()
    ((scene, _),) = controller.take_messages()  # and no file
    assert (scene["status"], scene["panels"]) == ("failed", [])
    assert scene["notice"].startswith("There are no data to save. ZeroDivisionError")
    assert "toy explorer failed" in caplog.text
    controller.set({"divisor": 1})
    assert (controller.finish().message, controller.notice) == ("1.0", "")


def test_a_drag_in_a_panel_is_one_click():
    def compute(digit: Digit = 0):
        yield digit

    step_on = {"p": lambda params, x, y: {"digit": params["digit"] + 1}}
    controller = controller_of(toy_view(compute, pointers=step_on))
    for dragged in (False, True, True, False):
        controller.receive({"type": "point", "key": "p", "x": 0, "y": 0, "dragged": dragged})
    assert controller.state.params["digit"] == 2


def test_a_pin_is_labelled_only_by_what_it_used():
    controller = controller_of(VIEWS["trajectory"], init="spectral", steps=10)
    controller.pin()
    controller.finish()
    controller.receive({"type": "point", "key": "path", "x": 0.5, "y": 0.5, "dragged": False})
    controller.finish()
    assert [pin["label"] for pin in scenes_from(controller)[-1]["pins"]] == ["start = spectral"]


def photo():
    file, exif = io.BytesIO(), Image.Exif()
    exif[0x0112] = 6  # turned on its side
    Image.linear_gradient("L").resize((80, 40)).save(file, "jpeg", exif=exif)
    return file.getvalue()


def test_a_photo_is_upright_and_outlasts_presets_refusals_and_reset():
    def size_of_original():
        return next(p.note for p in controller.finish().panels if p.key == "original")

    controller = controller_of(VIEWS["image"], size=16, steps=10)
    controller.choose({"image": photo()})
    assert size_of_original() == "8 × 16"
    controller.choose({"image": b"no picture"})
    assert "not a JPEG" in controller.notice
    assert size_of_original() == "8 × 16"
    for preset, picture in {
        "Too few masks": "yours",
        "A cell": "cell",
        "Noisy measurements": "camera",
    }.items():
        controller.apply_preset(preset)
        assert (controller.preset, controller.state.params["picture"]) == (preset, picture)
    controller.reset()
    controller.choose({"picture": "yours"})
    assert size_of_original() == "8 × 16"


def test_a_preset_keeps_the_users_own_solver_and_problem():
    own = {"solvers": (pv.Momentum(0.05),), "problem": pv.Problem.synthetic(5, seed=0)}
    controller = controller_of(VIEWS["race"], **own)
    controller.apply_preset("Noisy data")
    assert own.items() <= controller.state.params.items()


def test_updates_hold_only_changes_and_never_flood():
    updates = Updates()

    def show(height, now=0):
        trace = {"x": np.array([np.nan, 1]), "y": np.full(2, float(height))}
        updates.show({"panels": [{"key": "p", "layout": {}, "data": [trace]}]})
        update = updates.take(now)
        return update and np.frombuffer(update[1]).tolist()

    assert show(0) is None
    updates.start_over()
    sizes = [len(show(height) or ()) for height in range(1, 6)]
    assert sizes == [4, 2, 2, 0, 0]
    updates.acknowledge(1)
    assert (show(6), show(7)) == ([6, 6], None)
    assert show(8, now=PRESUMED_LOST) == [8, 8]
