"""Methods that read a few rows of A at a time. A step visits every row once, in random order."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from prviz.base.arguments import Array, whole_number
from prviz.core.geometry import norm, squared_modulus
from prviz.core.solver import NamedSolver, SteppedSolver
from prviz.retrieval.problem import Problem

_FAIR_FIT = 0.35  # above this residual, the jitter is what finds the way
_IDLE_STEPS = 8  # without a better fit, after which the step is halved


@dataclass(frozen=True)
class Kaczmarz(NamedSolver):
    """Project x onto one equation |aᵢᵀx| = bᵢ after another (Wei, 2015).

    On noisy data the projections are shortened once they stop helping, so that the run settles.
    A step visits every row once, in random order.

    >>> run = pv.solve(problem, pv.Kaczmarz())
    """

    name, label, colour = "kaczmarz", "Kaczmarz", "#7F9A00"
    needs = "rows"

    def iterates(self, problem: Problem, x: Array, rng: np.random.Generator) -> Iterator[Array]:
        rows = problem.operator.rows()
        energies = [norm(entries) ** 2 for _, entries in rows]
        b, decay = problem.amplitudes.tolist(), _StepDecay()
        b_norm = norm(problem.amplitudes)
        while True:
            x, squares = x.copy(), 0.0
            for i in rng.permutation(problem.m).tolist():
                where, entries = rows[i]
                z = (entries @ x[where]).item()
                if z:
                    gap = b[i] - abs(z)
                    squares += gap * gap
                    x[where] += (decay.factor * gap * z / abs(z) / energies[i]) * entries.conj()
            decay.observe(math.sqrt(squares) / b_norm)
            problem.charge(1)
            yield x


@dataclass(frozen=True)
class StochasticGradientDescent(SteppedSolver):
    """Gradient descent on the mean loss of `batch_size` samples at a time.

    An explicit `step_size` is used exactly. Left out, it is scaled from the data, capped by each
    batch's curvature, and reduced on a noise floor. A step visits every sample once.

    >>> run = pv.solve(problem, pv.StochasticGradientDescent(batch_size=16))
    """

    name, label, colour = "stochastic", "stochastic", "#1F9FC4"
    needs = "rows"
    batch_size: int = 32

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "batch_size", whole_number("batch_size", self.batch_size))

    def iterates(self, problem: Problem, x: Array, rng: np.random.Generator) -> Iterator[Array]:
        A, y, decay = problem.operator.matrix, problem.y, _StepDecay()
        size = min(self.batch_size, problem.m)
        longest = problem.natural_step * size / (size + problem.n)
        while True:
            squares = 0.0
            for batch in np.split(rng.permutation(problem.m), range(size, problem.m, size)):
                rows = A[batch]
                z = rows @ x
                intensity = squared_modulus(z)
                misfit = intensity - y[batch]
                squares += misfit @ misfit
                step = self.step_size
                if step is None:
                    curvature = problem.n * problem.gain * np.max(2 * intensity + np.abs(misfit))
                    step = decay.factor * longest / max(1, longest * curvature / size)
                x = x - (step / size) * (rows.T @ (misfit * z.conj())).conj()
            decay.observe(math.sqrt(squares) / norm(y))
            problem.charge(1)
            yield x


class _StepDecay:
    """A factor on the step that halves whenever a fair fit has stopped getting better."""

    def __init__(self) -> None:
        self.factor, self._best, self._idle = 1.0, math.inf, 0

    def observe(self, residual: float) -> None:
        if residual < 0.99 * self._best:
            self._best, self._idle = residual, 0
        elif residual < _FAIR_FIT:
            self._idle += 1
        if self._idle == _IDLE_STEPS:
            self.factor, self._idle = self.factor / 2, 0
