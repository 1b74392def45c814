"""Alternating minimisation: guess the phases, then solve a linear problem."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from prviz.base.arguments import Array
from prviz.core.solver import NamedSolver
from prviz.retrieval.operators.least_squares import LeastSquares
from prviz.retrieval.problem import Problem


@dataclass(frozen=True)
class AlternatingMinimisation(NamedSolver):
    """Take the phases of z = Ax, then solve Ax = b·z/|z| by least squares (Gerchberg–Saxton).

    Factoring a matrix counts as n/4 passes, once. With an operator, each inner iteration counts.

    >>> run = pv.solve(problem, pv.AlternatingMinimisation(), init="spectral")
    """

    name, label, colour = "alternating", "alternating", "#6E7781"
    needs = "intensities"

    def iterates(self, problem: Problem, x: Array, rng: np.random.Generator) -> Iterator[Array]:
        least_squares, b = LeastSquares(problem), problem.amplitudes
        while True:
            x = least_squares.solve(b * np.sign(problem.forward(x)), x)
            yield x
