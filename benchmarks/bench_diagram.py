"""The default phase diagram, beside a plain NumPy loop over as many runs."""

import itertools
import time
from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.harness import Row, milliseconds
from prviz.explorers import phase_transition

BLAS_THREADS = 1
SEEDS = range(300, 303)  # a new one each time, since the explorer keeps the grids it has filled
SIZES = (8, 16, 32, 64, 128)
RATIOS = (0.5, 1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10)


def plain_trial(rng, n, m):
    """Whether descent fits the data. It stops as soon as it does, or blows up."""
    A, (x_true, x) = rng.standard_normal((m, n)), rng.standard_normal((2, n))
    y = (A @ x_true) ** 2 / (x_true @ x_true)
    x, energy = x * np.sqrt(y.mean() / n), y @ y
    for _ in range(600):
        z = A @ x
        misfit = z * z - y
        squared_residual = misfit @ misfit / energy
        if not 1e-10 < squared_residual < 1e16:
            break
        x = x - 0.1 / m * (A.T @ (misfit * z))
    return squared_residual <= 1e-10


def plain_diagram(seed):
    rng = np.random.default_rng(seed)
    cells = itertools.product(range(10), SIZES, RATIOS)
    return [plain_trial(rng, n, round(ratio * n)) for _, n, ratio in cells]


def measure() -> Iterator[Row]:
    ours, plain, pauses = [], [], []
    for seed in SEEDS:
        times = [time.perf_counter()]
        times += (time.perf_counter() for _ in phase_transition.compute(seed=seed))
        ours.append(1000 * (times[-1] - times[0]))
        pauses.append(1000 * np.diff(times).max())
        plain.append(milliseconds(partial(plain_diagram, seed), repeats=1))
    yield Row("The default phase diagram, 550 runs", np.median(ours), "ms", np.median(plain), 1.5)
    yield Row("Its longest stretch without a pause", np.median(pauses), at_most=16)
