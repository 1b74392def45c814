"""Random sampling matrices, by name."""

from collections.abc import Callable
from typing import Any

import numpy as np

from prviz.base.arguments import Array, one_of
from prviz.base.memory import aligned_empty, require_memory
from prviz.base.pauses import Work
from prviz.retrieval.operators.lazy import LazyGaussian

Sampler = Callable[[np.random.Generator, int, int], Any]

DESIGNS = ("gaussian", "gaussian-lazy", "rademacher", "complex-gaussian")
MOST_STORED = 40_000_000  # entries of an A that is kept for many runs
_WIDEST_STORED = 1000  # its columns
_BLOCK = 250_000  # numbers drawn between pauses: about 3 ms


def draw_design(design: str | Sampler, rng: np.random.Generator, m: int, n: int) -> Work[Any]:
    """Return an m × n matrix A, yielding None between its blocks of rows.

    Stored designs fill row by row, so that a larger m keeps the earlier samples.
    """
    if callable(design):
        return design(rng, m, n)
    if one_of("design", design, DESIGNS) == "gaussian-lazy":
        return LazyGaussian(rng, m, n)
    width = 2 * n if design == "complex-gaussian" else n
    require_memory(
        8 * m * (width + 16),  # solvers hold a few more vectors of length m
        f"A stored {m:,} × {n:,} matrix",
        'Use a smaller size, or design="gaussian-lazy", which never stores A.',
    )
    numbers, height = aligned_empty((m, width)), max(1, _BLOCK // width)
    for first in range(0, m, height):
        if first:
            yield None
        _fill(numbers[first : first + height], design, rng)
    return numbers.view(complex) if design == "complex-gaussian" else numbers


def _fill(block: Array, design: str, rng: np.random.Generator) -> None:
    if design == "rademacher":
        np.copysign(1.0, rng.random(out=block) - 0.5, out=block)
    else:
        rng.standard_normal(out=block)
    if design == "complex-gaussian":
        block *= np.sqrt(0.5)


def fastest_gaussian(n: int, m: int, reused: bool = False) -> str:
    """The faster design for an m × n Gaussian matrix: "gaussian" (stored) or "gaussian-lazy".

    By default the matrix serves one run of a few hundred steps. If it is `reused` by many runs,
    it is stored up to n = 1,000 and 40 million entries.

    >>> pv.fastest_gaussian(500, 5000), pv.fastest_gaussian(500, 5000, reused=True)
    ('gaussian-lazy', 'gaussian')
    """
    if reused:
        is_lazy = n > _WIDEST_STORED or m * n > MOST_STORED
    else:
        # Fitted to timings: a lazy run costs as much as a stored matrix of some 60 columns, plus
        # a fixed overhead. At m = 10n the two cross near n = 240.
        is_lazy = max(n - 60, 0) * max(m - 500, 0) >= 3.5e5
    return "gaussian-lazy" if is_lazy else "gaussian"
