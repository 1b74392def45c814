"""The path (αₜ, βₜ) of gradient descent at a finite m/n, for a typical run or for a given one."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike

from prviz.base.arguments import Array, real_number
from prviz.base.pauses import Result, Work, finish
from prviz.core.geometry import alpha_beta, norm
from prviz.core.run import Run
from prviz.retrieval.problem import Problem
from prviz.theory.dynamics import descend
from prviz.theory.particles import gaussian_particles, sample_particles
from prviz.theory.population import States, checked_steps, padded
from prviz.theory.scope import checked_ratio, checked_step, require_gaussian
from prviz.theory.spectrum import stable_step, step_limit
from prviz.theory.stages import as_path

LEAST_RATIO = 6  # below it, samples get trapped at the wrong sign and the solver is unreliable
_PARTICLES = 2048
_FORECAST_SIGNAL = 0.02  # the data push α by about this much, so a smaller α needs no resolving
_ANCHOR = 0.5  # the |α| at which a fitted curve meets the run
_FIT_RANGE = 1e-4, 0.6  # of α₀; the lower end shrinks with the start's length
_FIT_HALVINGS = 8
# Up to the first m the forecast is as close as the fit. A warm start may depend on the data, which
# only the forecast allows for, so it is used up to the second m, where a step takes milliseconds.
_MOST_FORECAST, _MOST_WARM_FORECAST = 2000, 20_000
_WARM = 0.3  # |α₀|

_DESCRIPTIONS = {
    "mean field": "the typical path at this m/n from a start independent of the data",
    "mean field, fitted": "the typical path at this m/n, with α₀ fitted to this run",
    "forecast": "predicted from the first step's data, with nothing fitted",
}


@dataclass(frozen=True, eq=False, repr=False)
class Prediction(States):
    """A predicted path: `alpha`, `beta` and `error`, each of shape (steps + 1,).

    It is NaN from where it blows up, or where the solver can no longer follow it accurately, as
    after some hundreds of steps in Stage 1.

    Attributes
    ----------
    label : str
        "mean field", "mean field, fitted" or "forecast", for a legend.
    """

    label: str

    @property
    def description(self) -> str:
        """What the curve knows of the run, as a phrase."""
        return _DESCRIPTIONS[self.label]


def mean_field(
    alpha0: float, beta0: float, ratio: float, step_size: float = 0.1, steps: int = 200
) -> Prediction:
    """The path of gradient descent as n → ∞ with m/n = `ratio`, on real Gaussian samples.

    It takes ‖x♮‖ = 1 and a start that is independent of the data, and tends to `state_evolution`
    as `ratio` grows. It does not fit any one randomly started run: the data push α by as much as
    that α₀ itself, which moves the escape by many steps. For one run, see `forecast`.

    A ValueError refuses m/n < 6, and a step size at which x♮ is unstable.

    >>> path = theory.mean_field(0.2, 1.0, ratio=10, steps=20)
    >>> path.alpha[[0, 10, 20]].round(1)
    array([0.2, 0.6, 0.9])
    """
    alpha0, beta0 = real_number("alpha0", alpha0), real_number("beta0", beta0, least=0)
    steps = checked_steps(steps)
    return finish(_typical(alpha0, beta0, *checked_setting(ratio, step_size), steps))


def forecast(
    problem: Problem, x0: ArrayLike, step_size: float = 0.1, steps: int = 200
) -> Prediction:
    """Predict the run of gradient descent from x⁰, given only its first step. Nothing is fitted.

    It is `mean_field` with the problem's own samples in place of typical ones. It sees the 3m
    numbers Ax♮, Ax⁰ and Ax¹, and never the rest of A. The start may depend on the data. From a
    random start at n = 100 and m = 10n, its largest gap in α or β is about 0.04 in the median, but
    above 0.3 in one run of ten. The cost grows with m.

    A ValueError refuses complex, noisy or non-Gaussian data, m/n < 6, n < 10, and a step size
    beyond `step_limit(problem)`.

    >>> problem = pv.Problem.synthetic(n=100, m=2000, seed=0)
    >>> x0 = pv.start(problem, "random", seed=0)
    >>> bool(theory.forecast(problem, x0).error[-1] < 1e-6)
    True
    """
    return finish(_forecast_of(problem, x0, step_size, steps))


def fitted_mean_field(
    alpha: ArrayLike, beta: ArrayLike, ratio: float, step_size: float = 0.1, steps: int = 200
) -> Prediction:
    """`mean_field`, with α₀ fitted so that it passes |α| = 0.5 together with a measured path.

    `alpha` and `beta` are a run's, from a start that is independent of the data. One number is
    fitted, and it absorbs the data's push on α; β₀ is the run's own. If the run starts above 0.5
    or never gets there, nothing is fitted, and the result's `label` says so.

    >>> problem = pv.Problem.synthetic(n=300, m=6000, seed=0)
    >>> run = pv.solve(problem, pv.GradientDescent(0.1), seed=0)
    >>> theory.fitted_mean_field(run.alpha, run.beta, ratio=20).label
    'mean field, fitted'
    """
    return finish(_fit_of(alpha, beta, ratio, step_size, steps))


def iterate_prediction(
    run: Run, x0: ArrayLike, step_size: float = 0.1, steps: int = 200
) -> Iterator[Prediction | None]:
    """Compute the closest prediction for a finished run of gradient descent from x⁰, in pieces.

    It yields None after each step of the solver, and the `Prediction` last. That is the `forecast`
    for m ≤ 2000, or for |α₀| ≥ 0.3 and m ≤ 20,000, and otherwise `fitted_mean_field`. What they
    refuse is refused here, at the call.

    >>> problem = pv.Problem.synthetic(n=100, m=1000, seed=0)
    >>> x0 = pv.start(problem, "random", seed=0)
    >>> run = pv.solve(problem, pv.GradientDescent(0.1), x0)
    >>> *pauses, prediction = theory.iterate_prediction(run, x0)
    >>> prediction.label
    'forecast'
    """
    problem = run.problem
    ratio, step_size = _checked_problem(problem, step_size)
    most = _MOST_WARM_FORECAST if abs(run.alpha[0]) >= _WARM else _MOST_FORECAST
    if problem.m <= most:
        return result_last(_forecast_of(problem, x0, step_size, steps))
    unit_step = step_size * norm(problem.truth("The prediction")) ** 2
    return result_last(_fit_of(run.alpha, run.beta, ratio, unit_step, steps))


def checked_setting(ratio: float, step_size: float) -> tuple[float, float]:
    """m/n and η, if the solver is reliable there with Gaussian particles."""
    ratio = checked_ratio(ratio, LEAST_RATIO, "The prediction")
    particles = gaussian_particles(_PARTICLES)
    limit = stable_step(particles.signal**2, particles.shares, ratio)
    return ratio, checked_step(step_size, limit, "a large sample at this m/n")


def result_last(work: Work[Result]) -> Iterator[Result | None]:
    """Yield None at each pause of `work`, and then its result."""
    result = yield from work
    yield result


def _checked_problem(problem: Problem, step_size: float) -> tuple[float, float]:
    require_gaussian(problem, "The prediction")
    ratio = checked_ratio(problem.m / problem.n, LEAST_RATIO, "The prediction")
    return ratio, checked_step(step_size, step_limit(problem), "these samples")


def _forecast_of(problem: Problem, x0: ArrayLike, step_size: float, steps: int) -> Work[Prediction]:
    ratio, step_size = _checked_problem(problem, step_size)
    x0, steps = problem.as_unknown("x0", x0), checked_steps(steps)
    x_true = problem.truth("The prediction")
    first_terms = problem.misfit(x0) * problem.forward(x0)
    axes, lengths = np.linalg.qr(np.column_stack([x_true, x0, problem.adjoint(first_terms)]))
    axes *= np.copysign(1, lengths.diagonal())  # so that they point along those three vectors
    particles = sample_particles(problem.forward(axes).T, first_terms)
    alpha0, beta0 = alpha_beta(x0, x_true)
    unit_step = step_size * norm(x_true) ** 2
    points = descend(particles, alpha0, beta0, ratio, unit_step, _FORECAST_SIGNAL)
    return _collect(points, steps, "forecast")


def _fit_of(
    alpha: ArrayLike, beta: ArrayLike, ratio: float, step_size: float, steps: int
) -> Work[Prediction]:
    size, beta = as_path(alpha, beta)
    if not len(size):
        raise ValueError("alpha and beta must hold at least the start.")
    ratio, step_size = checked_setting(ratio, step_size)
    steps = checked_steps(steps)
    alpha = np.asarray(alpha, dtype=float)
    anchor = int(np.argmax(size >= _ANCHOR))
    if anchor == 0:
        return _typical(alpha[0], beta[0], ratio, step_size, steps)
    return _fitted(alpha[: anchor + 1], beta[0], ratio, step_size, steps)


def _fitted(
    alpha: Array, beta0: float, ratio: float, step_size: float, steps: int
) -> Work[Prediction]:
    """The typical path whose α meets the last of these, found by bisecting log α₀."""
    low, high = _FIT_RANGE
    low *= min(math.hypot(alpha[0], beta0), 1)
    for _ in range(_FIT_HALVINGS):
        middle = math.sqrt(low * high)
        trial = yield from _typical(middle, beta0, ratio, step_size, len(alpha) - 1)
        if trial.alpha[-1] > abs(alpha[-1]):
            high = middle
        else:
            low = middle
    alpha0 = math.copysign(math.sqrt(low * high), alpha[-1])
    path = yield from _typical(alpha0, beta0, ratio, step_size, steps)
    return Prediction(path.alpha, path.beta, "mean field, fitted")


def _typical(
    alpha0: float, beta0: float, ratio: float, step_size: float, steps: int
) -> Work[Prediction]:
    particles = gaussian_particles(_PARTICLES)
    return _collect(descend(particles, alpha0, beta0, ratio, step_size), steps, "mean field")


def _collect(points: Iterator[tuple[float, float]], steps: int, label: str) -> Work[Prediction]:
    path = []
    for point in islice(points, steps + 1):
        path.append(point)
        yield
    return Prediction(*padded(path, steps), label)
