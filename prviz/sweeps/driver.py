"""The sweep: check the request, take what a checkpoint holds, and run the rest round by round."""

import inspect
import math
import os
import secrets
import warnings
from bisect import insort
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Any

import numpy as np

from prviz.base.arguments import whole_number
from prviz.base.memory import require_memory
from prviz.base.randomness import Seed
from prviz.sweeps.checkpoint import Checkpoint
from prviz.sweeps.result import Failure, Index, SweepResult
from prviz.sweeps.workers import outcomes

Grid = Mapping[str, Iterable[Any]]

_COPIED_PER_TRIAL = 5000  # a snapshot copies the values, so a larger sweep yields less often


class FailedTrialsWarning(UserWarning):
    """Some trials of a sweep gave no number."""


def sweep(
    fn: Callable[..., Any],
    grid: Grid,
    trials: int = 20,
    seed: Seed = 0,
    n_jobs: int | None = None,
    checkpoint: str | os.PathLike | None = None,
    progress: bool = True,
) -> SweepResult:
    """Call ``fn(**cell, seed=...)`` `trials` times in every cell of a grid.

    Parameters
    ----------
    fn : callable
        Returns one number, or a bool. It must take all its randomness from its int `seed`.
    grid : dict
        ``{name: values}``. The cells are all combinations.
    n_jobs : int, optional
        Workers, with −1 for every core. The default is joblib's: one, or those of the enclosing
        ``joblib.parallel_config``. The values do not depend on it.
    checkpoint : path, optional
        A file that records each finished trial. The same call resumes from it.

    Warns
    -----
    FailedTrialsWarning
        If trials fail. Their values are NaN, and ``result.failures`` says why.
    """
    from tqdm.auto import tqdm

    with closing(iterate_sweep(fn, grid, trials, seed, n_jobs, checkpoint)) as snapshots:
        result = next(snapshots)
        done = result.finished
        with tqdm(
            total=result.values.size, initial=done, unit="trial", disable=not progress
        ) as bar:
            for result in snapshots:
                if result.failures:
                    bar.set_postfix(failed=len(result.failures), refresh=False)
                if progress:
                    bar.update(result.finished - bar.n)
    if result.failures:
        first = result.failures[0]
        warnings.warn(
            f"{len(result.failures):,} of {result.values.size:,} trials failed, and means leave "
            f"them out; see result.failures. The first, at {result.arguments(*first.index)}: "
            f"{first.error}",
            FailedTrialsWarning,
            stacklevel=2,
        )
    return result


def iterate_sweep(
    fn: Callable[..., Any],
    grid: Grid,
    trials: int = 20,
    seed: Seed = 0,
    n_jobs: int | None = 1,
    checkpoint: str | os.PathLike | None = None,
) -> Generator[SweepResult, None, None]:
    """Like `sweep`, but yield the result before any trial runs and again as trials finish.

    Every cell gets its first trial before any gets its second. With one worker, trials run only
    while the caller waits for the next result, so abandoning the generator leaves nothing running.
    """
    if seed is None and checkpoint is not None:
        raise ValueError("A sweep with a checkpoint needs a seed, or it could not be resumed.")
    seed = secrets.randbits(32) if seed is None else whole_number("seed", seed, least=0)
    n_jobs = _as_workers(n_jobs)
    axes = _as_axes(grid)
    _require_accepts(fn, axes)
    shape = (*map(len, axes.values()), whole_number("trials", trials))
    require_memory(32 * math.prod(shape), "This sweep", "Use a coarser grid or fewer trials.")
    live = SweepResult(axes, np.full(shape, np.nan), seed)
    failures: list[Failure] = []

    def take(index: Index, outcome: float | Failure) -> None:
        if isinstance(outcome, Failure):
            insort(failures, outcome)
        elif math.isnan(outcome):
            insort(failures, Failure(index, "fn returned NaN"))
        else:
            live.values[index] = outcome

    with ExitStack() as stack:
        book = None
        ended = np.zeros(shape, dtype=bool)
        if checkpoint is not None:
            book = stack.enter_context(closing(Checkpoint(checkpoint, fn, axes, seed)))
            for index, value in book.finished(shape):
                if not ended[index]:
                    ended[index] = True
                    take(index, value)

        def snapshot() -> SweepResult:
            return replace(live, values=live.values.copy(), failures=tuple(failures))

        yield snapshot()
        tasks = ((index, live.arguments(*index)) for index in _rounds(shape) if not ended[index])
        left, stride = int((~ended).sum()), math.ceil(ended.size / _COPIED_PER_TRIAL)
        arrivals = outcomes(fn, tasks, n_jobs if left else 1, batches=book is None)
        for index, outcome in stack.enter_context(closing(arrivals)):
            if book and not isinstance(outcome, Failure):  # an error may be transient: try again
                book.record(index, outcome)
            take(index, outcome)
            if (left := left - 1) % stride == 0:
                yield snapshot()


def _rounds(shape: Index) -> Iterator[Index]:
    return ((*cell, trial) for trial in range(shape[-1]) for cell in np.ndindex(shape[:-1]))


def _as_workers(n_jobs: int | None) -> int | None:
    if n_jobs is None:
        return None
    try:
        return -whole_number("n_jobs", -n_jobs) if n_jobs < 0 else whole_number("n_jobs", n_jobs)
    except (TypeError, ValueError):
        raise ValueError(
            f"n_jobs must be a number of workers, or -1 for every core, not {n_jobs!r}."
        ) from None


def _as_axes(grid: Grid) -> dict[str, tuple]:
    if not isinstance(grid, Mapping) or not all(isinstance(name, str) for name in grid):
        raise TypeError("grid must map parameter names to values, as in {'ratio': [2, 4, 8]}.")
    if "seed" in grid:
        raise ValueError("grid cannot contain 'seed': each trial gets its own. Set trials instead.")
    axes = {}
    for name, values in grid.items():
        if isinstance(values, str | set | frozenset | Mapping) or not np.iterable(values):
            raise TypeError(f"grid[{name!r}] must be a list of values, even if there is only one.")
        axes[name] = tuple(v.item() if isinstance(v, np.generic) else v for v in values)
        if not axes[name]:
            raise ValueError(f"grid[{name!r}] is empty.")
    return axes


def _require_accepts(fn: Callable[..., Any], axes: Mapping[str, tuple]) -> None:
    keywords = [*axes, "seed"]
    try:
        inspect.signature(fn, follow_wrapped=False).bind(**dict.fromkeys(keywords))
    except TypeError as error:
        raise TypeError(f"fn is called with the keywords {keywords}, but: {error}.") from None
    except ValueError:  # compiled callables have no signature to check
        pass
