"""Linear least squares with A, whatever its kind and its units."""

from typing import Any

import numpy as np

from prviz.base.arguments import Array
from prviz.core.krylov import solve_positive
from prviz.retrieval.problem import Problem

_MOST_ITERATIONS = 300


def can_factor(problem: Problem) -> bool:
    """Whether n³ operations are affordable, beside what the products with A cost."""
    return problem.n <= problem.operator.widest_factored


class LeastSquares:
    """Solves with B, which is A with its rows and columns scaled to entries of unit variance.

    A matrix is factored once. An operator, or a very wide matrix, is solved by conjugate gradients.
    Rows that occur `repeats` times count once between them.
    """

    def __init__(self, problem: Problem, repeats: Array | float = 1.0) -> None:
        self._problem = problem
        self._rows, self._columns = problem.scales.balance
        self._rows = self._rows * repeats
        self._distinct = float(np.mean(1 / repeats)) * problem.m
        self._vectors: Array | None = None
        rank = min(problem.m, problem.n)
        self._values = np.full(rank, self._distinct * problem.n / rank)  # flat, unless factored
        if can_factor(problem):
            values, vectors = np.linalg.eigh(self._gram())
            kept = values > 1e-14 * values[-1]
            self._values, self._vectors = values[kept], vectors[:, kept]
            problem.charge(problem.n / 4)

    def solve(self, target: Array, x: Array, ridge: float = 0.0, tol: float = 1e-3) -> Array:
        """Minimise ‖Ax − target‖² + ridge·‖x‖², in the scaled units, beginning at x."""
        problem = self._problem
        descent = problem.adjoint((target - problem.forward(x)) / self._rows)
        descent = descent - ridge * self._columns * x
        if self._vectors is not None:
            return x + self.precondition(descent, ridge)

        def multiply(v: Array) -> Array:
            return problem.adjoint(problem.forward(v) / self._rows) + ridge * self._columns * v

        return x + solve_positive(multiply, descent, self.precondition, tol, _MOST_ITERATIONS)

    def precondition(self, gradient: Array, ridge: float = 0.0) -> Array:
        """Apply (BᴴB + ridge)⁻¹ in the units of x; where A is not factored, only its diagonal."""
        if self._vectors is None:
            return gradient / self._columns
        root = np.sqrt(self._columns)
        coordinates = ((gradient / root).conj() @ self._vectors).conj()
        return self._vectors @ (coordinates / (self._values + ridge)) / root

    def leverage(self, ridge: float) -> float:
        """The mean derivative of a fitted value with respect to its own target."""
        return float(np.sum(self._values / (self._values + ridge))) / self._distinct

    def _gram(self) -> Array:
        stored: Any = self._problem.operator
        A, n = stored.matrix, self._problem.n
        height = max(1, 4_000_000 // n)  # in blocks, so that A is never copied whole
        gram = np.zeros((n, n), A.dtype)
        for first in range(0, A.shape[0], height):
            rows = slice(first, first + height)
            block = A[rows] * self._rows[rows, None] ** -0.5
            product = stored.times((block.conj() if self._problem.is_complex else block).T, block)
            gram += product if isinstance(product, np.ndarray) else product.toarray()
        return gram / np.sqrt(np.outer(self._columns, self._columns))
