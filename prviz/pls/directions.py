"""From a cross-covariance to its leading pairs of directions, with a verdict on their gap."""

import math
import warnings
from dataclasses import dataclass

import numpy as np

from prviz.base.arguments import Array
from prviz.base.randomness import Seed, stream
from prviz.pls import views

_CLEAR_GAP = 3  # standard errors; an exact tie in the population exceeds this 1% of the time
_DENSE_SVD = 40  # singular values computed for each one wanted, beyond which Lanczos is faster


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


def leading_pairs(covariance: Array, rank: int, seed: Seed) -> tuple[Array, Array, Array]:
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


def summarise(
    U: Array,
    values: Array,
    V: Array,
    rank: int,
    rows: tuple[Array, Array],
    means: tuple[Array, Array],
    samples: int,
) -> Fit:
    """Judge the gap against its standard error, estimated from some `rows`."""
    last = slice(rank - 1, rank + 1)
    drop = np.array([1.0, -1.0])[: len(values[last])]
    gap = float(values[last] @ drop)
    x, y = rows[0] @ U[:, last], rows[1] @ V[:, last] / values[0]
    products = (x - x.mean(axis=0)) * (y - y.mean(axis=0))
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
