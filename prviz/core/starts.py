"""Where a run begins. Named starts are scaled from the data, so that units do not matter."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from prviz.base.arguments import Array, one_of, real_number
from prviz.base.randomness import Seed, stream
from prviz.core.geometry import gaussian_vector, norm
from prviz.retrieval.problem import Problem

Start = Callable[[Problem, np.random.Generator], Array]


def random(problem: Problem, rng: np.random.Generator) -> Array:
    """N(0, I/n), as in Theorem 1."""
    x = gaussian_vector(rng, problem.n, problem.is_complex)
    return x * (problem.signal_norm / math.sqrt(problem.n))


def sphere(problem: Problem, rng: np.random.Generator) -> Array:
    """Uniform on the sphere of radius √(mean y), as in Theorem 3."""
    x = random(problem, rng)
    return x * (problem.signal_norm / norm(x))


def near_zero(problem: Problem, rng: np.random.Generator) -> Array:
    """So close to 0 that gradient descent begins as the power method (footnote 3)."""
    return 1e-3 * sphere(problem, rng)


@dataclass(frozen=True)
class StartAt:
    """The start α·x♮ + β·‖x♮‖·u, for a random unit vector u ⊥ x♮. It needs x_true."""

    alpha: float
    beta: float

    def __post_init__(self) -> None:
        real_number("alpha", self.alpha)
        real_number("beta", self.beta, least=0)

    def __call__(self, problem: Problem, rng: np.random.Generator) -> Array:
        x_true = problem.truth("A start at a chosen (α, β)")
        if self.beta == 0:
            return self.alpha * x_true
        if problem.n == 1:
            raise ValueError("beta must be 0 when n = 1: no direction is orthogonal to x_true.")
        u = gaussian_vector(rng, problem.n, problem.is_complex)
        u -= x_true * (np.vdot(x_true, u) / norm(x_true) ** 2)
        return self.alpha * x_true + u * (self.beta * norm(x_true) / norm(u))


def start(problem: Problem, init: str | Start | ArrayLike = "random", seed: Seed = None) -> Array:
    """Return the x⁰ that `solve` would use for this `init` and `seed`."""
    if isinstance(init, str):
        from prviz.retrieval.starts import STARTS

        init = STARTS[one_of("init", init, STARTS)]
    if callable(init):
        init = init(problem, stream(seed, "start"))
    return problem.as_unknown("init", init)
