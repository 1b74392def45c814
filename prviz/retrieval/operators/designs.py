"""Random sampling matrices, by name."""

from collections.abc import Callable
from typing import Any

import numpy as np

from prviz.base.arguments import Array
from prviz.base.memory import require_memory
from prviz.retrieval.operators.lazy import LazyGaussian

Sampler = Callable[[np.random.Generator, int, int], Any]


def gaussian(rng: np.random.Generator, m: int, n: int) -> Array:
    _require_room(m, n, 8)
    return rng.standard_normal((m, n))


def rademacher(rng: np.random.Generator, m: int, n: int) -> Array:
    _require_room(m, n, 8)
    A = rng.random((m, n))
    A -= 0.5
    return np.copysign(1.0, A, out=A)


def complex_gaussian(rng: np.random.Generator, m: int, n: int) -> Array:
    _require_room(m, n, 16)
    parts = rng.standard_normal((m, 2 * n))
    parts *= np.sqrt(0.5)
    return parts.view(complex)


# Stored designs fill row by row, so that a larger m keeps the earlier samples.
DESIGNS: dict[str, Sampler] = {
    "gaussian": gaussian,
    "gaussian-lazy": LazyGaussian,
    "rademacher": rademacher,
    "complex-gaussian": complex_gaussian,
}


def fastest_gaussian(n: int, m: int) -> str:
    """The Gaussian design, stored or lazy, on which one run of a few hundred steps is faster."""
    # Fitted to timings: a lazy run costs as much as a stored matrix of some 60 columns, plus a
    # fixed overhead. At m = 10n the two cross near n = 240.
    return "gaussian-lazy" if max(n - 60, 0) * max(m - 500, 0) >= 3.5e5 else "gaussian"


def _require_room(m: int, n: int, bytes_per_entry: int) -> None:
    require_memory(
        bytes_per_entry * m * (n + 8),  # solvers hold a few more vectors of length m
        f"A stored {m:,} × {n:,} matrix",
        'Use a smaller size, or design="gaussian-lazy", which never stores A.',
    )
