"""All of an explorer's behaviour. It knows no widgets, starts no threads and sends nothing."""

import logging
import math
import time
import uuid
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Literal

from prviz.base.browser import IN_BROWSER
from prviz.figures.controls import Upload
from prviz.figures.frame import Frame, cursor_at
from prviz.figures.view import MOST_PINS, Params, differences, select_panels
from prviz.live.code import to_code
from prviz.live.jobs import Jobs
from prviz.live.messages import FromBoard, Status, ToBoard
from prviz.live.scene import scene_of
from prviz.live.state import State
from prviz.live.updates import Updates

# All in seconds.
_SLICE = 0.012  # of computing, after which the controls are heard again
# A browser's Python is slower, and with one slice every move would first draw half a curve.
_FIRST_SLICE = 0.045 if IN_BROWSER else _SLICE
_HEAD_START = 0.02  # in which a change's first frame has the processor to itself
_FRAME_INTERVAL = 0.25  # between the later frames of a long computation
_QUIET = 0.3  # without new parameters, after which a drag or a run of key presses has ended
_SLOW_ANSWER = 0.05

_log = logging.getLogger("prviz")


class Controller:
    """Turns what the user does into a new `state`, and that into a `frame` and messages.

    Actions only record their effect. Whoever drives the controller calls `step` until it returns
    None, and passes on what `take_messages` returns; or calls `finish`.

    Attributes
    ----------
    first, home : the state that it began with, and the one that Reset returns to
    before_jump : the state before the latest Reset or preset, until the address has noted it
    jumps : how many times it has jumped to a whole state
    sheet : the sheet that is open over the panels
    panels : the keys of the only panels to show, or None for all
    background_delay : the seconds for which background work waits after a control has moved
    """

    def __init__(
        self,
        first: State,
        panels: Sequence[str] | None = None,
        clock: Callable[[], float] = time.perf_counter,
    ) -> None:
        self.view, self.panels, self.clock = first.view, panels, clock
        self.state = self.first = self.home = first
        self.before_jump: State | None = None
        self.jumps = 0
        self.background_delay = _QUIET
        self.frame = Frame([])
        self.status: Status = "waiting"
        self.notice = ""
        self.sheet: Literal["", "symbols", "code"] = ""
        self.updates = Updates()
        self._jobs = Jobs()
        self._outbox: list[ToBoard] = []
        self._is_stale = True  # whether `frame` has yet to answer `state`
        self._was_slow = False
        self._preset: tuple[str, Params] = "", first.params
        self._drag: tuple[set[str], Params] = set(), first.params
        self._params_at_click = first.params
        self._moved_at = self._drawn_at = -math.inf

    # What the user does.

    def change(self, **fields: Any) -> None:
        """Replace fields of the state. Any notice has then served its purpose."""
        self.state, self.notice, self._is_stale = replace(self.state, **fields), "", True

    def set(self, changes: Params) -> None:
        """Change parameters from Python. A bad value raises a ValueError."""
        self.change(params=self.view.resolve(changes, self.state.params))
        self._drag = set(), self.state.params

    def choose(self, changes: Params) -> None:
        """Change parameters from a control. A bad value becomes a notice."""
        # A whole drag starts from one base, so that rounding m at each stop cannot drift m/n.
        is_new_drag = self._drag[0] != changes.keys()
        if is_new_drag:
            self._drag = {*changes}, self._base_for(changes)
        try:
            params = self.view.resolve(changes, self._drag[1])
            self.view.require_allowed(params, changes)
        except ValueError as error:
            self.notify(str(error))
            return
        self.change(params=params)
        self._moved_at = self.clock()
        if is_new_drag or self._was_slow:
            self._outbox.append({"type": "working"})

    def move_cursor(self, t: int) -> None:
        """At the end of the run, the cursor goes back to following that end."""
        self.change(t=None if t >= self.frame.last else max(t, 0))

    def step_cursor(self, steps: int) -> None:
        self.move_cursor(cursor_at(self.state.t, self.frame.last) + steps)

    def toggle_presenting(self) -> None:
        self.change(present=not self.state.present)

    def pin(self) -> None:
        if len(self.state.pins) == MOST_PINS:
            self.notify(f"{MOST_PINS} pins is the most. Remove one first.")
        else:
            self.change(pins=(*self.state.pins, self.state.params))

    def reveal(self) -> None:
        self.change(hide=self.hidden_panels[1:], zoom="")

    def stop(self) -> None:
        if self.is_busy:
            self._jobs.assign(self.state)
            self._jobs.stop()
            self._is_stale = True

    def reset(self) -> None:
        """Return to the opened link, or to the first settings. Presenter mode stays as it is."""
        self.before_jump = self.state
        self.restore(replace(self.home, present=self.state.present, controls=self.state.controls))

    def apply_preset(self, name: str) -> None:
        """A preset keeps the user's pins, and whatever only Python or an upload can supply."""
        view, own = self.view, self.view.own_values(self.state.params)
        in_use = {key: v for key, v in own.items() if key not in view.unused(self.state.params)}
        params, t, pins = view.settings(**in_use | view.presets[name])
        self.before_jump = self.state
        self.restore(replace(self.state, params=params, t=t, pins=pins or self._own_pins()))
        self._preset = name, self.state.params

    def restore(self, state: State, notice: str = "") -> None:
        """Jump to a whole state. Uploads stay, since no link or preset could bring them back."""
        uploads = {
            name: self.state.params[name]
            for name, control in self.view.controls.items()
            if isinstance(control, Upload) and self.state.params[name] is not None
        }
        pins = tuple(
            pin | {k: v for k, v in uploads.items() if pin[k] is None} for pin in state.pins
        )
        self.state = replace(state, params=state.params | uploads, pins=pins)
        self.notice, self._is_stale, self._drag = notice, True, (set(), self.state.params)
        self.jumps += 1
        self._jobs.resume()
        self._outbox.append({"type": "working"})

    def notify(self, notice: str) -> None:
        """Show a notice above the panels, until the next change."""
        self.notice = notice
        self.updates.amend(notice=notice)

    def toggle_symbols(self) -> None:
        self.sheet = "" if self.sheet == "symbols" else "symbols"

    def close_sheet(self) -> None:
        self.sheet = ""

    def copy_code(self) -> None:
        self.sheet = "code"
        self._outbox.append({"type": "copy", "id": uuid.uuid4().hex, "text": self.code})

    def download_csv(self) -> None:
        if self.status == "waiting" or not self.frame.panels:
            reason = "It is still computing." if self.is_busy else self.frame.message
            self.notify(f"There are no data to save. {reason}")
            return
        name, text = f"prviz-{self.view.name}.csv", self.frame.to_csv()
        self._outbox.append(
            {"type": "download", "id": uuid.uuid4().hex, "name": name, "text": text}
        )

    def receive(self, message: FromBoard) -> None:
        state = self.state
        match message:
            case {"type": "hello"}:
                self.updates.start_over()
            case {"type": "drawn", "serial": int(serial)}:
                self.updates.acknowledge(serial)
            case {"type": "point", "key": str(key), "x": x, "y": y} if key in self.view.pointers:
                if not message.get("dragged"):
                    self._params_at_click = state.params
                self.choose(self.view.pointers[key](self._params_at_click, x, y))  # type: ignore[arg-type]
            case {"type": "zoom", "key": str(key)}:
                self.change(zoom="" if state.zoom == key else key)
            case {"type": "hide", "key": str(key)} if key not in state.hide:
                self.change(hide=(*state.hide, key), zoom="")
            case {"type": "unpin", "index": index}:
                self.change(pins=tuple(pin for i, pin in enumerate(state.pins) if i != index))
            case {"type": "end"}:
                self.change(t=None)
            case {"type": "escape"}:
                self.close_sheet()

    # What there is to show.

    @property
    def is_busy(self) -> bool:
        return self._is_stale or self._jobs.running

    @property
    def is_dragged(self) -> bool:
        """Whether a control has moved so lately that it will probably move again."""
        return self.clock() < self._moved_at + _QUIET

    @property
    def hidden_panels(self) -> tuple[str, ...]:
        return tuple(panel.key for panel in self.frame.panels if panel.key in self.state.hide)

    @property
    def preset(self) -> str:
        """The preset that was chosen last, until a parameter changes."""
        name, params = self._preset
        return name if params is self.state.params else ""

    @property
    def code(self) -> str:
        return to_code(self.state, self.panels)

    def take_messages(self) -> list[tuple[ToBoard, list[bytes]]]:
        """The messages that are due, each with its binary buffers."""
        messages: list[tuple[ToBoard, list[bytes]]] = [(message, []) for message in self._outbox]
        self._outbox = []
        update = None if self._is_stale else self.updates.take(self.clock())
        if update:
            messages.append((update[0], [update[1]]))
        return messages

    # The work.

    def step(self) -> float | None:
        """Work for a few milliseconds. Returns the seconds until the next step, or None at rest."""
        pause = 0.0
        until_background = self._moved_at + self.background_delay - self.clock()
        if self._is_stale:
            began = self.clock()
            self._is_stale = False
            self._jobs.assign(self.state)
            self._advance(background=False)
            self._draw()
            self._was_slow = self.clock() - began > _SLOW_ANSWER
            pause = _HEAD_START
        elif self._jobs.in_foreground or (self._jobs.running and until_background <= 0):
            before = self._jobs.in_foreground, self._jobs.running
            self._advance(background=True)
            is_milestone = before != (self._jobs.in_foreground, self._jobs.running)
            is_due = self.status == "waiting" or self.clock() - self._drawn_at >= _FRAME_INTERVAL
            if is_milestone or is_due:
                self._draw(again=True)
        if self.is_dragged and not self._jobs.in_foreground:
            return max(self._moved_at + _QUIET - self.clock(), 0)
        if not self._jobs.running:
            return None
        return pause if self._jobs.in_foreground else max(pause, until_background)

    def finish(self, timeout: float | None = None) -> Frame:
        """Compute to the end, and return the frame."""
        deadline = self.clock() + (math.inf if timeout is None else timeout)
        self._moved_at = -math.inf
        while self.is_busy:
            self.step()
            if self.is_busy and self.clock() > deadline:
                raise TimeoutError(f"The explorer is still computing after {timeout} seconds.")
        return self.frame

    def release(self) -> None:
        """Let go of the data behind the frame. What is unfinished begins again at the next step."""
        self._is_stale, self._jobs = self.is_busy, Jobs()

    def _advance(self, background: bool) -> None:
        deadline = self.clock() + (_SLICE if background else _FIRST_SLICE)
        try:
            self._jobs.advance(lambda: self.clock() >= deadline, background)
        except KeyboardInterrupt:
            self._is_stale = True  # so that the next frame says that it is partial
            raise

    def _draw(self, again: bool = False) -> None:
        self._drawn_at = self.clock()
        try:
            frame = self._jobs.frame(self.state)
            if frame is None:  # the last picture stays, dimmed
                if not (again and self.status == "waiting"):
                    self._show(replace(self.frame, message="Computing…"), "waiting")
                return
            frame = select_panels(frame, self.panels)
            self._show(frame, "running" if self._jobs.running else "done")
        except Exception as error:
            self._fail(error)

    def _show(self, frame: Frame, status: Status) -> None:
        self.frame, self.status = frame, status
        self.updates.show(scene_of(self.state, frame, status, self.notice))

    def _fail(self, error: Exception) -> None:
        """A bad value explains itself. Anything else is a fault, and is logged as well."""
        reason = str(error)
        if not isinstance(error, ValueError):
            _log.error("The %s explorer failed", self.view.name, exc_info=error)
            reason = f"{type(error).__name__}: {error}"
        self._jobs = Jobs()
        self.notice = reason
        self._show(Frame([]), "failed")
        self.frame = Frame([], reason)

    def _base_for(self, changes: Params) -> Params:
        """Taking over from implied values, such as a random start's, begins where they stand."""
        params, implied = self.state.params, dict(self.frame.implied)
        takeover = self.view.couple(params, implied)
        if any(name in implied or takeover.get(name) == value for name, value in changes.items()):
            return params | implied
        return params

    def _own_pins(self) -> tuple[Params, ...]:
        """The pins that no preset brought."""
        presets = self.view.presets.values()
        brought = [pin for preset in presets for pin in self.view.settings(**preset)[2]]
        return tuple(p for p in self.state.pins if all(differences(p, other) for other in brought))
