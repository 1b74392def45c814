"""Products in single precision, which take half the time."""

from typing import Self

import numpy as np

from prviz.base.arguments import Array
from prviz.core.geometry import norm
from prviz.retrieval.operators.operator import Operator, Product
from prviz.retrieval.problem import Problem


class SinglePrecision(Problem):
    """A problem whose products with A are good to seven digits, on all of its rows or a part.

    A matrix too large for the cache is multiplied about 2.5 times as fast as in double precision.
    """

    def __init__(self, problem: Problem, operator: Operator, stride: int) -> None:
        self._operator, self._problem = operator, problem
        self.y = problem.y[::stride].copy()
        self.m, self.n = operator.shape
        self.is_complex = problem.is_complex

    @classmethod
    def of(cls, problem: Problem, stride: int = 1) -> Self | None:
        """Every `stride`-th row of a problem, or None where its operator would gain nothing."""
        if not (problem.scales.is_even and 1e-40 < problem.gain < 1e40):  # float32 would lose parts
            return None
        operator = problem.operator.in_single_precision(stride)
        return cls(problem, operator, stride) if operator else None

    def forward(self, x: Array) -> Array:
        return self._scaled(self.operator.forward, x)

    def adjoint(self, r: Array) -> Array:
        return self._scaled(self.operator.adjoint, r)

    def _scaled(self, product: Product, vector: Array) -> Array:
        self._problem.charge(0.5 * self.m / self._problem.m)
        size = norm(vector) or 1.0  # single precision has a narrow range
        rounded = np.multiply(vector, 1 / size, out=np.empty(len(vector), self.operator.dtype))
        return np.multiply(product(rounded), size, dtype=vector.dtype)
