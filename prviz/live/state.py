"""An explorer's whole state, and its two written forms: a link, and a line of code."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import parse_qsl, urlencode

from prviz.explorers import views
from prviz.figures.controls import Control, Several, Slider, Switch
from prviz.figures.view import MOST_PINS, Params, View, differences

LINK_VERSION = 1
_PAGE_KEYS = ("view", "v", "also", "theme", "token")  # in a link, but no explorer's business


@dataclass(frozen=True, eq=False)
class State:
    """What the user has chosen.

    Attributes
    ----------
    t : the time cursor; None follows the end of the run
    hide, zoom : the keys of the hidden panels, and of the enlarged one
    present, controls : presenter mode, and the controls that it keeps; None keeps the first two
    """

    view: View
    params: Params
    t: int | None = None
    pins: tuple[Params, ...] = ()
    hide: tuple[str, ...] = ()
    zoom: str = ""
    present: bool = False
    controls: tuple[str, ...] | None = None

    def to_query(self) -> str:
        """The part of a link after "?". It names every value, so new defaults cannot change it."""
        pairs = [("view", self.view.name), *self._texts(self.params)]
        pairs += [("pin", _encode(self._texts(differences(pin, self.params)))) for pin in self.pins]
        extras = {
            "t": self.t,
            "hide": ",".join(self.hide) or None,
            "zoom": self.zoom or None,
            "present": 1 if self.present else None,
            "controls": None if self.controls is None else ",".join(self.controls),
            "v": LINK_VERSION,
        }
        return _encode(pairs + [(key, str(v)) for key, v in extras.items() if v is not None])

    def to_code(self) -> str:
        """A call that draws the same plots."""
        view = self.view
        arguments = _arguments(view.changes_to(self.params))
        if self.t is not None:
            arguments.append(f"t={self.t}")
        if self.pins:
            pins = [", ".join(_arguments(view.changes_to(pin, self.params))) for pin in self.pins]
            arguments.append(f"pins=[{', '.join(f'dict({pin})' for pin in pins)}]")
        function = view.name.replace("-", "_")
        return f"import prviz as pv\n\npv.figures.{function}({', '.join(arguments)})"

    def _texts(self, params: Params) -> list[tuple[str, str]]:
        controls = self.view.linkable
        return [(name, controls[name].format(v)) for name, v in params.items() if name in controls]


class _Names(Control):
    def parse(self, text: str) -> tuple[str, ...]:
        return tuple(filter(None, text.split(",")))


def read_link(query: str, first: State) -> tuple[list[State], list[str]]:
    """Return the states in a link, the visible one first, and what had to be set aside.

    A link that names no view is read as changes to `first`.
    """
    complaints: list[str] = []
    queries = [query, *(text for key, text in _decode(query) if key == "also")][: len(views())]
    states = []
    for pairs in map(_decode, queries):
        page = dict(pairs)
        if page.get("v", str(LINK_VERSION)) != str(LINK_VERSION):
            complaints.append(_set_aside("v", page["v"], "this link may need a newer prviz."))
        name = page.get("view", first.view.name)
        if name == first.view.name:
            states.append(_read_state(first, pairs, complaints))
        elif view := views().get(name):
            states.append(_read_state(State(view, view.defaults), pairs, complaints))
        else:
            complaints.append(_set_aside("view", name, f"the views are {', '.join(views())}."))
    return states or [first], complaints


def write_link(states: Sequence[State]) -> str:
    """One link for several explorers, of which the first is visible."""
    others = _encode([("also", state.to_query()) for state in states[1:]])
    return "&".join(filter(None, [states[0].to_query(), others]))


def _read_state(state: State, pairs: list[tuple[str, str]], complaints: list[str]) -> State:
    view = state.view
    extras: dict[str, Control] = {
        "t": Slider("", "", (0, 10**9)),
        "hide": _Names("", ""),
        "zoom": Control("", ""),
        "present": Switch("", ""),
        "controls": Several("", "", dict.fromkeys(view.controls, "")),
    }
    if "v" in dict(pairs):  # an address that we wrote leaves out only what is switched off
        state = State(view, state.params)
    state = replace(state, **_read_values(extras, [p for p in pairs if p[0] in extras], complaints))
    rest = [pair for pair in pairs if pair[0] not in (*extras, *_PAGE_KEYS, "pin")]
    changes = _read_values(view.linkable, rest, complaints)
    for name, value in changes.items():
        if isinstance(value, tuple):  # a link cannot carry the notebook's own solvers
            changes[name] += tuple(filter(callable, state.params[name]))
    params = view.resolve(changes, state.params)
    pins = [text for key, text in pairs if key == "pin"]
    complaints += [_set_aside("pin", pin, f"{MOST_PINS} is the most.") for pin in pins[MOST_PINS:]]
    pinned = [
        params | _read_values(view.linkable, _decode(pin), complaints) for pin in pins[:MOST_PINS]
    ]
    return replace(state, params=params, pins=tuple(pinned) or state.pins)


def _read_values(
    controls: dict[str, Control], pairs: list[tuple[str, str]], complaints: list[str]
) -> Params:
    changes = {}
    for name, text in pairs:
        try:
            if not (control := controls.get(name)):
                raise ValueError("this view has no such control.")
            changes[name] = control.check(name, control.parse(text))
        except ValueError as error:
            complaints.append(_set_aside(name, text, error))
    return changes


def _set_aside(key: str, text: str, reason: object) -> str:
    return f"Set aside {key:.30}={text:.40} in the link: {reason}"


def _arguments(changes: Params) -> list[str]:
    return [f"{name}={_literal(value, name)}" for name, value in changes.items()]


def _literal(value: Any, name: str) -> str:
    """Source text for a value. What only Python can supply is referred to by name."""
    if isinstance(value, tuple):
        return f"[{', '.join(_literal(item, name) for item in value)}]"
    if isinstance(value, bool | int | float | str | None):
        return repr(value)
    if isinstance(value, bytes):
        return "'path/to/your/picture'"
    if hasattr(value, "__dataclass_fields__") and type(value).__module__.startswith("prviz."):
        return f"pv.{value!r}"
    return own if (own := getattr(value, "__name__", "")).isidentifier() else name


def _encode(pairs: Sequence[tuple[str, str]]) -> str:
    return urlencode(pairs, safe=",")


def _decode(query: str) -> list[tuple[str, str]]:
    return parse_qsl(query.removeprefix("?"), keep_blank_values=True)
