"""From a cross-covariance to its leading pairs of directions, with a verdict on their gap."""

import math
from dataclasses import dataclass

import numpy as np

from prviz.base.arguments import Array
from prviz.base.randomness import Seed, stream
from prviz.base.warn import warn_caller

_TIE = 1e-9  # singular values closer than this, relative to the largest, count as equal
_CLEAR_GAP = 3  # standard errors; an exact tie in the population exceeds this 1% of the time
_NOISE_ROWS = 500  # from which the size of the sampling noise is estimated
_DENSE_SVD = 40  # singular values computed for each one wanted, beyond which Lanczos is faster


class NoGapWarning(UserWarning):
    """A fit's last singular value is within sampling error of the next, or of pure noise.

    Other samples would then give other directions.
    """


@dataclass(frozen=True, eq=False)
class Fit:
    """The leading singular pairs of the cross-covariance, as `fit` and `Stream.fit` return them.

    Signs are chosen so that each u's largest entry is positive.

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
        from scipy.sparse.linalg import svds  # the explorer's and lesson's views are narrower

        start = stream(seed, "pls lanczos").standard_normal(size)
        U, values, Vt = svds(covariance / scale, k=rank + 1, v0=start)
        values = values * scale
    else:
        U, values, Vt = np.linalg.svd(covariance, full_matrices=False)
    order = np.argsort(-values)[: rank + 1]
    require_gap(values[order], rank)
    return U[:, order], values[order], Vt[order].T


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


def summarise(
    U: Array,
    values: Array,
    V: Array,
    rank: int,
    rows: tuple[Array, Array],
    means: tuple[Array, Array],
    samples: int,
    missing_errors: Array | None = None,
) -> Fit:
    """Judge the gap against its standard error, estimated from some `rows`.

    A few rows may not show a rare column, so `missing_errors` gives the (p, q) standard errors
    that missing entries add to the covariance.
    """
    last = slice(rank - 1, rank + 1)
    gap, error = _gap_with_error(U[:, last], values[last], V[:, last], rows, samples)
    with np.errstate(over="ignore", invalid="ignore"):  # in extreme units there is no estimate
        noise = _noise_level(U[:, :rank], V[:, :rank], rows, samples, unit=values[0])
    if missing_errors is not None:
        variances = (missing_errors / values[0]) ** 2
        u_shares, v_shares = U[:, rank - 1] ** 2, V[:, rank - 1] ** 2
        inflation = max(_inflation(rows[0], U[:, rank - 1]), _inflation(rows[1], V[:, rank - 1]))
        error = max(error, values[0] * math.sqrt(inflation * u_shares @ variances @ v_shares))
        along_one = max(np.sum(variances @ v_shares), np.sum(u_shares @ variances))
        noise = max(noise, values[0] * math.sqrt(along_one))
    _warn_if_unclear(rank, values[rank - 1], gap, error, noise)
    u, v = oriented(U[:, :rank], V[:, :rank], rank)
    if rank == 1:
        u, v = u[:, 0], v[:, 0]
    return Fit(u, v, values[:rank], gap, float(error), *means, samples)


def _gap_with_error(
    U: Array, values: Array, V: Array, rows: tuple[Array, Array], samples: int
) -> tuple[float, float]:
    """The drop from one singular value to the next, or to 0 if it is alone, and its standard error.

    A singular value is the mean product of its pair's scores, so the drop is a mean over rows too.
    """
    drop = np.array([1.0, -1.0])[: len(values)]
    gap = float(values @ drop)
    if samples == 2:  # their two products are always equal, and so show no scatter
        return gap, math.inf
    x, y = _centred_scores(rows[0], U), _centred_scores(rows[1], V)
    terms = drop @ (x * (y / values[0]))  # near 1 in any units, so that no square overflows
    terms -= terms.sum() / len(terms)
    return gap, float(values[0] * math.sqrt(terms @ terms / len(terms) / samples))


def _centred_scores(view: Array, directions: Array) -> Array:
    """Of shape (directions, rows). The copies give the layouts in which NumPy is fastest."""
    scores = (view @ directions.copy()).T.copy()
    return scores - scores.sum(axis=1, keepdims=True) / len(view)


def _warn_if_unclear(rank: int, value: float, gap: float, error: float, noise: float) -> None:
    if gap < _CLEAR_GAP * error:
        doubt = f"it is {gap:.2g} ± {error:.2g}"
    elif value - noise < _CLEAR_GAP * error:
        doubt = f"that is {value:.2g} ± {error:.2g}, and noise alone gives {noise:.2g}"
    else:
        return
    warn_caller(
        f"No clear spectral gap after singular value {rank}: {doubt}, so other samples would "
        "give other directions. Try more samples or another rank.",
        NoGapWarning,
    )


def _inflation(view: Array, direction: Array) -> float:
    """The variance of the scores over what uncorrelated columns would give, and at least 1."""
    terms = view * direction
    uncorrelated = np.var(terms, axis=0).sum()
    return max(1, np.var(terms.sum(axis=1)) / uncorrelated) if uncorrelated else 1


def _noise_level(U: Array, V: Array, rows: tuple[Array, Array], samples: int, unit: float) -> float:
    """The singular value that sampling noise alone would give the last pair (u, v).

    It is the standard error of Σv outside the span of U, or of Σᵀu outside that of V. With one
    column in Y it is about √(p/n), and no next singular value is there to show it. The sums
    are taken in a `unit` near that of Σ, so that they do not overflow.
    """
    outside, scores = [], []  # of each row: its squared length outside the span, and its score
    for view, basis in zip(rows, (U, V), strict=True):
        few = view[:: math.ceil(len(view) / _NOISE_ROWS)]
        few = few - np.ones(len(few)) @ few / len(few)
        inside = few @ basis
        outside.append(np.vecdot(few, few) - np.vecdot(inside, inside))
        scores.append(inside[:, -1] / unit)
    squares = max(outside[0] @ scores[1] ** 2, outside[1] @ scores[0] ** 2, 0)
    return unit * math.sqrt(squares / len(few) / samples)
