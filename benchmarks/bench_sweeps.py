"""Sweeps: the gain from a second worker, and the cost of the bookkeeping."""

import itertools
import tempfile
from collections import deque
from functools import partial
from pathlib import Path

from joblib import Parallel, delayed

import prviz as pv
from benchmarks.harness import Row, milliseconds
from prviz.sweeps import iterate_sweep, sweep

BLAS_THREADS = 1
GRID = {"ratio": [4, 6, 8, 10]}

quiet_sweep = partial(sweep, grid=GRID, seed=41, progress=False)


def final_error(ratio, seed):
    problem = pv.Problem.synthetic(n=200, m=200 * ratio, seed=seed)
    return pv.solve(problem, max_steps=300, tol=0, seed=seed).error[-1]


def nothing(ratio, seed):
    return seed % 2


def bare_joblib(trials):
    cells = itertools.product(range(trials), GRID["ratio"])
    return Parallel(2)(delayed(final_error)(ratio, seed) for seed, ratio in cells)


def workers():
    def timed(trials, n_jobs, **options):
        job = partial(quiet_sweep, final_error, trials=trials, n_jobs=n_jobs, **options)
        return milliseconds(job, repeats=1)

    quiet_sweep(nothing, n_jobs=1)
    one = timed(100, n_jobs=1)
    yield Row("400 solves, 2 workers against 1, start-up included", timed(100, 2), baseline=one)
    yield Row("400 solves, 2 workers against 1", two := timed(100, 2), baseline=one, speedup=1.7)
    with tempfile.TemporaryDirectory() as folder:
        saved = timed(100, 2, checkpoint=Path(folder, "sweep.jsonl"))
    yield Row("400 solves with a checkpoint, 2 workers against 1", saved, baseline=one, speedup=1.7)
    yield Row("40 solves, 2 workers against 1", timed(10, 2), baseline=timed(10, 1))
    bare = milliseconds(partial(bare_joblib, 100), repeats=1)
    yield Row("400 solves on 2 workers, against bare joblib", two, baseline=bare)


def bookkeeping(trials):
    count = trials * len(GRID["ratio"])

    def row(job, call, repeats=3):
        return Row(
            f"{job}, per trial of {count:,}", 1000 * milliseconds(call, repeats) / count, "µs"
        )

    empty = partial(quiet_sweep, nothing, trials=trials, n_jobs=1)
    yield row("Empty sweep", empty)
    yield row("Live snapshots", lambda: deque(iterate_sweep(nothing, GRID, trials), maxlen=1))
    with tempfile.TemporaryDirectory() as folder:
        saved = partial(empty, checkpoint=Path(folder, "sweep.jsonl"))
        yield row("Empty sweep with a checkpoint", saved, repeats=1)
        yield row("Resuming", saved)
    result = empty()
    yield row("Intervals and CSV", lambda: (result.interval(), result.to_csv()))


def measure():
    yield from workers()
    for trials in (250, 2500):
        yield from bookkeeping(trials)
