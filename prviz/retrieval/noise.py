"""Measurement noise, sized by its norm relative to that of the clean intensities."""

import math
from collections.abc import Callable

import numpy as np

from prviz.base.arguments import Array
from prviz.core.geometry import norm


def gaussian(y: Array, level: float, rng: np.random.Generator) -> Array:
    """Read-out noise, of one variance for all samples."""
    return y + level * norm(y) / math.sqrt(len(y)) * rng.standard_normal(len(y))


def poisson(y: Array, level: float, rng: np.random.Generator) -> Array:
    """Photon counts, at the exposure that gives this level, in the units of y."""
    photon = (level * norm(y)) ** 2 / y.sum()
    if y.max() > 1e15 * photon:  # too many to count, and Gaussian to within rounding
        return y + np.sqrt(photon * y) * rng.standard_normal(len(y))
    return photon * rng.poisson(y / photon)


NOISE_MODELS: dict[str, Callable[[Array, float, np.random.Generator], Array]] = {
    "gaussian": gaussian,
    "poisson": poisson,
}
