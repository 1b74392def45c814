"""Gradient descent on small problems, many steps and many problems at a time.

On a small problem a step costs little but the calls to Python and NumPy. Steps that are worked out
ahead share the bookkeeping, and a stack of problems shares the calls. The solver, the arithmetic
and each run's `Loop` are the usual ones, so a run ends exactly as it would step by step.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from prviz.base.arguments import Array
from prviz.base.pauses import Work
from prviz.core.descent import GradientDescent
from prviz.core.driver import Loop
from prviz.core.geometry import norm
from prviz.core.history import Stretch
from prviz.core.run import Run
from prviz.core.solver import Solver
from prviz.retrieval.operators.operator import Dense, DenseStack
from prviz.retrieval.problem import Problem

_CACHE_BYTES = 1_000_000  # a larger stack falls out of the processor's cache, and is slower
_MOST_BYTES = 4_000_000  # of an A on which working ahead saves more than it wastes
_LONGEST_SIDE = 10_000  # of that A, since a stretch keeps the vectors of all its steps
_SHORT, _LONG = 10, 40  # steps in a stretch; a run that ends among them ignores the rest
_TINY_BYTES = 100_000  # of an A on which that waste is small enough for long stretches
_NO_RANDOMNESS: Any = None  # gradient descent draws nothing


def batch_size(m: int, n: int, is_complex: bool) -> int:
    """How many m × n problems are best run together."""
    return max(1, _CACHE_BYTES // (m * n * (16 if is_complex else 8)))


def descend_together(
    problems: Sequence[Problem],
    starts: Sequence[Array],
    step_size: float,
    max_steps: int,
    tol: float,
) -> Work[list[Run]]:
    """Return what `solve` gives with `GradientDescent(step_size)` on each problem from its start.

    The problems must have arrays A of one shape and type. It yields None every few steps.
    """
    solver = GradientDescent(step_size)
    pairs = zip(problems, starts, strict=True)
    loops = [Loop(problem, solver, x, max_steps, tol, seed=0) for problem, x in pairs]
    while running := [loop for loop in loops if not loop.ending]:
        stack = _Stack([loop.problem for loop in running])
        ahead = stack.descend(solver, [loop.x for loop in running])
        while not any(loop.ending for loop in running):
            with np.errstate(all="ignore"):  # overflow is reported as divergence
                for loop, stretch in zip(running, next(ahead), strict=True):
                    loop.follow(stretch)
            yield None
    return [loop.run() for loop in loops]


def stretches_alone(problem: Problem, solver: Solver | None, x: Array) -> Iterator[Stretch] | None:
    """One run's steps from x, or None unless it is plain descent on a small array."""
    is_plain = type(problem) is Problem and type(problem.operator) is Dense
    if not is_plain or problem.A.nbytes > _MOST_BYTES or max(problem.A.shape) > _LONGEST_SIDE:
        return None
    if type(solver) is not GradientDescent or solver.step_size is None:
        return None
    return (only for (only,) in _Stack([problem]).descend(solver, [x]))


class _Stack(Problem):
    """Problems side by side: x, y and the gradient have a row for each, if there are several."""

    def __init__(self, problems: list[Any]) -> None:
        first = problems[0]
        self.m, self.n, self._is_alone = first.m, first.n, len(problems) == 1
        if self._is_alone:
            given, self.y = first.operator, first.y
        else:
            given = DenseStack([problem.A for problem in problems])
            self.y = np.array([problem.y for problem in problems])
        vars(self).update(forward=given.forward, adjoint=given.adjoint)  # spares a call for each
        self._y_norms = np.array([[norm(problem.y)] for problem in problems])
        self._length = _LONG if first.A.nbytes <= _TINY_BYTES else _SHORT
        self._misfits: list[Array] = []  # at each point that the solver has asked about

    def descend(self, solver: GradientDescent, starts: list[Array]) -> Iterator[list[Stretch]]:
        """For ever, the next stretch of each problem."""
        x = starts[0] if self._is_alone else np.array(starts)
        steps = solver.iterates(self, x, _NO_RANDOMNESS)
        # The misfit of an iterate is found on the way to the next, so the solver is a step ahead.
        iterates = [next(steps)]
        while True:
            self._misfits.clear()
            iterates = [iterates[-1], *islice(steps, self._length)]
            paths = np.array(iterates[:-1]).reshape(self._length, -1, self.n).swapaxes(0, 1)
            misfits = np.array(self._misfits)
            squares = np.vecdot(misfits, misfits).reshape(self._length, -1).T
            residuals, losses = np.sqrt(squares) / self._y_norms, squares / (4 * self.m)
            yield list(map(Stretch, paths, residuals.tolist(), losses.tolist()))

    def _product_and_misfit(self, x: Array) -> tuple[Array, Array]:
        z, misfit = Problem._product_and_misfit(self, x)
        self._misfits.append(misfit)
        return z, misfit

    def _point(self, x: Any) -> Array:
        return x
