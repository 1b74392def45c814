"""The widget that carries a controller's messages to the page's board, and back."""

import logging
from collections.abc import Callable
from typing import Any

import anywidget

from prviz.live.controller import Controller
from prviz.live.messages import FromBoard, PlotlyScript
from prviz.live.updates import PRESUMED_LOST
from prviz.widgets import assets

_log = logging.getLogger("prviz")


class Canvas(anywidget.AnyWidget):
    """Scenes and Plotly's code travel as messages, not as widget state, so notebooks stay small."""

    _esm = assets.board_script() + assets.text("access.js") + assets.text("canvas.js")
    _css = assets.text("board.css") + assets.text("explorer.css") + assets.text("screens.css")

    def __init__(self, controller: Controller, hear: Callable[[FromBoard], None]) -> None:
        super().__init__()
        self._controller, self._hear = controller, hear
        self._is_failing = False
        self.on_msg(self._receive)

    def deliver(self) -> float | None:
        """Send what is due. If a scene has to wait, returns the seconds until the next try."""
        try:
            for message, buffers in self._controller.take_messages():
                self.send(message, buffers)
                self._is_failing = False
        except Exception:
            if not self._is_failing:
                _log.exception("A message did not reach the page")
            self._is_failing = True
            self._controller.updates.start_over()
        return PRESUMED_LOST if self._controller.updates.is_behind else None

    def _receive(self, _: object, message: Any, buffers: list) -> None:
        if message.get("needsPlotly"):
            self.send(PlotlyScript(type="plotly"), [assets.plotly_gzipped()])
        self._hear(message)
