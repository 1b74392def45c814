"""Gradient descent with infinitely many real Gaussian samples: the state evolution."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from prviz.base.arguments import Array, positive_number, real_number, whole_number
from prviz.base.memory import require_memory

SADDLE_BETA = 1 / math.sqrt(3)
_BLOW_UP = 1e50
Advance = Callable[[int, float, float], tuple[float, float]]
Size = TypeVar("Size", float, Array)


@dataclass(frozen=True, eq=False)
class States:
    """A path in the plane of α, the part of x along x♮, and β, the length of the rest.

    `alpha`, `beta` and `error` have shape (steps + 1,), and are NaN from where it diverges.
    """

    alpha: Array
    beta: Array

    @property
    def error(self) -> Array:
        """The distance to the nearer minimiser."""
        return np.hypot(np.abs(self.alpha) - 1, self.beta)

    def __repr__(self) -> str:
        end = f"({self.alpha[-1]:.3g}, {self.beta[-1]:.3g})"
        return f"{type(self).__name__}(steps={len(self.alpha) - 1}, ending at (α, β) = {end})"


def growth_rates(alpha: Size, beta: Size) -> tuple[Size, Size]:
    """The relative growth of α and of β per unit of η, from equation [9].

    They are 3(1 − α² − β²) and 1 − 3(α² + β²), for numbers or arrays.

    >>> theory.growth_rates(0.0, 1.0)
    (0.0, -2.0)
    """
    squared_norm = alpha * alpha + beta * beta
    return 3 * (1 - squared_norm), 1 - 3 * squared_norm


def state_evolution(
    alpha0: float,
    beta0: float,
    step_size: float = 0.1,
    steps: int = 200,
    *,
    zeta: ArrayLike = 0.0,
    rho: ArrayLike = 0.0,
) -> States:
    """The path of gradient descent with infinitely many real Gaussian samples, for ‖x♮‖ = 1.

    It iterates equation [9]; or [20], given ζ and ρ as numbers or one per step:
    α' = (1 + 3η(1 − α² − β²) + ηζ)·α and β' = |1 + η(1 − 3(α² + β²)) + ηρ|·β.
    The modulus keeps β a norm when a long step carries the orthogonal part through zero.

    >>> theory.state_evolution(0.1, 1.0, steps=2).beta.round(3)
    array([1.   , 0.797, 0.722])
    """
    step_size = positive_number("step_size", step_size)
    steps = whole_number("steps", steps, least=0)
    zetas, rhos = _per_step("zeta", zeta, steps), _per_step("rho", rho, steps)

    def advance(step: int, alpha: float, beta: float) -> tuple[float, float]:
        along, across = growth_rates(alpha, beta)
        along, across = along + zetas.item(step), across + rhos.item(step)
        return alpha * (1 + step_size * along), beta * abs(1 + step_size * across)

    return follow(advance, alpha0, real_number("beta0", beta0, least=0), steps)


def follow(advance: Advance, alpha0: float, beta0: float, steps: int) -> States:
    """The path of the map ``advance(step, alpha, beta)``."""
    return States(*padded(list(walk(advance, alpha0, beta0, steps)), int(steps)))


def padded(points: list[tuple[float, float]], steps: int) -> tuple[Array, Array]:
    """α and β for steps + 1 points, with NaN for those that a path did not reach."""
    alpha, beta = np.array(points + [(math.nan, math.nan)] * (steps + 1 - len(points))).T
    return alpha, beta


def walk(
    advance: Advance, alpha0: float, beta0: float, steps: int
) -> Iterator[tuple[float, float]]:
    """Yield the points of the map ``advance(step, alpha, beta)``, until it ends or blows up."""
    alpha, beta = real_number("alpha0", alpha0), real_number("beta0", beta0)
    steps = checked_steps(steps)
    for step in range(steps + 1):
        if not abs(alpha) + abs(beta) < _BLOW_UP:
            return
        yield alpha, beta
        if step < steps:
            alpha, beta = advance(step, alpha, beta)


def checked_steps(steps: int) -> int:
    """Return the number of steps as an int, if a path so long fits in memory."""
    steps = whole_number("steps", steps, least=0)
    require_memory(100 * steps, f"A path of {steps:,} steps", "Take fewer steps.")
    return steps


def _per_step(name: str, values: ArrayLike, steps: int) -> Array:
    values = np.asarray(values, dtype=float)
    if values.shape not in ((), (steps,)):
        raise ValueError(f"{name} must be one number or {steps:,}, not shape {values.shape}.")
    return np.broadcast_to(values, steps)
