"""Gradient descent with infinitely many real Gaussian samples: the state evolution."""

import math
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from prviz.base.arguments import Array, positive_number, real_number, whole_number
from prviz.base.memory import require_memory

SADDLE_BETA = 1 / math.sqrt(3)
_BLOW_UP = 1e50
Size = TypeVar("Size", float, Array)


@dataclass(frozen=True, eq=False)
class States:
    """The path (αₜ, βₜ), each of shape (steps + 1,). It is NaN from where it diverges."""

    alpha: Array
    beta: Array

    @property
    def error(self) -> Array:
        """The distance to the nearer minimiser."""
        return np.hypot(np.abs(self.alpha) - 1, self.beta)

    def __repr__(self) -> str:
        end = f"({self.alpha[-1]:.3g}, {self.beta[-1]:.3g})"
        return f"States(steps={len(self.alpha) - 1}, ending at (α, β) = {end})"


def growth_rates(alpha: Size, beta: Size) -> tuple[Size, Size]:
    """The relative growth of α and of β per unit of η, from equation [9]."""
    squared_norm = alpha * alpha + beta * beta
    return 3 * (1 - squared_norm), 1 - 3 * squared_norm


def state_evolution(
    alpha0: float, beta0: float, step_size: float = 0.1, steps: int = 200
) -> States:
    """Iterate equation [9], for ‖x♮‖ = 1.

    α' = (1 + 3η(1 − α² − β²))·α and β' = |1 + η(1 − 3(α² + β²))|·β.
    The modulus keeps β a norm when a long step carries the orthogonal part through zero.
    """
    alpha, beta = real_number("alpha0", alpha0), real_number("beta0", beta0, least=0)
    step_size = positive_number("step_size", step_size)
    steps = whole_number("steps", steps, least=0)
    require_memory(100 * steps, f"{steps:,} steps of the state evolution", "Take fewer steps.")
    path: list[tuple[float, float]] = []
    while len(path) <= steps and abs(alpha) + beta < _BLOW_UP:
        path.append((alpha, beta))
        along, across = growth_rates(alpha, beta)
        alpha, beta = alpha * (1 + step_size * along), beta * abs(1 + step_size * across)
    path += [(math.nan, math.nan)] * (steps + 1 - len(path))
    return States(*np.array(path).T)
