"""The fluctuation ∇f − ∇F, and the near-independence region where it is small (Figure 5)."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from prviz.base.arguments import Array
from prviz.core.geometry import alpha_beta, norm
from prviz.retrieval.problem import Problem
from prviz.theory.signal import signal_of

REGION_SHARE = 1 / 5  # Figure 5's bound on |r₁| over |α|
_WIDE_ENOUGH = 1e-3  # β over ‖x‖, above which Ax⊥ can be had from Ax without losing digits
_ROUNDING = 1e-13


def population_gradient(x: Array, x_true: Array) -> Array:
    """∇F(x), the gradient's mean over Gaussian samples with entries of unit variance.

    For real vectors it is (3‖x‖² − ‖x♮‖²)x − 2⟨x♮, x⟩x♮, and for complex ones
    (2‖x‖² − ‖x♮‖²)x − ⟨x♮, x⟩x♮. All three have shape (n,).

    >>> theory.population_gradient(np.array([0.0, 1.0]), np.array([1.0, 0.0]))
    array([0., 2.])
    """
    overlap = np.vdot(x_true, x)
    if np.iscomplexobj(x_true):
        return (2 * norm(x) ** 2 - norm(x_true) ** 2) * x - overlap * x_true
    return (3 * norm(x) ** 2 - norm(x_true) ** 2) * x - 2 * overlap * x_true


def fluctuation(problem: Problem, x: ArrayLike) -> Array:
    """r(x) = ∇f(x) − ∇F(x), equation [10]. F is the Gaussian model's, whatever the design.

    It has shape (n,), and shrinks like 1/√m at any x that is independent of the samples.

    >>> problem = pv.Problem.synthetic(n=100, m=2000, seed=0)
    >>> x0 = pv.start(problem, "random", seed=0)
    >>> theory.fluctuation(problem, x0).shape
    (100,)
    """
    x = problem.as_unknown("x", x)
    return problem.gradient(x) - population_gradient(x, problem.truth("The fluctuation"))


def in_region(r1: ArrayLike, alpha: ArrayLike) -> Array:
    """Figure 5's test of near-independence, |r₁| ≤ |α|/5, for numbers or arrays.

    r₁ is the fluctuation along x♮, as in ``fluctuation_terms(problem, x).r1``.

    >>> theory.in_region([0.01, 0.2], 0.5)
    array([ True, False])
    """
    return np.abs(r1) <= REGION_SHARE * np.abs(alpha)


@dataclass(frozen=True)
class Region:
    """The set |r₁(x)| ≤ |α|/5 in the plane x = α·x♮ + β·‖x♮‖·u, in units where ‖x♮‖ = 1.

    With sᵢ = aᵢᵀx♮ and wᵢ = aᵢᵀu, r₁ is a cubic in (α, β) whose coefficients are four sample
    moments: the means of s⁴, s³w, s²w² and sw³. Their Gaussian values are 3, 0, 1 and 0.
    `near_independence_region` and `Plane.region` make one from a problem.

    >>> bool(theory.Region(s4=3.1, s3w=0.1, s2w2=1.0, sw3=0.1).contains(0.5, 0.5))
    True
    """

    s4: float
    s3w: float
    s2w2: float
    sw3: float

    @classmethod
    def from_projections(cls, s: Array, w: Array) -> Self:
        """The region for the samples' components `s` along x♮ and `w` along u."""
        squares, products, m = s * s, s * w, len(s)
        return cls(
            squares @ squares / m,
            squares @ products / m,
            products @ products / m,
            products @ (w * w) / m,
        )

    def signal_fluctuation(self, alpha: ArrayLike, beta: ArrayLike) -> Array:
        """r₁ at (α, β), equation [11]."""
        return np.add(*self._parts(np.asarray(alpha), np.asarray(beta)))

    def contains(self, alpha: ArrayLike, beta: ArrayLike) -> Array:
        """Whether (α, β), as numbers or arrays that broadcast, is in the region."""
        return in_region(self.signal_fluctuation(alpha, beta), alpha)

    def outline(self, radius: float = 3.0, rays: int = 360) -> tuple[Array, Array]:
        """One polygon (α, β) that encloses the region within `radius`, for even-odd filling.

        Along each ray r₁ = ρ³c₃ + ρc₁, so the region is one interval of ρ².
        """
        angle = np.linspace(0, 2 * math.pi, rays + 1)
        cos, sin = np.cos(angle), np.sin(angle)
        cubic, linear = self._parts(cos, sin)
        cubic = np.where(cubic == 0, np.finfo(float).tiny ** 0.5, cubic)
        bound = REGION_SHARE * np.abs(cos)
        ends = np.sort([(-bound - linear) / cubic, (bound - linear) / cubic], axis=0)
        near, far = np.sqrt(np.clip(ends, 0, radius**2))
        return polygon_between(angle, near, far)

    def _parts(self, alpha: Array, beta: Array) -> tuple[Array, Array]:
        """The cubic and the linear part of r₁."""
        along = (self.s4 - 3) * alpha * alpha + 3 * (self.s2w2 - 1) * beta * beta
        across = 3 * self.s3w * alpha * alpha + self.sw3 * beta * beta
        return alpha * along + beta * across, (3 - self.s4) * alpha - self.s3w * beta


def polygon_between(angle: Array, near: Array, far: Array) -> tuple[Array, Array]:
    """The polygon that goes round at the radii `far` and comes back at the radii `near`."""
    radius, angle = np.r_[far, near[::-1]], np.r_[angle, angle[::-1]]
    return radius * np.cos(angle), radius * np.sin(angle)


def near_independence_region(problem: Problem, x: ArrayLike) -> Region:
    """Figure 5's `Region`, |r₁| ≤ |α|/5, in the plane through x♮ and x.

    In that plane x lies at its own (α, β). The region is that of real, noiseless samples whose
    entries have unit variance.

    >>> problem = pv.Problem.synthetic(n=100, m=2000, seed=0)
    >>> x0 = pv.start(problem, "random", seed=0)
    >>> alpha, beta = theory.near_independence_region(problem, x0).outline()
    """
    if problem.is_complex or problem.n < 2:
        raise ValueError("The near-independence region needs real data and n ≥ 2.")
    along, _, s = signal_of(problem, "The near-independence region")
    x = problem.as_unknown("x", x)
    overlap, width = alpha_beta(x, along)
    if width > _WIDE_ENOUGH * norm(x):  # Ax is free during a run
        return Region.from_projections(s, (problem.forward(x) - overlap * s) / width)
    return Region.from_projections(s, problem.A @ orthogonal_direction(along, x))


def orthogonal_direction(along: Array, x: Array) -> Array:
    """The unit vector along x's part orthogonal to the unit vector `along`; any, if it has none."""
    across = x - (along @ x) * along
    if norm(across) <= _ROUNDING * norm(x):
        index = np.abs(along).argmin()
        across = -along[index] * along
        across[index] += 1
    return across / norm(across)
