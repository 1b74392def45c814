"""Gradient descent, the paper's algorithm, and two variations. They run on any `Objective`."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from prviz.base.arguments import Array, positive_number, real_number
from prviz.core.geometry import gaussian_vector, norm
from prviz.core.objective import Objective
from prviz.core.solver import SteppedSolver

_SLOW = 1e-3  # a move this short, relative to the signal and the residual, invites a jump
_SOLVED = 1e-12  # the share of f(0) below which there is nothing to jump from
_LOWER = 0.02  # the share by which the loss must fall between jumps
_REGROWTH = 1.05  # a step size that was cut back grows again by this factor a step


@dataclass(frozen=True)
class GradientDescent(SteppedSolver):
    """Gradient descent, xᵗ⁺¹ = xᵗ − η∇f(xᵗ), equation [3].

    `step_size` is η, exactly. Left out, it is scaled from the data, and cut back for any step that
    would raise the loss.

    >>> run = pv.solve(problem, pv.GradientDescent(step_size=0.1))
    """

    name, label, colour = "gradient-descent", "descent", "#0072B2"

    def iterates(self, problem: Objective, x: Array, rng: np.random.Generator) -> Iterator[Array]:
        if self.step_size is None and problem.has_matching_loss:
            yield from _backtracking_descent(problem, x)
        step_size = self.step_size or problem.natural_step
        while True:
            x = x - step_size * problem.gradient(x)
            yield x


@dataclass(frozen=True)
class Momentum(SteppedSolver):
    """Polyak's heavy ball, xᵗ⁺¹ = xᵗ − η∇f(xᵗ) + momentum·(xᵗ − xᵗ⁻¹).

    `step_size` is η, exactly. Left out, it is scaled from the data, and a step that would raise
    the loss drops the momentum and is cut back.

    >>> run = pv.solve(problem, pv.Momentum(step_size=0.05, momentum=0.7))
    """

    name, label, colour = "momentum", "momentum", "#C98200"
    momentum: float = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "momentum", real_number("momentum", self.momentum, 0, 1))

    def iterates(self, problem: Objective, x: Array, rng: np.random.Generator) -> Iterator[Array]:
        if self.step_size is None and problem.has_matching_loss:
            yield from _backtracking_descent(problem, x, self.momentum)
        step_size = self.step_size or problem.natural_step
        velocity = np.zeros_like(x)
        while True:
            velocity = self.momentum * velocity - step_size * problem.gradient(x)
            x = x + velocity
            yield x


@dataclass(frozen=True)
class PerturbedGradientDescent(SteppedSolver):
    """Gradient descent that jumps at random where the gradient is small (Jin et al., 2017).

    The jump is uniform in a ball of `radius` times the signal's estimated norm. It jumps again
    only from a lower loss, so a run still comes to rest. `step_size` is that of `GradientDescent`.

    >>> run = pv.solve(problem, pv.PerturbedGradientDescent(radius=0.1), init="saddle")
    """

    name, label, colour = "perturbed", "perturbed", "#CC79A7"
    radius: float = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "radius", positive_number("radius", self.radius))

    def iterates(self, problem: Objective, x: Array, rng: np.random.Generator) -> Iterator[Array]:
        descend = GradientDescent(self.step_size).iterates
        descent, next_jump_below = descend(problem, x, rng), math.inf
        while True:
            previous, x = x, next(descent)
            loss = problem.loss(x)
            height = abs(loss / problem.loss_at_zero) if problem.loss_at_zero else 1.0
            is_slow = norm(x - previous) <= _SLOW * math.sqrt(height) * problem.signal_norm
            if is_slow and height > _SOLVED and loss < next_jump_below:
                jump = gaussian_vector(rng, problem.n, problem.is_complex)
                length = self.radius * rng.random() ** (1 / jump.view(float).size)
                x = x + jump * (length * problem.signal_norm / norm(jump))
                descent, next_jump_below = descend(problem, x, rng), loss - _LOWER * abs(loss)
            yield x


def _backtracking_descent(problem: Objective, x: Array, momentum: float = 0.0) -> Iterator[Array]:
    """Descend for ever, halving the step size whenever the loss would rise."""
    step_size = longest = problem.natural_step
    loss, previous = problem.loss(x), x
    while True:
        gradient = problem.gradient(x)
        ceiling = loss + 1e-12 * abs(loss) + 4e-28 * abs(problem.loss_at_zero)  # with rounding
        base = x + momentum * (x - previous) if momentum else x
        while True:
            trial = base - step_size * gradient
            loss = problem.loss(trial)
            if loss <= ceiling or not step_size:
                break
            base, step_size = x, step_size / 2
        previous, x = x, trial
        step_size = min(_REGROWTH * step_size, longest)
        yield x
