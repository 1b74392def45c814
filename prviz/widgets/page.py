"""The widget that connects an `Address` to the page's address bar."""

from collections.abc import Callable
from functools import partial

import anywidget
import traitlets

from prviz.live.address import Address
from prviz.live.messages import FromPage, Heartbeat
from prviz.widgets import assets
from prviz.widgets.scheduler import scheduler


class Page(anywidget.AnyWidget):
    """Works under Voila and in a site's dashboard only, since JupyterLab's address is its own.

    The page sends its address because a kernel that was started ahead of time cannot know it.
    `followed` is called once the controllers have taken on a link.
    """

    _esm = assets.text("page.js")
    themed = traitlets.Bool().tag(sync=True)  # offer the light and dark switch

    def __init__(
        self, address: Address, followed: Callable[[], object], themed: bool = False
    ) -> None:
        super().__init__(themed=themed)
        self.address, self._followed = address, followed
        self._is_open = False
        self.on_msg(lambda _, message, buffers: scheduler.post(partial(self.receive, message)))

    def receive(self, message: FromPage) -> None:
        match message:
            case {"type": "heartbeat"}:
                self.send(Heartbeat(type="heartbeat"))
            case {"type": "opened", "query": str(query), "home": str(home)}:
                self._is_open = True
                self.address.open(query, home)
                self._followed()
            case {"type": "navigated", "query": str(query)}:
                self.address.navigate(query)
                self._followed()

    def write_address(self) -> None:
        update = self.address.update() if self._is_open else None
        if update:
            self.send(update)
