"""The samples' components along x♮, which the paper calls their first entries."""

import weakref
from typing import NamedTuple

from prviz.base.arguments import Array
from prviz.core.geometry import norm
from prviz.retrieval.problem import Problem


class Signal(NamedTuple):
    direction: Array  # x♮/‖x♮‖
    length: float  # ‖x♮‖
    entries: Array  # A·direction


# Keyed by the problem's arrays, because `solve` hands each probe its own copy of the problem.
_KNOWN: dict[tuple[int, int], Signal] = {}


def signal_of(problem: Problem, needed_by: str) -> Signal:
    """The real problem's signal. Its product with A is taken once, however many steps ask."""
    x_true = problem.truth(needed_by)
    if problem.is_complex:
        raise ValueError(f"{needed_by} needs real data, as in the paper.")
    key = id(problem.A), id(x_true)
    if key not in _KNOWN:
        direction = x_true / norm(x_true)
        # Not problem.forward, which during a run would forget the iterate's own product.
        _KNOWN[key] = Signal(direction, norm(x_true), problem.A @ direction)
        weakref.finalize(x_true, _KNOWN.pop, key, None)
    return _KNOWN[key]
