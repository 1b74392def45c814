"""The projected stochastic update: once as it is written, and once arranged for speed."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from prviz.base.arguments import Array, positive_number
from prviz.pls.models import Model
from prviz.pls.views import as_real

_NARROW = 24  # up to this p + q, one square product costs less than two thin ones


def step(
    u: ArrayLike, v: ArrayLike, x: ArrayLike, y: ArrayLike, step_size: float
) -> tuple[Array, Array]:
    """One step on one centred pair: u ← unit(u + η(yᵀv)x) and v ← unit(v + η(xᵀu)y).

    For rank r, u and v have r orthonormal columns and QR replaces unit(). NaN in x or y counts as
    zero, which slows the drift but keeps its direction if all entries go missing equally often.

    Examples
    --------
    >>> u, v = pls.step([1, 0], [0, 1], x=[0, 3], y=[0, 2.5], step_size=0.1)
    >>> u
    array([0.8, 0.6])
    """
    eta = positive_number("step_size", step_size)
    u, v = as_real("u", u), as_real("v", v)
    x, y = (np.where(np.isnan(z), 0, z).ravel() for z in (as_real("x", x), as_real("y", y)))
    if u.shape[:1] != x.shape or v.shape[:1] != y.shape or u.shape[1:] != v.shape[1:]:
        raise ValueError(
            f"u and v have shapes {u.shape} and {v.shape}, but need {len(x)} and {len(y)} rows "
            "to match x and y, and equally many columns."
        )
    return (
        _orthonormal(u + eta * np.multiply.outer(x, y @ v)),
        _orthonormal(v + eta * np.multiply.outer(y, x @ u)),
    )


def _orthonormal(columns: Array) -> Array:
    if columns.ndim == 1:
        return columns / np.linalg.norm(columns)
    Q, R = np.linalg.qr(columns)
    return Q * np.copysign(1, R.diagonal())


class Stepper:
    """The update of `step` for many runs at once, on states (u; v) of shape (p + q, runs).

    NumPy's cost per call dominates, so a step is eight calls on equal, contiguous shapes with no
    allocation. Small matrix products do the summing, swapping and broadcasting.
    """

    def __init__(self, model: Model, step_size: float, runs: int, block: int) -> None:
        p, width = model.p, model.p + model.q
        view_of = np.repeat(np.eye(2), [p, model.q], axis=1)
        self._other_sum = _product(step_size * model.noise * view_of[::-1].T, view_of)
        self._own_sum = _product(view_of.T, view_of)
        self._mean_step = None
        if model.noise != 1:
            self._mean_step = np.eye(width)
            self._mean_step[:p, p:] = step_size * (1 - model.noise) * model.cross_covariance
            self._mean_step[p:, :p] = self._mean_step[:p, p:].T
        self._path = np.empty((block, width, runs))
        self._slots = list(self._path)
        self._scratch = tuple(np.empty((3, width, runs)))

    def advance(self, state: Array, samples: Array) -> Array:
        """The state after each of up to `block` samples, in a buffer that the next call reuses."""
        multiply, add, sqrt, divide = np.multiply, np.add, np.sqrt, np.divide
        other_sum, own_sum, mean_step = self._other_sum, self._own_sum, self._mean_step
        terms, sums, moved = self._scratch
        for pair, slot in zip(samples, self._slots, strict=False):
            multiply(state, pair, terms)
            other_sum(terms, sums)  # η·Yᵀv in the rows of u, η·Xᵀu in the rows of v
            multiply(sums, pair, terms)
            add(state if mean_step is None else mean_step.dot(state, sums), terms, moved)
            multiply(moved, moved, terms)
            own_sum(terms, sums)
            state = divide(moved, sqrt(sums, sums), slot)
        return self._path[: len(samples)]


def _product(left: Array, right: Array) -> Callable[[Array, Array], Array]:
    """The function (values, out) that writes left·right·values to out."""
    if len(left) <= _NARROW:
        return (left @ right).dot
    return lambda values, out: left.dot(right.dot(values), out)
