"""Gradient methods that leave out the samples most likely to mislead a step."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from prviz.base.arguments import Array, real_number
from prviz.core.geometry import norm
from prviz.core.solver import SteppedSolver
from prviz.retrieval.problem import Problem


@dataclass(frozen=True)
class TruncatedWirtingerFlow(SteppedSolver):
    """Descent on the Poisson likelihood, without its outlying terms (Chen and Candès, 2015).

    With z = Ax and q = |z|/‖x‖, a step follows (2/m) Σ ((|zᵢ|² − yᵢ)/z̄ᵢ) aᵢ over the samples with
    `lower` ≤ q ≤ `upper` whose misfit is at most `misfit_limit`·q times the mean. None switches a
    threshold off. `step_size` is 0.2 in the units of A unless given.

    >>> untruncated = pv.TruncatedWirtingerFlow(lower=None, upper=None, misfit_limit=None)
    >>> run = pv.solve(problem, untruncated, init="truncated-spectral")
    """

    name, label, colour = "truncated-wirtinger", "TWF", "#8C6D31"
    needs = "intensities"
    lower: float | None = 0.3
    upper: float | None = 5.0
    misfit_limit: float | None = 5.0

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_thresholds(self, "lower", "upper", "misfit_limit")

    def iterates(self, problem: Problem, x: Array, rng: np.random.Generator) -> Iterator[Array]:
        step = self.step_size or 0.2 / problem.gain
        while True:
            z = problem.forward(x)
            modulus = np.abs(z)
            misfit = modulus**2 - problem.y
            q = modulus / (norm(x) * math.sqrt(problem.gain) or 1)
            kept = q >= self.lower if self.lower else q > 0
            if self.upper is not None:
                kept &= q <= self.upper
            if self.misfit_limit is not None:
                kept &= np.abs(misfit) <= self.misfit_limit * np.abs(misfit).mean() * q
            terms = np.divide(misfit, z.conj(), out=np.zeros_like(z), where=kept)
            x = x - (2 * step / problem.m) * problem.adjoint(terms)
            yield x


@dataclass(frozen=True)
class TruncatedAmplitudeFlow(SteppedSolver):
    """Descent on Σ (|zᵢ| − bᵢ)², without doubtful signs (Wang, Giannakis and Eldar, 2016).

    A step follows Aᴴ(z − b·z/|z|)/m over the samples with |zᵢ| ≥ bᵢ/(1 + `truncation`). None keeps
    them all. `step_size` is 0.6 in the units of A, or 1 for complex data, unless given.

    >>> run = pv.solve(problem, pv.TruncatedAmplitudeFlow(truncation=None), init="spectral")
    """

    name, label, colour = "truncated-amplitude", "TAF", "#7B61C9"
    needs = "intensities"
    truncation: float | None = 0.7

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_thresholds(self, "truncation")

    def iterates(self, problem: Problem, x: Array, rng: np.random.Generator) -> Iterator[Array]:
        step = self.step_size or (1.0 if problem.is_complex else 0.6) / problem.gain
        b = problem.amplitudes
        least = 0 if self.truncation is None else b / (1 + self.truncation)
        while True:
            z = problem.forward(x)
            terms = (z - b * np.sign(z)) * (np.abs(z) >= least)
            x = x - (step / problem.m) * problem.adjoint(terms)
            yield x


def _check_thresholds(solver: SteppedSolver, *names: str) -> None:
    """Store each as a float, or as None if it is switched off. Infinity switches it off too."""
    for name in names:
        value = getattr(solver, name)
        checked = None if value in (None, math.inf) else real_number(name, value, least=0)
        object.__setattr__(solver, name, checked)
