"""Confidence intervals for a mean. Both are NaN where there are too few trials."""

from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from prviz.base.arguments import Array, positive_number


def wilson_interval(
    successes: ArrayLike, count: ArrayLike, level: float = 0.95
) -> tuple[Array, Array]:
    """Wilson's score interval for a success rate, which stays honest at 0% and 100%."""
    z = NormalDist().inv_cdf(_upper_tail(level))
    k, n = np.asarray(successes, dtype=float), np.asarray(count, dtype=float)
    with np.errstate(invalid="ignore"):
        rate = k / n
    half_width = z * np.sqrt(n * rate * (1 - rate) + z * z / 4)
    low, high = ((k + z * z / 2 + sign * half_width) / (n + z * z) for sign in (-1, 1))
    return np.clip(low, 0, rate), np.clip(high, rate, 1)  # against rounding at the ends


def t_interval(values: Array, mean: Array, level: float) -> tuple[Array, Array]:
    """Student's interval about `mean`, from the entries along the last axis that are not NaN."""
    from scipy.special import stdtrit

    n = (~np.isnan(values)).sum(axis=-1)
    with np.errstate(all="ignore"):
        variance = np.nansum((values - mean[..., None]) ** 2, axis=-1) / (n - 1)
        half_width = stdtrit(n - 1, _upper_tail(level)) * np.sqrt(variance / n)
        half_width = np.where(np.isfinite(mean), half_width, np.nan)
    return mean - half_width, mean + half_width


def _upper_tail(level: float) -> float:
    return (1 + positive_number("level", level, below=1)) / 2
