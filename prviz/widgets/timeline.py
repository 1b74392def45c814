"""The time cursor's controls: play, pause, step and scrub."""

from collections.abc import Callable
from typing import Any

import ipywidgets as widgets

from prviz.figures.frame import Frame, cursor_at
from prviz.widgets.fields import button, styled


class Timeline:
    """Calls `move(t)` when the user moves the cursor; t is None at the end of the run."""

    def __init__(self, move: Callable[[int | None], None]) -> None:
        self._move = move
        self._t = self._last = 0
        self._following = False
        self._play = widgets.Play(max=0, interval=70, show_repeat=False, tooltip="Play or pause")
        self._slider = widgets.IntSlider(max=0, readout=False, tooltip="Time")
        self._moment = widgets.Label()
        for widget in (self._play, self._slider):
            widget.observe(self._moved, "value")
        back = button("", "One step back", lambda: self._go(self._t - 1), "step-backward")
        self._forward = button(
            "", "One step forward", lambda: self._go(self._t + 1), "step-forward"
        )
        parts = [self._play, back, self._forward, self._slider, self._moment]
        self.row = styled(widgets.Box(parts), "pv-timeline")

    def show(self, frame: Frame, t: int | None) -> None:
        self._moment.value = frame.moment
        self.row.layout.visibility = None if frame.last else "hidden"
        t = cursor_at(t, frame.last)
        if (frame.last, t) != (self._last, self._t):  # otherwise, leave a scrubbing hand alone
            self._last = frame.last
            self._place(t)

    def pause(self) -> None:
        self._play.playing = False

    def focus(self) -> None:
        self._forward.focus()

    def _moved(self, change: Any) -> None:
        if self._following:
            return
        if change.owner is self._play and not self._play.playing:
            self._place(self._t)  # a tick that was on its way when playing stopped
        else:
            self._go(change.new)

    def _go(self, t: int) -> None:
        self._place(min(max(t, 0), self._last))
        self._move(None if self._t == self._last else self._t)

    def _place(self, t: int) -> None:
        self._t, self._following = t, True
        try:
            for widget in (self._play, self._slider):
                widget.max = self._last  # on its own, or the page clamps t to the old range
                widget.value = t
        finally:
            self._following = False
