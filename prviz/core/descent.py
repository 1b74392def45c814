"""Plain gradient descent, the paper's algorithm."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from prviz.base.arguments import Array, positive_number
from prviz.core.problem import Problem


def natural_step(problem: Problem) -> float:
    """The paper's η = 0.1/‖x♮‖² in the units of the data; twice that for complex data."""
    return (0.2 if problem.is_complex else 0.1) / (problem.gain * problem.signal_norm) ** 2


@dataclass(frozen=True)
class GradientDescent:
    """xᵗ⁺¹ = xᵗ − η∇f(xᵗ), equation [3].

    Parameters
    ----------
    step_size : float, optional
        η, exactly. Left out, it is scaled from the data, and cut back for any step that would
        raise the loss.
    """

    step_size: float | None = None

    def __post_init__(self) -> None:
        if self.step_size is not None:
            object.__setattr__(self, "step_size", positive_number("step_size", self.step_size))

    def __call__(self, problem: Problem, x: Array, rng: np.random.Generator) -> Iterator[Array]:
        if self.step_size is None:
            yield from _guarded_descent(problem, x)
        else:
            while True:
                x = x - self.step_size * problem.gradient(x)
                yield x


def _guarded_descent(problem: Problem, x: Array) -> Iterator[Array]:
    step = longest = natural_step(problem)
    loss = problem.loss(x)
    rounding = 1e-28 * float(problem.y @ problem.y) / problem.m
    while True:
        gradient = problem.gradient(x)
        ceiling = loss * (1 + 1e-12) + rounding
        while step and not (loss := problem.loss(trial := x - step * gradient)) <= ceiling:
            step /= 2
        x, step = trial, min(1.05 * step, longest)
        yield x
