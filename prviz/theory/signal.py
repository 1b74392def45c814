"""The samples' components along x♮, which the paper calls their first entries."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

from prviz.base.arguments import Array
from prviz.core.geometry import norm
from prviz.core.problem import Problem


class Signal(NamedTuple):
    direction: Array  # x♮/‖x♮‖
    length: float  # ‖x♮‖
    entries: Array  # A·direction


_KNOWN: WeakKeyDictionary[Problem, Signal] = WeakKeyDictionary()


def signal_of(problem: Problem, needed_by: str) -> Signal:
    """The real problem's signal. Its product with A is taken once, however many steps ask."""
    if problem not in _KNOWN:
        x_true = problem.truth(needed_by)
        if problem.is_complex:
            raise ValueError(f"{needed_by} needs real data, as in the paper.")
        direction = x_true / norm(x_true)
        # Not problem.forward, which during a run would forget the iterate's own product.
        _KNOWN[problem] = Signal(direction, norm(x_true), problem.A @ direction)
    return _KNOWN[problem]
