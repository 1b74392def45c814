"""The units of A: overall, and row by row and column by column where those differ widely."""

from functools import cached_property
from itertools import pairwise

import numpy as np

from prviz.base.arguments import Array
from prviz.base.randomness import stream
from prviz.retrieval.operators.operator import Operator

BRIGHTEST = 20  # times the 80th percentile: brighter samples count as no more than that in a mean
_SINKHORN_ROUNDS = 4
_COMPARISONS = 32
_SAME_ANGLE = 1e-11


class Scales:
    """Measured on first use, and shared by every run on a problem."""

    def __init__(self, operator: Operator) -> None:
        self._operator = operator

    @cached_property
    def gain(self) -> float:
        """The mean of |Aᵢⱼ|²."""
        A = self._operator
        return 1.0 if A.is_standard and A.matrix is None else float(A.row_sizes.mean())

    @cached_property
    def is_even(self) -> bool:
        """Whether all rows have about one size, and all columns too."""
        A = self._operator
        if A.is_standard:
            return True
        # Short rows differ by chance, and probing adds scatter of its own.
        spread = 10 ** min(2, 1 + 10 / A.shape[1]) * (5 if A.matrix is None else 1)
        return all(sizes.max() <= spread * sizes.min() for sizes in (A.row_sizes, A.column_sizes))

    @cached_property
    def balance(self) -> tuple[Array, Array]:
        """`rows` and `columns` with |Aᵢⱼ|² ≈ rowsᵢ·columnsⱼ, by Sinkhorn's iteration."""
        A = self._operator
        rows, columns = np.full(A.shape[0], self.gain), np.ones(A.shape[1])
        for _ in range(0 if self.is_even else _SINKHORN_ROUNDS):
            rows = _positive(A.row_energies(1 / columns))
            columns = _positive(A.column_energies(1 / rows))
        return rows, columns

    def typical(self, intensities: Array) -> Array:
        """The intensity that each row sees on average, undisturbed by a few very bright samples."""
        rows = self.balance[0]
        balanced = np.maximum(intensities, 0) / rows
        lit = balanced[balanced > 0]
        ceiling = BRIGHTEST * quantile(lit, 0.8) if lit.size else 0.0
        return rows * np.minimum(balanced, ceiling).mean()

    @cached_property
    def groups(self) -> Array:
        """A number for each row, shared by rows that are parallel or nearly so."""
        A = self._operator
        m, n = A.shape
        if A.is_standard or n == 1:
            return np.arange(m)
        # Such rows rank random vectors alike.
        rng, root = stream(0, "repeats"), np.sqrt(self.balance[1])
        sizes = (np.abs(A.forward(rng.standard_normal(n) / root)) for _ in range(_COMPARISONS + 1))
        signature = np.zeros(m, np.int64)
        for first, second in pairwise(sizes):
            signature = 2 * signature + (first > second)
        return np.unique(signature, return_inverse=True)[1]

    @cached_property
    def distinct_rows(self) -> int:
        """How many rows are neither zero nor, to rounding, a multiple of an earlier one."""
        A = self._operator
        rng, root = stream(0, "distinct"), np.sqrt(self.balance[1])
        first, second = (np.abs(A.forward(rng.standard_normal(len(root)) / root)) for _ in range(2))
        angles = np.sort(np.arctan2(first, second)[first > 0])  # scaling a row leaves its angle
        return 1 + int(np.count_nonzero(np.diff(angles) > _SAME_ANGLE))

    @cached_property
    def repeats(self) -> Array:
        """The size of each row's group, up to m/n: rows that share a large mean group as well."""
        m, n = self._operator.shape
        return np.minimum(np.bincount(self.groups)[self.groups], max(m / n, 1))


def quantile(values: Array, share: float) -> float:
    """Like `np.quantile` with no interpolation, at a fifth of its cost."""
    place = int(share * len(values))
    return float(np.partition(values, place)[place])


def _positive(energies: Array) -> Array:
    """Rows of zeros have no size of their own, so they borrow the largest."""
    return np.where(energies > 0, energies, energies.max())
