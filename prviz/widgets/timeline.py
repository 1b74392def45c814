"""The time cursor's controls: play, pause, step and scrub."""

from functools import partial

import ipywidgets as widgets

from prviz.figures.frame import cursor_at
from prviz.live.controller import Controller
from prviz.widgets.parts import Input, Post, box, button, make, set_class

_TICK = 70  # milliseconds between steps, when playing


class Timeline:
    def __init__(self, post: Post) -> None:
        self._post = post
        play = make(widgets.Play, max=0, interval=_TICK, show_repeat=False, tooltip="Play or pause")
        slider = make(widgets.IntSlider, max=0, readout=False, tooltip="Time")
        self._play = Input(play, self._ticked)
        self._slider = Input(slider, partial(post, Controller.move_cursor))
        self._moment = make(widgets.Label)
        self._jumps = 0
        step = partial(post, Controller.step_cursor)
        back = button("", "One step back", partial(step, -1), icon="step-backward")
        forward = button("", "One step forward", partial(step, 1), icon="step-forward")
        self.row = box([play, back, forward, slider, self._moment], "pv-timeline")

    def show(self, controller: Controller) -> None:
        if self._jumps != controller.jumps:  # Reset, a preset or a link
            self._jumps = controller.jumps
            self.pause()
        frame = controller.frame
        self._moment.value = frame.moment
        set_class(self.row, "pv-timeless", not frame.last)
        for cursor in (self._play, self._slider):
            cursor.put(cursor_at(controller.state.t, frame.last), frame.last)

    def pause(self) -> None:
        self._play.widget.playing = False

    def _ticked(self, t: int) -> None:
        if self._play.widget.playing:  # and not a tick that was on its way when playing stopped
            self._post(Controller.move_cursor, t)
        else:
            self._play.put(self._slider.widget.value)
