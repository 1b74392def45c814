"""The eigenvalues of M = Σ τᵢaᵢaᵢᵀ/m as n → ∞ at a fixed ratio δ = m/n.

The weight τᵢ depends on zᵢ = aᵢᵀx♮ alone: it is 2zᵢ² for the Hessian at x♮, and T(zᵢ²) for a
spectral start. Everything here comes from one function of a complex number u,

    Λ(u) = u/δ + E[τu/(u − τ)],

which is the Marchenko–Pastur equation for the Stieltjes transform s = −δ/u. The bulk of the
spectrum is the set of real values that Λ takes off the real axis. The eigenvalue that belongs to
x♮ is Λ(u) at the u > max τ with E[τ(z² − 1)/(u − τ)] = 1/δ.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from prviz.base.arguments import Array, as_numbers, one_of, positive_number, whole_number
from prviz.core.geometry import norm
from prviz.retrieval.problem import Problem
from prviz.theory.scope import checked_ratio, require_gaussian, require_unknowns

LEAST_RATIO = 1.5  # the lower edge reaches 0 at m = n, and our quadrature cannot follow it there
_CURVE_POINTS = 160  # at which the density is solved for; between them it is interpolated
_TYPICAL_GROUPS = 2000  # into which a typical sample is binned, so that any m costs the same


def lowest_curvature(ratio: float) -> float:
    """The smallest eigenvalue of the Hessian at x♮, as n → ∞ with m/n = `ratio` and ‖x♮‖ = 1.

    It sets Stage 2's rate: in the end the error shrinks by 1 − η·lowest_curvature(ratio) a step.
    The population's value is 2. Any finite stretch of a run is a little faster than this limit.

    >>> round(theory.lowest_curvature(10), 3)
    0.569
    """
    ratio = checked_ratio(ratio, LEAST_RATIO, "The limiting spectrum")
    z_squared, shares = _gaussian_quadrature()
    tau = 2 * z_squared
    return float(_eigenvalue(_lower_edge(tau, shares, ratio), tau, shares, ratio))


def hessian_density(eigenvalues: ArrayLike, ratio: float) -> Array:
    """The density of the Hessian's eigenvalues at x♮, as n → ∞ with m/n = `ratio` and ‖x♮‖ = 1.

    The result has the shape of `eigenvalues`, and is good to about 1e-3. It is 0 below
    `lowest_curvature(ratio)`, has mean 2 and variance 12/ratio, and ends in a thin tail.

    >>> theory.hessian_density([0.5, 1.0, 3.0], 10).round(2)
    array([0.  , 0.5 , 0.17])
    """
    grid, density = _density_curve(checked_ratio(ratio, LEAST_RATIO, "The limiting spectrum"))
    return np.interp(as_numbers("eigenvalues", eigenvalues), grid, density, left=0, right=0)


def step_limit(problem: Problem) -> float:
    """The largest η at which gradient descent is stable at x♮, predicted from y alone.

    It is 2/λ for the largest eigenvalue λ of the Hessian at x♮. The population's is 1/3. At
    n = 100 and m = 10n it is within about 3% of the exact value. A ValueError refuses all but
    the real Gaussian, noiseless problems of `Problem.synthetic` with n ≥ 10 and m ≥ 2n. For other
    real data, the exact value is ``2 / curvature(problem, problem.x_true).highest``.

    >>> round(theory.step_limit(pv.Problem.synthetic(n=100, m=1000, seed=0)), 2)
    0.26
    """
    require_gaussian(problem, "The step limit")
    ratio = checked_ratio(problem.m / problem.n, 2, "The step limit")
    energy = norm(problem.truth("The step limit")) ** 2
    return stable_step(problem.y / energy, np.full(problem.m, 1 / problem.m), ratio) / energy


def typical_step_limit(n: int, m: int) -> float:
    """The median of `step_limit` over Gaussian problems of this size, for ‖x♮‖ = 1.

    It is the limit for a sample whose k-th largest yᵢ is at its median. For m ≥ 10n it is close to
    1/(3 + 7.5n/m).

    >>> round(theory.typical_step_limit(n=100, m=1000), 2)
    0.27
    """
    n, m = whole_number("n", n), whole_number("m", m)
    require_unknowns(n, "The step limit")
    ratio = checked_ratio(m / n, 2, "The step limit")
    # The largest samples matter one by one, and the others in ever larger groups.
    edges = np.unique(np.geomspace(1, m + 1, _TYPICAL_GROUPS).round())
    ranks = (edges[:-1] + edges[1:] - 1) / 2
    z = normal_quantiles((ranks - 0.3) / (2 * (m + 0.4)))
    return stable_step(z**2, np.diff(edges) / m, ratio)


def spectral_overlap(ratio: float, init: str = "optimal-spectral") -> float:
    """The squared cosine between a spectral start and x♮, as n → ∞ with m/n = `ratio`.

    `init` is "optimal-spectral" or "truncated-spectral", on real Gaussian samples. The overlap is
    0 below a threshold in m/n, of 0.5 and about 1.63. The plain "spectral" start has no such
    curve: its largest samples take over as n grows, and its limit is 0.

    >>> round(theory.spectral_overlap(10, "truncated-spectral"), 2)
    0.69
    """
    ratio = positive_number("ratio", ratio)
    y, shares = _gaussian_quadrature()
    if one_of("init", init, ("optimal-spectral", "truncated-spectral")) == "optimal-spectral":
        tau = (y - 1) / (y + max(math.sqrt(2 * ratio) - 1, 0.05))
    else:
        tau = y * (y <= 9)
    u = _signal_root(tau, y, shares, ratio)
    responses = (tau / (u - tau)) ** 2
    slope = 1 / ratio - shares @ responses  # Λ′(u), which is negative inside the bulk
    return float(slope / (slope + shares @ (responses * y))) if slope > 0 else 0.0


def stable_step(z_squared: Array, shares: Array, ratio: float) -> float:
    """2/λ_max at a unit x♮, for samples with these (aᵢᵀx♮)², in shares that sum to 1."""
    if z_squared.max() <= 1:
        raise ValueError("The step limit needs more samples: none of these has yᵢ above ‖x♮‖².")
    tau = 2 * z_squared
    u = _signal_root(tau, z_squared, shares, ratio)
    return 2 / float(_eigenvalue(u, tau, shares, ratio))


def normal_quantiles(levels: Array) -> Array:
    """Φ⁻¹ of each level."""
    quantile = NormalDist().inv_cdf
    return np.array([quantile(level) for level in levels.tolist()])


def _gaussian_quadrature() -> tuple[Array, Array]:
    """Values of z² and their probabilities for z ~ N(0, 1): the midpoint rule on 0 < z < 7.5."""
    z_squared = ((np.arange(500) + 0.5) * 0.015) ** 2
    density = np.exp(-z_squared / 2)
    return z_squared, density / density.sum()


def _eigenvalue(u: Any, tau: Array, shares: Array, ratio: float) -> Any:
    """Λ(u), for one u or a vector of them."""
    return u / ratio + u * ((tau / np.subtract.outer(u, tau)) @ shares)


def _lower_edge(tau: Array, shares: Array, ratio: float) -> float:
    """The u < 0 with Λ′(u) = 0, at which the bulk begins."""
    moments = shares * tau**2
    return -_root(lambda gap: moments @ (gap + tau) ** -2.0 - 1 / ratio, 1e-4, 4 * ratio)


def _signal_root(tau: Array, z_squared: Array, shares: Array, ratio: float) -> float:
    """The u > max τ with E[τ(z² − 1)/(u − τ)] = 1/δ."""
    moments = shares * tau * (z_squared - 1)
    depths = tau.max() - tau
    farthest = ratio * np.abs(moments).sum()
    gap = _root(lambda gap: moments @ (1 / (gap + depths)) - 1 / ratio, 1e-9, farthest)
    return tau.max() + gap


@lru_cache(maxsize=8)
def _density_curve(ratio: float) -> tuple[Array, Array]:
    """Eigenvalues in increasing order, and the density at each.

    Λ(a + ib) is real where E[τ²/((a − τ)² + b²)] = 1/δ, which gives one b for each a. There the
    density is Im s/π.
    """
    z_squared, shares = _gaussian_quadrature()
    tau = 2 * z_squared
    moments = shares * tau**2
    first = _lower_edge(tau, shares, ratio)
    reach = math.sqrt(ratio * moments.sum())  # b is at most this, and a at most this past the τ's
    a = first + (tau.max() / 2 + reach - first) * np.linspace(0, 1, _CURVE_POINTS) ** 3
    squared_gaps = np.subtract.outer(a, tau) ** 2
    b = _root(lambda b: (1 / (squared_gaps + np.c_[b] ** 2)) @ moments - 1 / ratio, 1e-6, reach)
    u = a + 1j * b
    return _eigenvalue(u, tau, shares, ratio).real, (-ratio / u).imag / math.pi


def _root(falling: Callable[[Any], Any], low: Any, high: Any, halvings: int = 24) -> Any:
    """Where a function falls through 0, by bisecting the logarithm. It may return a vector."""
    middle = math.sqrt(low * high)
    factor = math.sqrt(high / low)
    for _ in range(halvings):
        factor = math.sqrt(factor)
        middle = middle * factor ** np.sign(falling(middle))
    return middle
