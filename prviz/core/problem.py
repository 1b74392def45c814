"""The phase-retrieval problem: find x from y = |Ax|²."""

import math
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from prviz.base.arguments import Array, one_of, real_number, whole_number
from prviz.base.randomness import Seed, stream
from prviz.core.designs import DESIGNS
from prviz.core.geometry import gaussian_vector, norm, squared_modulus
from prviz.core.validation import as_operator, as_samples, as_vector, require_finite


class Problem:
    """Intensities y = |Ax|², and the least-squares loss that they define.

    Parameters
    ----------
    A : (m, n) array, sparse matrix or LinearOperator
        One sampling vector per row. If it is complex, so is the unknown.
    y : (m,) array
        Intensities. For amplitudes |Ax|, use `from_amplitudes`.
    x_true : (n,) array, optional
        The signal x♮. It is used to report errors, never to steer or stop a run.
    noise : float, optional
        The noise's norm relative to that of y, if known. It tells a noise floor from a stall.

    Notes
    -----
    f(x) = Σ (|aᵢᵀx|² − yᵢ)² / 4m [2], and ∇f(x) = Aᴴ((|Ax|² − y) ⊙ Ax) / m [54].
    """

    design: str | None = None  # the law of A's rows, where prviz drew them

    def __init__(
        self, A: Any, y: ArrayLike, x_true: ArrayLike | None = None, *, noise: float | None = None
    ) -> None:
        self.A = as_operator(A)
        self.y = as_samples("y", y)
        self.m, self.n = map(int, self.A.shape)
        self.is_complex = np.dtype(self.A.dtype).kind == "c"
        self.noise = None if noise is None else real_number("noise", noise, least=0)
        if len(self.y) != self.m:
            hint = " Pass its transpose, A.T." if len(self.y) == self.n else ""
            raise ValueError(
                f"A has shape {(self.m, self.n)} and y has shape {self.y.shape}, "
                f"but A needs one row for each entry of y.{hint}"
            )
        if not self.y.mean() > 0:
            raise ValueError("y holds intensities |Ax|², so its mean must be positive.")
        self.x_true = None if x_true is None else self.as_unknown("x_true", x_true)
        if self.x_true is not None and not self.x_true.any():
            raise ValueError("x_true is zero, so errors relative to it are undefined.")
        if isinstance(self.A, np.ndarray) and not math.isfinite(self.gain):
            require_finite("A", self.A, "Drop that row of A and its entry of y.")

    @classmethod
    def from_amplitudes(cls, A: Any, b: ArrayLike, x_true: ArrayLike | None = None) -> Self:
        """The problem with amplitudes b = |Ax|. Negative entries, left by noise, count as 0."""
        return cls(A, np.maximum(as_samples("b", b), 0) ** 2, x_true)

    @classmethod
    def synthetic(
        cls,
        n: int = 100,
        m: int | None = None,
        design: str = "gaussian",
        noise: float = 0.0,
        seed: Seed = None,
    ) -> Self:
        """Draw A, and a signal uniformly from the unit sphere.

        Parameters
        ----------
        n, m : int
            Unknowns and samples; m is 10n unless given.
        design : str
            The law of A's entries.
        noise : float
            The norm of the Gaussian noise added to y, relative to that of the clean y.
        """
        n = whole_number("n", n)
        m = 10 * n if m is None else whole_number("m", m)
        noise = real_number("noise", noise, least=0)
        A = DESIGNS[one_of("design", design, DESIGNS)](stream(seed, "design"), m, n)
        x_true = gaussian_vector(stream(seed, "signal"), n, np.dtype(A.dtype).kind == "c")
        x_true /= norm(x_true)
        y = squared_modulus(A @ x_true)
        if noise:
            y += noise * norm(y) / math.sqrt(m) * stream(seed, "noise").standard_normal(m)
        problem = cls(A, y, x_true, noise=noise)
        problem.design = design
        return problem

    def forward(self, x: Array) -> Array:
        """Ax, for a vector or for the columns of a matrix."""
        return self.A @ x

    def adjoint(self, r: Array) -> Array:
        """Aᴴr, without copying A."""
        if self.is_complex:
            return (self.A.T @ r.conj()).conj()
        return self.A.T @ r

    def misfit(self, x: Array) -> Array:
        """|Ax|² − y."""
        return squared_modulus(self.forward(x)) - self.y

    def loss(self, x: ArrayLike) -> float:
        """f(x), equation [2]."""
        misfit = self.misfit(self._point(x))
        return float(misfit @ misfit) / (4 * self.m)

    def gradient(self, x: ArrayLike) -> Array:
        """∇f(x), equation [54]."""
        x = self._point(x)
        z = self.forward(x)
        return self.adjoint((squared_modulus(z) - self.y) * z) / self.m

    @cached_property
    def gain(self) -> float:
        """The mean of |Aᵢⱼ|², which sets the units of A. Operators are probed for it."""
        if self.design == "gaussian-lazy":
            return 1.0
        if hasattr(self.A, "matvec"):
            rng = stream(0, "gain")
            probes = [rng.choice([-1.0, 1.0], self.n) for _ in range(4 + 400 // self.n)]
            energy = sum(norm(self.A @ probe) ** 2 for probe in probes) / len(probes)
        else:
            entries = self.A.ravel("K") if isinstance(self.A, np.ndarray) else self.A.data
            energy = norm(entries) ** 2
        return energy / (self.m * self.n)

    @cached_property
    def signal_norm(self) -> float:
        """The data's estimate of ‖x♮‖, which is √(mean y) for entries of unit variance."""
        if not 0 < self.gain < math.inf:
            raise ValueError("A must be finite and not all zero.")
        return math.sqrt(self.y.mean() / self.gain)

    @property
    def degrees_of_freedom(self) -> int:
        """The real unknowns, less the global phase that no measurement can see."""
        return 2 * self.n - 1 if self.is_complex else self.n

    def truth(self, needed_by: str) -> Array:
        """x♮, or an error saying that `needed_by` cannot do without it."""
        if self.x_true is None:
            raise ValueError(f"{needed_by} needs x_true: pass it as Problem(A, y, x_true).")
        return self.x_true

    def as_unknown(self, name: str, values: ArrayLike) -> Array:
        """Check that `values` can stand for x, and return a flat copy of the unknown's type."""
        x = as_vector(name, values)
        if len(x) != self.n:
            raise ValueError(f"{name} has {len(x):,} entries, but A has {self.n:,} columns.")
        if self.is_complex:
            return x.astype(complex, copy=False)
        if x.imag.any():
            raise ValueError(f"{name} is complex, but A is real and so is the unknown.")
        return np.ascontiguousarray(x.real)

    def _point(self, x: ArrayLike) -> Array:
        # Solvers pass through untouched; a column would broadcast against y.
        if type(x) is np.ndarray and x.shape == (self.n,):
            return x
        return self.as_unknown("x", x)

    def __repr__(self) -> str:
        design = f", design={self.design!r}" if self.design else ""
        truth = "unknown" if self.x_true is None else "known"
        return f"Problem(n={self.n}, m={self.m}{design}, x_true {truth})"
