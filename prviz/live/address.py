"""A page's address, which holds the state of every explorer on it, and its history."""

from collections.abc import Sequence

from prviz.live.controller import Controller
from prviz.live.links import read_link, write_link
from prviz.live.messages import AddressUpdate
from prviz.live.state import State

_MOST_COMPLAINTS = 5
_LONGEST_QUERY = 20_000  # characters


class Address:
    """The explorers on one page: a dashboard's tabs, or a lesson's figures.

    `front` is the place of the one that the link names first. In a dashboard it is the open tab.
    """

    def __init__(self, controllers: Sequence[Controller] = ()) -> None:
        self.controllers = list(controllers)
        self.front = 0
        self._written = ""
        self._previous: str | None = None

    def open(self, query: str, home: str) -> None:
        """Take on the link `query`. From now on, Reset returns to the link `home`."""
        for place, state in self._read(home)[0].items():
            self.controllers[place].home = state
        self.navigate(query)

    def navigate(self, query: str) -> None:
        """Take on a link, as Back and Forward do."""
        states, complaints = self._read(query)
        self.front = next(iter(states))
        for place, state in states.items():
            notice = " ".join(complaints[:_MOST_COMPLAINTS]) if place == self.front else ""
            self.controllers[place].restore(state, notice)
        self._written = ""

    def bring_forward(self, place: int) -> None:
        """Change tabs. Presenter mode comes along, and Back undoes the change."""
        self._previous = self.link()
        present = self.controllers[self.front].state.present
        self.front = place
        self.controllers[place].change(present=present)

    def link(self) -> str:
        return self._link_for([controller.state for controller in self.controllers])

    def update(self) -> AddressUpdate | None:
        """What the address bar has yet to hear, if anything."""
        previous, self._previous = self._previous, None
        if any(controller.before_jump for controller in self.controllers):
            previous = self._link_for([c.before_jump or c.state for c in self.controllers], True)
            for controller in self.controllers:
                controller.before_jump = None
        query = self.link()
        if query == self._written and previous is None:
            return None
        self._written = query
        return {"type": "address", "query": query, "previous": previous}

    def _link_for(self, states: Sequence[State], undoing: bool = False) -> str:
        """Explorers that are as they began are left out, unless Back has to put them back."""
        named = {self.front: states[self.front]}
        for place, (controller, state) in enumerate(zip(self.controllers, states, strict=True)):
            is_changed = state is not controller.first and _differ(state, controller.first)
            if is_changed or (undoing and controller.before_jump):
                named[place] = state
        return write_link(named, states)

    def _read(self, query: str) -> tuple[dict[int, State], list[str]]:
        firsts = [controller.first for controller in self.controllers]
        return read_link(query[:_LONGEST_QUERY], firsts)


def _differ(state: State, other: State) -> bool:
    return state.to_query() != other.to_query()
