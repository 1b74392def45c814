"""Gradient descent on several small problems at once.

On a small problem a step costs little but the calls to NumPy, and a stack of problems shares those
calls. Each run still has a `Loop` of its own to record and stop it, and the arithmetic is the same,
so it ends exactly as it would alone.
"""

from collections.abc import Generator, Iterable, Sequence
from itertools import islice
from typing import Any

import numpy as np

from prviz.base.arguments import Array
from prviz.base.randomness import stream
from prviz.core.descent import GradientDescent
from prviz.core.driver import Loop
from prviz.core.geometry import norm
from prviz.core.run import Run
from prviz.retrieval.operators.operator import DenseStack
from prviz.retrieval.problem import Problem

_STEPS_AT_ONCE = 10  # between pauses; a run that ends among them ignores the rest
_CACHE_BYTES = 1_000_000  # a larger stack falls out of the processor's cache, and is slower


def batch_size(m: int, n: int, is_complex: bool) -> int:
    """How many m × n problems are best run together."""
    return max(1, _CACHE_BYTES // (m * n * (16 if is_complex else 8)))


def descend_together(
    problems: Sequence[Problem],
    starts: Sequence[Array],
    step_size: float,
    max_steps: int,
    tol: float,
) -> Generator[None, None, list[Run]]:
    """Return what `solve` gives with `GradientDescent(step_size)` on each problem from its start.

    The problems must have arrays A of one shape and type. It yields None every few steps.
    """
    solver = GradientDescent(step_size)
    pairs = zip(problems, starts, strict=True)
    loops = [Loop(problem, solver, x, max_steps, tol, seed=0) for problem, x in pairs]
    while running := [loop for loop in loops if not loop.ending]:
        yield from _until_one_ends(running, solver)
    return [loop.run() for loop in loops]


def _until_one_ends(loops: list[Loop], solver: GradientDescent) -> Generator[None, None, None]:
    stack = _Stack([loop.problem for loop in loops])
    starts = np.array([loop.x for loop in loops])
    iterates = solver.iterates(stack, starts, stream(0, "solver"))
    while not any(loop.ending for loop in loops):
        with np.errstate(all="ignore"):  # overflow is reported as divergence
            paths, residuals, losses = stack.measure(islice(iterates, _STEPS_AT_ONCE))
            for k, loop in enumerate(loops):
                for x, residual, loss in zip(paths[k], residuals[k], losses[k], strict=True):
                    loop.accept(x, residual, loss, passes=1)
                    if loop.ending:
                        break
        yield None


class _Stack(Problem):
    """Problems side by side: x, y and the gradient have a row for each."""

    def __init__(self, problems: list[Any]) -> None:
        self._given = DenseStack([problem.A for problem in problems])
        self.m, self.n = problems[0].m, problems[0].n
        self.y = np.array([problem.y for problem in problems])
        self._y_norms = np.array([norm(y) for y in self.y])
        self._latest: Array | None = None

    def measure(self, iterates: Iterable[Array]) -> tuple[Array, list, list]:
        """The iterates, their residuals and their losses, indexed by problem and then by step."""
        paths, sums = [], []
        for x in iterates:
            misfit = self._product_and_misfit(x)[1]
            paths.append(x)
            sums.append(np.vecdot(misfit, misfit))
        squares = np.array(sums)
        residuals, losses = np.sqrt(squares) / self._y_norms, squares / (4 * self.m)
        return np.array(paths).swapaxes(0, 1), residuals.T.tolist(), losses.T.tolist()

    def _product_and_misfit(self, x: Array) -> tuple[Array, Array]:
        if x is not self._latest:  # the next gradient reuses what `measure` has found
            self._latest, self._known = x, super()._product_and_misfit(x)
        return self._known

    def _point(self, x: Any) -> Array:
        return x
