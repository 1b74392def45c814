"""Run trials, here or through joblib, so that neither the place nor a failure changes the rest."""

import reprlib
import sys
import threading
import traceback
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack
from numbers import Real
from typing import Any

import numpy as np

from prviz.sweeps.result import Failure, Index

Task = tuple[Index, dict[str, Any]]
Outcome = tuple[Index, float | Failure]


class _OneBlasThread:
    """Holds BLAS to one thread while any trial runs, since its rounding depends on the count."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._restore = ExitStack()
        self._running = self._modules = 0

    def __enter__(self) -> None:
        import scipy.linalg  # noqa: F401  (its own BLAS would escape if a trial loaded it first)
        from threadpoolctl import ThreadpoolController

        with self._lock:
            if self._modules != len(sys.modules):  # the search for libraries is slow
                self._libraries, self._modules = ThreadpoolController(), len(sys.modules)
            # A limit may bind one thread or all, so each sets it and the last to leave restores.
            limit = self._libraries.limit(limits=1, user_api="blas")
            if not self._running:
                self._restore.enter_context(limit)
            self._running += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._running -= 1
            if not self._running:
                self._restore.close()


one_blas_thread = _OneBlasThread()


def run_trial(fn: Callable[..., Any], task: Task) -> Outcome:
    index, arguments = task
    with one_blas_thread:
        try:
            return index, _as_number(fn(**arguments))
        except (Exception, SystemExit) as error:
            return index, Failure(index, f"{type(error).__name__}: {error}", traceback.format_exc())


def _as_number(value: Any) -> float:
    if isinstance(value, np.ndarray | np.generic) and value.size == 1:
        value = value.item()
    if not isinstance(value, Real):
        raise TypeError(f"fn must return one real number, but returned {reprlib.repr(value)}")
    return float(value)


def outcomes(
    fn: Callable[..., Any], tasks: Iterator[Task], n_jobs: int | None, batches: bool
) -> Generator[Outcome, None, None]:
    """Yield each task's outcome as it arrives. Without `batches`, workers hold none back."""
    if n_jobs == 1:
        yield from (run_trial(fn, task) for task in tasks)
        return
    in_flight: dict[Index, Task] = {}

    def dispatch(tasks: Iterator[Task]) -> Iterator[Outcome]:
        from joblib import Parallel, delayed

        parallel = Parallel(
            n_jobs,
            return_as="generator_unordered",
            batch_size="auto" if batches else 1,
            mmap_mode="c",  # large arrays stay writable, as they are with one worker
        )
        calls = (delayed(run_trial)(fn, in_flight.setdefault(task[0], task)) for task in tasks)
        with one_blas_thread:  # workers that are threads may lack the right to set the limit
            for outcome in parallel(calls):
                del in_flight[outcome[0]]
                yield outcome

    while True:
        try:
            yield from dispatch(tasks)
            return
        except BrokenExecutor as error:
            if error.__cause__ or not in_flight:  # no crash: the workers could not load fn
                raise
        # A dead worker takes every running trial with it. One at a time, the culprit shows itself.
        for index, task in list(in_flight.items()):
            try:
                yield from dispatch(iter([task]))
            except BrokenExecutor as error:
                del in_flight[index]
                yield index, Failure(index, "The worker crashed or ran out of memory", str(error))
