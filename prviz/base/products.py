"""Products of arrays, by the quickest route that this Python has."""

from collections.abc import Callable

import numpy as np

from prviz.base.arguments import Array
from prviz.base.browser import IN_BROWSER


def times_without_blas(left: Array, right: Array) -> Array:
    """``left @ right``, for vectors and matrices.

    Without BLAS, einsum is 2 to 9 times as fast on large real arrays, since it reads them in order.
    """
    if np.ndim(right) == 1:
        return np.einsum("...j,j->...", left, right)
    if np.ndim(left) == 1:
        return np.einsum("j,jk->k", left, right)
    rows, columns = np.ascontiguousarray(left), np.ascontiguousarray(np.transpose(right))
    return np.einsum("ij,kj->ik", rows, columns)


times: Callable[[Array, Array], Array] = times_without_blas if IN_BROWSER else np.ndarray.dot
