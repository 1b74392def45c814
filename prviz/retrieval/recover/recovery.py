"""The best method we have, for people who just want the answer."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from prviz.base.arguments import Array
from prviz.base.randomness import Seed
from prviz.core.driver import solve
from prviz.core.objective import Objective
from prviz.core.run import Run
from prviz.core.solver import NamedSolver
from prviz.retrieval.problem import Problem
from prviz.retrieval.recover.fitting import FINAL, Fitter
from prviz.retrieval.recover.restarts import balanced_start
from prviz.retrieval.recover.search import MOST_RESTARTS, Search


def recover(problem: Problem, tol: float = 1e-8, seed: Seed = 0, *, progress: bool = False) -> Run:
    """Find x from y = |Ax|², with no tuning and no x_true, in any units.

    Parameters
    ----------
    tol : float
        Stop once ‖|Ax|² − y‖/‖y‖ is this small. On noisy data the run stops by itself.
    seed : int or Generator, optional
        Seeds the random starts.
    progress : bool
        Show a progress bar.

    Returns
    -------
    Run
        Read its `status` and `message` before using its `x`. Its `uncertainty` estimates the
        relative error, and its `outliers` are the samples that were set aside.

    Examples
    --------
    >>> run = pv.recover(pv.Problem.synthetic(n=50, noise=0.05, seed=0))
    >>> run.status, round(run.uncertainty, 1)
    ('noise floor', 0.0)
    """
    if isinstance(problem, Objective):
        problem.admit(Recovery(tol))
    return solve(problem, Recovery(tol), balanced_start, 50_000, tol, seed, progress=progress)


@dataclass(frozen=True)
class Recovery(NamedSolver):
    """The solver behind `recover`.

    Conjugate gradients descend on Σ (|zᵢ|² − yᵢ)²/(yᵢ + 0.1·mean y). A fit that is not exact is
    refined with weights that suit its noise and spare its outliers. Then message passing
    searches from new random starts, until there is evidence that no fit is better.

    With ample samples in a large matrix, the first step is a whole descent on a part of them, down
    to the residual `tol`.

    >>> run = pv.solve(problem, pv.Recovery(), init="spectral")
    """

    name, label, colour = "recover", "recover", "#E0364B"
    needs, stops_itself = "intensities", True
    tol: float = 1e-8

    def iterates(self, problem: Problem, x: Array, rng: np.random.Generator) -> Iterator[Array]:
        fitter = Fitter(problem)
        search = Search(fitter, rng, MOST_RESTARTS)
        x = yield from fitter.first_descent(x, self.tol)
        yield from search.run(x)
        best = search.best
        yield from fitter.descend(best.x, best.noise.weights, FINAL)
        problem.report(search)
