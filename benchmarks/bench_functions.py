"""Every public function, at a tenth of the usual size, the usual one, and ten times that."""

import inspect
from collections import deque
from functools import partial

import numpy as np

import prviz as pv
from benchmarks.harness import Row, milliseconds
from prviz import pls, sweeps, theory

BLAS_THREADS = 1
SEED = 53
SIZES = (10, 100, 1000)
TIMED_IN_OTHER_PARTS = {pv.dashboard, pv.explore, pv.figures.paper}


def calls(n):
    """Problems have m = 10n, paths 2n steps, and PLS data 10n rows of n columns."""
    problem = pv.Problem.synthetic(n, seed=SEED)
    x, steps, rng = pv.start(problem, seed=SEED), 2 * n, np.random.default_rng(SEED)
    states = theory.state_evolution(0.03, 1, 0.1, steps)
    path = states.alpha, states.beta
    descent = {"solver": pv.GradientDescent(0.1), "max_steps": 100, "tol": 0, "seed": SEED}
    X = problem.A + rng.standard_normal((10 * n, 1))
    Y = X + rng.standard_normal(X.shape)
    grid = (lambda a, seed: a), {"a": range(n)}
    yield from (partial(f, problem, **descent) for f in (pv.solve, pv.iterate))
    yield partial(pv.recover, problem, seed=SEED)
    yield partial(pv.start, problem, "spectral", SEED)
    yield from (partial(f, x, problem.x_true) for f in (pv.align, pv.distance, pv.alpha_beta))
    yield partial(pv.fastest_gaussian, n, 10 * n)
    yield partial(pv.load_image, "camera", n)
    yield partial(pv.figures.run, pv.solve(problem, **descent))
    yield partial(pv.figures.views)
    yield partial(pv.exercises.check, "saddle", 0.5)
    yield partial(pv.sweep, *grid, progress=False)
    yield partial(sweeps.iterate_sweep, *grid)
    yield partial(sweeps.wilson_interval, np.arange(n), n)
    for name in (
        *("curvature", "fluctuation", "fluctuation_terms", "incoherence", "influential_samples"),
        *("near_independence_region", "orthogonal_incoherence", "start_condition"),
    ):
        yield partial(getattr(theory, name), problem, x)
    for f in (theory.auxiliary_sequences, theory.iterate_auxiliary):
        yield partial(f, problem, x, range(8), steps=20, seed=SEED)
    yield partial(theory.random_sign_entries, problem, SEED)
    yield partial(theory.population_gradient, x, problem.x_true)
    for name in (
        *("growth_rates", "in_stage_two", "perturbations"),
        *("ratio_growth", "signal_ratio", "stage_times"),
    ):
        yield partial(getattr(theory, name), *path)
    yield partial(theory.state_evolution, 0.03, 1, 0.1, steps)
    yield partial(theory.perturbed_state_evolution, 0.03, 1, 0.1, 0.1, steps, seed=SEED)
    yield partial(theory.fresh_samples, 0.03, 1, n, 10 * n, 0.1, 100, SEED)
    yield partial(theory.distance_bound, steps, 5)
    yield partial(theory.ratio_bound, steps, n)
    yield from finite_ratio_calls(problem, x, steps)
    yield partial(pls.fit, X, Y)
    yield partial(pls.step, x, x, X[0], Y[0], 0.01)
    yield from (partial(f, steps=10_000, runs=n, seed=SEED) for f in (pls.simulate, pls.iterate))
    yield partial(pls.flow, np.ones(6), range(steps))
    yield partial(pls.velocity, rng.standard_normal((n, 6)))
    yield partial(pls.join_halves, *rng.standard_normal((2, n, 32)))
    yield from map(partial, (pls.digit_halves, pls.diffusion, pls.noise_floor))
    yield from map(partial, (pls.phases, pls.plan))


def finite_ratio_calls(problem, x, steps):
    n, run = problem.n, pv.solve(problem, pv.GradientDescent(0.1), x, 100, tol=0)
    yield partial(theory.in_region, run.beta, run.alpha)
    yield partial(theory.hessian_density, np.linspace(0, 10, n), 10)
    yield from (partial(f, 10) for f in (theory.lowest_curvature, theory.spectral_overlap))
    yield partial(theory.step_limit, problem)
    yield partial(theory.typical_step_limit, n, 10 * n)
    yield partial(theory.mean_field, 0.2, 1, 10, steps=steps)
    yield partial(theory.fitted_mean_field, run.alpha, run.beta, 10)
    yield partial(theory.forecast, problem, x)
    yield partial(theory.iterate_prediction, run, x)
    yield from (partial(f, 10) for f in (theory.stage_one_law, theory.iterate_stage_one))
    yield partial(theory.stage_one_quartiles, n, 10)


def finish(call):
    if inspect.isgenerator(result := call()):
        deque(result, maxlen=0)


def shown(time):
    return f"{time:,.0f}" if time >= 100 else f"{time:.2g}"


def measure():
    names = {
        function: f"{module.__name__}.{name}".removeprefix("prviz.")
        for module in (pv.exercises, pv.figures, pls, sweeps, theory, pv)
        for name in module.__all__
        if inspect.isfunction(function := inspect.unwrap(getattr(module, name)))
    }
    times = {}
    for n in SIZES:
        for call in calls(n):
            times.setdefault(inspect.unwrap(call.func), []).append(
                milliseconds(partial(finish, call))
            )
    if missing := names.keys() - times.keys() - TIMED_IN_OTHER_PARTS:
        raise AssertionError(f"No benchmark calls {sorted(map(names.get, missing))}.")
    for function, (small, usual, large) in times.items():
        yield Row(f"`{names[function]}` (small {shown(small)}; large {shown(large)})", usual)
