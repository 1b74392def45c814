"""The one loop: it records and stops a run, whatever the objective and the solver."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from prviz.base.arguments import Array, real_number, whole_number
from prviz.base.randomness import Seed, stream
from prviz.core.descent import GradientDescent
from prviz.core.geometry import alpha_beta
from prviz.core.objective import Objective
from prviz.core.run import Run
from prviz.core.solver import Solver
from prviz.core.starts import Init, start
from prviz.core.stopping import BLOW_UP, CHECK_EVERY, PATIENCE, Ending, ProgressCheck

Probe = Callable[[Any, Array], Any]
Probes = Mapping[str, Probe]

_BUILT_IN = ("residual", "loss", "passes", "alpha", "beta")


def solve(
    problem: Objective,
    solver: Solver | None = None,
    init: Init = "random",
    max_steps: int = 2000,
    tol: float = 1e-8,
    seed: Seed = None,
    *,
    record: Probes | None = None,
    progress: bool = False,
) -> Run:
    """Run a solver until it converges, stops improving or runs out of steps.

    Parameters
    ----------
    problem : Problem, or your own Objective
    solver : callable, optional
        ``solver(problem, x, rng)`` yields iterates. The default is ``GradientDescent()``.
    init : str, (n,) array or callable
        The name of a start, x⁰ itself, or ``init(problem, rng)``, such as `StartAt`.
    tol : float
        Stop once the residual is this small; for a `Problem` that is ‖|Ax|² − y‖/‖y‖. With 0,
        only divergence ends the run early.
    seed : int or Generator, optional
        Seeds the start and the solver, independently of a problem drawn from the same seed.
    record : dict, optional
        ``{name: probe(problem, x)}``, evaluated at each step and read by ``run.history(name)``.
    progress : bool
        Show a progress bar.

    Examples
    --------
    >>> problem = pv.Problem.synthetic(n=100, m=1000, seed=0)
    >>> pv.solve(problem, pv.GradientDescent(step_size=0.1), seed=0).status
    'converged'
    """
    loop = _Loop(problem, solver, init, max_steps, tol, seed, record or {})
    steps = loop.steps()
    if progress:
        from tqdm.auto import tqdm

        steps = tqdm(steps, total=max_steps, unit="step")
    for _ in steps:
        pass
    return loop.finished_run()


def iterate(
    problem: Objective,
    solver: Solver | None = None,
    init: Init = "random",
    max_steps: int = 2000,
    tol: float = 1e-8,
    seed: Seed = None,
    *,
    record: Probes | None = None,
) -> Iterator[Run]:
    """Yield a `Run` at the start and after every step. All but the last have status "running".

    It takes the arguments of `solve`, and its last run is the one that `solve` returns.

    >>> for run in pv.iterate(problem, max_steps=100):
    ...     if run.error[-1] < 0.5:
    ...         break
    """
    loop = _Loop(problem, solver, init, max_steps, tol, seed, record or {})
    for step in loop.steps():
        yield Run(problem, loop.x, step, "running", "Running…", loop.histories)
    yield loop.finished_run()


class _Loop:
    """The state of one run."""

    def __init__(
        self,
        problem: Objective,
        solver: Solver | None,
        init: Init,
        max_steps: int,
        tol: float,
        seed: Seed,
        probes: Probes,
    ) -> None:
        if not isinstance(problem, Objective):
            raise TypeError(
                "problem must be a pv.Problem, or an instance of your own subclass of "
                f"pv.Objective, not {type(problem).__name__}."
            )
        for name in probes.keys() & _BUILT_IN:
            raise ValueError(f"record cannot use the built-in name {name!r}.")
        self._max_steps = whole_number("max_steps", max_steps, least=0)
        self._tol = real_number("tol", tol, least=0)
        self._problem, self._probes = problem, probes
        self._monitor = monitor = problem.monitor(self._tol)
        self._ending: Ending = "out of steps"
        self.histories: dict[str, list] = {name: [] for name in [*_BUILT_IN, *probes]}
        self.histories["residual"] = monitor.residuals
        self._progress = ProgressCheck(monitor.residuals)
        self._recent: deque[Array] = deque(maxlen=3)
        self._x_true = None if problem.x_true is None else np.asarray(problem.x_true)
        self._metered = monitor.metered()
        monitor.solver = solver = solver or GradientDescent()
        x = start(self._metered, init, seed)
        with np.errstate(all="ignore"):
            if not self._record(x, ceiling=math.inf):
                raise ValueError("The loss is not finite at the start. Is init too large?")
        self._iterates = _iterates_of(solver, self._metered, x.copy(), seed)

    @property
    def x(self) -> Array:
        return self._recent[-1]

    def steps(self) -> Iterator[int]:
        """Yield the number of each iterate from which the run goes on, then take a step."""
        monitor = self._monitor
        ceiling = BLOW_UP * max(monitor.residuals[0], 1)
        for step in range(self._max_steps):
            is_due = step % CHECK_EVERY == 0
            # With tol=0 nothing stops the run, but the verdict needs the checks of its last steps.
            is_needed = self._tol or (is_due and step + 2 * PATIENCE >= self._max_steps)
            ending = self._ending_now(check_progress=is_due) if is_needed else None
            if ending and self._tol:
                self._ending = ending
                return
            yield step
            with np.errstate(all="ignore"):  # overflow is reported as divergence
                proposal = next(self._iterates, None)
                if proposal is None:
                    self._ending = "at rest" if monitor.stops_itself else "out of steps"
                    break
                if not self._record(_as_iterate(proposal, self.x), ceiling):
                    self._ending = "diverged"
                    return
        self._ending = self._ending_now(check_progress=True) or self._ending

    def finished_run(self) -> Run:
        verdict = self._monitor.verdict(self._ending, self.x)
        steps = len(self._monitor.residuals) - 1
        return Run(self._problem, self.x, steps, histories=self.histories, **vars(verdict))

    def _ending_now(self, check_progress: bool) -> Ending | None:
        monitor = self._monitor
        if monitor.is_solved(self.x):
            return "within tolerance"
        if check_progress and not monitor.stops_itself:
            return self._progress.ending(self._recent, monitor.has_step_size)
        return None

    def _record(self, x: Array, ceiling: float) -> bool:
        """Make x the latest iterate, unless its residual is NaN or reaches `ceiling`."""
        monitor, histories = self._monitor, self.histories
        residual, loss = monitor.measure(x)
        if not residual < ceiling:
            return False
        self._recent.append(x)
        histories["residual"].append(residual)
        histories["loss"].append(loss)
        histories["passes"].append(monitor.passes)
        if self._x_true is not None:
            alpha, beta = alpha_beta(x, self._x_true)
            histories["alpha"].append(alpha)
            histories["beta"].append(beta)
        for name, probe in self._probes.items():
            state = vars(monitor).copy()
            histories[name].append(probe(self._metered, x))
            vars(monitor).update(state)  # looking is not the solver's work
        return True


def _iterates_of(solver: Solver, problem: Objective, x: Array, seed: Seed) -> Iterator[Array]:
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
