"""When a path passes from one stage of the proof to the next."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from prviz.base.arguments import Array, positive_number, whole_number

_ROUNDING = 1e-12  # a ratio |α|/β below this, or above its inverse, is rounding error


@dataclass(frozen=True)
class StageTimes:
    """The proof's milestones, in steps. Each is None if the path never reaches it.

    Attributes
    ----------
    t_gamma : Stage 1 ends, with ||αₜ| − 1| ≤ γ/2 and βₜ ≤ γ/2 [22].
    t0 : |αₜ₊₁| ≥ c₆/log⁵m [25]. At any feasible m this threshold is far below α₀, so it is 0.
    t1 : |αₜ₊₁| > c₄ [26].
    t11 : βₜ₊₁ ≤ √(1/3 + η), Appendix B.
    t2 : |αₜ₊₁|/βₜ₊₁ > 2/γ, Appendix B.
    """

    t_gamma: int | None
    t0: int | None
    t1: int | None
    t11: int | None
    t2: int | None


def stage_times(
    alpha: ArrayLike,
    beta: ArrayLike,
    gamma: float = 0.5,
    *,
    step_size: float = 0.1,
    m: int | None = None,
    c4: float = 0.2,
    c6: float = 1.0,
) -> StageTimes:
    """Find the stage and substage times of a path (αₜ, βₜ).

    The paper leaves γ, c₄ and c₆ open. `step_size` enters only `t11`, and `t0` is None without m.
    `StageTimes` defines each time.

    >>> path = theory.state_evolution(0.1, 1.0)
    >>> theory.stage_times(path.alpha, path.beta).t_gamma
    19
    """
    size, beta = as_path(alpha, beta)
    gamma = positive_number("gamma", gamma)
    next_size, next_beta = size[1:], beta[1:]
    t0 = None
    if m is not None:
        threshold = positive_number("c6", c6) / math.log(whole_number("m", m, least=2)) ** 5
        t0 = _first(next_size >= threshold)
    return StageTimes(
        t_gamma=_first(in_stage_two(size, beta, gamma)),
        t0=t0,
        t1=_first(next_size > positive_number("c4", c4)),
        t11=_first(next_beta <= math.sqrt(1 / 3 + positive_number("step_size", step_size))),
        t2=_first(next_size > 2 / gamma * next_beta),
    )


def in_stage_two(alpha: Any, beta: Any, gamma: float = 0.5) -> Any:
    """Whether (α, β), as numbers or arrays, meets the condition [19] that ends Stage 1.

    That is, ||α| − 1| ≤ γ/2 and β ≤ γ/2.

    >>> theory.in_stage_two(-0.9, 0.2), theory.in_stage_two(0.9, 0.3)
    (True, False)
    """
    return (abs(abs(alpha) - 1) <= gamma / 2) & (beta <= gamma / 2)


def signal_ratio(alpha: ArrayLike, beta: ArrayLike) -> Array:
    """|αₜ|/βₜ for two vectors. It is infinite on the signal's line and NaN at the origin.

    >>> theory.signal_ratio([-0.1, 1.0], [0.5, 0.0])
    array([0.2, inf])
    """
    size, beta = as_path(alpha, beta)
    with np.errstate(all="ignore"):
        return size / beta


def ratio_growth(alpha: ArrayLike, beta: ArrayLike, gamma: float = 0.5) -> float | None:
    """The factor by which |α|/β grows per step in Stage 1, from a straight-line fit to its log.

    None if Stage 1 has fewer than three usable steps.

    >>> path = theory.state_evolution(0.1, 1.0)
    >>> round(theory.ratio_growth(path.alpha, path.beta), 2)
    1.21
    """
    end = stage_times(alpha, beta, gamma).t_gamma
    ratio = signal_ratio(alpha, beta)[: None if end is None else end + 1]
    steps = np.flatnonzero((ratio > _ROUNDING) & (ratio < 1 / _ROUNDING))
    if len(steps) < 3:
        return None
    centred = steps - steps.mean()
    return math.exp(centred @ np.log(ratio[steps]) / (centred @ centred))


def as_path(alpha: ArrayLike, beta: ArrayLike) -> tuple[Array, Array]:
    """|α| and β, checked to be vectors of one length."""
    size, beta = np.abs(np.asarray(alpha)), np.asarray(beta, dtype=float)
    if size.ndim != 1 or size.shape != beta.shape:
        raise ValueError(
            f"alpha and beta must be vectors of one length, not {size.shape} and {beta.shape}."
        )
    return size, beta


def _first(condition: Array) -> int | None:
    return int(condition.argmax()) if condition.any() else None
