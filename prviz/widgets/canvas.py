"""The live plot widget: it sends what changed to the page, and hears the page's pointer."""

import threading
import time
from collections.abc import Callable
from typing import Any

import anywidget
import numpy as np

from prviz.widgets import assets

_MOST_IN_FLIGHT = 3  # enough to hide a slow link's round trip, too few to queue behind it
_PRESUMED_LOST = 3  # seconds, after which frames that were never acknowledged stop counting
Scene = dict[str, Any]


class Canvas(anywidget.AnyWidget):
    """Shows a scene: rendered panels and the text around them. The latest scene wins.

    Frames and Plotly's own code travel as messages, never as widget state, so a saved notebook
    stays small.
    """

    _esm = assets.text("board.js") + assets.text("canvas.js")
    _css = assets.text("board.css") + assets.text("explorer.css")

    def __init__(self, listener: Callable[[dict[str, Any]], None]) -> None:
        super().__init__()
        self._listener = listener
        self._lock = threading.Lock()
        self._scene: Scene | None = None
        self._unsent = False
        self._on_page: dict[str, Scene] = {}
        self._sent, self._sent_at = 0, 0.0
        self._drawn = -_MOST_IN_FLIGHT  # nothing goes out until a page says hello
        self.on_msg(self._receive)

    def show(self, scene: Scene) -> None:
        with self._lock:
            self._scene, self._unsent = scene, True
            self._flush()

    def amend(self, **text: Any) -> None:
        """Change the text around the panels that are on show."""
        with self._lock:
            self._scene, self._unsent = (self._scene or {"panels": []}) | text, True
            self._flush()

    def _receive(self, _: object, message: dict[str, Any], buffers: list) -> None:
        if message["type"] not in ("hello", "drawn"):
            self._listener(message)
            return
        if message.get("needsPlotly"):
            self.send({"type": "plotly"}, [assets.plotly_gzipped()])
        with self._lock:
            if message["type"] == "hello":
                self._on_page, self._drawn, self._unsent = {}, self._sent, True
            else:
                self._drawn = max(self._drawn, message["serial"])
            self._flush()

    def _flush(self) -> None:
        if self._sent and time.monotonic() - self._sent_at > _PRESUMED_LOST:
            self._drawn = self._sent
        if not (self._scene and self._unsent and self._sent - self._drawn < _MOST_IN_FLIGHT):
            return
        numbers = bytearray()  # one buffer for all arrays, since each costs time at every hop
        panels = [_frozen(panel) for panel in self._scene["panels"]]
        patches = [_patch(panel, self._on_page.get(panel["key"]), numbers) for panel in panels]
        self._on_page = {panel["key"]: panel for panel in panels}
        self._sent, self._sent_at, self._unsent = self._sent + 1, time.monotonic(), False
        message = self._scene | {"type": "scene", "serial": self._sent, "panels": patches}
        self.send(message, [bytes(numbers)])


class _Packed(tuple):
    """An array as (shape, bytes), which compares by value, NaN included."""


def _frozen(panel: Scene) -> Scene:
    def pack(value: Any) -> Any:
        return _Packed((value.shape, value.tobytes())) if isinstance(value, np.ndarray) else value

    return panel | {"data": [{k: pack(v) for k, v in trace.items()} for trace in panel["data"]]}


def _patch(panel: Scene, before: Scene | None, numbers: bytearray) -> Scene:
    """What the page lacks of `panel`. Its arrays are appended to `numbers`."""
    old = before["data"] if before else []
    whole = [trace.keys() for trace in old] != [trace.keys() for trace in panel["data"]]
    data = []
    for index, trace in enumerate(panel["data"]):
        changed = {k: v for k, v in trace.items() if whole or v != old[index][k]}
        for key, value in changed.items():
            if isinstance(value, _Packed):
                changed[key] = {"offset": len(numbers) // 8, "shape": value[0]}
                numbers += value[1]
        data.append(changed)
    patch = panel | {"data": data, "whole": whole}
    if before and before["layout"] == panel["layout"]:
        del patch["layout"]
    return patch
