"""What the proof controls at each iterate. Every f(problem, x) here fits `solve`'s `record`.

Results with several parts are named tuples, so that `run.history` stacks them as columns.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from prviz.base.arguments import Array
from prviz.base.randomness import stream
from prviz.core.geometry import norm
from prviz.core.krylov import extreme_eigenpairs
from prviz.retrieval.problem import Problem
from prviz.theory.independence import Region
from prviz.theory.signal import signal_of

_DENSE_HESSIAN = 80  # unknowns, up to which forming it is faster
_MOST_COPIED = 4e6  # entries of A, since forming it takes a weighted copy


class FluctuationTerms(NamedTuple):
    """I₁ to I₄ of equation [27], in units where ‖x♮‖ = 1."""

    i1: float
    i2: float
    i3: float
    i4: float

    @property
    def r1(self) -> float:
        """The fluctuation along x♮. The paper prints this sum with the opposite sign."""
        return -self.i1 - self.i2 + self.i3 + self.i4


def fluctuation_terms(problem: Problem, x: ArrayLike) -> FluctuationTerms:
    """Split r₁(x) for noiseless data. With sᵢ = aᵢᵀx♮ and wᵢ = aᵢᵀx⊥:

    I₁ = (1 − α²)α(mean s⁴ − 3), I₂ = (1 − 3α²) mean s³w, I₃ = 3α(mean s²w² − β²), I₄ = mean sw³.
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
    """
    x = problem.as_unknown("x", x)
    scale = norm(x) * math.sqrt(problem.gain)
    return float(np.abs(problem.forward(x)).max() / scale) if scale else math.nan


def orthogonal_incoherence(problem: Problem, x: ArrayLike) -> float:
    """maxₗ |aₗᵀx⊥|/‖x⊥‖ [50]. It is NaN once x⊥ is so small that rounding would decide it."""
    alpha, beta, _, w = _split(problem, x, "The orthogonal incoherence")
    if beta <= 1e-8 * abs(alpha):
        return math.nan
    return float(np.abs(w).max() / (beta * math.sqrt(problem.gain)))


class Curvature(NamedTuple):
    """The Hessian's extreme eigenvalues, and |⟨v, x♮⟩|/‖x♮‖ for the lowest one's eigenvector."""

    lowest: float
    highest: float
    overlap: float


def curvature(problem: Problem, x: ArrayLike) -> Curvature:
    """Examine ∇²f(x) = Aᵀ diag(3(Ax)² − y) A / m [55].

    Unless A is small, the matrix is never formed: one Lanczos iteration finds both ends of the
    spectrum, at the cost of some tens of gradients.
    """
    direction = signal_of(problem, "The curvature").direction
    weights = (3 * problem.forward(problem.as_unknown("x", x)) ** 2 - problem.y) / problem.m
    if not np.isfinite(weights).all():
        return Curvature(math.nan, math.nan, math.nan)
    A = problem.A
    if isinstance(A, np.ndarray) and problem.n <= _DENSE_HESSIAN and A.size <= _MOST_COPIED:
        values, columns = np.linalg.eigh((A.T * weights) @ A)
        downhill = columns[:, 0]
    else:
        guess = stream(0, "curvature").standard_normal(problem.n)
        values, (downhill, _) = extreme_eigenpairs(
            lambda v: A.T @ (weights * (A @ v)), guess, ends=[0, -1], tol=1e-4
        )
    return Curvature(float(values[0]), float(values[-1]), float(abs(downhill @ direction)))


def _split(problem: Problem, x: ArrayLike, needed_by: str) -> tuple[float, float, Array, Array]:
    """α, β, Ax♮ and Ax⊥, all over ‖x♮‖."""
    direction, length, s = signal_of(problem, needed_by)
    x = problem.as_unknown("x", x)
    along = direction @ x
    w = (problem.forward(x) - along * s) / length
    return along / length, norm(x - along * direction) / length, s, w
