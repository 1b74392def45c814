"""Every explorer behind one bar of tabs, with links to the lessons."""

import html
from collections.abc import Mapping
from functools import partial

import ipywidgets as widgets

from prviz.base.arguments import one_of
from prviz.base.lessons import linked_lessons
from prviz.explorers import views
from prviz.live.address import Address
from prviz.live.controller import Controller
from prviz.live.state import State
from prviz.widgets.explorer import Explorer
from prviz.widgets.kernel import on_rerun
from prviz.widgets.page import Page
from prviz.widgets.parts import box, button, close_tree, make, set_class, set_visible
from prviz.widgets.saved_picture import SavedPicture
from prviz.widgets.scheduler import scheduler


def dashboard() -> "Dashboard":
    """The lecture dashboard: a tab for each explorer. Leave it as a cell's last value."""
    board = Dashboard()
    on_rerun(board.close)
    return board


class Dashboard(widgets.Box):
    """Builds each explorer's widgets when its tab is first opened.

    `lessons` is the menu, as titles by address. By default it has those beside the notebook.
    """

    def __init__(self, lessons: Mapping[str, str] | None = None) -> None:
        if lessons is None:
            lessons = {file.name: title for file, title in linked_lessons().items()}
        self.explorers: dict[str, Explorer] = {}
        self._address = Address([Controller(State(v, v.defaults)) for v in views().values()])
        self._page = Page(self._address, self._show_front, themed=True)
        self._picture = SavedPicture(self._front)
        self._tabs = {
            name: button(
                view.title, f"Open {view.title}", partial(scheduler.post, partial(self.show, name))
            )
            for name, view in views().items()
        }
        brand = make(widgets.HTML, "pv-brand", value="prviz")
        menu = make(widgets.HTML, "pv-lessons", value=_lessons_menu(lessons))
        super().__init__([box([brand, *self._tabs.values(), menu, self._page], "pv-nav")])
        self.add_class("pv-dashboard")
        self._show_front()

    def show(self, name: str) -> Explorer:
        """Bring an explorer to the front, and return it."""
        self._address.bring_forward(list(views()).index(one_of("view", name, views())))
        return self._show_front()

    def close(self) -> None:
        if self.comm is not None:
            self._picture.close()
            close_tree(self)
        super().close()

    def _front(self) -> Controller:
        return self._address.controllers[self._address.front]

    def _show_front(self) -> Explorer:
        front = self._front().view.name
        for name, explorer in self.explorers.items():
            set_visible(explorer, name == front)
            if name != front:
                explorer.rest()
        if front not in self.explorers:
            self.explorers[front] = Explorer(self._front(), on_shown=self._shown)
            self.children += (self.explorers[front],)
        for name, tab in self._tabs.items():
            set_class(tab, "pv-current", name == front)
        self.explorers[front].wake()
        self._page.write_address()
        return self.explorers[front]

    def _shown(self) -> None:
        self._page.write_address()
        self._picture.refresh()

    def _ipython_display_(self) -> None:
        self._picture.display_with(self)


def _lessons_menu(lessons: Mapping[str, str]) -> str:
    """Lessons open in a new tab, which leaves the dashboard as it is."""
    links = [
        f'<a href="{html.escape(address)}" target="_blank">{html.escape(title)}</a>'
        for address, title in lessons.items()
    ]
    entries = "".join(links) or "<p>For the lessons, run <code>prviz</code>.</p>"
    return f"<details><summary>Lessons</summary><nav>{entries}</nav></details>"
