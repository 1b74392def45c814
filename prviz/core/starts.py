"""Where a run begins. Named starts are scaled from the data, so that units do not matter."""

from __future__ import annotations

import math
from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from prviz.base.arguments import Array, one_of, real_number
from prviz.base.pauses import Work, finish
from prviz.base.randomness import Seed, stream
from prviz.core.geometry import gaussian_vector, norm

if TYPE_CHECKING:
    from prviz.core.objective import Objective

# A costly start is a generator, which returns x⁰.
Start = Callable[[Any, np.random.Generator], Array | Work[Array]]
Init = str | Start | ArrayLike


def random(problem: Objective, rng: np.random.Generator) -> Array:
    """N(0, I/n), as in Theorem 1, times the signal's estimated norm."""
    x = gaussian_vector(rng, problem.n, problem.is_complex)
    return x * (problem.signal_norm / math.sqrt(problem.n))


def sphere(problem: Objective, rng: np.random.Generator) -> Array:
    """Uniform on the sphere of the signal's estimated norm, as in Theorem 3."""
    x = random(problem, rng)
    return x * (problem.signal_norm / norm(x))


def near_zero(problem: Objective, rng: np.random.Generator) -> Array:
    """So close to 0 that gradient descent begins as the power method (footnote 3)."""
    return 1e-3 * sphere(problem, rng)


@dataclass(frozen=True)
class StartAt:
    """The start α·x♮ + β·‖x♮‖·u, for a random unit vector u ⊥ x♮. It needs x_true.

    >>> run = pv.solve(problem, init=pv.StartAt(alpha=0.01, beta=0.6))
    """

    alpha: float
    beta: float

    def __post_init__(self) -> None:
        real_number("alpha", self.alpha)
        real_number("beta", self.beta, least=0)

    def __call__(self, problem: Objective, rng: np.random.Generator) -> Array:
        x_true = problem.truth("A start at a chosen (α, β)")
        if self.beta == 0:
            return self.alpha * x_true
        if problem.n == 1:
            raise ValueError("beta must be 0 when n = 1: no direction is orthogonal to x_true.")
        u = gaussian_vector(rng, problem.n, problem.is_complex)
        u -= x_true * (np.vdot(x_true, u) / norm(x_true) ** 2)
        return self.alpha * x_true + u * (self.beta * norm(x_true) / norm(u))


GENERAL_STARTS: dict[str, Start] = {"random": random, "sphere": sphere, "near-zero": near_zero}


def start(problem: Objective, init: Init = "random", seed: Seed = None) -> Array:
    """Return the x⁰, an (n,) array, that `solve` would use for this `init` and `seed`.

    `init` is an array, a function ``init(problem, rng)``, or a name: "random", "sphere" or
    "near-zero", and for a `Problem` also "saddle", "spectral", "truncated-spectral" or
    "optimal-spectral".

    >>> x0 = pv.start(problem, "spectral", seed=0)
    """
    return finish(start_in_steps(problem, init, seed))


def start_in_steps(problem: Objective, init: Init, seed: Seed) -> Work[Array]:
    """Return what `start` returns, but yield None after each product that a costly start takes."""
    if isinstance(init, str):
        init = problem.starts[one_of("init", init, problem.starts)]
    x = init(problem, stream(seed, "start")) if callable(init) else init
    return problem.as_unknown("init", (yield from x) if isinstance(x, Generator) else x)
