"""Views with missing entries: how to centre them, and when too few rows were seen to tell."""

import numpy as np

from prviz.base.arguments import Array

_RARE = 0.1  # a pair of columns is rare if seen in less than this share of the best pair's rows
_FEWEST_ROWS = 10  # in which a rare pair can show that it is related
_CLEAR_COVARIANCE = 4  # standard errors, by which it must then differ from zero


def first_seen(view: Array) -> Array:
    """Each column's first entry that is not missing; NaN if it has none."""
    return view[np.isnan(view).argmin(axis=0), np.arange(view.shape[1])]


def centred(view: Array) -> tuple[Array, Array]:
    """Return the view less its column means, with zeros where it is missing, and the means."""
    missing = np.isnan(view)
    if missing.any():
        origin = first_seen(view)
        mean = origin + np.nansum(view - origin, axis=0) / np.maximum((~missing).sum(axis=0), 1)
        return np.where(missing, 0, view - mean), mean
    shifted = view - view[0]  # so that a constant column becomes exactly zero
    offset = np.ones(len(view)) @ shifted / len(view)
    shifted -= offset
    return shifted, view[0] + offset


def unbiased(view: Array) -> Array:
    """The centred view, each column divided by the fraction of it that was seen."""
    seen = np.maximum((~np.isnan(view)).sum(axis=0), 1)
    return centred(view)[0] * (len(view) / seen)


def is_chance(covariance: Array, counts: Array, errors: Array) -> Array:
    """Which covariances rest on comparatively few rows, and are within chance of zero.

    Such an estimate is noisy enough to take over the leading direction. All shapes are (p, q), and
    `errors` holds the standard errors that unrelated columns would have.
    """
    is_clear = (counts >= _FEWEST_ROWS) & (np.abs(covariance) > _CLEAR_COVARIANCE * errors)
    return (counts < _RARE * counts.max()) & ~is_clear
