"""The ipywidgets around a controller: they report what the user does, and display its state."""

import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import ipywidgets as widgets

from prviz.figures.frame import Frame
from prviz.figures.static import to_figure
from prviz.live.controller import Controller
from prviz.live.state import State
from prviz.widgets.bar import Bar
from prviz.widgets.canvas import Canvas
from prviz.widgets.kernel import is_one_of_a_class
from prviz.widgets.parts import close_tree, set_class
from prviz.widgets.saved_picture import SavedPicture
from prviz.widgets.scheduler import scheduler
from prviz.widgets.sidebar import Sidebar

if TYPE_CHECKING:
    import plotly.graph_objects as go

# In seconds. A forecast for every passing setting of every viewer would slow the whole class.
_BACKGROUND_DELAY_IN_A_CLASS = 2.0
_CLOSED = "This explorer has been closed, perhaps by running its cell again."


class Explorer(widgets.Box):
    """Controls, live panels and a time cursor for one view. `pv.explore` makes one.

    `controls` names the only controls to show, with "t" for the time cursor. `on_shown` is called
    whenever the page has caught up with the state, but not in the middle of a drag.
    """

    def __init__(
        self,
        controller: Controller,
        controls: Sequence[str] | None = None,
        on_shown: Callable[[], None] = lambda: None,
    ) -> None:
        self.controller, self.controls, self._on_shown = controller, controls, on_shown
        if is_one_of_a_class():
            controller.background_delay = _BACKGROUND_DELAY_IN_A_CLASS
        self._picture = SavedPicture(lambda: controller)
        self._is_resting = False
        self._shown: tuple = ()
        self._canvas = Canvas(controller, partial(self._post, Controller.receive))
        self._sidebar = Sidebar(controller.view, controls, self._post)
        self._bar = Bar(controls, self._post)
        super().__init__([self._sidebar.box, self._canvas, self._bar.row, self._bar.sheet])
        self.add_class("pv-explorer")
        set_class(self, "pv-excerpt", controls is not None)
        self._sidebar.show(controller)
        self.wake()

    @property
    def state(self) -> State:
        """What the user has chosen: the parameters, the time cursor, the pins and the layout."""
        return self.controller.state

    def set(self, /, **changes: Any) -> None:
        """Change parameters, as the controls do. A bad value raises a ValueError."""
        self._act(Controller.set, changes)

    def pin(self) -> None:
        """Keep the current run on screen, to compare later runs with."""
        self._act(Controller.pin)

    def reset(self) -> None:
        """Return to the link that was opened, or else to the first settings."""
        self._act(Controller.reset)

    def wait(self, timeout: float | None = None) -> Frame:
        """Compute to the end and return what is on show, or raise a TimeoutError."""
        if self.comm is not None:
            scheduler.handle_events()
            try:
                self.controller.finish(timeout)
            finally:
                self._present()
        return self.controller.frame

    def figure(self) -> "go.Figure":
        """The plots as a static Plotly figure, with any hidden panels too."""
        frame = self.wait()
        if not frame.panels:
            raise ValueError(frame.message or _CLOSED)
        return to_figure(frame)

    def wake(self) -> None:
        """Catch up with the controller, which has been changed."""
        self._is_resting = False
        scheduler.wake(self._step)

    def rest(self) -> None:
        """Stop computing and release the data, until `wake`."""
        self._is_resting = True
        scheduler.cancel(self._step)
        if self._bar.timeline:
            self._bar.timeline.pause()
        self.controller.release()

    def close(self) -> None:
        """Stop, and let go of the widgets. Only `state` and the last picture remain."""
        if self.comm is not None:
            self.rest()
            self._picture.close()
            close_tree(self)
            super().close()
            del self._sidebar, self._canvas, self._bar, self._on_shown

    def discard(self) -> None:
        """Let go of the picture too, since IPython's `Out` keeps every explorer that it showed."""
        self.close()
        self.controller, self._shown = Controller(self.state), ()
        self.controller.frame = Frame([], _CLOSED)

    def _post(self, action: Callable[..., None], /, *arguments: Any, **keywords: Any) -> None:
        """Have the scheduler apply one of the controller's methods, as a widget asks."""

        def event() -> None:
            if self.comm is not None:
                action(self.controller, *arguments, **keywords)
                if not self._is_resting:
                    self.wake()

        scheduler.post(event)

    def _act(self, action: Callable[..., None], *arguments: Any) -> None:
        if self.comm is None:
            raise ValueError(_CLOSED)
        action(self.controller, *arguments)
        self._sidebar.show(self.controller)
        self.wake()

    def _step(self) -> float | None:
        self._canvas.deliver()
        pauses = [self.controller.step(), self._present()]
        return min((pause for pause in pauses if pause is not None), default=None)

    def _present(self) -> float | None:
        """Send the picture, and only then the controls' state, which would delay its painting."""
        controller = self.controller
        retry = self._canvas.deliver()
        shown = controller.state, controller.frame, controller.sheet, controller.is_dragged
        is_new = len(shown) != len(self._shown) or any(map(operator.is_not, shown, self._shown))
        if scheduler.has_events:  # a control may already be further on than the state
            return retry
        if is_new or controller.notice:
            self._shown = shown
            self._sidebar.show(controller)
            if not controller.is_dragged:
                self._bar.show(controller)
                set_class(self, "pv-presenting", controller.state.present)
                self._picture.refresh()
                self._on_shown()
        return retry

    def _ipython_display_(self) -> None:
        self._picture.display_with(self)

    def __repr__(self) -> str:
        return f"<{self.state.view.name} explorer: run this cell to make it live>"
