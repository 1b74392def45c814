"""Checks of the two views X and Y, whose rows are samples and in which NaN means missing."""

from typing import Any

import numpy as np

from prviz.base.arguments import Array, as_numbers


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


def require_samples(count: int) -> None:
    if count < 2:
        raise ValueError(f"A covariance needs at least 2 samples, and there are {count}.")


def require_variation(name: str, varies: object) -> None:
    if not varies:
        raise ValueError(f"{name} is constant or missing in every column, so it has no direction.")
