"""One run at a hundred times the paper's size, where A itself would take 1.6 TB."""

import sys
import time
from collections.abc import Iterator

import psutil

import prviz as pv
from benchmarks.harness import Row

N, M, SEED = 100_000, 2_000_000, 500
TOL = 5e-5  # the error is about 1.3 times the residual that this bounds


def peak_gigabytes() -> float:
    """The most memory that this process has had resident."""
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset / 1e9
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


def measure() -> Iterator[Row]:
    began = time.perf_counter()
    problem = pv.Problem.synthetic(N, M, "gaussian-lazy", seed=SEED)
    run = pv.solve(problem, pv.GradientDescent(0.1), "random", 400, TOL, SEED, progress=True)
    job = f"n = {N:,}, m = 20n, {run.steps} steps"
    yield Row(f"{job}: time", time.perf_counter() - began, "s")
    yield Row(f"{job}: peak memory", peak_gigabytes(), "GB", at_most=4)
    yield Row(f"{job}: error", run.error[-1], "", at_most=1e-4)
