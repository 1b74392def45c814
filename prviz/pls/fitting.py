"""The PLS directions of real data, from whole arrays or from samples as they arrive."""

import math
import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from prviz.base.arguments import Array, whole_number
from prviz.base.memory import require_memory
from prviz.base.randomness import Seed, stream
from prviz.pls import views

_SAMPLE_ROWS = 256  # rows from which the gap's standard error is estimated
_CLEAR_GAP = 3  # standard errors; an exact tie in the population exceeds this 1% of the time
_DENSE_SVD = 40  # singular values computed for each one wanted, beyond which Lanczos is faster
_CHUNK_ROWS = 4096


class NoGapWarning(UserWarning):
    """The spectral gap is within sampling error, so other samples would give other directions."""


@dataclass(frozen=True, eq=False)
class Fit:
    """The leading singular pairs of the cross-covariance. Each u's largest entry is positive.

    Attributes
    ----------
    u, v : (p,) and (q,) arrays, or (p, rank) and (q, rank) if the rank is above 1
    singular_values : (rank,) array
        The covariances of the paired scores, with divisor n − 1.
    gap, gap_error : float
        The drop to the next singular value, and an estimate of its standard error.
    x_mean, y_mean : (p,) and (q,) arrays
        The scores are ``(X - x_mean) @ u`` and ``(Y - y_mean) @ v``.
    """

    u: Array
    v: Array
    singular_values: Array
    gap: float
    gap_error: float
    x_mean: Array
    y_mean: Array
    samples: int

    def __repr__(self) -> str:
        values = ", ".join(f"{value:.4g}" for value in self.singular_values)
        gap = f"gap={self.gap:.3g} ± {self.gap_error:.2g}"
        return f"Fit(singular_values=[{values}], {gap}, samples={self.samples})"


def fit(X: ArrayLike, Y: ArrayLike, rank: int = 1, seed: Seed = 0) -> Fit:
    """Find the `rank` pairs of directions along which the (n, p) and (n, q) views covary most.

    This is the exact optimum that online steps approach, so there is nothing to tune. The views
    are centred, not scaled. With NaN, each covariance uses the rows in which both entries were
    seen. `seed` moves u and v only by rounding.
    """
    X, Y = views.as_views(X, Y)
    (n, p), q = X.shape, Y.shape[1]
    rank = whole_number("rank", rank, most=min(p, q))
    views.require_samples(n)
    if np.isnan(X).any() or np.isnan(Y).any():
        pairs = Stream(seed)
        pairs.update(X, Y)
        return pairs.fit(rank)
    require_memory(24 * n * (p + q), "This fit", "Feed the rows to pls.Stream in batches.")
    (X, x_mean), (Y, y_mean) = views.centred(X), views.centred(Y)
    views.require_variation("X", X[0].any() or X.any())
    views.require_variation("Y", Y[0].any() or Y.any())
    if min(p, q) <= n:
        U, values, V = _leading_pairs(X.T @ Y / (n - 1), rank, seed)
    else:  # an n × n problem in the row spaces replaces the p × q one
        (x_basis, x_rows), (y_basis, y_rows) = np.linalg.qr(X.T), np.linalg.qr(Y.T)
        U, values, V = _leading_pairs(x_rows @ y_rows.T / (n - 1), rank, seed)
        U, V = x_basis @ U, y_basis @ V
    return _summary(U, values, V, rank, (X, Y), (x_mean, y_mean), n)


class Stream:
    """Takes samples as they arrive and gives the same answer as `fit` on all of them.

    It holds four p × q sums and a few rows, however many samples it has seen.
    """

    def __init__(self, seed: Seed = 0) -> None:
        self.samples = 0
        self._seed, self._rng = seed, stream(seed, "pls reservoir")

    def update(self, X: ArrayLike, Y: ArrayLike) -> None:
        """Add the rows of a batch, or one sample given as two vectors. A bad batch adds none."""
        X, Y = views.as_real("X", X), views.as_real("Y", Y)
        if X.ndim < 2 and Y.ndim < 2:
            X, Y = X.reshape(1, -1), Y.reshape(1, -1)
        X, Y = views.as_views(X, Y)
        p, q = X.shape[1], Y.shape[1]
        if not self.samples:
            self._allocate(p, q)
        elif (p, q) != self._products.shape:
            raise ValueError(
                f"These samples have widths {(p, q)}, but earlier ones had {self._products.shape}."
            )
        for first in range(0, len(X), _CHUNK_ROWS):
            rows = slice(first, first + _CHUNK_ROWS)
            self._add(X[rows], Y[rows])

    def fit(self, rank: int = 1) -> Fit:
        """The answer for the samples so far. More can be added afterwards."""
        views.require_samples(self.samples)
        rank = whole_number("rank", rank, most=min(self._products.shape))
        views.require_variation("X", self._x.varies)
        views.require_variation("Y", self._y.varies)
        if self._counts.max() < 2:
            raise ValueError(
                "No column of X is seen together with a column of Y in 2 or more rows."
            )
        counts = np.maximum(self._counts, 2)
        scatter = self._products - self._x_sums * (self._y_sums / counts)
        covariance = np.where(self._counts > 1, scatter / (counts - 1), 0)
        U, values, V = _leading_pairs(covariance, rank, self._seed)
        X, Y = (views.unbiased(view.reservoir[: self.samples]) for view in (self._x, self._y))
        return _summary(U, values, V, rank, (X, Y), (self._x.mean, self._y.mean), self.samples)

    def _allocate(self, p: int, q: int) -> None:
        size = 8 * (9 * p * q + 3 * _SAMPLE_ROWS * (p + q))
        require_memory(size, "Sums over all pairs of columns", "Use fewer columns, or pls.step.")
        self._products, self._x_sums, self._y_sums, self._counts = np.zeros((4, p, q))
        self._x, self._y = _Columns(p), _Columns(q)

    def _add(self, X: Array, Y: Array) -> None:
        index = self.samples + np.arange(len(X))
        slots = np.where(index < _SAMPLE_ROWS, index, self._rng.integers(index + 1))
        (X, x_seen), (Y, y_seen) = self._x.add(X, slots), self._y.add(Y, slots)
        self._products += X.T @ Y
        if x_seen.all() and y_seen.all():
            self._x_sums += X.sum(axis=0)[:, None]
            self._y_sums += Y.sum(axis=0)
            self._counts += len(X)
        else:
            x_seen, y_seen = x_seen.astype(float), y_seen.astype(float)
            self._x_sums += X.T @ y_seen
            self._y_sums += x_seen.T @ Y
            self._counts += x_seen.T @ y_seen
        self.samples += len(X)

    def __repr__(self) -> str:
        return f"Stream(samples={self.samples})"


class _Columns:
    """One view's running means, and a uniform sample of its rows."""

    def __init__(self, width: int) -> None:
        self.varies = False
        self.reservoir = np.empty((_SAMPLE_ROWS, width))
        self._origin = np.full(width, np.nan)  # sums are taken about it, so offsets cost no digits
        self._sums, self._counts = np.zeros((2, width))

    @property
    def mean(self) -> Array:
        return self._origin + self._sums / np.maximum(self._counts, 1)

    def add(self, rows: Array, slots: Array) -> tuple[Array, Array]:
        """Return the shifted rows, with zeros where they are missing, and where they were seen."""
        kept = slots < _SAMPLE_ROWS
        self.reservoir[slots[kept]] = rows[kept]
        if not self._counts.all():
            self._origin = np.where(self._counts > 0, self._origin, views.first_seen(rows))
        seen = ~np.isnan(rows)
        shifted = np.where(seen, rows - self._origin, 0)
        self._sums += shifted.sum(axis=0)
        self._counts += seen.sum(axis=0)
        self.varies = self.varies or bool(shifted.any())
        return shifted, seen


def _leading_pairs(covariance: Array, rank: int, seed: Seed) -> tuple[Array, Array, Array]:
    """U, λ and V for the first rank + 1 singular pairs, or for as many as exist."""
    scale, size = np.abs(covariance).max(), min(covariance.shape)
    if not np.isfinite(scale):
        raise ValueError("The products of X and Y overflow. Divide either by a constant.")
    if rank > size:
        raise ValueError(f"rank={rank} needs more than the {size} samples that there are.")
    if scale and size > _DENSE_SVD * (rank + 1):
        from scipy.sparse.linalg import svds

        start = stream(seed, "pls lanczos").standard_normal(size)
        U, values, Vt = svds(covariance / scale, k=rank + 1, v0=start)
        values = values * scale
    else:
        U, values, Vt = np.linalg.svd(covariance, full_matrices=False)
    order = np.argsort(-values)[: rank + 1]
    views.require_gap(values[order], rank)
    return U[:, order], values[order], Vt[order].T


def _summary(
    U: Array,
    values: Array,
    V: Array,
    rank: int,
    rows: tuple[Array, Array],
    means: tuple[Array, Array],
    samples: int,
) -> Fit:
    """Judge the gap against its standard error, estimated from some centred `rows`."""
    last = slice(rank - 1, rank + 1)
    drop = np.array([1.0, -1.0])[: len(values[last])]
    gap = float(values[last] @ drop)
    products = (rows[0] @ U[:, last]) * (rows[1] @ V[:, last] / values[0])
    error = float(values[0] * np.std(products @ drop) / math.sqrt(samples))
    if gap < _CLEAR_GAP * error:
        warnings.warn(
            f"No clear spectral gap after singular value {rank}: it is {gap:.2g} ± {error:.2g}, so "
            "other samples would give other directions. Try more samples or another rank.",
            NoGapWarning,
            stacklevel=3,
        )
    u, v = views.oriented(U[:, :rank], V[:, :rank], rank)
    if rank == 1:
        u, v = u[:, 0], v[:, 0]
    return Fit(u, v, values[:rank], gap, error, *means, samples)
