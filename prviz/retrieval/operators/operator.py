"""One interface for every kind of A: an array, a sparse matrix, or functions for its products."""

from __future__ import annotations

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from operator import matmul
from typing import Any

import numpy as np

from prviz.base.arguments import Array, as_numbers, require_finite
from prviz.base.browser import IN_BROWSER
from prviz.base.memory import TooLargeError, aligned_empty, require_memory
from prviz.base.products import times
from prviz.base.randomness import stream
from prviz.core.geometry import gaussian_vector, squared_modulus

Product = Callable[[Array], Array]

_PROBES = 24  # random products that stand in for entries that are not stored
_SMALLEST_HALVED = 4e6  # bytes; a smaller matrix is in the cache, so single precision gains little


class Operator(ABC):
    """An m × n linear map. A new kind needs `shape`, `dtype`, `forward` and `adjoint`.

    Attributes
    ----------
    matrix : array, CSR matrix or None
        The entries, if they are stored.
    is_standard : bool
        Whether the entries are known to have unit variance, so that sizes need no measuring.
    accuracy : float
        The least relative residual that its products can vouch for.
    widest_factored : int
        The most columns at which n³ operations are affordable, beside the cost of products.
    """

    shape: tuple[int, int]
    dtype: np.dtype
    matrix: Any = None
    is_standard = False
    accuracy = 0.0
    widest_factored = 0

    @property
    def dependent_samples(self) -> int:
        """How many intensities are known to follow from the others, whatever x is."""
        return 0

    @abstractmethod
    def forward(self, x: Array) -> Array:
        """Ax, for a vector or for the columns of a matrix."""

    @abstractmethod
    def adjoint(self, r: Array) -> Array:
        """Aᴴr, for a vector or for the columns of a matrix."""

    def __matmul__(self, x: Array) -> Array:
        return self.forward(np.asarray(x))

    def matvec(self, x: Array) -> Array:
        return self @ x

    def rmatvec(self, r: Array) -> Array:
        return self.adjoint(np.asarray(r))

    @property
    def T(self) -> Operator:
        return Products(
            self.shape[::-1],
            self.dtype,
            lambda r: self.adjoint(r.conj()).conj(),
            lambda x: self.forward(x.conj()).conj(),
        )

    def on_complex_vectors(self) -> Operator:
        """This real map, applied to real and imaginary parts in turn."""

        def extended(product: Product) -> Product:
            return lambda v: product(v.real.copy()) + 1j * product(v.imag.copy())

        return Products(self.shape, complex, extended(self.forward), extended(self.adjoint))

    def check(self) -> None:  # noqa: B027
        """Raise ValueError, naming the cause, if what the user gave cannot serve as A."""

    def in_single_precision(self, stride: int) -> Operator | None:
        """Every so many rows in float32, or None where that is slow or too large."""
        return None

    def rows(self) -> list[tuple[Any, Array]]:
        """For each row of a stored matrix, an index into x and the entries that it selects."""
        raise NotImplementedError

    def row_energies(self, weights: Array) -> Array:
        """The mean over j of weightsⱼ·|Aᵢⱼ|², for each i."""
        return _probed_energies(self.forward, weights)

    def column_energies(self, weights: Array) -> Array:
        """The mean over i of weightsᵢ·|Aᵢⱼ|², for each j."""
        return _probed_energies(self.adjoint, weights)

    @cached_property
    def row_sizes(self) -> Array:
        return self.row_energies(np.ones(self.shape[1]))

    @property
    def column_sizes(self) -> Array:
        return self.column_energies(np.ones(self.shape[0]))


class Products(Operator):
    """A map that is known only by two functions, such as a SciPy `LinearOperator`."""

    def __init__(self, shape: Any, dtype: Any, forward: Product, adjoint: Product) -> None:
        self.shape, self.dtype = (int(shape[0]), int(shape[1])), np.dtype(dtype)
        self._forward, self._adjoint = forward, adjoint

    def forward(self, x: Array) -> Array:
        return by_column(self._forward, x)

    def adjoint(self, r: Array) -> Array:
        return by_column(self._adjoint, r)

    def check(self) -> None:
        """The adjoint must exist, with ⟨r, Ax⟩ = ⟨Aᴴr, x⟩."""
        rng, is_complex = stream(0, "adjoint"), self.dtype.kind == "c"
        x = gaussian_vector(rng, self.shape[1], is_complex)
        z = self.forward(x)
        if np.iscomplexobj(z) and not is_complex:
            raise ValueError("A returns complex values, so create it with dtype=complex.")
        require_finite("(A @ x)", z)
        r = z * rng.uniform(0.5, 1.5, len(z))
        try:
            back = self.adjoint(r)
        except NotImplementedError:
            raise ValueError(
                "A has no rmatvec, and solvers need the adjoint. "
                "Create it as LinearOperator(shape, matvec=..., rmatvec=...)."
            ) from None
        left, right = np.vdot(r, z), np.vdot(back, x)
        if not abs(left - right) <= 1e-3 * abs(left):
            raise ValueError(
                f"A's rmatvec is not the adjoint of its matvec: ⟨r, Ax⟩ = {left:.4g}, but "
                f"⟨Aᴴr, x⟩ = {right:.4g}. Look for a missing conjugate or FFT scale factor."
            )


class Stored(Operator):
    """A matrix whose entries are at hand. `times` multiplies matrices of its kind."""

    times: Callable[[Any, Any], Any] = staticmethod(matmul)

    def __init__(self, matrix: Any) -> None:
        self.matrix, self.dtype = matrix, matrix.dtype
        self.shape = (int(matrix.shape[0]), int(matrix.shape[1]))
        self._transpose = matrix.T

    def forward(self, x: Array) -> Array:
        return self.times(self.matrix, x)

    def adjoint(self, r: Array) -> Array:
        if self.dtype.kind == "c":  # conjugating r spares a copy of A
            return self.times(self._transpose, r.conj()).conj()
        return self.times(self._transpose, r)

    def column_energies(self, weights: Array) -> Array:
        return type(self)(self._transpose).row_energies(weights)


class Sparse(Stored):
    """A CSR matrix."""

    widest_factored = 500

    def check(self) -> None:
        require_finite("A.data", self.matrix.data, "Drop that row of A and its entry of y.")

    def rows(self) -> list[tuple[Any, Array]]:
        cuts = self.matrix.indptr[1:-1]
        indices, entries = np.split(self.matrix.indices, cuts), np.split(self.matrix.data, cuts)
        return list(zip(indices, entries, strict=True))

    def row_energies(self, weights: Array) -> Array:
        return abs(self.matrix).power(2) @ weights / len(weights)


class Dense(Stored):
    """A NumPy array."""

    widest_factored = 3000
    times = staticmethod(times)

    def check(self) -> None:
        if not np.isfinite(self.row_sizes).all():
            require_finite("A", self.matrix, "Drop that row of A and its entry of y.")

    def rows(self) -> list[tuple[Any, Array]]:
        return [(slice(None), row) for row in self.matrix]

    def row_energies(self, weights: Array) -> Array:
        A = self.matrix
        parts = (A.real, A.imag) if A.dtype.kind == "c" else (A,)
        energies = [np.einsum("ij,ij,j->i", part, part, weights) for part in parts]
        return np.sum(energies, axis=0) / len(weights)

    def in_single_precision(self, stride: int) -> Operator | None:
        if self.matrix.nbytes < _SMALLEST_HALVED:
            return None
        try:
            require_memory(self.matrix.nbytes / (2 * stride), "A in single precision", "")
        except TooLargeError:
            return None
        return Dense(self.matrix[::stride].astype("c8" if self.dtype.kind == "c" else "f4"))

    @cached_property
    def row_sizes(self) -> Array:
        if not self.matrix.flags.c_contiguous:
            return super().row_sizes
        with np.errstate(all="ignore"):  # `check` names the entry that is not finite
            return np.vecdot(self.matrix, self.matrix).real / self.shape[1]

    @property
    def column_sizes(self) -> Array:
        """From a sample of the rows, which is enough to see whether columns differ widely."""
        return squared_modulus(self.matrix[:: max(1, self.shape[0] // 128)]).sum(axis=0)


class DenseStack(Operator):
    """Arrays of one shape. Each multiplies its own row of x, and rounds just as `Dense` does."""

    def __init__(self, matrices: list[Array]) -> None:
        self.shape, self.dtype = matrices[0].shape, matrices[0].dtype
        self._matrices = np.stack(
            matrices, out=aligned_empty((len(matrices), *self.shape), self.dtype)
        )

    def forward(self, x: Array) -> Array:
        if IN_BROWSER:
            return np.einsum("kij,kj->ki", self._matrices, x)
        return (self._matrices @ x[:, :, None])[:, :, 0]

    def adjoint(self, r: Array) -> Array:
        if IN_BROWSER:
            return np.einsum("kij,ki->kj", self._matrices, r.conj()).conj()
        return (self._matrices.mT @ r.conj()[:, :, None])[:, :, 0].conj()


def as_operator(A: Any) -> Operator:
    """Wrap whatever a user gives as A. This is the only place that asks what kind it is."""
    if isinstance(A, Operator):
        return A
    sparse = sys.modules.get("scipy.sparse")  # absent, A cannot be sparse; importing it is slow
    if sparse and sparse.issparse(A):
        A = sparse.csr_array(A, dtype=np.result_type(A.dtype, float), copy=True)
        A.sum_duplicates()
        return Sparse(A)
    if hasattr(A, "matvec"):
        from scipy.sparse.linalg import aslinearoperator

        A = aslinearoperator(A)
        return Products(A.shape, A.dtype, A.matvec, A.rmatvec)
    A = as_numbers("A", A)
    if A.ndim != 2 or A.size == 0:
        raise ValueError(f"A must be a matrix with one row per sample, but has shape {A.shape}.")
    return Dense(A if A.flags.forc else np.ascontiguousarray(A))


def by_column(product: Product, x: Array) -> Array:
    """Apply to a vector, or to each column of a matrix, a function that takes only vectors."""
    return product(x) if x.ndim == 1 else np.column_stack([product(column) for column in x.T])


def _probed_energies(product: Product, weights: Array) -> Array:
    rng, size = stream(0, "gain"), len(weights)
    images = (product(np.sqrt(weights) * rng.choice([-1.0, 1.0], size)) for _ in range(_PROBES))
    return np.asarray(sum(map(squared_modulus, images)), dtype=float) / (_PROBES * size)
