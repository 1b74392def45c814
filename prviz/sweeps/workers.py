"""Run trials here or on workers, so that neither the place nor a crash changes the rest."""

import pickle
import sys
import time
import uuid
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import closing, suppress
from functools import partial
from itertools import islice
from typing import Any

from prviz.base.browser import IN_BROWSER
from prviz.sweeps.trial import Failure, Index, Task, Value, one_blas_thread, run_trial

Outcomes = Generator[tuple[Index, Value | Failure], None, None]

_SHORTEST_BATCH = 0.1  # seconds; a quicker batch spends too much of its time in transit
_PATIENCE = 5  # seconds without a result, after which a cluster is asked if it still has workers
_RESTART = 45  # seconds that a cluster with no worker has to start one, before the sweep stops


def outcomes(
    fn: Callable[..., Any], tasks: Iterator[Task], n_jobs: int | None, batches: bool
) -> Outcomes:
    """Yield each task's outcome as it arrives. Without `batches`, workers hold none back."""
    if n_jobs is None and "joblib" not in sys.modules:  # so no `parallel_config` is in force
        n_jobs = 1
    if n_jobs == 1 or IN_BROWSER:  # a browser cannot start workers
        yield from (run_trial(fn, task) for task in tasks)
        return
    from joblib.parallel import get_active_backend

    backend, _ = get_active_backend()
    if type(backend).__name__ == "DaskDistributedBackend":
        run = partial(_on_dask, fn, backend, batches)
    else:
        run = partial(_on_joblib, fn, n_jobs, batches)
    unanswered: dict[Index, Task] = {}

    def dispatch(tasks: Iterator[Task]) -> Outcomes:
        with closing(run(unanswered.setdefault(task.index, task) for task in tasks)) as arrivals:
            for index, outcome in arrivals:
                del unanswered[index]
                yield index, outcome

    while True:
        yield from dispatch(tasks)
        if not unanswered:
            return
        # A dead worker takes other trials with it. Run alone, only the one that killed it fails.
        for index, task in list(unanswered.items()):
            yield from dispatch(iter([task]))
            if unanswered.pop(index, None):
                yield index, Failure(index, "The worker crashed or ran out of memory")


def _on_joblib(
    fn: Callable[..., Any], n_jobs: int | None, batches: bool, tasks: Iterator[Task]
) -> Outcomes:
    """Stops early if a worker dies."""
    from joblib import Parallel, delayed

    parallel = Parallel(
        n_jobs,
        return_as="generator_unordered",
        batch_size="auto" if batches else 1,
        mmap_mode="c",  # large arrays stay writable, as they are with one worker
    )
    try:
        with one_blas_thread:  # workers that are threads may lack the right to set the limit
            yield from parallel(delayed(run_trial)(fn, task) for task in tasks)
    except BrokenExecutor as error:
        if error.__cause__:  # no crash: the workers could not load fn
            raise


def _on_dask(
    fn: Callable[..., Any], backend: Any, batches: bool, tasks: Iterator[Task]
) -> Outcomes:
    """Skips a batch that kills its worker. Through joblib, any batch that errs would hang."""
    import cloudpickle
    from distributed import KilledWorker, wait

    client, size = backend.client, 1
    running: set = set()
    try:
        while True:
            window = 2 * max(1, sum(client.nthreads().values()))
            while len(running) < window:
                batch = list(islice(tasks, size))
                if not batch:
                    break
                # Loaded inside the task, since a worker that cannot load a task itself shuts down.
                job = cloudpickle.dumps(partial(_run_batch, fn, batch, uuid.uuid4().hex))
                call = partial(lambda job: pickle.loads(job)(), job)
                running.add(client.submit(call, pure=False, **backend.submit_kwargs))
            if not running:
                return
            try:
                ended, running = wait(running, _PATIENCE, return_when="FIRST_COMPLETED")
            except TimeoutError:
                client.wait_for_workers(1, max(_RESTART, backend.wait_for_workers_timeout or 0))
                continue
            for future in ended:
                with suppress(KilledWorker):
                    results, seconds = future.result()
                    if batches and seconds < _SHORTEST_BATCH:
                        size = max(size, 2 * len(results))
                    yield from results
    finally:
        client.cancel(list(running))


def _run_batch(fn: Callable[..., Any], batch: list[Task], name: str) -> tuple[list, float]:
    """The outcomes and their seconds. None of them if the batch has already killed a worker.

    Dask would try it on three more workers, which can end a small cluster.
    """
    from distributed import Event

    is_running = Event(name)
    if is_running.is_set():
        return [], 0
    is_running.set()
    began = time.perf_counter()
    results = [run_trial(fn, task) for task in batch]
    seconds = time.perf_counter() - began
    is_running.clear()
    return results, seconds
