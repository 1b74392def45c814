"""Where a curve that is known only at grid points, and only within limits, crosses a target."""

import math
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from prviz.base.arguments import Array, positive_number, real_number

_LOGARITHMIC_SPAN = 30  # an axis of positive numbers that grow by this factor is logarithmic
_PLACES_PER_GAP = 256  # tried between two neighbours of the grid
_CERTAIN = 1e3  # the log-odds that stand for a share of 0 or 1


class Crossing(NamedTuple):
    """Where a sweep's mean crosses a target, as `SweepResult.crossing` finds it.

    Each attribute is a number, or an array over the grid's other axes.

    Attributes
    ----------
    value
        The estimate. NaN unless the means at the two ends lie on opposite sides of the target.
    low, high
        The first and last places at which the trials allow the mean to equal the target. They are
        −inf or inf if it may lie beyond that end of the axis, and NaN if it is nowhere on the axis,
        or if a cell has too few trials for an interval.
    """

    value: Any
    low: Any
    high: Any


def as_positions(values: tuple) -> Array | None:
    """An axis's values as an array, or None unless they are all finite numbers."""
    if all(isinstance(value, Real) and math.isfinite(value) for value in values):
        return np.array(values, dtype=float)
    return None


def is_logarithmic(x: Array) -> bool:
    return bool(x.min() > 0 and x.max() >= _LOGARITHMIC_SPAN * x.min())


def find_crossing(
    name: str, axis: tuple, tables: Array, target: float, counts: Array | None
) -> Crossing:
    """`tables` stacks the mean and its two limits, with `axis` last. Shares come with `counts`."""
    x = as_positions(axis)
    if x is None or len(x) < 2 or len(np.unique(x)) < len(x):
        raise ValueError(f"A crossing needs two or more numbers, all different, in grid[{name!r}].")
    order, logarithmic = np.argsort(x), is_logarithmic(x)
    x = np.log(x[order]) if logarithmic else x[order]
    found = _zeros(x, tables[..., order] - real_number("target", target))
    if counts is not None:
        # A success rate is usually straighter in log-odds. The interval allows for both shapes.
        margin = 0.25 / np.maximum(counts, 1)  # a quarter of a trial keeps an estimate finite
        shares = np.array([np.clip(tables[0], margin, 1 - margin), *tables[1:]])[..., order]
        goal = _log_odds(positive_number("target", target, below=1))
        value, low, high = _zeros(x, _log_odds(shares) - goal)
        found = np.array([value, np.fmin(low, found[1]), np.fmax(high, found[2])])
    if logarithmic:
        found = np.where(found == -math.inf, found, np.exp(found))
    return Crossing(*(found.tolist() if found.ndim == 1 else found))


def _log_odds(share: Array | float) -> Array:
    with np.errstate(divide="ignore"):
        return np.clip(np.log(share) - np.log1p(-share), -_CERTAIN, _CERTAIN)


def _zeros(x: Array, tables: Array) -> Array:
    found = np.empty(tables.shape[:-1])
    for cell in np.ndindex(found.shape[1:]):
        mean, low, high = tables[:, *cell]
        known = np.isfinite(mean)
        found[:, *cell] = _zero(x[known], mean[known], low[known], high[known])
    return found


def _zero(x: Array, mean: Array, low: Array, high: Array) -> tuple[float, float, float]:
    """Where the mean is zero, and the first and last places at which its limits allow that."""
    if len(x) < 2:
        return math.nan, math.nan, math.nan
    value = _estimate(x, mean)
    if np.isnan([low, high]).any():  # a cell has too few trials for an interval
        return value, math.nan, math.nan
    places, lower, upper = _band(x, low, high)
    # A step between two places may hold a zero if the band is on neither side at both its ends.
    above, below = lower > 0, upper < 0
    allowed = ~(above[:, :-1] & above[:, 1:]) & ~(below[:, :-1] & below[:, 1:])
    if not allowed.any():
        return value, math.nan, math.nan
    first = -math.inf if low[0] <= 0 <= high[0] else places[:, :-1][allowed].min()
    last = math.inf if low[-1] <= 0 <= high[-1] else places[:, 1:][allowed].max()
    return float(np.clip(value, first, last)), first, last


def _estimate(x: Array, mean: Array) -> float:
    """The start of the axis, plus the length over which the curve is on the side where it began.

    That is the crossing if there is one, and a point among them if noise makes several.
    """
    if mean[0] == mean[-1] or np.sign(mean[0]) == np.sign(mean[-1]):
        return math.nan
    rising = mean if mean[0] < mean[-1] else -mean
    least, most = np.sort([rising[:-1], rising[1:]], axis=0)
    with np.errstate(all="ignore"):
        below = np.nan_to_num(np.clip(-least / (most - least), 0, 1), nan=0.5)
    return float(x[0] + np.diff(x) @ below)


def _band(x: Array, low: Array, high: Array) -> tuple[Array, Array, Array]:
    """Places within each gap of the grid, one gap a row, and the curve's limits at those places.

    The limits are interpolated. Where the trials show that the curve bends, they widen as far as
    the line through the two grid points on either side, since the curve may follow that instead.
    """
    share = np.linspace(0, 1, _PLACES_PER_GAP + 1)
    places, lower, upper = (v[:-1, None] + np.diff(v)[:, None] * share for v in (x, low, high))
    floor, ceiling = lower.min(axis=1, keepdims=True), upper.max(axis=1, keepdims=True)
    if len(x) == 2:  # nothing shows the shape between them
        return places, np.full_like(places, floor), np.full_like(places, ceiling)
    near = np.arange(1, len(x) - 1)[:, None]
    for gaps, far in ((slice(1, None), near - 1), (slice(None, -1), near + 1)):
        reach = (places[gaps] - x[near]) / (x[near] - x[far])
        lower[gaps] = np.minimum(lower[gaps], high[near] + reach * (high[near] - low[far]))
        upper[gaps] = np.maximum(upper[gaps], low[near] + reach * (low[near] - high[far]))
    return places, np.maximum(lower, floor), np.minimum(upper, ceiling)
