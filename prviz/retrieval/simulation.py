"""Simulated experiments: a random A, a signal, and their intensities with noise."""

import math
import os

import numpy as np
from numpy.typing import ArrayLike

from prviz.base.arguments import (
    Array,
    as_numbers,
    one_of,
    real_number,
    require_finite,
    whole_number,
)
from prviz.base.pauses import Work
from prviz.base.randomness import Seed, stream
from prviz.core.geometry import gaussian_vector, norm, squared_modulus
from prviz.retrieval.images import ImageFile, load_image
from prviz.retrieval.operators.designs import Sampler, draw_design
from prviz.retrieval.operators.diffraction import CodedDiffraction
from prviz.retrieval.operators.operator import Operator, as_operator


def draw_synthetic(
    n: int, m: int | None, design: str | Sampler, seed: Seed
) -> Work[tuple[Operator, Array]]:
    """Return A and a random unit signal, yielding None between the blocks of A."""
    n = whole_number("n", n)
    m = 10 * n if m is None else whole_number("m", m)
    A = as_operator((yield from draw_design(design, stream(seed, "design"), m, n)))
    if A.shape != (m, n):
        raise ValueError(f"design returned shape {A.shape}, not (m, n) = {(m, n)}.")
    if A.matrix is not None and not callable(design):
        A.is_standard = True
    x_true = gaussian_vector(stream(seed, "signal"), n, A.dtype.kind == "c")
    return A, x_true / norm(x_true)


def draw_diffraction(
    image: ArrayLike | ImageFile, masks: int, size: int, seed: Seed
) -> tuple[Operator, Array]:
    """The operator of random masks, and the picture as a flat signal."""
    masks = whole_number("masks", masks)
    if isinstance(image, str | os.PathLike) or hasattr(image, "read"):
        image = load_image(image, size)  # type: ignore[arg-type]
    picture = as_numbers("image", image)
    if picture.ndim != 2 or picture.size == 0:
        hint = " For colour, pass one channel or their mean." if picture.ndim == 3 else ""
        raise ValueError(f"image must be a 2-D array, but has shape {picture.shape}.{hint}")
    require_finite("image", picture)
    if not picture.any():
        raise ValueError("image is black all over, so it diffracts no light.")
    return CodedDiffraction.draw(stream(seed, "design"), masks, picture.shape), picture.ravel()


def measure(A: Operator, x_true: Array, noise: float, noise_model: str, seed: Seed) -> Array:
    """|Ax♮|², plus noise whose norm is about `noise` times its own."""
    noise = real_number("noise", noise, least=0)
    add_noise = _NOISE_MODELS[one_of("noise_model", noise_model, _NOISE_MODELS)]
    y = squared_modulus(A @ x_true)
    return add_noise(y, noise, stream(seed, "noise")) if noise else y


def _gaussian_noise(y: Array, level: float, rng: np.random.Generator) -> Array:
    """Read-out noise, of one variance for all samples."""
    return y + level * norm(y) / math.sqrt(len(y)) * rng.standard_normal(len(y))


def _poisson_noise(y: Array, level: float, rng: np.random.Generator) -> Array:
    """Photon counts, at the exposure that gives this level, in the units of y."""
    photon = (level * norm(y)) ** 2 / y.sum()
    if y.max() > 1e15 * photon:  # too many to count, and Gaussian to within rounding
        return y + np.sqrt(photon * y) * rng.standard_normal(len(y))
    return photon * rng.poisson(y / photon)


_NOISE_MODELS = {"gaussian": _gaussian_noise, "poisson": _poisson_noise}
