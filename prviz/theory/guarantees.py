"""What Theorem 2 asks of the start, and what it promises in return."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from prviz.base.arguments import Array, positive_number, whole_number
from prviz.core.geometry import alpha_beta
from prviz.retrieval.problem import Problem


@dataclass(frozen=True)
class StartCondition:
    """Condition [14]: `overlap` ≥ `least_overlap`, and `length` within `slack` of 1.

    The overlap is |α₀| and its bound 1/√(n log n); the length is ‖x⁰‖/‖x♮‖ and its slack 1/log n.
    """

    overlap: float
    least_overlap: float
    length: float
    slack: float

    @property
    def holds(self) -> bool:
        """Whether the start meets both parts of the condition."""
        return self.overlap >= self.least_overlap and abs(self.length - 1) <= self.slack


def start_condition(problem: Problem, x: ArrayLike) -> StartCondition:
    """Test a start against [14]: |α₀| ≥ 1/√(n log n), and ‖x⁰‖/‖x♮‖ within 1/log n of 1.

    The condition is sufficient, not necessary: most starts that fail it converge.

    >>> problem = pv.Problem.synthetic(n=100, seed=0)
    >>> theory.start_condition(problem, pv.start(problem, pv.StartAt(0.1, 1.0))).holds
    True
    """
    alpha, beta = alpha_beta(problem.as_unknown("x", x), problem.truth("Condition (14)"))
    return StartCondition(
        overlap=abs(alpha),
        least_overlap=_least_overlap(problem.n),
        length=math.hypot(alpha, beta),
        slack=1 / math.log(problem.n),
    )


def distance_bound(
    steps: int, t_gamma: int | None, step_size: float = 0.1, gamma: float = 0.5
) -> Array:
    """Theorem 2's bound γ(1 − η/2)^(t − T_γ) on the relative error, shape (steps + 1,).

    It is NaN before T_γ, and throughout if `t_gamma` is None. η is that for ‖x♮‖ = 1.

    >>> theory.distance_bound(steps=3, t_gamma=2)
    array([  nan,   nan, 0.5  , 0.475])
    """
    bound = np.full(whole_number("steps", steps, least=0) + 1, math.nan)
    rate = 1 - positive_number("step_size", step_size, below=2) / 2
    if t_gamma is not None:
        tail = bound[whole_number("t_gamma", t_gamma, least=0) :]
        tail[:] = positive_number("gamma", gamma) * rate ** np.arange(len(tail))
    return bound


def ratio_bound(steps: int, n: int, step_size: float = 0.1, c1: float = 1.0) -> Array:
    """Theorem 2's lower bound (1 + c₁η²)ᵗ/√(n log n) on |αₜ|/βₜ [15], shape (steps + 1,).

    The theorem holds up to a constant factor, taken here as 1, and leaves c₁ open.

    >>> theory.ratio_bound(steps=2, n=100).round(4)
    array([0.0466, 0.0471, 0.0475])
    """
    rate = 1 + positive_number("c1", c1) * positive_number("step_size", step_size) ** 2
    with np.errstate(over="ignore"):
        return _least_overlap(n) * rate ** np.arange(whole_number("steps", steps, least=0) + 1)


def _least_overlap(n: int) -> float:
    n = whole_number("n", n, least=2)
    return 1 / math.sqrt(n * math.log(n))
