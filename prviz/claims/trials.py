"""Single random trials of the paper's experiments. Each returns its measurements by name.

Unless a trial says otherwise, η = 0.1, γ = 0.5, and the design and the start are Gaussian.
"""

import math
from collections.abc import Mapping

import numpy as np

from prviz.base.randomness import stream
from prviz.core.descent import GradientDescent
from prviz.core.driver import Probe, iterate, solve
from prviz.core.geometry import alpha_beta
from prviz.core.run import Run
from prviz.core.starts import start
from prviz.retrieval.operators.designs import fastest_gaussian
from prviz.retrieval.problem import Problem
from prviz.theory.auxiliary import iterate_auxiliary
from prviz.theory.guarantees import distance_bound, start_condition
from prviz.theory.independence import near_independence_region
from prviz.theory.perturbed import fresh_samples, perturbations
from prviz.theory.plane import Plane
from prviz.theory.pointwise import curvature, incoherence
from prviz.theory.population import States, state_evolution
from prviz.theory.prediction import iterate_prediction
from prviz.theory.spectrum import lowest_curvature, spectral_overlap, step_limit, typical_step_limit
from prviz.theory.stages import in_stage_two, ratio_growth, stage_times

STEPS, PREDICTED_STEPS = 200, 250
Measurements = dict[str, float]
_DESCENT = GradientDescent(0.1)


def full_run(
    seed: int, n: int, ratio: int = 10, design: str | None = None, init: str = "random"
) -> Measurements:
    """Figures 1, 2 and 8, and Theorems 2 and 3."""
    problem = _problem(seed, n, ratio, design)
    run = solve(problem, _DESCENT, init, STEPS, tol=0, seed=seed)
    error, t_gamma = run.error, stage_times(run.alpha, run.beta).t_gamma
    finished = run.steps == STEPS
    bound = distance_bound(run.steps, t_gamma)
    return {
        "t_gamma": math.inf if t_gamma is None else t_gamma,
        "stalled": t_gamma is None,
        "error": error[-1],
        "contraction": (error[-1] / error[-21]) ** (1 / 20) if finished else math.inf,
        "growth": ratio_growth(run.alpha, run.beta) or 1.0,
        "bounded": t_gamma is not None and not (error > bound).any(),
        "good_start": start_condition(problem, start(problem, "random", seed)).holds,
    }


def first_stage(seed: int, n: int, ratio: int) -> Measurements:
    """Stage 1 alone, with the iterates' incoherence in units of √log m."""
    run, t_gamma = _through_stage_one(_problem(seed, n, ratio), seed, {"peak": incoherence})
    return {
        "t_gamma": t_gamma,
        "stalled": t_gamma > STEPS,
        "incoherence": run.history("peak").max() / math.sqrt(math.log(ratio * n)),
    }


def independence(seed: int, n: int, ratio: int) -> Measurements:
    """The share of Stage 1 inside Figure 5's region, and the typical size of ζₜ there."""

    def inside(problem: Problem, x: np.ndarray) -> bool:
        alpha, beta = alpha_beta(x, problem.truth("This trial"))
        return bool(near_independence_region(problem, x).contains(alpha, beta))

    run, _ = _through_stage_one(_problem(seed, n, ratio), seed, {"inside": inside})
    zeta = perturbations(run.alpha, run.beta).zeta
    return {"inside": run.history("inside").mean(), "zeta": float(np.median(np.abs(zeta)))}


def region_area(seed: int) -> Measurements:
    """The share of the square [−1.5, 1.5]² in Figure 5's region."""
    axis = np.linspace(-1.5, 1.5, 100)
    region = Plane.from_problem(Problem.synthetic(2, 20, seed=seed)).region
    return {"area": region.contains(axis, axis[:, None]).mean()}


def fresh_run(seed: int, n: int, ratio: int) -> Measurements:
    """Stage 1 with new samples at each step."""
    x0 = stream(seed, "start").normal(0, n**-0.5, n)
    path = fresh_samples(*alpha_beta(x0, np.eye(1, n)[0]), n, ratio * n, steps=60, seed=seed)
    return {"t_gamma": stage_times(path.alpha, path.beta).t_gamma or math.inf}


def auxiliary(seed: int, n: int, ratio: int) -> Measurements:
    """Algorithms 1 and 2 for the first sample, until both sequences have chosen a sign."""
    problem = _problem(seed, n, ratio)
    x0 = start(problem, seed=seed)
    for gaps in iterate_auxiliary(problem, x0, [0], 0.1, STEPS, seed):
        if min(abs(gaps.alpha[-1]), abs(gaps.random_sign_alpha[-1])) > 0.5:
            break
    return {"opposite": gaps.opposite_sign, "gap": gaps.leave_one_out.max()}


def saddle_curvature(seed: int, n: int, ratio: int) -> Measurements:
    """The Hessian at a population saddle."""
    problem = Problem.synthetic(n, ratio * n, seed=seed)
    lowest, _, overlap = curvature(problem, start(problem, "saddle", seed))
    return {"descent": -lowest, "overlap": overlap}


def success(seed: int, ratio: int, step_size: float, init: str = "random") -> Measurements:
    """Whether a run at n = 100 reaches an error of 1e-5 within 500 steps, or blows up."""
    problem = Problem.synthetic(100, 100 * ratio, seed=seed)
    run = solve(problem, GradientDescent(step_size), init, 500, tol=1e-6, seed=seed)
    return {"solved": run.error[-1] <= 1e-5, "diverged": run.status == "diverged"}


def prediction(seed: int, n: int, ratio: int) -> Measurements:
    """How far a run strays from the curve that `trajectory` draws, and from the population's."""
    problem = _problem(seed, n, ratio)
    x0 = start(problem, seed=seed)
    run = solve(problem, _DESCENT, x0, PREDICTED_STEPS, tol=0)
    *_, predicted = iterate_prediction(run, x0, 0.1, PREDICTED_STEPS)
    assert predicted is not None
    population = state_evolution(run.alpha[0], run.beta[0], 0.1, PREDICTED_STEPS)
    return {"gap": path_gap(run, predicted), "population_gap": path_gap(run, population)}


def stability(seed: int, n: int, ratio: int) -> Measurements:
    """Whether `step_limit` foretells the fate of a run with η within 25% of the typical limit."""
    problem = Problem.synthetic(n, ratio * n, seed=seed)
    step_size = typical_step_limit(n, problem.m) * stream(seed, "step").uniform(0.75, 1.25)
    run = solve(problem, GradientDescent(step_size), "random", 500, tol=1e-5, seed=seed)
    return {"foretold": (run.error[-1] < 1e-3) == (step_size < step_limit(problem))}


def spectra(seed: int, n: int, ratio: int) -> Measurements:
    """The Hessian's extreme eigenvalues at x♮ and a spectral start's overlap, over theory's."""
    problem = Problem.synthetic(n, ratio * n, seed=seed)
    x_true = problem.truth("This trial")
    lowest, highest, _ = curvature(problem, x_true)
    alpha, beta = alpha_beta(start(problem, "optimal-spectral", seed), x_true)
    return {
        "lowest": lowest / lowest_curvature(ratio),
        "highest": highest * step_limit(problem) / 2,
        "overlap": alpha**2 / (alpha**2 + beta**2) / spectral_overlap(ratio),
    }


def path_gap(first: Run | States, second: Run | States) -> float:
    """The largest gap in |α| or β over the steps of both paths; infinite if either is NaN."""
    steps = min(len(first.alpha), len(second.alpha))
    in_alpha = np.abs(first.alpha[:steps]) - np.abs(second.alpha[:steps])
    in_beta = first.beta[:steps] - second.beta[:steps]
    gap = float(np.abs([in_alpha, in_beta]).max())
    return math.inf if math.isnan(gap) else gap


def _problem(seed: int, n: int, ratio: int, design: str | None = None) -> Problem:
    return Problem.synthetic(n, ratio * n, design or fastest_gaussian(n, ratio * n), seed=seed)


def _through_stage_one(
    problem: Problem, seed: int, record: Mapping[str, Probe]
) -> tuple[Run, float]:
    for run in iterate(problem, _DESCENT, "random", STEPS, tol=0, seed=seed, record=record):
        if in_stage_two(run.alpha[-1], run.beta[-1]):
            return run, run.steps
    return run, math.inf
