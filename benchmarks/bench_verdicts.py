"""How far `recover`'s status and error bar can be trusted, over the zoo, with no x_true given."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from benchmarks.harness import Row
from benchmarks.zoo import FAMILIES, NOISES, WELL_POSED, attempt

BLAS_THREADS = 1
SEEDS = range(31000, 31015)
NOISY = ("additive", "photons", "proportional")


def measure() -> Iterator[Row]:
    outcomes = [attempt(*case) for case in product(FAMILIES, NOISES, SEEDS)]
    yield Row(f"{len(FAMILIES)} families of A × {len(NOISES)} noises", len(outcomes), "runs")
    false = [each.is_success and each.error > 0.3 for each in outcomes]
    yield Row("successes with error above 0.3", 100 * np.mean(false), "%", at_most=0.5)
    good = [each.is_success for each in outcomes if each.family in WELL_POSED and each.error < 0.05]
    job = f"of {len(good):,} well-posed runs with error under 0.05, successes"
    yield Row(job, 100 * np.mean(good), "%", at_least=97)
    noisy = [each for each in outcomes if each.is_success and each.noise in NOISY]
    close = [1 / 3 < each.run.uncertainty / each.error < 3 for each in noisy]
    job = f"of {len(noisy):,} noisy successes, error bars within a factor of 3"
    yield Row(job, 100 * np.mean(close), "%", at_least=90)
    blamed = [each.run.outliers.size > 0 for each in noisy]
    yield Row("of those, runs that set a good sample aside", 100 * np.mean(blamed), "%")
