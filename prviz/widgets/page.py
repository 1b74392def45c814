"""The page around the widgets: its address, and its connection."""

from collections.abc import Callable
from typing import Any

import anywidget
import traitlets

from prviz.widgets import assets

_LONGEST_QUERY = 20_000


class Page(anywidget.AnyWidget):
    """Mirrors `query` into the address bar under Voila, and reports the address that was opened.

    The page sends its address because a kernel started ahead of time cannot know it.
    """

    _esm = assets.text("page.js")
    query = traitlets.Unicode().tag(sync=True)
    themed = traitlets.Bool().tag(sync=True)  # offer the light and dark switch

    def __init__(self, opened: Callable[[str], None], themed: bool = False) -> None:
        super().__init__(themed=themed)
        self._opened = opened
        self.on_msg(self._receive)

    def _receive(self, _: object, message: dict[str, Any], buffers: list) -> None:
        if message["type"] == "opened":
            self._opened(message["query"][:_LONGEST_QUERY])
        self.send({"type": "beat"})
