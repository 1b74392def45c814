"""Gradient descent, the paper's algorithm, and two variations on it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from prviz.base.arguments import Array, positive_number, real_number
from prviz.core.geometry import gaussian_vector, norm
from prviz.retrieval.problem import Problem


@dataclass(frozen=True)
class SteppedSolver:
    """A solver with a step size, which is scaled from the data unless given."""

    step_size: float | None = None

    def __post_init__(self) -> None:
        if self.step_size is not None:
            object.__setattr__(self, "step_size", positive_number("step_size", self.step_size))


@dataclass(frozen=True)
class GradientDescent(SteppedSolver):
    """xᵗ⁺¹ = xᵗ − η∇f(xᵗ), equation [3].

    Parameters
    ----------
    step_size : float, optional
        η, exactly. Left out, it is scaled from the data, and cut back for any step that would
        raise the loss.
    """

    def __call__(self, problem: Problem, x: Array, rng: np.random.Generator) -> Iterator[Array]:
        if self.step_size is None:
            yield from _guarded_descent(problem, x)
        else:
            while True:
                x = x - self.step_size * problem.gradient(x)
                yield x


@dataclass(frozen=True)
class Momentum(SteppedSolver):
    """Polyak's heavy ball, xᵗ⁺¹ = xᵗ − η∇f(xᵗ) + momentum·(xᵗ − xᵗ⁻¹).

    With `step_size` left out, a step that would raise the loss drops the momentum and is cut back.
    """

    momentum: float = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "momentum", real_number("momentum", self.momentum, 0, 1))

    def __call__(self, problem: Problem, x: Array, rng: np.random.Generator) -> Iterator[Array]:
        if self.step_size is None:
            yield from _guarded_descent(problem, x, self.momentum)
        else:
            velocity = np.zeros_like(x)
            while True:
                velocity = self.momentum * velocity - self.step_size * problem.gradient(x)
                x = x + velocity
                yield x


@dataclass(frozen=True)
class PerturbedGradientDescent(SteppedSolver):
    """Gradient descent that jumps at random where the gradient is small (Jin et al., 2017).

    The jump is uniform in a ball of `radius` times the signal's estimated norm. It jumps again
    only from a lower loss, so a run still comes to rest.
    """

    radius: float = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "radius", positive_number("radius", self.radius))

    def __call__(self, problem: Problem, x: Array, rng: np.random.Generator) -> Iterator[Array]:
        descend = GradientDescent(self.step_size)
        iterates, last_jump = descend(problem, x, rng), math.inf
        while True:
            previous, x = x, next(iterates)
            residual = norm(problem.misfit(x)) / norm(problem.y)
            is_flat = norm(x - previous) <= 1e-3 * residual * problem.signal_norm
            if is_flat and 1e-6 < residual < 0.99 * last_jump:
                jump = gaussian_vector(rng, problem.n, problem.is_complex)
                length = self.radius * rng.random() ** (1 / jump.view(float).size)
                x = x + jump * (length * problem.signal_norm / norm(jump))
                iterates, last_jump = descend(problem, x, rng), residual
            yield x


def _guarded_descent(problem: Problem, x: Array, momentum: float = 0.0) -> Iterator[Array]:
    step = longest = problem.natural_step
    loss, previous = problem.loss(x), x
    rounding = 1e-28 * float(problem.y @ problem.y) / problem.m
    while True:
        gradient = problem.gradient(x)
        ceiling = loss * (1 + 1e-12) + rounding
        base = x + momentum * (x - previous) if momentum else x
        while step and not (loss := problem.loss(trial := base - step * gradient)) <= ceiling:
            base, step = x, step / 2
        previous, x, step = x, trial, min(1.05 * step, longest)
        yield x
