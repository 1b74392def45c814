"""The leading eigenvector of a Hermitian matrix that is known only by its products."""

from collections.abc import Callable

import numpy as np

from prviz.base.arguments import Array
from prviz.core.geometry import norm


def leading_eigenvector(
    multiply: Callable[[Array], Array], guess: Array, tol: float = 1e-6
) -> Array:
    """A unit eigenvector for the largest eigenvalue, by Lanczos iteration from `guess`."""
    n = len(guess)
    if n <= 3:  # below ARPACK's smallest size
        columns = [multiply(column) for column in np.eye(n, dtype=guess.dtype)]
        vector = np.linalg.eigh(np.column_stack(columns))[1][:, -1]
    else:
        from scipy.sparse.linalg import LinearOperator, eigsh

        matrix = LinearOperator((n, n), matvec=multiply, dtype=guess.dtype)
        vector = eigsh(matrix, k=1, which="LA", v0=guess / norm(guess), tol=tol)[1][:, 0]
    # The sign or phase of an eigenvector is arbitrary; tie it to the guess to make it repeatable.
    return vector * np.sign(np.vdot(vector, guess))
