"""The units of A: overall, and row by row and column by column where those differ widely."""

from functools import cached_property
from typing import Any

import numpy as np

from prviz.base.arguments import Array
from prviz.base.randomness import stream
from prviz.core.geometry import norm, squared_modulus

_PROBES = 24  # random products that stand in for an operator's entries


class Scales:
    """Measured on first use, and shared by every run on a problem.

    `standard` says that A's entries are known to have unit variance.
    """

    def __init__(self, A: Any, standard: bool) -> None:
        self._A, self._standard = A, standard

    @cached_property
    def gain(self) -> float:
        """The mean of |Aᵢⱼ|²."""
        A = self._A
        m, n = A.shape
        if not hasattr(A, "matvec"):
            return norm(A.ravel("K") if isinstance(A, np.ndarray) else A.data) ** 2 / (m * n)
        if self._standard:
            return 1.0
        return float(_row_energies(A, np.ones(n), probes=4 + 400 // n).mean())

    @cached_property
    def is_even(self) -> bool:
        """Whether all rows have about one size, and all columns too."""
        A = self._A
        m, n = A.shape
        if self._standard:
            return True
        if isinstance(A, np.ndarray):
            some = A[:: max(1, m // 128)]
            energies = np.vecdot(A, A).real, squared_modulus(some).sum(axis=0)
        else:
            energies = _row_energies(A, np.ones(n)), _row_energies(A.T, np.ones(m))
        spread = 50 if hasattr(A, "matvec") else 10  # probing adds scatter of its own
        return all(energy.max() <= spread * energy.min() for energy in energies)

    @cached_property
    def balance(self) -> tuple[Array, Array]:
        """`rows` and `columns` with |Aᵢⱼ|² ≈ rowsᵢ·columnsⱼ, by Sinkhorn's iteration."""
        m, n = self._A.shape
        rows, columns = np.full(m, self.gain), np.ones(n)
        for _ in range(0 if self.is_even else 4):
            rows = _positive(_row_energies(self._A, 1 / columns))
            columns = _positive(_row_energies(self._A.T, 1 / rows))
        return rows, columns


def _row_energies(A: Any, weights: Array, probes: int = _PROBES) -> Array:
    """The mean over j of weightsⱼ·|Aᵢⱼ|², for each i."""
    n = len(weights)
    if isinstance(A, np.ndarray):
        parts = (A.real, A.imag) if A.dtype.kind == "c" else (A,)
        return sum(np.einsum("ij,ij,j->i", part, part, weights) for part in parts) / n
    if not hasattr(A, "matvec"):
        return abs(A).power(2) @ weights / n
    rng = stream(0, "gain")
    products = (A @ (np.sqrt(weights) * rng.choice([-1.0, 1.0], n)) for _ in range(probes))
    return np.asarray(sum(squared_modulus(z) for z in products), dtype=float) / (probes * n)


def _positive(energies: Array) -> Array:
    """Rows of zeros have no size of their own, so they borrow the largest."""
    return np.where(energies > 0, energies, energies.max())
