"""Lengths and angles, with one formula for real and complex vectors."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from prviz.base.arguments import Array, as_numbers


def norm(x: Array) -> float:
    """‖x‖₂, at a third of the call overhead of `np.linalg.norm`."""
    return math.sqrt(np.vdot(x, x).real)


def squared_modulus(z: Array) -> Array:
    return z.real**2 + z.imag**2 if z.dtype.kind == "c" else z * z


def gaussian_vector(rng: np.random.Generator, n: int, is_complex: bool) -> Array:
    """n independent normal entries with E|xᵢ|² = 1."""
    if is_complex:
        return rng.standard_normal(2 * n).view(complex) / math.sqrt(2)
    return rng.standard_normal(n)


def align(x: ArrayLike, x_true: ArrayLike) -> Array:
    """Return x times the global sign or phase that brings it closest to `x_true`.

    >>> pv.align([-1, -2], [1, 2.1])
    array([1., 2.])
    """
    x, x_true = as_numbers("x", x), as_numbers("x_true", x_true)
    if x.size != x_true.size:
        raise ValueError(f"x has shape {x.shape}, but x_true has shape {x_true.shape}.")
    overlap = np.vdot(x, x_true)
    return x * (overlap / abs(overlap)) if overlap else x


def distance(x: ArrayLike, x_true: ArrayLike) -> float:
    """min ‖c·x − x♮‖ over signs or phases c, equation [4]. It is absolute, not relative.

    >>> pv.distance([-3, 0], [3, 4])
    4.0
    """
    return norm(align(x, x_true).ravel() - as_numbers("x_true", x_true).ravel())


def alpha_beta(x: Array, x_true: Array) -> tuple[Any, Any]:
    """Split x into its parts along x♮ and across it, both relative to ‖x♮‖, as in equation [7].

    α = ⟨x♮, x⟩/‖x♮‖² and β = ‖x − αx♮‖/‖x♮‖. α is signed for real data; for complex data it is the
    modulus. An (n,) vector gives two floats, and a (..., n) stack of vectors gives two arrays.

    >>> pv.alpha_beta(np.array([-1.0, 4.0]), np.array([2.0, 0.0]))
    (-0.5, 2.0)
    """
    energy = float(np.vdot(x_true, x_true).real)
    alpha = np.vecdot(x_true, x) / energy  # row by row, so a stack's size changes no rounding
    rest = x - alpha[..., None] * x_true
    beta = np.sqrt(np.vecdot(rest, rest).real) / math.sqrt(energy)
    if rest.dtype.kind == "c":
        alpha = np.abs(alpha)
    return (float(alpha), float(beta)) if x.ndim == 1 else (alpha, beta)
