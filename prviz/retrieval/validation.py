"""Turn the arrays that people bring into the ones that solvers expect."""

import sys
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from prviz.base.arguments import Array, as_numbers
from prviz.base.randomness import stream


def as_vector(name: str, values: ArrayLike, remedy: str = "") -> Array:
    """Return a finite, flat copy of a row, a column or a list."""
    vector = as_numbers(name, values)
    if vector.size == 0 or vector.size != max(vector.shape, default=1):
        raise ValueError(
            f"{name} must be a vector, but has shape {vector.shape}. "
            f"If it is one picture, flatten it with {name}.ravel()."
        )
    vector = vector.flatten()
    require_finite(name, vector, remedy)
    return vector


def as_samples(name: str, values: ArrayLike) -> Array:
    """Return measurements as a finite real vector."""
    remedy = f"Drop such samples: keep = np.isfinite({name}).ravel(); A[keep], {name}[keep]."
    samples = as_vector(name, values, remedy)
    if np.abs(samples.imag).max() > 1e-6 * np.abs(samples.real).max():
        raise ValueError(f"{name} is complex, but measurements have no phase. Pass abs({name}).")
    return np.ascontiguousarray(samples.real)


def as_operator(A: Any) -> Any:
    """Return a 2-D array, a CSR matrix or an operator that supports ``@`` and ``.T``."""
    sparse = sys.modules.get("scipy.sparse")  # absent, A cannot be sparse; importing it is slow
    if sparse and sparse.issparse(A):
        A = sparse.csr_array(A, dtype=np.result_type(A.dtype, float), copy=True)
        A.sum_duplicates()
        return A
    if hasattr(A, "matvec"):
        if hasattr(A, "T"):
            return A
        from scipy.sparse.linalg import aslinearoperator

        return aslinearoperator(A)
    A = as_numbers("A", A)
    if A.ndim != 2 or A.size == 0:
        raise ValueError(f"A must be a matrix with one row per sample, but has shape {A.shape}.")
    return A if A.flags.forc else np.ascontiguousarray(A)


def require_adjoint(A: Any) -> None:
    """Check that an operator's `rmatvec` exists, and that ⟨Ax, r⟩ = ⟨x, Aᴴr⟩."""
    rng = stream(0, "adjoint")
    is_complex = np.dtype(A.dtype).kind == "c"
    x = rng.standard_normal(2 * A.shape[1])
    x = x.view(complex) if is_complex else x[: A.shape[1]]
    z = A @ x
    if np.iscomplexobj(z) and not is_complex:
        raise ValueError("A returns complex values, so create it with dtype=complex.")
    require_finite("(A @ x)", z)
    r = z * rng.uniform(0.5, 1.5, len(z))
    try:
        back = A.rmatvec(r)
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


def require_finite(name: str, values: Array, remedy: str = "") -> None:
    """Name the first entry that is NaN or infinite."""
    bad = ~np.isfinite(values)
    if bad.any():
        index = np.unravel_index(bad.argmax(), bad.shape)
        others = f" ({bad.sum():,} entries are not finite)" if bad.sum() > 1 else ""
        where = ", ".join(map(str, index))
        raise ValueError(f"{name}[{where}] is {values[index]}{others}. {remedy}".strip())
