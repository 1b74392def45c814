"""The PLS directions of samples as they arrive, with entries missing or not."""

import numpy as np
from numpy.typing import ArrayLike

from prviz.base.arguments import Array, whole_number
from prviz.base.memory import require_memory
from prviz.base.randomness import Seed, stream
from prviz.pls import views
from prviz.pls.directions import Fit, leading_pairs, summarise

_SAMPLE_ROWS = 256  # rows from which the gap's standard error is estimated
_CHUNK_ROWS = 4096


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
        U, values, V = leading_pairs(covariance, rank, self._seed)
        X, Y = (views.unbiased(view.reservoir[: self.samples]) for view in (self._x, self._y))
        return summarise(U, values, V, rank, (X, Y), (self._x.mean, self._y.mean), self.samples)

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
