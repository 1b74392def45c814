"""The paper's runs and theory, beside drawing A and running the plain NumPy loop."""

import itertools
from collections.abc import Callable, Iterator
from functools import partial

import joblib
import numpy as np

import prviz as pv
from benchmarks.harness import Row, milliseconds
from prviz import theory
from prviz.claims.retrieval import claims
from prviz.retrieval.operators.designs import fastest_gaussian

STEPS = 200
FIGURE_1 = (100, 200, 500, 800, 1000)
FIRST_SEED = 700
BLAS_THREADS = 1


def plain_descent(A, y, x, steps, m):
    for _ in range(steps):
        z = A @ x
        x = x - 0.1 / m * (A.T @ ((z * z - y) * z))
    return x


def recording_descent(A, y, x, x_true):
    """The plain loop, keeping the loss, α and β as a run does."""
    history, m = [], len(y)
    for _ in range(STEPS):
        z, alpha = A @ x, x @ x_true
        misfit = z * z - y
        history.append((misfit @ misfit / (4 * m), alpha, np.linalg.norm(x - alpha * x_true)))
        x = x - 0.1 / m * (A.T @ (misfit * z))
    return history


@np.errstate(all="ignore")  # a few of the smallest problems diverge
def plain_run(n, seed, record=False):
    rng = np.random.default_rng(seed)
    A, (x_true, x) = rng.standard_normal((10 * n, n)), rng.standard_normal((2, n))
    x_true, x = x_true / np.linalg.norm(x_true), x / np.sqrt(n)
    y = (A @ x_true) ** 2
    return recording_descent(A, y, x, x_true) if record else plain_descent(A, y, x, STEPS, 10 * n)


def our_run(n, design, seed):
    problem = pv.Problem.synthetic(n, 10 * n, design or fastest_gaussian(n, 10 * n), seed=seed)
    return pv.solve(problem, pv.GradientDescent(0.1), max_steps=STEPS, tol=0, seed=seed).error


def over_seeds(job: Callable[[int], object], repeats: int) -> float:
    """The median time over seeds, since a lazy run costs more the longer its Stage 1 is."""
    seeds = itertools.count(FIRST_SEED)
    return milliseconds(lambda: job(next(seeds)), repeats)


def stored_runs() -> Iterator[Row]:
    """Each seed goes through all three in turn, so that a slow moment falls on them alike."""
    for n in (8, 32, 100, 200, 500, 1000):
        jobs = [partial(our_run, n, "gaussian"), partial(plain_run, n)]
        jobs.append(partial(plain_run, n, record=True))
        seeds = range(FIRST_SEED, FIRST_SEED + (25 if n < 500 else 3))
        times = [[milliseconds(partial(job, seed), 1) for job in jobs] for seed in seeds]
        ours, plain, recording = np.median(times, axis=0)
        job = f"Stored design, 200 steps, n = {n:,}"
        yield Row(job, ours, "ms", plain, speedup=0.9)
        yield Row(f"{job} (a loop that records too)", ours, "ms", recording)


def runs() -> Iterator[Row]:
    plain = {n: over_seeds(partial(plain_run, n), 9 if n < 500 else 3) for n in FIGURE_1}
    plain[4000] = over_seeds(partial(plain_run, 4000), 1)
    for n, repeats, target in [(300, 9, None), (1000, 9, 15), (4000, 5, 25), (10_000, 3, None)]:
        lazy = over_seeds(partial(our_run, n, "gaussian-lazy"), repeats)
        if n == 300:
            plain[n] = over_seeds(partial(plain_run, n), repeats)
        yield Row(f"Lazy design, 200 steps, n = {n:,}", lazy, "ms", plain.get(n), speedup=target)
    figure = sum(over_seeds(partial(our_run, n, None), 9) for n in FIGURE_1)
    yield Row("Figure 1's five runs", figure, "ms", sum(plain[n] for n in FIGURE_1), speedup=7)


def one_by_one(problem, x0, left_out, steps):
    """Algorithms 1 to 3 as separate loops, each zeroing its row of one working copy of A."""
    s = problem.A @ problem.x_true
    flip = np.random.default_rng(0).choice([-1, 1], problem.m) * np.abs(s) - s
    for A in (problem.A.copy(), problem.A + np.outer(flip, problem.x_true)):
        plain_descent(A, problem.y, x0, steps, problem.m)
        for index in left_out:
            row, A[index] = A[index].copy(), 0
            plain_descent(A, problem.y, x0, steps, problem.m)
            A[index] = row


def dense_curvature(problem, x):
    A = problem.A
    return np.linalg.eigh((A.T * (3 * (A @ x) ** 2 - problem.y)) @ A / problem.m)


def redrawn(n, steps):
    rng, x = np.random.default_rng(0), np.full(n, n**-0.5)
    for _ in range(steps):
        A = rng.standard_normal((10 * n, n))
        x = plain_descent(A, A[:, 0] ** 2, x, 1, 10 * n)


def compare(job: str, ours: Callable, baseline: Callable | None = None, **target: float) -> Row:
    return Row(job, milliseconds(ours), "ms", baseline and milliseconds(baseline, 1), **target)


def proof_quantities() -> Iterator[Row]:
    for n, count, steps in [(30, 300, 100), (100, 8, 100), (1000, 8, 20)]:
        problem = pv.Problem.synthetic(n, seed=FIRST_SEED)
        x = pv.start(problem, seed=FIRST_SEED)
        yield compare(
            f"Auxiliary sequences, {count} samples, {steps} steps, n = {n:,} (one loop each)",
            partial(theory.auxiliary_sequences, problem, x, range(count), 0.1, steps, 0),
            partial(one_by_one, problem, x, range(count), steps),
        )
        yield compare(
            f"Curvature, n = {n:,} (dense Hessian)",
            partial(theory.curvature, problem, x),
            partial(dense_curvature, problem, x),
        )
        yield compare(
            f"Fresh samples, 20 steps, n = {n:,} (redrawing A)",
            partial(theory.fresh_samples, n**-0.5, 1, n, 10 * n, 0.1, 20, 0),
            partial(redrawn, n, 20),
        )
    probes = [theory.fluctuation_terms, theory.incoherence, theory.orthogonal_incoherence]
    probes += [theory.near_independence_region, theory.start_condition]
    run = partial(pv.solve, problem, pv.GradientDescent(0.1), x, 50, 0)
    record = {probe.__name__: probe for probe in probes}
    yield compare("Five probes, 50 steps, n = 1,000 (none)", partial(run, record=record), run)


def landscape(problem, axis):
    plane = theory.Plane.from_problem(problem)
    return plane.loss(axis, axis[:, None]), plane.basins(axis, axis[:, None])


def measure() -> Iterator[Row]:
    yield from stored_runs()
    yield from runs()
    yield from proof_quantities()
    for m in (20, 2000, 20_000):
        problem = pv.Problem.synthetic(2, m, seed=FIRST_SEED)
        job = partial(landscape, problem, np.linspace(-1.5, 1.5, 80))
        yield compare(f"Loss, critical points and basins, 80 × 80, m = {m:,}", job, at_most=20)
    with joblib.parallel_config(n_jobs=-1):  # as `prviz check` runs them
        seconds = milliseconds(lambda: list(claims(FIRST_SEED)), 1) / 1000
    yield Row("The phase-retrieval claims", seconds, "s", at_most=25)
