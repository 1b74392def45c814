"""Gradient methods that leave out the samples most likely to mislead a step."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from prviz.base.arguments import Array
from prviz.core.descent import SteppedSolver
from prviz.core.geometry import norm
from prviz.retrieval.problem import Problem


@dataclass(frozen=True)
class TruncatedWirtingerFlow(SteppedSolver):
    """Descent on the Poisson likelihood, without its outlying terms (Chen and Candès, 2015).

    With z = Ax and q = |z|/‖x‖, a step follows (2/m) Σ ((|zᵢ|² − yᵢ)/z̄ᵢ) aᵢ over the samples with
    0.3 ≤ q ≤ 5 whose residual is at most 5q times the mean. `step_size` is 0.2 in the units of A
    unless given.
    """

    def __call__(self, problem: Problem, x: Array, rng: np.random.Generator) -> Iterator[Array]:
        step = self.step_size or 0.2 / problem.gain
        while True:
            z = problem.forward(x)
            modulus = np.abs(z)
            misfit = modulus**2 - problem.y
            q = modulus / (norm(x) * math.sqrt(problem.gain) or 1)
            kept = (q >= 0.3) & (q <= 5) & (np.abs(misfit) <= 5 * np.abs(misfit).mean() * q)
            terms = np.divide(misfit, z.conj(), out=np.zeros_like(z), where=kept)
            x = x - (2 * step / problem.m) * problem.adjoint(terms)
            yield x


@dataclass(frozen=True)
class TruncatedAmplitudeFlow(SteppedSolver):
    """Descent on Σ (|zᵢ| − bᵢ)², without doubtful signs (Wang, Giannakis and Eldar, 2016).

    A step follows Aᴴ(z − b·z/|z|)/m over the samples with |zᵢ| ≥ bᵢ/1.7. `step_size` is 0.6 in the
    units of A, or 1 for complex data, unless given.
    """

    def __call__(self, problem: Problem, x: Array, rng: np.random.Generator) -> Iterator[Array]:
        step = self.step_size or (1.0 if problem.is_complex else 0.6) / problem.gain
        b = problem.amplitudes
        while True:
            z = problem.forward(x)
            terms = (z - b * np.sign(z)) * (np.abs(z) >= b / 1.7)
            x = x - (step / problem.m) * problem.adjoint(terms)
            yield x
