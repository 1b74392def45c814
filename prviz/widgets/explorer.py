"""The one class that makes any view live."""

import threading
import uuid
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import ipywidgets as widgets

from prviz.explorers import find_view
from prviz.figures.frame import Frame
from prviz.figures.static import to_figure
from prviz.figures.view import MOST_PINS, Params, View, differences
from prviz.live.scene import scene_of
from prviz.live.state import State, read_link
from prviz.widgets.bar import Bar
from prviz.widgets.canvas import Canvas
from prviz.widgets.fields import close_tree, set_class
from prviz.widgets.page import Page
from prviz.widgets.reruns import on_rerun
from prviz.widgets.runner import Runner
from prviz.widgets.sidebar import Sidebar

if TYPE_CHECKING:
    import plotly.graph_objects as go

_CLOSED = "This explorer has been closed, perhaps by running its cell again."


def explore(view: str | View = "trajectory", /, **settings: Any) -> "Explorer":
    """Open an explorer. Show it by leaving it as a cell's last value.

    Parameters
    ----------
    view : str or View
        A name from ``pv.figures.views()``, or your own view.
    t : int, optional
        The time cursor; by default it follows the end of the run.
    pins : list of dict
        Runs to compare with, each as changes to the parameters.
    **settings
        The view's parameters.
    """
    view = view if isinstance(view, View) else find_view(view)
    first = State(view, *view.settings(**settings))
    page = Page(lambda query: explorer.open_link(query))
    explorer = Explorer(first, first, lambda state: setattr(page, "query", state.to_query()))
    explorer.children += (page,)
    on_rerun(explorer._discard)
    return explorer


class Explorer(widgets.Box):
    """Controls, live panels and a time cursor for one view. `state` holds the user's choices."""

    def __init__(self, state: State, home: State, on_state: Callable[[State], None]) -> None:
        self.state, self._home, self._on_state = state, home, on_state
        self._lock = threading.RLock()  # the kernel's thread and the runner's both move widgets
        self._shown, self._frame = state, Frame([])
        self._notice, self._slide = "", home
        self._gesture: tuple[set[str], Params] = set(), state.params
        self._runner = Runner(self._publish, self._fail, self._settle, self._overdue)
        self._canvas = Canvas(self._hear)
        self._sidebar = Sidebar(state.view, self._choose, self._preset, self._update, self.notify)
        actions: dict[str, Callable[[], None]] = {
            "Stop": lambda: self._runner.stop(self.state),
            "Reveal": self._reveal_next,
            "Pin": self.pin,
            "Reset": self.reset,
            "Symbols": lambda: self._bar.toggle_symbols(state.view.symbols),
            "Copy as code": self._copy,
            "CSV": self._download,
            "Present": lambda: self._update(present=not self.state.present),
        }
        self._bar = Bar(actions, lambda t: self._update(t=t))
        super().__init__([self._sidebar.box, self._canvas, self._bar.row, self._bar.sheet])
        self.add_class("pv-explorer")
        self._update()

    def set(self, **changes: Any) -> None:
        """Change parameters, as the controls do."""
        with self._lock:
            self._gesture = set(), self.state.params
            self._update(params=self.state.view.resolve(changes, self.state.params))

    def pin(self) -> None:
        """Keep the current run on screen."""
        if len(self.state.pins) == MOST_PINS:
            self.notify(f"{MOST_PINS} pins is the most. Remove one first.")
        else:
            self._update(pins=(*self.state.pins, self.state.params))

    def reset(self) -> None:
        """Return to the first settings: in presenter mode, to those of the lecture's link."""
        home = self._slide if self.state.present else self._home
        self.restore(replace(home, present=self.state.present, controls=self.state.controls))

    def wait(self, timeout: float | None = None) -> Frame:
        """Block until the computation ends, and return what is on show."""
        if not self._runner.idle.wait(timeout):
            raise TimeoutError(f"The explorer is still computing after {timeout} seconds.")
        return self._frame

    def figure(self) -> "go.Figure":
        """What is on show, as a static figure."""
        if not (frame := self.wait()).panels:
            raise ValueError(frame.message or _CLOSED)
        return to_figure(frame)

    def open_link(self, query: str) -> None:
        """Take on the settings in the part of a link after "?"."""
        (state, *_), complaints = read_link(query, self.state)
        if state.view is not self.state.view:
            state, complaints = self.state, [f"Set aside the link, which is for {state.view.name}."]
        self.follow_link(state, complaints)

    def follow_link(self, state: State, complaints: Sequence[str]) -> None:
        """Jump to a link's state. In presenter mode, that is where Reset then returns."""
        if state.present:
            self._slide = state
        self.restore(state, " ".join(complaints[:5]))

    def restore(self, state: State, notice: str = "") -> None:
        """Jump to a whole state."""
        with self._lock:
            self._require_open()
            self._bar.timeline.pause()
            self.state, self._gesture = state, (set(), state.params)
            self._update(notice, resume=True)

    def notify(self, notice: str) -> None:
        """Show a notice above the panels, until the next change."""
        self._require_open()
        self._notice = notice
        self._canvas.amend(notice=notice)

    def rest(self) -> None:
        """Stop computing and release the data, until the next change."""
        self._require_open()
        self._bar.timeline.pause()
        self._runner.close()

    def close(self) -> None:
        """Stop, and let go of the widgets. Only `state` and the last picture remain."""
        with self._lock:
            if self.comm is not None:
                self._runner.close()
                close_tree(self)
                super().close()
                del self._sidebar, self._canvas, self._bar, self._on_state

    def _discard(self) -> None:
        """Let go of the picture too, since IPython's `Out` keeps every explorer that it showed."""
        self.close()
        self._frame = Frame([], _CLOSED)

    def _require_open(self) -> None:
        if self.comm is None:
            raise ValueError(_CLOSED)

    def _update(self, notice: str = "", resume: bool = False, **fields: Any) -> None:
        with self._lock:
            self._require_open()
            self.state, self._notice = replace(self.state, **fields), notice
            self._runner.request(self.state, resume)
            self._sidebar.show(self.state)
            self._bar.show_presenting(self.state.present)
            set_class(self, "pv-presenting", self.state.present)

    def _choose(self, changes: Params) -> None:
        """Apply a move of the controls."""
        with self._lock:
            # A whole drag starts from one base, so that rounding m at each stop cannot drift m/n.
            moved, base = self._gesture
            if moved != changes.keys():
                # Taking over from implied values begins where they stand.
                base, implied = self.state.params, dict(self._frame.implied)
                takeover = self.state.view.couple(base, implied)
                if any(name in implied or takeover.get(name) == v for name, v in changes.items()):
                    base = base | implied
                self._gesture = {*changes}, base
            try:
                self._update(params=self.state.view.resolve(changes, base))
            except ValueError as error:
                self._sidebar.imply({}, self.state.params)  # so that the refused text goes too
                self._update(notice=str(error))

    def _preset(self, name: str) -> None:
        params, t, pins = self.state.view.settings(**self.state.view.presets[name])
        self.restore(replace(self.state, params=params, t=t, pins=pins or self._own_pins()))

    def _own_pins(self) -> tuple[Params, ...]:
        """The user's pins outlast a change of preset; those that a preset brought do not."""
        view = self.state.view
        brought = [pin for story in view.presets.values() for pin in view.settings(**story)[2]]
        return tuple(p for p in self.state.pins if all(differences(p, other) for other in brought))

    def _hear(self, event: dict[str, Any]) -> None:
        state, key = self.state, str(event.get("key"))
        match event["type"]:
            case "point" if key in state.view.pointers:
                self._choose(state.view.pointers[key](state.params, event["x"], event["y"]))
            case "escape":
                self._bar.close_sheet()
            case "end":
                self._update(t=None)
            case "zoom":
                self._update(zoom="" if state.zoom else key)
            case "hide":
                self._update(hide=(*state.hide, key), zoom="")
            case "unpin":
                self._update(pins=tuple(p for i, p in enumerate(state.pins) if i != event["index"]))

    def _publish(self, state: State, frame: Frame, running: bool) -> None:
        scene = scene_of(state, frame) | {"status": "running" if running else "done"}
        with self._lock:
            if self.comm is None:
                return
            self._canvas.show(scene | {"notice": self._notice})
            dragging = self._shown.params is not state.params
            self._shown, self._frame = state, frame
            if not dragging:
                self._settle(running)
            if self.state is state:
                self._sidebar.imply(frame.implied, state.params)

    def _fail(self, state: State, error: Exception) -> None:
        notice = str(error) if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"
        with self._lock:
            if self.comm is None:
                return
            self._shown, self._frame = state, Frame([], notice)
            self._canvas.amend(notice=notice, message="", status="failed", query=state.to_query())

    def _overdue(self) -> None:
        self._canvas.amend(message="Computing…", status="waiting", query=self.state.to_query())

    def _settle(self, running: bool = False) -> None:
        """Bring the bar and the address up to date. In a drag they wait, to leave time to paint."""
        with self._lock:
            if self.state is self._shown and self.comm is not None:
                self._bar.show(self.state, self._frame, running)
                self._on_state(self.state)

    def _reveal_next(self) -> None:
        hidden = [panel.key for panel in self._frame.panels if panel.key in self.state.hide]
        self._update(hide=tuple(hidden[1:]), zoom="")
        if len(hidden) <= 1:  # the button is about to go, and would take the keyboard's focus along
            self._bar.timeline.focus()

    def _copy(self) -> None:
        code = self.state.to_code()
        self._canvas.send({"type": "copy", "id": uuid.uuid4().hex, "text": code})
        self._bar.show_code(code)

    def _download(self) -> None:
        file = {"name": f"prviz-{self.state.view.name}.csv", "text": self._frame.to_csv()}
        self._canvas.send({"type": "download", "id": uuid.uuid4().hex, **file})

    def __repr__(self) -> str:
        return f"<{self.state.view.name} explorer: run this cell to make it live>"
