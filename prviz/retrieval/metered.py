"""The problem as one run sees it."""

from collections.abc import Callable
from typing import Self

import numpy as np

from prviz.base.arguments import Array
from prviz.base.memory import TooLargeError, require_memory
from prviz.core.geometry import norm
from prviz.retrieval.operators.diffraction import CodedDiffraction
from prviz.retrieval.problem import Problem


class MeteredProblem(Problem):
    """A private view of a problem that counts products with A and remembers the last one.

    The driver and the solver both need Ax at each iterate; whichever asks second gets it free, and
    it counts only if the solver asks. One pass over the data is one product with A and one with
    Aᴴ, the cost of a gradient.
    """

    def __init__(self, problem: Problem) -> None:
        vars(self).update(vars(problem))
        self.passes = 0.0
        self.is_estimate = False  # whether the solver supplied the remembered product
        self._key: bytes | None = None
        self._owed = 0.0

    def __copy__(self) -> Self:
        """The same, on a meter of its own. `copy`'s general way costs a tenth of a small step."""
        twin = object.__new__(type(self))
        twin.__dict__ = self.__dict__.copy()
        return twin

    def observe(self, x: Array, exact: bool = False) -> Array:
        """Ax for the driver, at no cost to the solver."""
        # Keyed by value, because a solver may update x in place.
        if (key := x.tobytes()) != self._key or exact:
            self._key, self._product = key, (self.A @ x).view()
            self._product.flags.writeable = False
            self._owed, self.is_estimate = 0.5, False
        return self._product

    def forward(self, x: Array) -> Array:
        if x.ndim > 1:
            self.passes += 0.5 * (x.size // self.n)
            return super().forward(x)
        z = self.observe(x)
        self.passes += self._owed
        self._owed = 0.0
        return z

    def adjoint(self, r: Array) -> Array:
        self.passes += 0.5 * (r.size // self.m)
        return super().adjoint(r)

    def remember(self, x: Array, z: Array) -> None:
        self._key, self._product = x.tobytes(), z.view()
        self._product.flags.writeable = False
        self._owed, self.is_estimate = 0.0, True

    def charge(self, passes: float) -> None:
        self.passes += passes


class SinglePrecision(Problem):
    """A view whose products with A are good to seven digits, and take half the time.

    With `stride` above 1 it holds only every so many rows.
    """

    def __init__(self, problem: Problem, stride: int) -> None:
        vars(self).update(vars(problem))
        self._dtype = np.complex64 if problem.is_complex else np.float32
        self.A = (problem.A[::stride] if stride > 1 else problem.A).astype(self._dtype)
        self.y, self._problem = problem.y[::stride].copy(), problem
        self.m = len(self.y)

    @classmethod
    def of(cls, problem: Problem, stride: int = 1) -> Self | None:
        """The view, or None where it would be slow, inaccurate or too large."""
        if isinstance(problem.A, CodedDiffraction):
            return cls(problem, stride) if stride == 1 else None
        if not isinstance(problem.A, np.ndarray) or problem.A.nbytes < 4e6:
            return None
        if not (problem.scales.is_even and 1e-40 < problem.gain < 1e40):
            return None
        try:
            require_memory(problem.A.nbytes / (2 * stride), "A in single precision", "")
        except TooLargeError:
            return None
        return cls(problem, stride)

    def forward(self, x: Array) -> Array:
        return self._scaled(super().forward, x)

    def adjoint(self, r: Array) -> Array:
        return self._scaled(super().adjoint, r)

    def _scaled(self, product: Callable[[Array], Array], vector: Array) -> Array:
        self._problem.charge(0.5 * self.m / self._problem.m)
        size = norm(vector) or 1.0  # single precision has a narrow range
        rounded = np.multiply(vector, 1 / size, out=np.empty(len(vector), self._dtype))
        return np.multiply(product(rounded), size, dtype=vector.dtype)
