"""Laws of the pair (X, Y), and the coordinates h in which their dynamics are diagonal."""

import math
import reprlib
from abc import ABC, abstractmethod
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from prviz.base.arguments import Array, positive_number, real_number, whole_number
from prviz.base.memory import require_memory
from prviz.pls import missing, views
from prviz.pls.directions import oriented, require_gap

_COVARIANCE = ((6, 2, 1), (2, 6, 2), (1, 2, 6))
_ROUNDING = 1e-12  # a negative variance below this share of the largest is taken for zero
_ASYMMETRY = 1e-9  # that a covariance may have, as a share of its largest entry


class Model(ABC):
    """A law of zero-mean pairs X ∈ ℝᵖ, Y ∈ ℝᑫ with Σ = E[XYᵀ] = U·diag(λ)·Vᵀ.

    Make one with `GaussianModel` or `DataModel`.

    Attributes
    ----------
    singular_values : (d,) array
        λ, in falling order, with d = min(p, q).
    U, V : (p, p) and (q, q) arrays
    rates : (p + q,) array
        The eigenvalues of [[0, Σ], [Σᵀ, 0]]: λ, then −λ, then a zero for each surplus direction.
    P : (p + q, p + q) array
        Its eigenvectors, in the same order.
    noise : float
        A step uses Σ + noise·(XYᵀ − Σ). The online algorithm is 1; 0 is exact gradient ascent.
    """

    def __init__(self, singular_values: Array, U: Array, V: Array, noise: float) -> None:
        require_gap(singular_values, rank=1)
        self.singular_values, self.U, self.V = singular_values, U, V
        self.noise = real_number("noise", noise, least=0)
        self.p, self.q, d = len(U), len(V), len(singular_values)
        self.rates = np.r_[singular_values, -singular_values, np.zeros(abs(self.p - self.q))]
        self.P = np.zeros((self.p + self.q,) * 2)
        self.P[:, : 2 * d] = np.block([[U[:, :d], U[:, :d]], [V[:, :d], -V[:, :d]]]) / math.sqrt(2)
        if self.p > d:
            self.P[: self.p, 2 * d :] = U[:, d:]
        else:
            self.P[self.p :, 2 * d :] = V[:, d:]

    @property
    def gap(self) -> float:
        """Δ = λ₁ − λ₂."""
        return float(self.rates[0] - self.rates[1:].max())

    @property
    def cross_covariance(self) -> Array:
        """Σ, of shape (p, q)."""
        d = len(self.singular_values)
        return (self.U[:, :d] * self.singular_values) @ self.V[:, :d].T

    def state(self, u: ArrayLike, v: ArrayLike) -> Array:
        """Stack u and v, each scaled to unit length: (..., p) and (..., q) give (..., p + q)."""
        return np.concatenate([_unit("u", u, self.p), _unit("v", v, self.q)], axis=-1)

    def coordinates(self, u: ArrayLike, v: ArrayLike) -> Array:
        """The unit vector h = Pᵀ(u; v)/√2, of shape (..., p + q)."""
        return self.state(u, v) @ self.P / math.sqrt(2)

    def beta_squared(self, around: int = 1) -> Array:
        """βᵢⱼ² for every i, at h = eⱼ with j = `around`: 1 is the optimum, 2 the first saddle.

        βᵢⱼ² = noise²·E[(Pᵢᵀ[[0, XYᵀ], [YXᵀ, 0]]Pⱼ)²], and the entry i = j is 0.
        """
        j = whole_number("around", around, most=2 * len(self.singular_values)) - 1
        moments = self._second_moments(j)
        moments[j] = 0
        return self.noise**2 * np.maximum(moments, 0)

    @abstractmethod
    def draw(self, rng: np.random.Generator, steps: int, runs: int) -> Array:
        """Independent pairs, X stacked on Y, of shape (steps, p + q, runs)."""

    @abstractmethod
    def _second_moments(self, j: int) -> Array:
        """E[(xᵢyⱼ + xⱼyᵢ)²] for every i, where xᵢ = Pᵢᵀ(X; 0) and yᵢ = Pᵢᵀ(0; Y)."""

    def __repr__(self) -> str:
        sizes = f"p={self.p}, q={self.q}, gap={self.gap:.3g}, noise={self.noise:g}"
        return f"{type(self).__name__}({sizes})"


class GaussianModel(Model):
    """Jointly Gaussian pairs (X, Y), in the basis in which Σ = E[XYᵀ] is diagonal.

    The defaults are the reference problem. `Model` describes the attributes and `noise`.

    Parameters
    ----------
    singular_values : (min(p, q),) array
        The diagonal of Σ, in falling order.
    x_covariance, y_covariance : (p, p) and (q, q) arrays

    Examples
    --------
    >>> pls.GaussianModel((2, 1), 3 * np.eye(2), 3 * np.eye(2)).gap
    1.0
    """

    def __init__(
        self,
        singular_values: ArrayLike = (4, 2, 0.5),
        x_covariance: ArrayLike = _COVARIANCE,
        y_covariance: ArrayLike = _COVARIANCE,
        noise: float = 1.0,
    ) -> None:
        F = _as_covariance("x_covariance", x_covariance)
        G = _as_covariance("y_covariance", y_covariance)
        values, d = views.as_real("singular_values", singular_values), min(len(F), len(G))
        if values.shape != (d,) or not np.all(np.diff(values, append=0) <= 0):
            raise ValueError(f"singular_values must be {d} numbers ≥ 0, in falling order.")
        super().__init__(values, np.eye(len(F)), np.eye(len(G)), noise)
        self.covariance = np.block([[F, self.cross_covariance], [self.cross_covariance.T, G]])
        variances, axes = np.linalg.eigh(self.covariance)
        if variances[0] < -_ROUNDING * variances[-1]:
            raise ValueError(
                "No Gaussian law has these covariances: the singular values are too large for "
                "x_covariance and y_covariance."
            )
        # The symmetric root is unique, so a seed means the same samples under any LAPACK.
        self._root = (axes * np.sqrt(np.maximum(variances, 0))) @ axes.T

    @classmethod
    def from_gap(cls, gap: float = 2.0, noise: float = 1.0) -> Self:
        """The reference problem with λ = (3 + gap/2, 3 − gap/2, 0.5), for a gap of up to 4."""
        gap = real_number("gap", positive_number("gap", gap), least=0, most=4)
        return cls((3 + gap / 2, 3 - gap / 2, 0.5), noise=noise)

    def draw(self, rng: np.random.Generator, steps: int, runs: int) -> Array:
        size = steps * len(self.P) * runs
        return self._root @ _standard_normal(rng, size).reshape(steps, -1, runs)

    def _second_moments(self, j: int) -> Array:
        p, top, bottom = self.p, self.P[: self.p], self.P[self.p :]
        xx = top.T @ self.covariance[:p, :p] @ top
        yy = bottom.T @ self.covariance[p:, p:] @ bottom
        xy = top.T @ self.covariance[:p, p:] @ bottom
        # Isserlis' theorem; the mean xy[i, j] + xy[j, i] vanishes for i ≠ j.
        squares = xx.diagonal() * yy[j, j] + xx[j, j] * yy.diagonal() + xy[:, j] ** 2 + xy[j] ** 2
        return squares + 2 * (xx[j] * yy[j] + xy.diagonal() * xy[j, j])


class DataModel(Model):
    """Rows of the (n, p) and (n, q) views X and Y, centred and drawn with replacement.

    A missing entry (NaN) counts as zero, and its column is divided by the fraction that was seen.
    A rarely seen column whose covariances are within chance of zero is left out.

    Examples
    --------
    >>> model = pls.DataModel(*pls.digit_halves())
    >>> runs = pls.simulate(0.01, steps=1000, runs=5, model=model, start="random")
    """

    def __init__(self, X: ArrayLike, Y: ArrayLike, noise: float = 1.0) -> None:
        X, Y = views.as_views(X, Y)
        views.require_samples(len(X))
        width = X.shape[1] + Y.shape[1]
        require_memory(32 * width * (width + len(X)), "This model", "pls.fit takes wider data.")
        X, Y = _filled(X, Y)
        views.require_variation("X", X.any())
        views.require_variation("Y", Y.any())
        U, values, Vt = np.linalg.svd(X.T @ Y / len(X))
        super().__init__(values, *oriented(U, Vt.T, len(values)), noise)
        self._pairs = np.hstack([X, Y])

    def draw(self, rng: np.random.Generator, steps: int, runs: int) -> Array:
        rows = rng.integers(len(self._pairs), size=(steps, runs))
        return np.ascontiguousarray(self._pairs[rows].swapaxes(1, 2))

    def _second_moments(self, j: int) -> Array:
        x = self._pairs[:, : self.p] @ self.P[: self.p]
        y = self._pairs[:, self.p :] @ self.P[self.p :]
        return np.mean((x * y[:, [j]] + x[:, [j]] * y) ** 2, axis=0)


def as_model(model: Model | None) -> Model:
    """Check the argument `model`. None stands for the reference problem."""
    if model is None:
        return GaussianModel()
    if not isinstance(model, Model):
        raise TypeError(f"model must be a GaussianModel or a DataModel, not {reprlib.repr(model)}.")
    return model


def _filled(X: Array, Y: Array) -> tuple[Array, Array]:
    """Both views centred and made unbiased, with zeros for a rare column that shows no relation."""
    x_seen, y_seen = (~np.isnan(X)).astype(float), (~np.isnan(Y)).astype(float)
    X, Y = missing.unbiased(X), missing.unbiased(Y)
    if not (x_seen.all() and y_seen.all()):
        counts = x_seen.T @ y_seen
        errors = np.outer(np.linalg.norm(X, axis=0), np.linalg.norm(Y, axis=0)) / math.sqrt(len(X))
        unused = missing.is_chance(X.T @ Y, counts, errors)
        X[:, unused.all(axis=1)] = Y[:, unused.all(axis=0)] = 0
    return X, Y


def _standard_normal(rng: np.random.Generator, size: int) -> Array:
    """Box–Muller in single precision, which NumPy vectorises; sampling would dominate otherwise."""
    radius, angle = rng.random((2, (size + 1) // 2), dtype=np.float32)
    radius = np.sqrt(-2 * np.log(1 - radius))
    angle *= 2 * math.pi
    return np.concatenate([radius * np.cos(angle), radius * np.sin(angle)], dtype=float)[:size]


def _as_covariance(name: str, values: ArrayLike) -> Array:
    matrix = np.atleast_2d(views.as_real(name, values))
    square = matrix.shape == (len(matrix),) * 2 and np.isfinite(matrix).all()
    if not square or np.abs(matrix - matrix.T).max() > _ASYMMETRY * np.abs(matrix).max():
        raise ValueError(f"{name} must be a finite symmetric matrix.")
    return matrix


def _unit(name: str, values: ArrayLike, size: int) -> Array:
    vectors = np.atleast_1d(views.as_real(name, values))
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    if vectors.shape[-1] != size or not np.all(np.isfinite(lengths) & (lengths > 0)):
        raise ValueError(f"{name} must be a finite, nonzero vector of length {size}.")
    return vectors / lengths
