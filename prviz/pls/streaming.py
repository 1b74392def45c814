"""The PLS directions of samples as they arrive, with entries missing or not."""

import reprlib
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from prviz.base.arguments import Array, whole_number
from prviz.base.memory import require_memory
from prviz.base.randomness import Seed, stream
from prviz.pls import missing, views
from prviz.pls.directions import Fit, leading_pairs, summarise

_SAMPLE_ROWS = 256  # rows from which the gap's standard error is estimated
_CHUNK_ROWS = 4096


class Stream:
    """Takes pairs (X, Y) as they arrive, and gives the directions along which they covary most.

    The answer is that of `fit` on all the samples. It holds four p × q sums and a few rows,
    however many samples it has seen. `seed` chooses those rows, from which `gap_error` comes.

    Examples
    --------
    >>> stream = pls.Stream()
    >>> for x, y in zip(*pls.digit_halves()):
    ...     stream.update(x, y)
    >>> stream.fit().u.shape
    (32,)
    """

    def __init__(self, seed: Seed = 0) -> None:
        self.samples = 0
        self._seed, self._rng = seed, stream(seed, "pls reservoir")
        self._x_names: list | None = None
        self._y_names: list | None = None

    def update(self, X: ArrayLike, Y: ArrayLike) -> None:
        """Add the rows of a batch, or one sample given as two vectors. A bad batch adds none.

        Columns that have names, as in pandas, are matched by name to those of the first batch.
        """
        is_one_sample = np.ndim(X) < 2 and np.ndim(Y) < 2
        x_names, y_names = _names(X, is_one_sample), _names(Y, is_one_sample)
        if is_one_sample:
            X, Y = views.as_real("X", X).reshape(1, -1), views.as_real("Y", Y).reshape(1, -1)
        X, Y = views.as_views(X, Y)
        X, Y = _aligned("X", X, x_names, self._x_names), _aligned("Y", Y, y_names, self._y_names)
        p, q = X.shape[1], Y.shape[1]
        if not self.samples:
            self._allocate(p, q)
        elif (p, q) != self._products.shape:
            raise ValueError(
                f"These samples have widths {(p, q)}, but earlier ones had {self._products.shape}."
            )
        self._x_names, self._y_names = self._x_names or x_names, self._y_names or y_names
        for first in range(0, len(X), _CHUNK_ROWS):
            rows = slice(first, first + _CHUNK_ROWS)
            self._add(X[rows], Y[rows])

    def fit(self, rank: int = 1) -> Fit:
        """The leading `rank` pairs of directions of the samples so far. More can follow."""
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
        missing_errors = None
        if self._counts.min() < self.samples:
            errors = np.outer(self._x.deviation, self._y.deviation) / np.sqrt(counts - 1)
            unused = (self._counts < 2) | missing.is_chance(covariance, self._counts, errors)
            covariance[unused] = errors[unused] = 0
            missing_errors = errors * np.sqrt(1 - counts / self.samples)
        U, values, V = leading_pairs(covariance, rank, self._seed)
        X, Y = (missing.unbiased(view.reservoir[: self.samples]) for view in (self._x, self._y))
        if missing_errors is not None:
            X[:, unused.all(axis=1)] = Y[:, unused.all(axis=0)] = 0
        means = self._x.mean, self._y.mean
        return summarise(U, values, V, rank, (X, Y), means, self.samples, missing_errors)

    def _allocate(self, p: int, q: int) -> None:
        size = 8 * (12 * p * q + 3 * _SAMPLE_ROWS * (p + q))
        require_memory(size, "Sums over all pairs of columns", "Use fewer columns, or pls.step.")
        # For each pair of columns: Σxy, Σx, Σy and Σ1, over the rows in which both were seen.
        self._products, self._x_sums, self._y_sums, self._counts = np.zeros((4, p, q))
        self._x, self._y = _Columns(p), _Columns(q)

    def _add(self, X: Array, Y: Array) -> None:
        # Reservoir sampling: row k draws a slot up to k, and is kept if that slot exists.
        index = self.samples + np.arange(len(X))
        drawn = (self._rng.random(len(X)) * (index + 1)).astype(int)
        slots = np.where(index < _SAMPLE_ROWS, index, drawn)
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


def _names(view: Any, is_one_sample: bool) -> list | None:
    """A table's column names. In a pandas Series that is one sample, they are its index."""
    if hasattr(view, "columns"):
        return list(view.columns)
    return list(view.index) if is_one_sample and hasattr(view, "iloc") else None


def _aligned(label: str, view: Array, names: list | None, earlier: list | None) -> Array:
    """The view with its columns in the order of the `earlier` names, if both are known."""
    if names is None or earlier is None or names == earlier:
        return view
    places = {name: place for place, name in enumerate(names)}
    if places.keys() != set(earlier) or not len(places) == len(names) == len(earlier):
        raise ValueError(
            f"{label} has the columns {reprlib.repr(names)}, but earlier ones had "
            f"{reprlib.repr(earlier)}. To match them by position, pass {label}.to_numpy()."
        )
    return view[:, [places[name] for name in earlier]]


class _Columns:
    """One view's running means and deviations, and a uniform sample of its rows."""

    def __init__(self, width: int) -> None:
        self.varies = False
        self.reservoir = np.empty((_SAMPLE_ROWS, width))
        self._origin = np.full(width, np.nan)  # sums are taken about it, so offsets cost no digits
        self._sums, self._squares, self._counts = np.zeros((3, width))

    @property
    def mean(self) -> Array:
        return self._origin + self._sums / np.maximum(self._counts, 1)

    @property
    def deviation(self) -> Array:
        scatter = self._squares - self._sums**2 / np.maximum(self._counts, 1)
        return np.sqrt(np.maximum(scatter, 0) / np.maximum(self._counts - 1, 1))

    def add(self, rows: Array, slots: Array) -> tuple[Array, Array]:
        """Return the shifted rows, with zeros where they are missing, and where they were seen."""
        kept = slots < _SAMPLE_ROWS
        self.reservoir[slots[kept]] = rows[kept]
        if not self._counts.all():
            self._origin = np.where(self._counts > 0, self._origin, missing.first_seen(rows))
        seen = ~np.isnan(rows)
        shifted = np.where(seen, rows - self._origin, 0)
        self._sums += shifted.sum(axis=0)
        self._squares += np.einsum("ij,ij->j", shifted, shifted)
        self._counts += seen.sum(axis=0)
        self.varies = self.varies or bool(shifted.any())
        return shifted, seen
