"""The one loop: it records and stops a run, whatever the objective and the solver."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from prviz.base.arguments import Array, real_number, whole_number
from prviz.base.randomness import Seed, stream
from prviz.core.descent import GradientDescent
from prviz.core.history import BUILT_IN, Histories, Stretch
from prviz.core.objective import Objective
from prviz.core.run import Run
from prviz.core.solver import Solver
from prviz.core.starts import Init, start
from prviz.core.stopping import BLOW_UP, CHECK_EVERY, PATIENCE, Ending, ProgressCheck

Probe = Callable[[Any, Array], Any]
Probes = Mapping[str, Probe]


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
    loop = Loop(problem, solver, init, max_steps, tol, seed, record)
    stretches = None if record or progress else loop.monitor.stretches(solver, loop.x)
    steps: Iterable[int] = range(loop.max_steps)
    if progress:
        from tqdm.auto import tqdm

        steps = tqdm(steps, unit="step")
    with np.errstate(all="ignore"):  # overflow is reported as divergence
        for _ in steps:
            if loop.ending:
                break
            if stretches:
                loop.follow(next(stretches))
            else:
                loop.step()
    return loop.run()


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
    loop = Loop(problem, solver, init, max_steps, tol, seed, record)
    step = np.errstate(all="ignore")(loop.step)  # but not the caller's own work between steps
    while not loop.ending:
        yield loop.run()
        step()
    yield loop.run()


class Loop:
    """The state of one run, from the arguments of `solve`. It goes on until `ending` is set."""

    def __init__(
        self,
        problem: Objective,
        solver: Solver | None,
        init: Init,
        max_steps: int,
        tol: float,
        seed: Seed,
        probes: Probes | None = None,
    ) -> None:
        if not isinstance(problem, Objective):
            raise TypeError(
                "problem must be a pv.Problem, or an instance of your own subclass of "
                f"pv.Objective, not {type(problem).__name__}."
            )
        self.problem, self._probes = problem, probes or {}
        for name in self._probes.keys() & BUILT_IN:
            raise ValueError(f"record cannot use the built-in name {name!r}.")
        self.max_steps = whole_number("max_steps", max_steps, least=0)
        self._tol = real_number("tol", tol, least=0)
        self.monitor = monitor = problem.monitor(self._tol)
        self._metered = monitor.metered()
        self._histories = Histories(monitor.residuals, problem.x_true, self._probes)
        self._progress = ProgressCheck(monitor.residuals)
        self._recent: deque[Array] = deque(maxlen=3)
        self._steps = -1  # the start will be step 0
        self.ending: Ending | None = None

        monitor.solver = solver = solver or GradientDescent()
        x = start(self._metered, init, seed)
        with np.errstate(all="ignore"):
            residual, loss = monitor.measure(x)
            if not math.isfinite(residual):
                raise ValueError("The loss is not finite at the start. Is init too large?")
            self._ceiling = BLOW_UP * max(residual, 1)
            self._accept(x, residual, loss)
        self._iterates = _iterates_of(solver, self._metered, x.copy(), seed)

    @property
    def x(self) -> Array:
        return self._recent[-1]

    def step(self) -> None:
        """Ask the solver for its next iterate."""
        proposal = next(self._iterates, None)
        if proposal is None:
            is_done = self.monitor.stops_itself
            self.ending = self._ending_now() or ("at rest" if is_done else "out of steps")
            return
        x = np.array(proposal)  # a copy, since the solver may go on to change its own
        if x.shape != self.x.shape:
            raise ValueError(f"The solver yielded shape {x.shape}, but x has shape {self.x.shape}.")
        residual, loss = self.monitor.measure(x)
        self._accept(x, residual, loss)

    def follow(self, stretch: Stretch) -> None:
        """Take steps that were worked out ahead, in place of the solver's, until the run ends."""
        iterates, residuals, losses = stretch
        first = 0
        while first < len(iterates) and not self.ending:
            until_check = CHECK_EVERY - self._steps % CHECK_EVERY
            last = min(first + until_check, first + self.max_steps - self._steps, len(iterates)) - 1
            if self._are_ordinary(residuals[first:last]):
                self._record(stretch, first, last)
                first = last
            self.monitor.passes += 1
            self._accept(iterates[first], residuals[first], losses[first])
            first += 1

    def _are_ordinary(self, residuals: list[float]) -> bool:
        """Whether none of these can end the run between checks. A sum, since `max` hides a NaN."""
        if not residuals or not sum(residuals) < self._ceiling:
            return False
        return not self._tol or min(residuals) > self.monitor.tol

    def _record(self, stretch: Stretch, first: int, last: int) -> None:
        """Record at once the steps from `first` up to `last`, to which no stopping rule applies."""
        monitor, count = self.monitor, last - first
        passes = [monitor.passes + step for step in range(1, count + 1)]
        self._steps, monitor.passes = self._steps + count, passes[-1]
        self._recent.extend(stretch.iterates[max(first, last - 2) : last])
        self._histories.extend(stretch, slice(first, last), passes)

    def _accept(self, x: Array, residual: float, loss: float) -> None:
        """Record the next iterate, and apply the stopping rules."""
        monitor = self.monitor
        if not residual < self._ceiling:  # or is NaN
            self.ending = "diverged"
            return
        self._steps += 1
        self._recent.append(x)
        self._histories.append(x, residual, loss, monitor.passes)
        if self._probes:
            self._probe(x)
        is_due = self._steps % CHECK_EVERY == 0
        if self._steps == self.max_steps:
            self.ending = self._ending_now() or "out of steps"
        elif self._tol and (is_due or residual <= monitor.tol):
            self.ending = self._ending_now(check_progress=is_due)
        elif is_due and self._steps + 2 * PATIENCE >= self.max_steps:
            self._ending_now()  # with tol=0 nothing stops the run, but its verdict needs these

    def run(self) -> Run:
        """The run so far, with its verdict if it has ended."""
        x = self.x.copy()  # the caller's to change
        if not self.ending:
            return Run(self.problem, x, self._steps, "running", "Running…", self._histories)
        verdict = self.monitor.verdict(self.ending, x)
        return Run(self.problem, x, self._steps, histories=self._histories, **vars(verdict))

    def _ending_now(self, check_progress: bool = True) -> Ending | None:
        monitor = self.monitor
        if monitor.residuals[-1] <= monitor.tol and monitor.confirms_solution(self.x):
            return "within tolerance"
        if check_progress and not monitor.stops_itself:
            return self._progress.ending(self._recent, monitor.has_step_size)
        return None

    def _probe(self, x: Array) -> None:
        for name, probe in self._probes.items():
            state = vars(self.monitor).copy()
            self._histories[name].append(probe(self._metered, x))
            vars(self.monitor).update(state)  # looking is not the solver's work


def _iterates_of(solver: Solver, problem: Objective, x: Array, seed: Seed) -> Iterator[Array]:
    if isinstance(solver, type):
        raise TypeError(f"solver must be an instance: write {solver.__name__}() with brackets.")
    iterates = solver(problem, x, stream(seed, "solver")) if callable(solver) else None
    if not isinstance(iterates, Iterator):
        raise TypeError("solver must be a generator solver(problem, x, rng) that yields iterates.")
    return iterates
