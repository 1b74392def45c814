"""Confidence intervals for a mean. Both are NaN where there are too few trials."""

import math
from functools import cache
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from prviz.base.arguments import Array, positive_number

_QUADRATURE_NODES = 48
_TOLERANCE = 1e-14
_NEWTON_STEPS = 25  # enough for levels up to 1 − 1e-6


def wilson_interval(
    successes: ArrayLike, count: ArrayLike, level: float = 0.95
) -> tuple[Array, Array]:
    """Wilson's score interval (low, high) for a success rate. It is valid at 0% and 100% too.

    For k successes in n trials, and z the normal quantile of (1 + level)/2, the limits are
    (k + z²/2 ± z·√(k(n − k)/n + z²/4))/(n + z²). Arrays broadcast, and n = 0 gives NaN.

    Examples
    --------
    >>> np.round(pv.sweeps.wilson_interval(20, 20), 2)
    array([0.84, 1.  ])
    """
    z = NormalDist().inv_cdf((1 + positive_number("level", level, below=1)) / 2)
    k, n = np.asarray(successes, dtype=float), np.asarray(count, dtype=float)
    with np.errstate(invalid="ignore"):
        rate = k / n
    half_width = z * np.sqrt(n * rate * (1 - rate) + z * z / 4)
    low, high = ((k + z * z / 2 + sign * half_width) / (n + z * z) for sign in (-1, 1))
    return np.clip(low, 0, rate), np.clip(high, rate, 1)  # against rounding at the ends


def t_interval(values: Array, mean: Array, level: float) -> tuple[Array, Array]:
    """Student's interval about `mean`, from the entries along the last axis that are not NaN."""
    n = (~np.isnan(values)).sum(axis=-1)
    distinct, places = np.unique(n, return_inverse=True)
    with np.errstate(all="ignore"):
        quantile = t_quantile(np.maximum(distinct - 1, 1), level)[places].reshape(np.shape(n))
        variance = np.nansum((values - mean[..., None]) ** 2, axis=-1) / (n - 1)
        half_width = np.where(np.isfinite(mean), quantile * np.sqrt(variance / n), np.nan)
    return mean - half_width, mean + half_width


def t_quantile(freedom: Array, level: float) -> Array:
    """The t with P(|T| < t) = `level`, for each number ν of degrees of freedom. It needs no SciPy.

    With t = √ν·tan θ, that chance is ∫₀^θ cos^(ν−1) over the same integral up to π/2. It is
    concave in θ, so Newton's method rises to the root from 0.
    """
    level = positive_number("level", level, below=1)
    log_ratios = [math.lgamma(nu / 2) - math.lgamma((nu + 1) / 2) for nu in freedom]
    goal = level * math.sqrt(math.pi) / 2 * np.exp(log_ratios)
    nodes, weights = _quadrature()
    theta = np.zeros(len(freedom))
    for _ in range(_NEWTON_STEPS):
        integral = theta * (weights @ np.cos(np.outer(nodes, theta)) ** (freedom - 1))
        theta += (goal - integral) / np.cos(theta) ** (freedom - 1)
        if np.all(goal - integral < _TOLERANCE * goal):
            break
    return np.sqrt(freedom) * np.tan(theta)


@cache
def _quadrature() -> tuple[Array, Array]:
    """Gauss–Legendre nodes and weights on [0, 1]."""
    nodes, weights = np.polynomial.legendre.leggauss(_QUADRATURE_NODES)
    return (nodes + 1) / 2, weights / 2
