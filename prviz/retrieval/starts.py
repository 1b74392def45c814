"""The starts that read the data y = |Ax|²."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from prviz.base.arguments import Array
from prviz.base.pauses import Work
from prviz.core.krylov import eigenpairs_in_steps
from prviz.core.starts import GENERAL_STARTS, Start, StartAt, random

if TYPE_CHECKING:
    from prviz.retrieval.problem import Problem


def spectral(problem: Problem, rng: np.random.Generator) -> Work[Array]:
    """The leading eigenvector of Σ yᵢaᵢaᵢᴴ."""
    return weighted_spectral(problem, problem.y / problem.y.mean(), rng)


def truncated_spectral(problem: Problem, rng: np.random.Generator) -> Work[Array]:
    """The spectral start without the samples above nine times the mean (Chen and Candès, 2015)."""
    y = problem.y / problem.y.mean()
    return weighted_spectral(problem, y * (y <= 9), rng)


def optimal_spectral(problem: Problem, rng: np.random.Generator) -> Work[Array]:
    """The weights that give Gaussian designs the best overlap (Mondelli and Montanari, 2018)."""
    y = problem.amplitudes**2 / problem.y.mean()
    ratio = problem.m / problem.n * (1 if problem.is_complex else 2)
    return weighted_spectral(problem, (y - 1) / (y + max(math.sqrt(ratio) - 1, 0.05)), rng)


def weighted_spectral(problem: Problem, weights: Array, rng: np.random.Generator) -> Work[Array]:
    """The leading eigenvector of Aᴴ diag(weights) A, at the signal's estimated norm."""
    guess = random(problem, rng)
    if not weights.any():
        return guess
    weights = weights / (problem.m * problem.gain)  # the eigensolver's tolerance has no units
    _, (direction,) = yield from eigenpairs_in_steps(
        lambda v: problem.adjoint(weights * problem.forward(v)), guess, ends=[-1], tol=1e-6
    )
    return direction * problem.signal_norm


def saddle(problem: Problem, rng: np.random.Generator) -> Array:
    """A saddle of the population loss: α = 0 and β = 1/√3, or 1/√2 for complex data."""
    return StartAt(0, math.sqrt(1 / 2 if problem.is_complex else 1 / 3))(problem, rng)


STARTS: dict[str, Start] = {
    **GENERAL_STARTS,
    "saddle": saddle,
    "spectral": spectral,
    "truncated-spectral": truncated_spectral,
    "optimal-spectral": optimal_spectral,
}
