"""One link for all the explorers on a page. Reading one never fails: bad values are set aside."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from urllib.parse import parse_qsl

from prviz.figures.controls import Control, Several, Slider, Switch
from prviz.figures.view import MOST_PINS, Params, View
from prviz.live.state import LINK_VERSION, PAGE_KEYS, STATE_KEYS, State, encode, link_key

Pairs = list[tuple[str, str]]


def write_link(states: Mapping[int, State], page: Sequence[State]) -> str:
    """The link for `states`, each under its explorer's place in `page`. The first is in front."""
    queries = []
    for place, state in states.items():
        is_first_of_its_view = place == _places(state.view.name, page)[0]
        queries.append(state.to_query() + ("" if is_first_of_its_view else f"&at={place}"))
    front, *others = queries
    return "&".join([front, *(encode([("also", query)]) for query in others)])


def read_link(query: str, page: Sequence[State]) -> tuple[dict[int, State], list[str]]:
    """Read a link as changes to `page`, the states that a page's explorers begin with.

    Returns the new states by their places, the one in front first, and what had to be set aside.
    """
    complaints: list[str] = []
    others = [text for key, text in _decode(query) if key == "also"]
    states: dict[int, State] = {}
    for pairs in map(_decode, [query, *others][: len(page)]):
        keys = dict(pairs)
        if keys.get("v", str(LINK_VERSION)) != str(LINK_VERSION):
            complaints.append(_set_aside("v", keys["v"], "this link may need a newer prviz."))
        name = keys.get("view", page[0].view.name)
        places = _places(name, page)
        if not places:
            names = ", ".join(dict.fromkeys(state.view.name for state in page))
            complaints.append(_set_aside("view", name, f"this page has {names}."))
            continue
        place = next((place for place in places if str(place) == keys.get("at")), places[0])
        states.setdefault(place, _read_state(page[place], pairs, complaints))
    return states or {0: page[0]}, complaints


def _places(view_name: str, page: Sequence[State]) -> list[int]:
    return [place for place, state in enumerate(page) if state.view.name == view_name]


class _Names(Control):
    def parse(self, text: str) -> tuple[str, ...]:
        return tuple(filter(None, text.split(",")))


def _read_state(state: State, pairs: Pairs, complaints: list[str]) -> State:
    view = state.view
    if "v" in dict(pairs):  # an address that we wrote leaves out only what is switched off
        state = State(view, state.params)
    extras: dict[str, Control] = {
        "t": Slider("", "", (0, 10**9)),
        "hide": _Names("", ""),
        "zoom": Control("", ""),
        "present": Switch("", ""),
        "controls": Several("", "", dict.fromkeys(view.controls, "")),
    }
    extra_pairs = [(key, text) for key, text in pairs if key in extras]
    state = replace(state, **_read_values(extras, extra_pairs, complaints))

    param_pairs = [(key, text) for key, text in pairs if key not in PAGE_KEYS + STATE_KEYS]
    params = view.resolve(_read_params(view, state.params, param_pairs, complaints), state.params)

    pin_texts = [text for key, text in pairs if key == "pin"]
    for text in pin_texts[MOST_PINS:]:
        complaints.append(_set_aside("pin", text, f"{MOST_PINS} is the most."))
    pins = [
        params | _read_params(view, params, _decode(text), complaints)
        for text in pin_texts[:MOST_PINS]
    ]
    return replace(state, params=params, pins=tuple(pins) or state.pins)


def _read_params(view: View, base: Params, pairs: Pairs, complaints: list[str]) -> Params:
    names = {link_key(name): name for name in view.linkable}
    controls = {key: view.linkable[name] for key, name in names.items()}
    changes = {
        names[key]: value for key, value in _read_values(controls, pairs, complaints).items()
    }
    for name in changes:
        if isinstance(view.controls[name], Several):  # a link cannot carry the notebook's own items
            changes[name] += tuple(item for item in base[name] if not isinstance(item, str))
    return changes


def _read_values(controls: Mapping[str, Control], pairs: Pairs, complaints: list[str]) -> Params:
    values = {}
    for key, text in pairs:
        if key not in controls:
            complaints.append(_set_aside(key, text, "this view has no such control."))
            continue
        try:
            values[key] = controls[key].check(key, controls[key].parse(text))
        except ValueError as error:
            complaints.append(_set_aside(key, text, error))
    return values


def _set_aside(key: str, text: str, reason: object) -> str:
    return f"Set aside {key:.30}={text:.40} in the link: {reason}"


def _decode(query: str) -> Pairs:
    return parse_qsl(query.removeprefix("?"), keep_blank_values=True)
