"""The one loop: it counts, records, classifies and stops, whatever the solver."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from copy import copy
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from prviz.base.arguments import Array, real_number, whole_number
from prviz.base.randomness import Seed, stream
from prviz.core.descent import GradientDescent
from prviz.core.geometry import norm, squared_modulus
from prviz.core.run import Run
from prviz.core.starts import Start, start
from prviz.retrieval import diagnosis
from prviz.retrieval.metered import MeteredProblem
from prviz.retrieval.problem import Problem

Solver = Callable[[Any, Array, np.random.Generator], Iterator[Array]]
Probe = Callable[[Problem, Array], Any]

_BLOW_UP = 1e8  # times the starting residual, or 1 if that is larger
_CHECK_EVERY = 10  # steps between looks for a stall or an oscillation


def solve(
    problem: Problem,
    solver: Solver | None = None,
    init: str | Start | ArrayLike = "random",
    max_steps: int = 2000,
    tol: float = 1e-8,
    seed: Seed = None,
    *,
    record: Mapping[str, Probe] | None = None,
    progress: bool = False,
) -> Run:
    """Run a solver until it converges, stops improving or runs out of steps.

    Parameters
    ----------
    solver : callable, optional
        ``solver(problem, x, rng)`` yields iterates. The default is ``GradientDescent()``.
    init : str, (n,) array or callable
        The name of a start, x⁰ itself, or ``init(problem, rng)``, such as `StartAt`.
    tol : float
        Stop once ‖|Ax|² − y‖/‖y‖ is this small. With 0, only divergence ends the run early.
    seed : int, optional
        Seeds the start and the solver, independently of a problem drawn from the same seed.
    record : dict, optional
        ``{name: probe(problem, x)}``, evaluated at each step and read by ``run.history(name)``.
    progress : bool
        Show a progress bar.
    """
    snapshots = iterate(problem, solver, init, max_steps, tol, seed, record=record)
    if progress:
        from tqdm.auto import tqdm

        snapshots = tqdm(snapshots, total=max_steps + 1, unit="step")
    return deque(snapshots, maxlen=1)[0]


def iterate(
    problem: Problem,
    solver: Solver | None = None,
    init: str | Start | ArrayLike = "random",
    max_steps: int = 2000,
    tol: float = 1e-8,
    seed: Seed = None,
    *,
    record: Mapping[str, Probe] | None = None,
) -> Iterator[Run]:
    """Like `solve`, but yield the run after every step. All but the last are "running"."""
    max_steps = whole_number("max_steps", max_steps, least=0)
    tol = real_number("tol", tol, least=0)
    fit = max(tol, diagnosis.ROUNDING)
    metered = MeteredProblem(problem)
    x = start(metered, init, seed)
    iterates = _iterates_of(solver or GradientDescent(), metered, x.copy(), seed)
    recorder = _Recorder(metered, record or {}, fit)
    residuals = recorder.histories["residual"]
    with np.errstate(all="ignore"):
        if not recorder.accept(x, ceiling=math.inf):
            raise ValueError("init is so large that the loss overflows.")
    ceiling = _BLOW_UP * max(residuals[0], 1)
    recent = deque([x], maxlen=3)
    ending = None
    stops_itself = getattr(solver, "stops_itself", False)  # a search may rest and go on
    watch = tol and not stops_itself
    for step in range(max_steps):
        if tol and residuals[-1] <= fit and diagnosis.fits_small_rows(metered, x, fit):
            break
        if (
            watch
            and step % _CHECK_EVERY == 0
            and (ending := diagnosis.stuck(problem, recent, residuals))
        ):
            break
        yield Run(problem, x, step, "running", "Running…", recorder.histories)
        with np.errstate(all="ignore"):  # overflow is reported as divergence
            proposal = next(iterates, None)
            if proposal is None:
                ending = diagnosis.at_rest(problem, x, residuals) if stops_itself else None
                break
            proposal = _as_iterate(proposal, x)
            if not recorder.accept(proposal, ceiling):
                ending = diagnosis.diverged(step + 1)
                break
        recent.append(x := proposal)
    blew_up = ending is not None and ending[0] == "diverged"
    if not blew_up and residuals[-1] <= fit and diagnosis.fits_small_rows(metered, x, fit):
        ending = diagnosis.fitted(problem, x, residuals)
    ending = ending or diagnosis.stuck(problem, recent, residuals)
    ending = ending or diagnosis.out_of_steps(problem, residuals)
    yield Run(problem, x, len(residuals) - 1, *ending, recorder.histories)


def _iterates_of(solver: Solver, problem: Problem, x: Array, seed: Seed) -> Iterator[Array]:
    if isinstance(solver, type):
        raise TypeError(f"solver must be an instance: write {solver.__name__}() with brackets.")
    iterates = solver(problem, x, stream(seed, "solver")) if callable(solver) else None
    if not isinstance(iterates, Iterator):
        raise TypeError("solver must be a generator solver(problem, x, rng) that yields iterates.")
    return iterates


def _as_iterate(proposal: ArrayLike, like: Array) -> Array:
    x = np.array(proposal)  # a copy, since the solver may go on to change its own
    if x.shape != like.shape:
        raise ValueError(f"The solver yielded shape {x.shape}, but x has shape {like.shape}.")
    return x


class _Recorder:
    """Appends each iterate's measurements to the histories."""

    def __init__(self, problem: MeteredProblem, probes: Mapping[str, Probe], fit: float) -> None:
        built_in = ["residual", "passes", "alpha", "beta"]
        if taken := set(built_in) & set(probes):
            raise ValueError(f"record cannot use the built-in name {taken.pop()!r}.")
        self.histories: dict[str, list] = {name: [] for name in [*built_in, *probes]}
        self._problem, self._probes, self._fit = problem, probes, fit
        self._y_norm = norm(problem.y)
        self._true_norm = 0.0 if problem.x_true is None else norm(problem.x_true)

    def accept(self, x: Array, ceiling: float) -> bool:
        """Record x, unless its residual is NaN or reaches `ceiling`."""
        problem, histories = self._problem, self.histories
        residual = norm(squared_modulus(problem.observe(x)) - problem.y) / self._y_norm
        if residual <= self._fit and problem.is_estimate:  # never take a solver's word for a fit
            residual = norm(squared_modulus(problem.observe(x, True)) - problem.y) / self._y_norm
        if not residual < ceiling:
            return False
        histories["residual"].append(residual)
        histories["passes"].append(problem.passes)
        if (x_true := problem.x_true) is not None:
            alpha = np.vdot(x_true, x).item() / self._true_norm**2
            histories["alpha"].append(abs(alpha) if problem.is_complex else alpha.real)
            histories["beta"].append(norm(x - alpha * x_true) / self._true_norm)
        for name, probe in self._probes.items():
            histories[name].append(probe(copy(problem), x))  # looking is not the solver's work
        return True
