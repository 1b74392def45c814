"""An explorer's whole state, and the link that holds it."""

from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlencode

from prviz.figures.view import Params, View, differences

LINK_VERSION = 1
PAGE_KEYS = ("view", "v", "also", "at", "theme", "token")  # in a link, but not part of a state
STATE_KEYS = ("pin", "t", "hide", "zoom", "present", "controls")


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
        for pin in self.pins:
            pairs.append(("pin", encode(self._texts(differences(pin, self.params)))))
        extras = {
            "t": self.t,
            "hide": ",".join(self.hide) or None,
            "zoom": self.zoom or None,
            "present": 1 if self.present else None,
            "controls": None if self.controls is None else ",".join(self.controls),
            "v": LINK_VERSION,
        }
        pairs += [(key, str(value)) for key, value in extras.items() if value is not None]
        return encode(pairs)

    def _texts(self, params: Params) -> list[tuple[str, str]]:
        """A function has no text, so it is left out. Of a list, the names among it remain."""
        controls = self.view.linkable
        return [
            (link_key(name), controls[name].format(value))
            for name, value in params.items()
            if name in controls and not callable(value)
        ]


def link_key(name: str) -> str:
    """A parameter's key in a link: its name, with a prefix if links use that for their own ends."""
    return f"p.{name}" if name in PAGE_KEYS or name in STATE_KEYS else name


def encode(pairs: Sequence[tuple[str, str]]) -> str:
    return urlencode(pairs, safe=",")
