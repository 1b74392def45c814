"""Methods that read a few rows of A at a time. A step visits every row once, in random order."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from prviz.base.arguments import Array, whole_number
from prviz.core.descent import SteppedSolver
from prviz.core.geometry import norm, squared_modulus
from prviz.retrieval.problem import Problem


@dataclass(frozen=True)
class Kaczmarz:
    """Project x onto one equation |aᵢᵀx| = bᵢ after another (Wei, 2015).

    On noisy data the projections are shortened once they stop helping, so that the run settles.
    """

    def __call__(self, problem: Problem, x: Array, rng: np.random.Generator) -> Iterator[Array]:
        rows = _nonzero_entries(_matrix(problem, self))
        energies = [norm(entries) ** 2 for _, entries in rows]
        b, cooling = problem.amplitudes.tolist(), _Cooling()
        b_norm = norm(problem.amplitudes)
        while True:
            x, squares = x.copy(), 0.0
            for i in rng.permutation(problem.m).tolist():
                where, entries = rows[i]
                if z := (entries @ x[where]).item():
                    gap = b[i] - abs(z)
                    squares += gap * gap
                    x[where] += (cooling.factor * gap * z / abs(z) / energies[i]) * entries.conj()
            cooling.observe(math.sqrt(squares) / b_norm)
            problem.charge(1)
            yield x


@dataclass(frozen=True)
class StochasticGradientDescent(SteppedSolver):
    """Gradient descent on the mean loss of `batch_size` samples at a time.

    An explicit `step_size` is used exactly. Left out, it is scaled from the data, capped by each
    batch's curvature, and reduced on a noise floor.
    """

    batch_size: int = 32

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "batch_size", whole_number("batch_size", self.batch_size))

    def __call__(self, problem: Problem, x: Array, rng: np.random.Generator) -> Iterator[Array]:
        A, y, cooling = _matrix(problem, self), problem.y, _Cooling()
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
                if (step := self.step_size) is None:
                    curvature = problem.n * problem.gain * np.max(2 * intensity + np.abs(misfit))
                    step = cooling.factor * longest / max(1, longest * curvature / size)
                x = x - (step / size) * (rows.T @ (misfit * z.conj())).conj()
            cooling.observe(math.sqrt(squares) / norm(y))
            problem.charge(1)
            yield x


class _Cooling:
    """A factor on the step that halves whenever a fair fit has stopped getting better."""

    def __init__(self) -> None:
        self.factor, self._best, self._idle = 1.0, math.inf, 0

    def observe(self, residual: float) -> None:
        if residual < 0.99 * self._best:
            self._best, self._idle = residual, 0
        elif residual < 0.35:  # above this, the jitter is what finds the way
            self._idle += 1
        if self._idle == 8:
            self.factor, self._idle = self.factor / 2, 0


def _matrix(problem: Problem, solver: object) -> Any:
    if hasattr(problem.A, "matvec"):
        raise ValueError(
            f"{type(solver).__name__} reads single rows of A, which an operator does not offer. "
            "Pass A as an array or a sparse matrix, or choose another solver."
        )
    return problem.A


def _nonzero_entries(A: Any) -> list[tuple[Any, Array]]:
    """For each row, an index into x and the entries that it selects."""
    if isinstance(A, np.ndarray):
        return [(slice(None), row) for row in A]
    cuts = A.indptr[1:-1]
    return list(zip(np.split(A.indices, cuts), np.split(A.data, cuts), strict=True))
