"""The sweep: check the request, take what a checkpoint holds, and run the rest round by round."""

import inspect
import math
import os
import secrets
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from typing import Any

import numpy as np

from prviz.base.arguments import Array, whole_number
from prviz.base.randomness import Seed
from prviz.base.warn import warn_caller
from prviz.sweeps.checkpoint import Checkpoint
from prviz.sweeps.grid import Grid, Plan, as_axes, as_shared
from prviz.sweeps.replay import require_same_values
from prviz.sweeps.result import Collector, SweepResult
from prviz.sweeps.sharing import SCALARS
from prviz.sweeps.trial import Failure, Task
from prviz.sweeps.workers import outcomes

_COPIED_PER_TRIAL = 5000  # a snapshot copies the values, so a larger sweep yields less often
_FIRST_WATCHED = 16  # trials that are all checked for changes to shared objects


class FailedTrialsWarning(UserWarning):
    """Some trials of a sweep raised an error or gave NaN. `SweepResult.failures` lists them."""


def sweep(
    fn: Callable[..., Any],
    grid: Grid,
    trials: int = 20,
    seed: Seed = 0,
    n_jobs: int | None = None,
    checkpoint: str | os.PathLike | None = None,
    progress: bool = True,
    *,
    share_seeds: str | Iterable[str] = (),
    replays: int = 5,
) -> SweepResult:
    """Call ``fn(**cell, seed=...)`` `trials` times in every cell of a grid.

    Parameters
    ----------
    fn : callable
        Returns a number, a bool, or a dict of numbers, bools and labels. It must take all its
        randomness from its int `seed`, and change nothing that other trials use.
    grid : dict
        ``{name: values}``. The cells are all combinations.
    seed : int
        Fixes the seeds of all the trials.
    n_jobs : int, optional
        Workers, with −1 for every core. The default is joblib's: one, or those of the enclosing
        ``joblib.parallel_config``. The values do not depend on it.
    checkpoint : path, optional
        A file that records each finished trial. The same call resumes from it, and so does one
        with more trials, or with more values at the end of an axis.
    progress : bool
        Whether to show a progress bar.
    share_seeds : str or list of str
        By default every cell has its own seeds, so two solvers meet different problems. Along
        the axes named here, trial k has the same seed.
    replays : int
        How many of a checkpoint's trials to run again, to check that `fn` still gives their values.

    Returns
    -------
    SweepResult
        Trials that fail are NaN in it, and a `FailedTrialsWarning` quotes the first.

    Examples
    --------
    >>> def solved(ratio, seed):
    ...     problem = pv.Problem.synthetic(n=30, m=30 * ratio, seed=seed)
    ...     return pv.solve(problem, seed=seed).error[-1] < 1e-3
    >>> result = pv.sweep(solved, {"ratio": [2, 4, 8, 16]}, trials=10)
    >>> figure, threshold = result.plot(), result.crossing(0.5)
    """
    plan = _plan(fn, grid, trials, seed, checkpoint, share_seeds)
    with ExitStack() as stack:
        states = stack.enter_context(closing(_run(fn, plan, n_jobs, checkpoint, replays)))
        collector = next(states)
        bar = stack.enter_context(_progress_bar(collector)) if progress else None
        for _ in states:
            if bar is not None:
                if collector.failures:
                    bar.set_postfix(failed=len(collector.failures), refresh=False)
                bar.update()
    return _reported(collector.result())


def iterate_sweep(
    fn: Callable[..., Any],
    grid: Grid,
    trials: int = 20,
    seed: Seed = 0,
    n_jobs: int | None = 1,
    checkpoint: str | os.PathLike | None = None,
    *,
    share_seeds: str | Iterable[str] = (),
    replays: int = 5,
) -> Generator[SweepResult, None, None]:
    """Run ``fn(**cell, seed=...)`` over a grid, and yield a `SweepResult` as trials finish.

    The first result comes before any new trial runs, and every cell gets its first trial before
    any gets its second. With one worker, trials run only while the caller waits for the next
    result, so leaving the loop stops the sweep. `sweep` describes the parameters, but `n_jobs` is
    1 here by default, even inside ``joblib.parallel_config``.

    Examples
    --------
    >>> for partial in pv.sweeps.iterate_sweep(lambda k, seed: seed % k, {"k": [2, 3]}, 1000):
    ...     if partial.counts.min() == 10:
    ...         break
    """
    plan = _plan(fn, grid, trials, seed, checkpoint, share_seeds)
    total = math.prod(plan.shape)
    stride = math.ceil(total / _COPIED_PER_TRIAL)
    with closing(_run(fn, plan, n_jobs, checkpoint, replays)) as states:
        for count, collector in enumerate(states):
            if count == 0 or (total - collector.finished) % stride == 0:
                yield collector.result()
    _reported(collector.result())


def _run(
    fn: Callable[..., Any],
    plan: Plan,
    n_jobs: int | None,
    path: str | os.PathLike | None,
    replays: int,
) -> Generator[Collector, None, None]:
    """Yield the collector once it has what the checkpoint holds, and after each new trial."""
    n_jobs, replays = _as_workers(n_jobs), whole_number("replays", replays, least=0)
    collector, checkpoint = Collector(plan), None
    with ExitStack() as stack:
        if path is not None:
            checkpoint = stack.enter_context(closing(Checkpoint(path, fn, plan)))
            require_same_values(checkpoint, fn, plan, n_jobs, replays)
            checkpoint.record_grid()
            for index, value in checkpoint.recorded.items():
                collector.add(index, value)
        yield collector
        if collector.ended.all():
            return
        arrivals = outcomes(fn, _tasks(plan, collector.ended), n_jobs, batches=path is None)
        for index, outcome in stack.enter_context(closing(arrivals)):
            if checkpoint and not isinstance(outcome, Failure):  # an error may be transient
                checkpoint.record(index, outcome)
            collector.add(index, outcome)
            yield collector


def _tasks(plan: Plan, ended: Array) -> Iterator[Task]:
    """The trials that are left. Watching costs time, so only some are watched.

    They are the first few, then ever rarer ones, and the first to receive each object of the grid.
    """
    unseen = {id(v) for axis in plan.grid.values() for v in axis if type(v) not in SCALARS}
    left = (index for index in plan.rounds() if not ended[index])
    for count, index in enumerate(left):
        arguments = plan.arguments(index)
        received = unseen.intersection(map(id, arguments.values()))
        unseen -= received
        is_power_of_two = count.bit_count() == 1
        yield Task(index, arguments, count < _FIRST_WATCHED or is_power_of_two or bool(received))


def _plan(
    fn: Callable[..., Any],
    grid: Grid,
    trials: int,
    seed: Seed,
    checkpoint: object,
    share_seeds: str | Iterable[str],
) -> Plan:
    if seed is None and checkpoint is not None:
        raise ValueError("A sweep with a checkpoint needs a seed, or it could not be resumed.")
    if seed is None:
        seed = secrets.randbits(32)
    elif isinstance(seed, np.random.Generator):
        seed = int(seed.integers(2**32))
    trials = whole_number("trials", trials)
    axes = as_axes(grid, trials)
    _require_accepts(fn, [*axes, "seed"])
    return Plan(axes, trials, whole_number("seed", seed, least=0), as_shared(share_seeds, axes))


def _require_accepts(fn: Callable[..., Any], keywords: list[str]) -> None:
    try:
        inspect.signature(fn, follow_wrapped=False).bind(**dict.fromkeys(keywords))
    except TypeError as error:
        raise TypeError(f"fn is called with the keywords {keywords}, but: {error}.") from None
    except ValueError:  # compiled callables have no signature to check
        pass


def _as_workers(n_jobs: int | None) -> int | None:
    if n_jobs is None:
        return None
    try:
        return -whole_number("n_jobs", -n_jobs) if n_jobs < 0 else whole_number("n_jobs", n_jobs)
    except (TypeError, ValueError):
        raise ValueError(
            f"n_jobs must be a number of workers, or -1 for every core, not {n_jobs!r}."
        ) from None


def _progress_bar(collector: Collector) -> Any:
    from tqdm.auto import tqdm

    class Bar(tqdm):
        monitor_interval = 0  # the monitor is a thread, which a browser cannot start

    return Bar(total=collector.ended.size, initial=collector.finished, unit="trial", miniters=1)


def _reported(result: SweepResult) -> SweepResult:
    if result.failures:
        first = result.failures[0]
        warn_caller(
            f"{result.failed.sum():,} of {result.finished:,} trials failed, and means leave them "
            f"out; see result.failures. The first, at {result.arguments(*first.index)}: "
            f"{first.error}",
            FailedTrialsWarning,
        )
    return result
