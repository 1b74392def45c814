"""Every explorer behind one bar of tabs, with links to the lessons."""

import html
from dataclasses import replace
from functools import partial

import ipywidgets as widgets

from prviz.base.lessons import lessons
from prviz.explorers import views
from prviz.figures.view import View
from prviz.live.state import State, read_link, write_link
from prviz.widgets.explorer import Explorer
from prviz.widgets.fields import button, close_tree, set_class, set_visible, styled
from prviz.widgets.page import Page
from prviz.widgets.reruns import on_rerun


def dashboard() -> "Dashboard":
    """The lecture dashboard, open at the main explorer."""
    board = Dashboard()
    on_rerun(board.close)
    return board


class Dashboard(widgets.Box):
    """Builds each explorer when it is first opened, and keeps its state from then on."""

    def __init__(self) -> None:
        self.explorers: dict[str, Explorer] = {}
        self._states: dict[str, State] = {}  # the visible explorer's comes first
        self._page = Page(self.open_link, themed=True)
        self._tabs = {
            name: button(view.title, f"Open {view.title}", partial(self.show, name))
            for name, view in views().items()
        }
        brand = styled(widgets.HTML("prviz"), "pv-brand")
        parts = [
            brand,
            *self._tabs.values(),
            styled(widgets.HTML(_menu()), "pv-lessons"),
            self._page,
        ]
        super().__init__([styled(widgets.Box(parts), "pv-nav")])
        self.add_class("pv-dashboard")
        self.show(next(iter(views())))

    def show(self, name: str) -> Explorer:
        """Bring an explorer to the front. Presenter mode comes along."""
        state = self._states.get(name) or _first_state(views()[name])
        present = next(iter(self._states.values()), state).present
        return self._open(replace(state, present=present))

    def open_link(self, query: str) -> None:
        """Take on the settings in the part of a link after "?"."""
        states, complaints = read_link(query, _first_state(next(iter(views().values()))))
        self._states |= {state.view.name: state for state in states}
        self._open(states[0]).follow_link(states[0], complaints)

    def close(self) -> None:
        if self.comm is not None:
            close_tree(self)
        super().close()

    def _open(self, state: State) -> Explorer:
        name = state.view.name
        self._states = {name: state} | {k: v for k, v in self._states.items() if k != name}
        for other, explorer in self.explorers.items():
            set_visible(explorer, other == name)
            if other != name:
                explorer.rest()
        if name in self.explorers:
            self.explorers[name].restore(state)
        else:
            self.explorers[name] = Explorer(state, _first_state(state.view), self._remember)
            self.children += (self.explorers[name],)
        for other, tab in self._tabs.items():
            set_class(tab, "pv-current", other == name)
        return self.explorers[name]

    def _remember(self, state: State) -> None:
        self._states[state.view.name] = state
        front, *others = self._states.values()
        changed = [s for s in others if s.to_query() != _first_state(s.view).to_query()]
        self._page.query = write_link([front, *changed])


def _first_state(view: View) -> State:
    return State(view, view.defaults)


def _menu() -> str:
    """Lessons open in a new tab, which leaves the dashboard as it is."""
    links = [
        f'<a href="{file.name}" target="_blank">{html.escape(title)}</a>'
        for file, title in lessons().items()
    ]
    return f"<details><summary>Lessons</summary><nav>{''.join(links)}</nav></details>"
