"""How closely the finite-ratio theory follows real runs, and what it costs."""

import time
from collections.abc import Callable, Iterator

import numpy as np

import prviz as pv
from benchmarks.harness import Row
from prviz import theory
from prviz.claims import trials

BLAS_THREADS = 1
FIRST_SEED = 70_000  # far from those of the tests and of `prviz check`'s reference samples


def repeat(trial: Callable[..., dict], runs: int, **setting: int) -> dict[str, np.ndarray]:
    results = [trial(seed, **setting) for seed in range(FIRST_SEED, FIRST_SEED + runs)]
    return {name: np.array([result[name] for result in results]) for name in results[0]}


def cpu_milliseconds(job: Callable[[], object]) -> float:
    start = time.process_time()
    job()
    return 1000 * (time.process_time() - start)


def costs() -> Iterator[Row]:
    def lazy_run(seed: int) -> None:
        problem = pv.Problem.synthetic(4000, 40_000, "gaussian-lazy", seed=seed)
        pv.solve(problem, pv.GradientDescent(0.1), pv.StartAt(0.2, 1), 250, tol=0, seed=seed)

    ours, theirs = [], []
    for seed in range(5):
        ours.append(cpu_milliseconds(lambda: theory.mean_field(0.2, 1, 10, steps=250)))
        theirs.append(cpu_milliseconds(lambda seed=seed: lazy_run(seed)))
    job = "250 steps of the mean field, against a lazy run at n = 4000"
    yield Row(job, np.median(ours), baseline=np.median(theirs), speedup=20)
    yield Row("Stage 1 for every n, m = 10n", cpu_milliseconds(lambda: theory.stage_one_law(10)))


def measure() -> Iterator[Row]:
    yield from costs()
    for n, ratio, runs, target in [
        (100, 10, 300, 0.06),
        (1000, 10, 150, 0.03),
        (150, 13, 60, 0.06),
    ]:
        gaps = repeat(trials.prediction, runs, n=n, ratio=ratio)
        job = f"largest gap in α or β, n = {n}, m = {ratio}n, {runs} runs"
        population = np.median(gaps["population_gap"])
        yield Row(f"median {job}", np.median(gaps["gap"]), "", population, at_most=target)
        yield Row(f"90% point of the {job}", np.quantile(gaps["gap"], 0.9, method="higher"), "")
    for n, ratio, runs in [(100, 10, 1000), (100, 20, 400), (300, 12, 100)]:
        share = repeat(trials.stability, runs, n=n, ratio=ratio)["foretold"].mean()
        job = f"fates foretold by the step limit, n = {n}, m = {ratio}n, {runs} runs"
        yield Row(job, 100 * share, "%", at_least=93)
    for ratio in (10, 20):
        for n, runs in [(100, 1000), (1000, 300), (4000, 150)]:
            measured = np.median(repeat(trials.first_stage, runs, n=n, ratio=ratio)["t_gamma"])
            predicted = theory.stage_one_quartiles(n, ratio)[1]
            job = f"median T_γ, n = {n}, m = {ratio}n: {predicted:.1f} predicted, "
            job += f"{measured:g} in {runs} runs"
            yield Row(job, 100 * abs(predicted / measured - 1), "%", at_most=10)
