"""The kinds of parameter that a view can declare, as ``Annotated[type, control]``.

A control knows its label, what it accepts, and how its value reads as text in a link.
"""

import contextlib
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

from prviz.base.arguments import one_of, real_number, whole_number


@dataclass(frozen=True)
class Control:
    """`symbol` is the short name, such as "η"; `meaning` explains it, such as "step size"."""

    symbol: str
    meaning: str

    @property
    def label(self) -> str:
        return f"{self.symbol} {self.meaning}".strip()

    @property
    def accepts(self) -> str:
        """The values that it takes, in words."""
        return "any value"

    def check(self, name: str, value: Any) -> Any:
        """Return `value` in its canonical form, or raise a ValueError that names the parameter."""
        return value

    def parse(self, text: str) -> Any:
        """The value that `text` stands for, still to be checked."""
        return text

    def format(self, value: Any) -> str:
        return str(value)

    def is_own(self, value: Any) -> bool:
        """Whether `value` holds something of the user's own, which no link can carry."""
        return False

    def describe(self, value: Any) -> str:
        return f"{self.symbol or self.meaning} = {self.format(value)}"


@dataclass(frozen=True)
class Slider(Control):
    """A number between the first and the last stop; whole if every stop is an int."""

    stops: Sequence[float]

    @cached_property
    def is_whole(self) -> bool:
        return all(isinstance(stop, Integral) for stop in self.stops)

    @property
    def accepts(self) -> str:
        return (
            f"{'int' if self.is_whole else 'float'}, from {self.stops[0]:,} to {self.stops[-1]:,}"
        )

    def check(self, name: str, value: Any) -> float:
        least, most = self.stops[0], self.stops[-1]
        if self.is_whole:
            return whole_number(name, value, int(least), int(most))
        return real_number(name, value, least, most)

    def parse(self, text: str) -> Any:
        # A comma groups thousands in a count, and is the decimal mark in anything else.
        plain = re.sub(r",(?=\d{3}\b)", "", text) if self.is_whole else text.replace(",", ".")
        for number in (int, float):
            with contextlib.suppress(ValueError):
                return number(plain.replace("−", "-"))
        return text

    def format(self, value: Any) -> str:
        return str(value).removesuffix(".0")


@dataclass(frozen=True)
class SeedBox(Slider):
    """The seed, with a "New draw" button."""

    symbol: str = ""
    meaning: str = "seed"
    stops: Sequence[float] = (0, 2**32 - 1)


@dataclass(frozen=True)
class Choice(Control):
    """One of several names. `options` maps each to its label.

    With `takes_own`, a function or other callable from Python may stand in for a name.
    """

    options: Mapping[str, str]
    takes_own: bool = False

    @property
    def accepts(self) -> str:
        return ", ".join(map(repr, self.options)) + (", or your own" if self.takes_own else "")

    def check(self, name: str, value: Any) -> Any:
        if self.takes_own and callable(value):
            return value
        return one_of(name, value, self.options)

    def format(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        return getattr(value, "__name__", type(value).__name__)

    def is_own(self, value: Any) -> bool:
        return not isinstance(value, str)


@dataclass(frozen=True)
class Named:
    """An item of `Several` under a label that the user chose."""

    label: str
    item: Any


@dataclass(frozen=True)
class Several(Control):
    """Any of several names, as a tuple.

    From Python, callables may stand among them, and a dict gives each item a label: its entries
    become `Named` items.
    """

    options: Mapping[str, str]

    @property
    def accepts(self) -> str:
        return f"a list or dict of {', '.join(map(repr, self.options))}, or of your own"

    def check(self, name: str, value: Any) -> tuple:
        if isinstance(value, Mapping):
            value = [Named(str(label), item) for label, item in value.items()]
        items = tuple(value) if isinstance(value, list | tuple) else (value,)
        for item in items:
            bare = item.item if isinstance(item, Named) else item
            if not callable(bare):
                one_of(name, bare, self.options)
        return items

    def parse(self, text: str) -> Any:
        return text.split(",") if text else []

    def format(self, value: Any) -> str:
        return ",".join(item for item in value if isinstance(item, str))

    def is_own(self, value: Any) -> bool:
        return not all(isinstance(item, str) for item in value)


@dataclass(frozen=True)
class Switch(Control):
    """True or False."""

    @property
    def accepts(self) -> str:
        return "bool"

    def check(self, name: str, value: Any) -> bool:
        if not isinstance(value, bool):
            raise ValueError(f"{name} must be True or False (1 or 0 in a link), not {value!r:.40}.")
        return value

    def parse(self, text: str) -> Any:
        return {"1": True, "true": True, "0": False, "false": False}.get(text.lower(), text)

    def format(self, value: Any) -> str:
        return str(int(value))


@dataclass(frozen=True)
class Upload(Control):
    """A picture: the bytes of a file from the page, or from Python a path or an array.

    Links never carry it, so a link cannot name a file on the server. `verify` raises a ValueError
    for bytes that cannot be used, which then leave the earlier upload in place.
    """

    most_bytes: int = 25_000_000
    verify: Callable[[bytes], object] | None = None

    @property
    def accepts(self) -> str:
        return "a path, a 2-D array or the bytes of a file"

    def check(self, name: str, value: Any) -> Any:
        if self.verify and isinstance(value, bytes):
            self.verify(value)
        return value

    def is_own(self, value: Any) -> bool:
        return True


def evenly(least: float, most: float, step: float) -> list[float]:
    """Slider stops at a constant distance."""
    return [round(least + i * step, 10) for i in range(round((most - least) / step) + 1)]


def decades(least: float, most: float) -> list[float]:
    """Slider stops at round numbers, about ten to a decade; ints if both ends are."""
    powers = range(math.floor(math.log10(least)), math.ceil(math.log10(most)) + 1)
    stops = [float(f"{m}e{p}") for p in powers for m in (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)]
    stops = [stop for stop in stops if least <= stop <= most]
    if isinstance(least, int) and isinstance(most, int):
        return [int(stop) for stop in stops if stop.is_integer()]
    return stops
