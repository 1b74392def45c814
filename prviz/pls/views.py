"""Checks of the two views X and Y, whose rows are samples and in which NaN means missing."""

from typing import Any

import numpy as np

from prviz.base.arguments import Array, as_numbers

_TIE = 1e-9  # singular values closer than this, relative to the largest, count as equal
_RARE = 0.1  # a pair of columns is rare if seen in less than this share of the best pair's rows
_FEWEST_ROWS = 10  # in which a rare pair can show that it is related
_CLEAR_COVARIANCE = 4  # standard errors, by which it must then differ from zero


def as_real(name: str, values: Any) -> Array:
    """Return `values` in float64. Masked entries and pandas' NA become NaN."""
    if hasattr(values, "toarray"):
        raise ValueError(f"{name} is sparse, and centring fills it in. Pass {name}.toarray().")
    numbers = as_numbers(name, values)
    if numbers.dtype.kind == "c":
        raise ValueError(f"{name} must be an array of real numbers, but it is complex.")
    return numbers


def as_views(X: Any, Y: Any) -> tuple[Array, Array]:
    """Return (n, p) and (n, q) arrays with no infinite entry. A vector is one column."""
    X, Y = paired(X, Y)
    for name, view in (("X", X), ("Y", Y)):
        if np.isinf(view).any():
            row, column = np.argwhere(np.isinf(view))[0]
            raise ValueError(f"{name}[{row}, {column}] is infinite. Mark missing entries with NaN.")
    return X, Y


def paired(X: Any, Y: Any) -> tuple[Array, Array]:
    """Return (n, p) and (n, q) arrays, without reading their entries. A vector is one column."""
    if hasattr(X, "iloc") and hasattr(Y, "iloc") and _is_reordered(X.index, Y.index):
        raise ValueError(
            "X and Y have the same index in different orders, and rows pair by position. Pass "
            "Y.loc[X.index] to pair them by label, or Y.to_numpy() to keep this order."
        )
    X, Y = _as_view("X", X), _as_view("Y", Y)
    if len(X) != len(Y):
        hint = " If samples are columns, pass X.T and Y.T." if X.shape[1] == Y.shape[1] > 1 else ""
        raise ValueError(
            f"X has {len(X):,} rows and Y has {len(Y):,}, but each row of X must pair with one "
            f"of Y.{hint}"
        )
    return X, Y


def _is_reordered(index: Any, other: Any) -> bool:
    if len(index) != len(other) or index.equals(other):
        return False
    return bool(index.is_unique and index.isin(other).all())


def _as_view(name: str, values: Any) -> Array:
    view = as_real(name, values)
    if view.ndim == 1:
        view = view[:, None]
    if view.ndim != 2 or view.shape[1] == 0:
        raise ValueError(f"{name} must have one row per sample, but has shape {view.shape}.")
    return view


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


def require_samples(count: int) -> None:
    if count < 2:
        raise ValueError(f"A covariance needs at least 2 samples, and there are {count}.")


def require_variation(name: str, varies: object) -> None:
    if not varies:
        raise ValueError(f"{name} is constant or missing in every column, so it has no direction.")


def require_gap(singular_values: Array, rank: int) -> None:
    """Refuse a cross-covariance whose leading `rank` directions are not unique."""
    values = np.append(singular_values, 0)
    if not values[rank - 1] - values[rank] > _TIE * values[0]:
        raise ValueError(
            f"There is no spectral gap: singular values {rank} and {rank + 1} of the "
            f"cross-covariance are both {values[rank - 1]:.3g}, so the answer is not unique."
        )


def oriented(U: Array, V: Array, pairs: int) -> tuple[Array, Array]:
    """Flip the first `pairs` singular pairs so that each u's largest entry is positive."""
    U, V = U.copy(), V.copy()
    signs = np.sign(U[np.abs(U[:, :pairs]).argmax(axis=0), np.arange(pairs)])
    U[:, :pairs] *= signs
    V[:, :pairs] *= signs
    return U, V
