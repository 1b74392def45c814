"""From a start to a local fit: descent, then weights that suit the noise and spare the outliers."""

import math
from collections import deque
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from prviz.base.arguments import Array
from prviz.core.geometry import squared_modulus
from prviz.core.stopping import ROUNDING, SINGLE_PRECISION
from prviz.retrieval.operators.least_squares import LeastSquares, can_factor
from prviz.retrieval.problem import Problem
from prviz.retrieval.recover import residuals
from prviz.retrieval.recover.precision import SinglePrecision
from prviz.retrieval.recover.residuals import Noise
from prviz.retrieval.solvers.conjugate import conjugate_steps

# A descent ends once ten steps lower its loss by less than this share.
ROUGH, CLOSE, FINAL = 0.02, 1e-3, 1e-9
OFF_THE_FLOOR = 3  # a solver may settle at this many times the residual of the best fit
_FIRST_DESCENT = 150  # steps, after which factoring A is worth its cost
_LONGEST_DESCENT = 1000
_AMPLE = 5  # samples for each unknown that a first descent needs
_FAR = 0.1  # a residual from which it pays to descend on so few
_FEWEST_FOR_OUTLIERS = 2.5  # samples for each unknown; with fewer, good ones would be blamed
_SUSPECT = 4.0  # standard deviations; one such sample starts a hunt for outliers
_REWEIGHTINGS, _STEPS_PER_REWEIGHTING = 40, 8
_MEDIAN_SQUARED_NORMAL = 0.455
_FASTEST_FALL = 0.3  # the least share of s² that a reweighting keeps
_LEAST_GAIN = 0.02  # in the score, for each sample, that is worth another reweighting


@dataclass(frozen=True, eq=False)
class Fit:
    """A local minimum x, with z = Ax. It `is_exact` if only rounding is left, in every sample."""

    x: Array
    z: Array
    noise: Noise
    is_exact: bool


class Fitter:
    """Descents on one problem. Each is a generator of iterates that returns where it ended.

    A balanced residual within `precision` counts as exact.
    """

    def __init__(self, problem: Problem, precision: float = SINGLE_PRECISION) -> None:
        self.problem, self.precision = problem, precision
        self._is_factored = False

    @cached_property
    def weights(self) -> Array:
        return residuals.descent_weights(self.problem)

    @cached_property
    def least_squares(self) -> LeastSquares:
        self._is_factored = True
        return LeastSquares(self.problem, self.problem.scales.repeats)

    def precondition(self, gradient: Array) -> Array:
        if self._is_factored:
            return self.least_squares.precondition(gradient)
        return gradient / self.problem.scales.balance[1]

    def first_descent(self, x: Array, tol: float) -> Generator[Array, None, Array]:
        """Descend by every shortcut: on a part of the rows, in single precision, and unfactored."""
        problem = self.problem
        stride = problem.m // (_AMPLE * problem.degrees_of_freedom)
        is_far = stride > 1 and residuals.balanced_residual(problem, problem.misfit(x)) > _FAR
        part = SinglePrecision.of(problem, stride) if is_far else None
        if part:
            steps = conjugate_steps(part, x, stride * self.weights[::stride])
            enough = (0.7 * max(tol, SINGLE_PRECISION)) ** 2
            x = deque(_until_flat(islice(steps, _FIRST_DESCENT), ROUGH, enough), maxlen=1)[0]
            del part, steps  # and with them the copy of A
            yield x
        limit = _FIRST_DESCENT if can_factor(problem) else _LONGEST_DESCENT
        single = SinglePrecision.of(problem)
        steps = conjugate_steps(problem, x, self.weights, self.precondition, single)
        x, is_flat = yield from _until_flat(islice(steps, limit), ROUGH)
        if single:  # the run still holds an Ax that was summed from rounded steps
            problem.remember(x, problem.operator.forward(x))
            problem.charge(0.5)
        del steps, single
        if not is_flat and self.least_squares:
            x = yield from self.descend(x, self.weights, ROUGH)
        return x

    def descend(
        self, x: Array, weights: Array, gain: float, most_steps: int = _LONGEST_DESCENT
    ) -> Generator[Array, None, Array]:
        """Conjugate gradients on Σ wᵢ(|zᵢ|² − yᵢ)²."""
        if weights is not self.weights:  # scale them too, so that the loss is a squared residual
            weights = weights / (weights @ (1 / (self.problem.m * self.weights)))
        steps = conjugate_steps(self.problem, x, weights, self.precondition)
        x, _ = yield from _until_flat(islice(steps, most_steps), gain)
        return x

    def fit_at(self, x: Array) -> Fit:
        problem = self.problem
        z = problem.forward(x).copy()  # a user's operator may reuse its array
        noise = self.noise_of(squared_modulus(z), problem.degrees_of_freedom)
        is_exact = residuals.balanced_residual(problem, noise.misfit) <= self.precision
        return Fit(x, z, noise, is_exact and bool(noise.kept.all()))

    def noise_of(self, intensities: Array, unknowns: int) -> Noise:
        problem = self.problem
        is_robust = self._allows_outliers(intensities - problem.y, unknowns)
        return residuals.fit_noise(problem, intensities, unknowns, self.precision, is_robust)

    def _allows_outliers(self, misfit: Array, unknowns: int) -> bool:
        has_spare = self.problem.m >= _FEWEST_FOR_OUTLIERS * unknowns
        return has_spare and not explained_by_stated_noise(self.problem, misfit)

    def refine(self, fit: Fit) -> Generator[Array, None, Fit]:
        """The likeliest fit near this one, which is never worse than it."""
        if fit.is_exact:
            return fit
        starts = [fit]
        if not self.problem.scales.is_even:  # balancing may have magnified rows of mere noise
            x = yield from self.descend(fit.x, np.ones(self.problem.m), ROUGH)
            starts.append(self.fit_at(x))
        fit = best_of(starts)
        if self._may_have_outliers(fit):
            fit = yield from self._reweight(fit)
        for _ in range(3):
            previous = fit
            fit = self.fit_at((yield from self.descend(fit.x, fit.noise.weights, CLOSE)))
            if np.allclose(fit.noise.weights, previous.noise.weights, rtol=0.5, atol=0):
                break
        return best_of([fit, *starts])

    def _may_have_outliers(self, fit: Fit) -> bool:
        problem, noise = self.problem, fit.noise
        if not self._allows_outliers(noise.misfit, problem.degrees_of_freedom):
            return False
        is_poor = residuals.balanced_residual(problem, noise.misfit) > _FAR
        return is_poor or bool((noise.misfit**2 > _SUSPECT**2 * noise.variance).any())

    def _reweight(self, fit: Fit) -> Generator[Array, None, Fit]:
        """Descend with weights 1/(1 + (r/2s)²), where s is a robust size of the residuals r."""
        scale = np.zeros(self.problem.m)  # (2s)² for each sample
        for count in range(_REWEIGHTINGS):
            noise = fit.noise
            squares = noise.misfit**2
            typical = np.median(squares / noise.variance) / _MEDIAN_SQUARED_NORMAL
            # Were s to fall at once, it would shut out the samples of any part of x that lags.
            scale = np.maximum(4 * (typical or 1) * noise.variance, _FASTEST_FALL * scale)
            trust = 1 / (1 + squares / scale)
            weights = trust ** (1 if count < 3 else 2) / scale
            x = yield from self.descend(fit.x, weights, ROUGH, _STEPS_PER_REWEIGHTING)
            fit = self.fit_at(x)
            if count > 4 and noise.score - fit.noise.score < _LEAST_GAIN * self.problem.m:
                break
        return fit


def best_of(fits: list[Fit]) -> Fit:
    return min(fits, key=lambda fit: fit.noise.score)


def explained_by_stated_noise(problem: Problem, misfit: Array) -> bool:
    """Whether a misfit is no larger than `problem.noise` says that a good fit's would be."""
    if problem.noise is None:
        return False
    allowed = problem.noise * (1.2 + 3 / math.sqrt(problem.m))
    return float(misfit @ misfit) <= allowed**2 * float(problem.y @ problem.y)


def _until_flat(
    steps: Iterator[tuple[Array, float]], gain: float, enough: float = ROUNDING**2 / 100
) -> Generator[Array, None, tuple[Array, bool]]:
    """Pass on iterates until the loss is `enough`, or ten steps lower it by less than `gain`.

    Return the last, and whether it came before the steps ran out.
    """
    losses = deque([math.inf], maxlen=10)
    for x, loss in steps:
        yield x
        if loss >= (1 - gain) * losses[0] or loss < enough:
            return x, True
        losses.append(loss)
    return x, False
