"""Handwritten 3s, 4s, 5s and 9s, split into two views. digits.txt gives the licence."""

from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from prviz.base.arguments import Array


def digit_halves() -> tuple[Array, Array]:
    """The left and right halves of 726 handwritten digits of 8 × 8 pixels, as two views for PLS.

    Both are (726, 32) arrays in [0, 1]. `join_halves` makes pictures of them again.
    """
    with np.load(Path(__file__).with_name("digits.npz")) as data:
        images = data["images"] / 16
    return images[:, :, :4].reshape(-1, 32), images[:, :, 4:].reshape(-1, 32)


def join_halves(u: ArrayLike, v: ArrayLike) -> Array:
    """Put a left and a right half, each of shape (..., 32), side by side as (..., 8, 8).

    Examples
    --------
    >>> pls.join_halves(*pls.digit_halves()).shape
    (726, 8, 8)
    """
    halves = [np.reshape(half, (*np.shape(half)[:-1], 8, 4)) for half in (u, v)]
    return np.concatenate(halves, axis=-1)
