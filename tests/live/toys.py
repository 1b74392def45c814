"""Tiny views, and a clock that tests move by hand."""

import itertools
from typing import Annotated

from prviz.figures import View, marks
from prviz.figures.controls import Slider
from prviz.figures.frame import Axis, Frame, Panel
from prviz.live.controller import Controller
from prviz.live.state import State


class Clock:
    """Each reading takes a millisecond, so a step holds about a dozen yields."""

    def __init__(self):
        self.now = 0.0

    def __call__(self):
        self.now += 0.001
        return self.now


def toy_view(compute, **declarations):
    """A view whose sentence is its latest snapshot."""

    def draw(snapshot, t):
        panels = [
            Panel(key, "", Axis("", 0, 1), Axis("", 0, 1), [marks.dots(0, 0)]) for key in "pq"
        ]
        return Frame(panels, str(snapshot), last=10, progress=f"At {snapshot}.")

    return View("toy", "Toy", compute, draw, **declarations)


def counting_view():
    def compute(stride: Annotated[int, Slider("", "stride", [1, 2])] = 1):
        yield from itertools.count(step=stride)

    return toy_view(compute)


def controller_of(view, **settings):
    """A controller whose board has said hello."""
    controller = Controller(State(view, *view.settings(**settings)), clock=Clock())
    controller.receive({"type": "hello"})
    return controller


def scenes_from(controller):
    """Take the due messages as a board does, and return the scenes among them."""
    scenes = [message for message, _ in controller.take_messages() if message["type"] == "scene"]
    for scene in scenes:
        controller.receive({"type": "drawn", "serial": scene["serial"]})
    return scenes
