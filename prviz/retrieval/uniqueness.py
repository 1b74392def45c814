"""Reasons, found from A alone, why more than one signal fits the data."""

import math

import numpy as np

from prviz.base.randomness import stream
from prviz.core.geometry import gaussian_vector, norm
from prviz.retrieval.operators.least_squares import LeastSquares
from prviz.retrieval.problem import Problem

# With probability 1, these have full rank and no parallel rows.
_GENERIC = ("gaussian", "gaussian-lazy", "complex-gaussian", "coded-diffraction")
_WIDEST = 8000  # columns; beyond this, elimination costs more than an iterative solve


def ambiguity(problem: Problem) -> str | None:
    """A clause that says why A cannot single out one signal, or None if no reason is found."""
    unknowns = f"for n = {problem.n:,} unknowns"
    enough = problem.degrees_of_freedom + (problem.n > 1)
    if problem.m < enough:
        return f"with m = {problem.m:,} samples {unknowns}"
    if problem.is_drawn and problem.design in _GENERIC:
        return None
    rng = stream(0, "uniqueness")
    if (distinct := _distinct_rows(problem, rng, enough)) < enough:
        return f"with only {distinct:,} distinct rows in A {unknowns}"
    if not _has_regular_block(problem, rng) and _has_null_vector(problem, rng):
        return "as the columns of A are linearly dependent"
    return None


def _distinct_rows(problem: Problem, rng: np.random.Generator, enough: int) -> int:
    """Count rows up to scale: parallel ones give two random vectors the same ratio."""
    probes = rng.standard_normal((2, problem.n)) / np.sqrt(problem.scales.balance[1])
    blocks = [problem.A[: 2 * enough]] if isinstance(problem.A, np.ndarray) else []
    for block in [*blocks, problem.operator]:
        first, second = (np.abs(block @ probe) for probe in probes)
        angles = np.sort(np.arctan2(first, second)[first + second > 0])
        if (count := 1 + np.count_nonzero(np.diff(angles) > 1e-11)) >= enough:
            break
    return int(count)


def _has_regular_block(problem: Problem, rng: np.random.Generator) -> bool:
    """Whether the first n rows are independent, which settles the usual case cheaply."""
    if not (isinstance(problem.A, np.ndarray) and problem.n <= _WIDEST and problem.scales.is_even):
        return False
    try:
        solution = np.linalg.solve(problem.A[: problem.n].T, rng.standard_normal(problem.n))
    except np.linalg.LinAlgError:
        return False
    return norm(solution) * math.sqrt(problem.gain) < 1e5


def _has_null_vector(problem: Problem, rng: np.random.Generator) -> bool:
    """Remove from a random vector all that A can see, and look at what is left."""
    rows, columns = problem.scales.balance
    probe = gaussian_vector(rng, problem.n, problem.is_complex) / np.sqrt(columns)
    rest = LeastSquares(problem).solve(np.zeros(problem.m), probe, tol=1e-12)
    size = norm(rest * np.sqrt(columns))
    seen = norm(problem.forward(rest) / np.sqrt(rows)) / math.sqrt(problem.m)
    return size > 1e-5 and seen <= 1e-7 * size
