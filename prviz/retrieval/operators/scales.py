"""The units of A: overall, and row by row and column by column where those differ widely."""

from functools import cached_property
from typing import Any

import numpy as np

from prviz.base.arguments import Array
from prviz.base.randomness import stream
from prviz.core.geometry import squared_modulus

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
        if self._standard and hasattr(self._A, "matvec"):
            return 1.0
        return float(self._rows.mean())

    @cached_property
    def _rows(self) -> Array:
        A, n = self._A, self._A.shape[1]
        if isinstance(A, np.ndarray) and A.flags.c_contiguous:
            with np.errstate(all="ignore"):  # Problem names the entry that is not finite
                return np.vecdot(A, A).real / n
        return _row_energies(A, np.ones(n))

    @cached_property
    def is_even(self) -> bool:
        """Whether all rows have about one size, and all columns too."""
        A = self._A
        m, n = A.shape
        if self._standard:
            return True
        if isinstance(A, np.ndarray):
            columns = squared_modulus(A[:: max(1, m // 128)]).sum(axis=0)
        else:
            columns = _row_energies(A.T, np.ones(m))
        # Short rows differ by chance, and probing adds scatter of its own.
        spread = 10 ** min(2, 1 + 10 / n) * (5 if hasattr(A, "matvec") else 1)
        return all(sizes.max() <= spread * sizes.min() for sizes in (self._rows, columns))

    @cached_property
    def balance(self) -> tuple[Array, Array]:
        """`rows` and `columns` with |Aᵢⱼ|² ≈ rowsᵢ·columnsⱼ, by Sinkhorn's iteration."""
        m, n = self._A.shape
        rows, columns = np.full(m, self.gain), np.ones(n)
        for _ in range(0 if self.is_even else 4):
            rows = _positive(_row_energies(self._A, 1 / columns))
            columns = _positive(_row_energies(self._A.T, 1 / rows))
        return rows, columns


def _row_energies(A: Any, weights: Array) -> Array:
    """The mean over j of weightsⱼ·|Aᵢⱼ|², for each i."""
    n = len(weights)
    if isinstance(A, np.ndarray):
        parts = (A.real, A.imag) if A.dtype.kind == "c" else (A,)
        return np.sum([np.einsum("ij,ij,j->i", part, part, weights) for part in parts], axis=0) / n
    if not hasattr(A, "matvec"):
        return abs(A).power(2) @ weights / n
    rng = stream(0, "gain")
    products = (A @ (np.sqrt(weights) * rng.choice([-1.0, 1.0], n)) for _ in range(_PROBES))
    return np.asarray(sum(squared_modulus(z) for z in products), dtype=float) / (_PROBES * n)


def _positive(energies: Array) -> Array:
    """Rows of zeros have no size of their own, so they borrow the largest."""
    return np.where(energies > 0, energies, energies.max())
