"""What the proof controls at each iterate. Every f(problem, x) here fits `solve`'s `record`.

Results with several parts are named tuples, so that `run.history` stacks them as columns.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from prviz.base.arguments import Array
from prviz.base.products import times
from prviz.base.randomness import stream
from prviz.core.geometry import alpha_beta, norm
from prviz.core.krylov import extreme_eigenpairs
from prviz.retrieval.problem import Problem
from prviz.theory.independence import Region
from prviz.theory.signal import signal_of

_DENSE_HESSIAN = 80  # unknowns, up to which forming it is faster
_MOST_COPIED = 4e6  # entries of A, since forming it takes a weighted copy
_ROUNDING = 1e-8  # β over |α|, below which Ax⊥ has lost too many digits


class FluctuationTerms(NamedTuple):
    """I₁ to I₄ of equation [27], in units where ‖x♮‖ = 1. See `fluctuation_terms`."""

    i1: float
    i2: float
    i3: float
    i4: float

    @property
    def r1(self) -> float:
        """The fluctuation along x♮. The paper prints this sum with the opposite sign."""
        return -self.i1 - self.i2 + self.i3 + self.i4


def fluctuation_terms(problem: Problem, x: ArrayLike) -> FluctuationTerms:
    """Split r₁(x), the fluctuation along x♮, into the four terms of [27], for noiseless data.

    With sᵢ = aᵢᵀx♮ and wᵢ = aᵢᵀx⊥, r₁ = −I₁ − I₂ + I₃ + I₄, where
    I₁ = (1 − α²)α(mean s⁴ − 3), I₂ = (1 − 3α²) mean s³w, I₃ = 3α(mean s²w² − β²), I₄ = mean sw³.

    >>> problem = pv.Problem.synthetic(n=100, m=2000, seed=0)
    >>> x0 = pv.start(problem, "random", seed=0)
    >>> r1 = theory.fluctuation(problem, x0) @ problem.x_true
    >>> bool(np.isclose(theory.fluctuation_terms(problem, x0).r1, r1))
    True
    """
    alpha, beta, s, w = _split(problem, x, "The split into I₁ to I₄")
    means = Region.from_projections(s, w)
    return FluctuationTerms(
        float((1 - alpha**2) * alpha * (means.s4 - 3)),
        float((1 - 3 * alpha**2) * means.s3w),
        float(3 * alpha * (means.s2w2 - beta**2)),
        float(means.sw3),
    )


def incoherence(problem: Problem, x: ArrayLike) -> float:
    """maxₗ |aₗᵀx|/‖x‖ [49b], for entries of unit variance; NaN at x = 0.

    The proof keeps it of order √log m. An x independent of the samples gives about √(2 log m),
    and x = aₗ gives √n.

    >>> problem = pv.Problem.synthetic(n=100, seed=0)
    >>> round(theory.incoherence(problem, problem.A[0]))  # about √n
    9
    """
    x = problem.as_unknown("x", x)
    scale = norm(x) * math.sqrt(problem.gain)
    return float(np.abs(problem.forward(x)).max() / scale) if scale else math.nan


def orthogonal_incoherence(problem: Problem, x: ArrayLike) -> float:
    """maxₗ |aₗᵀx⊥|/‖x⊥‖ [50], where x⊥ is the part of x that is orthogonal to x♮.

    The proof keeps it of order √log m. It is NaN once x⊥ is so small that rounding would decide it.

    >>> problem = pv.Problem.synthetic(n=100, seed=0)
    >>> round(theory.orthogonal_incoherence(problem, problem.A[0]))  # about √n
    9
    """
    alpha, beta, _, w = _split(problem, x, "The orthogonal incoherence")
    if beta <= _ROUNDING * abs(alpha):
        return math.nan
    return float(np.abs(w).max() / (beta * math.sqrt(problem.gain)))


class Curvature(NamedTuple):
    """The Hessian's extreme eigenvalues, and |⟨v, x♮⟩|/‖x♮‖ for the lowest one's eigenvector."""

    lowest: float
    highest: float
    overlap: float


def curvature(problem: Problem, x: ArrayLike) -> Curvature:
    """The ends of the spectrum of ∇²f(x) = Aᵀ diag(3(Ax)² − y) A / m [55], for real data.

    The result has `lowest`, `highest`, and the `overlap` of the lowest one's eigenvector with x♮.
    Unless A is small, the matrix is never formed: one Lanczos iteration finds both ends of the
    spectrum, at the cost of some tens of gradients.

    >>> problem = pv.Problem.synthetic(n=10, m=100_000, seed=0)
    >>> [round(value) for value in theory.curvature(problem, pv.start(problem, "saddle", 0))]
    [-2, 2, 1]
    """
    direction = signal_of(problem, "The curvature").direction
    weights = (3 * problem.forward(problem.as_unknown("x", x)) ** 2 - problem.y) / problem.m
    if not np.isfinite(weights).all():
        return Curvature(math.nan, math.nan, math.nan)
    A = problem.A
    if isinstance(A, np.ndarray) and problem.n <= _DENSE_HESSIAN and A.size <= _MOST_COPIED:
        values, columns = np.linalg.eigh(times(A.T * weights, A))
        downhill = columns[:, 0]
    else:
        guess = stream(0, "curvature").standard_normal(problem.n)
        values, (downhill, _) = extreme_eigenpairs(
            lambda v: problem.adjoint(weights * problem.forward(v)), guess, ends=[0, -1], tol=1e-4
        )
    return Curvature(float(values[0]), float(values[-1]), float(abs(downhill @ direction)))


def _split(problem: Problem, x: ArrayLike, needed_by: str) -> tuple[float, float, Array, Array]:
    """α, β, Ax♮ and Ax⊥, all over ‖x♮‖."""
    _, length, s = signal_of(problem, needed_by)
    x = problem.as_unknown("x", x)
    alpha, beta = alpha_beta(x, problem.truth(needed_by))
    return alpha, beta, s, problem.forward(x) / length - alpha * s
