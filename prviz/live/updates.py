"""Scenes as updates: only what the board lacks, and no faster than it draws them."""

import math
from typing import Any, NamedTuple

import numpy as np

from prviz.live.messages import Scene, SceneUpdate

_MOST_IN_FLIGHT = 3  # enough to hide a slow link's round trip, too few to queue behind it
PRESUMED_LOST = 3.0  # seconds, after which updates that were never acknowledged stop counting

RenderedPanel = dict[str, Any]


class Updates:
    """Remembers what the board holds. The latest scene wins; earlier unsent ones are dropped."""

    def __init__(self) -> None:
        self._scene: Scene | None = None
        self._on_board: dict[str, RenderedPanel] = {}
        self._has_board = self._is_unsent = False
        self._sent = self._drawn = 0  # serial numbers
        self._sent_at = -math.inf

    @property
    def is_behind(self) -> bool:
        """Whether a board is waiting for the latest scene."""
        return self._has_board and self._is_unsent and self._scene is not None

    def show(self, scene: Scene) -> None:
        self._scene, self._is_unsent = scene, True

    def amend(self, **text: Any) -> None:
        """Change the words around the panels, and leave the panels as they are."""
        if self._scene:
            self.show(self._scene | text)  # type: ignore[arg-type]

    def start_over(self) -> None:
        """Make the next update whole: the board is new, or an update has been lost."""
        self._on_board, self._drawn = {}, self._sent
        self._has_board = self._is_unsent = True

    def acknowledge(self, serial: int) -> None:
        self._drawn = max(self._drawn, serial)

    def take(self, now: float) -> tuple[SceneUpdate, bytes] | None:
        """The update that is due, with one buffer for all its arrays, since each buffer is slow."""
        if now - self._sent_at >= PRESUMED_LOST:
            self._drawn = self._sent
        if not (self._scene and self.is_behind) or self._sent - self._drawn >= _MOST_IN_FLIGHT:
            return None
        numbers = bytearray()
        panels = [_comparable(panel) for panel in self._scene["panels"]]
        patches = [_patch(panel, self._on_board.get(panel["key"]), numbers) for panel in panels]
        self._on_board = {panel["key"]: panel for panel in panels}
        self._sent, self._sent_at, self._is_unsent = self._sent + 1, now, False
        update: SceneUpdate = {
            **self._scene,
            "type": "scene",
            "serial": self._sent,
            "panels": patches,
        }
        return update, bytes(numbers)


class _PackedArray(NamedTuple):
    """An array that compares by value, NaN included."""

    shape: tuple[int, ...]
    content: bytes


def _comparable(panel: RenderedPanel) -> RenderedPanel:
    def pack(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            return _PackedArray(value.shape, value.astype(float, copy=False).tobytes())
        return value

    data = [{key: pack(value) for key, value in trace.items()} for trace in panel["data"]]
    return panel | {"data": data}


def _patch(panel: RenderedPanel, before: RenderedPanel | None, numbers: bytearray) -> RenderedPanel:
    """What the board lacks of `panel`. Its arrays are appended to `numbers`."""
    old = before["data"] if before else []
    whole = not before or [t.keys() for t in old] != [t.keys() for t in panel["data"]]
    data = []
    for index, trace in enumerate(panel["data"]):
        changed = {key: value for key, value in trace.items() if whole or value != old[index][key]}
        for key, value in changed.items():
            if isinstance(value, _PackedArray):
                changed[key] = {"offset": len(numbers) // 8, "shape": value.shape}
                numbers += value.content
        data.append(changed)
    patch = panel | {"data": data, "whole": whole}
    if before and before["layout"] == panel["layout"]:
        del patch["layout"]
    return patch
