"""The PLS directions of two whole arrays."""

import numpy as np
from numpy.typing import ArrayLike

from prviz.base.arguments import Array, whole_number
from prviz.base.memory import require_memory
from prviz.base.randomness import Seed
from prviz.pls import missing, views
from prviz.pls.directions import Fit, leading_pairs, summarise
from prviz.pls.streaming import Stream

_CACHED = 2**17  # numbers in a block of rows
_FEWEST_BLOCK_ROWS = 512
_Moments = tuple[Array, tuple[Array, Array], tuple[Array, Array] | None]


def fit(X: ArrayLike, Y: ArrayLike, rank: int = 1, seed: Seed = 0) -> Fit:
    """Find the `rank` pairs of directions along which the (n, p) and (n, q) views covary most.

    They are the leading singular vectors of the cross-covariance: the exact optimum that online
    steps approach, so there is nothing to tune. The views are centred, not scaled. With NaN, each
    covariance uses the rows in which both entries were seen, and is 0 if those are too few to
    tell it from chance. `seed` moves u and v only by rounding.

    Warns
    -----
    NoGapWarning
        If other samples would give other directions, as with unrelated views.

    Examples
    --------
    >>> X, Y = pls.digit_halves()
    >>> fit = pls.fit(X, Y)
    >>> scores = (X - fit.x_mean) @ fit.u
    """
    X, Y = views.paired(X, Y)
    (n, p), q = X.shape, Y.shape[1]
    rank = whole_number("rank", rank, most=min(p, q))
    views.require_samples(n)
    is_wide = min(p, q) > n
    entries = n * (p + q) if is_wide else p * q + 2 * n + _block_rows(n, p + q) * (p + q)
    require_memory(24 * entries, "This fit", "Use fewer columns, or pls.step.")
    with np.errstate(invalid="ignore", over="ignore"):  # both get errors of their own below
        moments = (_moments_in_row_spaces if is_wide else _moments)(X, Y)
    if moments is None:
        pairs = Stream(seed)  # which takes missing entries, and names infinite ones
        pairs.update(X, Y)
        return pairs.fit(rank)
    covariance, means, bases = moments
    if not covariance.any():
        views.require_variation("X", (X[0] != X).any())
        views.require_variation("Y", (Y[0] != Y).any())
    U, values, V = leading_pairs(covariance, rank, seed)
    if bases:
        U, V = bases[0] @ U, bases[1] @ V
    return summarise(U, values, V, rank, (X, Y), means, n)


def _moments(X: Array, Y: Array) -> _Moments | None:
    """The cross-covariance and the means, in one pass; None if an entry is not finite."""
    n, height = len(X), _block_rows(len(X), X.shape[1] + Y.shape[1])
    x_origin, y_origin = _typical_row(X), _typical_row(Y)  # so that offsets cost no digits
    products, x_sum, y_sum = np.zeros((X.shape[1], Y.shape[1])), 0.0, 0.0
    for first in range(0, n, height):
        x, y = X[first : first + height] - x_origin, Y[first : first + height] - y_origin
        ones = np.ones(len(x))
        x_sum, y_sum = x_sum + ones @ x, y_sum + ones @ y
        if not (np.isfinite(x_sum).all() and np.isfinite(y_sum).all()):
            return None
        products += x.T @ y
    covariance = (products - np.outer(x_sum / n, y_sum)) / (n - 1)
    return covariance, (x_origin + x_sum / n, y_origin + y_sum / n), None


def _block_rows(n: int, width: int) -> int:
    """As many as fit the cache, and enough for an efficient product."""
    return min(n, max(_FEWEST_BLOCK_ROWS, _CACHED // width))


def _typical_row(view: Array) -> Array:
    """Each column's median over a few rows, which no single outlier can move."""
    few = view[:: len(view) // 8 + 1]
    return np.sort(few, axis=0)[len(few) // 2]


def _moments_in_row_spaces(X: Array, Y: Array) -> _Moments | None:
    """The cross-covariance as an n × n matrix, the means, and the bases of the row spaces."""
    if not (np.isfinite(X).all() and np.isfinite(Y).all()):
        return None
    (X, x_mean), (Y, y_mean) = missing.centred(X), missing.centred(Y)
    (x_basis, x_rows), (y_basis, y_rows) = np.linalg.qr(X.T), np.linalg.qr(Y.T)
    return x_rows @ y_rows.T / (len(X) - 1), (x_mean, y_mean), (x_basis, y_basis)
