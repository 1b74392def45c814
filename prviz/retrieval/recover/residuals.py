"""What a fit's residuals say of the noise: its law, its size, and the samples that disobey it."""

from dataclasses import dataclass

import numpy as np

from prviz.base.arguments import Array
from prviz.core.geometry import norm
from prviz.retrieval.operators.scales import BRIGHTEST, quantile
from prviz.retrieval.problem import Problem

DARK = 0.1  # of the typical intensity; it is added to every sample's, so that no weight is infinite
OUTLIER = 6.0  # standard deviations
_FAINTEST = 1e-30  # of the data's, so that even x = 0 has a typical intensity
_TRUSTED, _TRUSTED_DEVIATIONS = 0.75, 1.15  # a share of Gaussian noise, and the bound on that share


@dataclass(frozen=True)
class Noise:
    """A model of the noise, fitted to `misfit`, the predicted intensities less y.

    `variance` and `kept` have an entry for each sample; outliers are not kept. `score` is the
    negative log-likelihood, so the lower of two scores belongs to the better fit.
    """

    misfit: Array
    variance: Array
    kept: Array
    score: float

    @property
    def weights(self) -> Array:
        return self.kept / self.variance

    def excess(self, misfit: Array) -> float:
        """How much worse another misfit is under this model, as a difference of χ²."""
        ours, theirs = (_cost(each**2 / self.variance).sum() for each in (self.misfit, misfit))
        return 2 * float(theirs - ours)


def typical_intensities(problem: Problem, intensities: Array) -> Array:
    """The typical intensity of each row under a fit, which is never 0."""
    return np.maximum(problem.scales.typical(intensities), _FAINTEST * problem.typical_y)


def descent_weights(problem: Problem) -> Array:
    """1/(y + 0.1·mean y) on balanced rows, scaled so that the loss is about a squared residual."""
    typical = problem.typical_y
    return 1 / (problem.m * typical * (problem.amplitudes**2 + DARK * typical))


def balanced_residual(problem: Problem, misfit: Array) -> float:
    """The residual once all samples have one size, so that large ones cannot hide small ones."""
    typical = problem.typical_y
    return norm(misfit / typical) / norm(np.minimum(problem.amplitudes**2 / typical, BRIGHTEST))


def fit_noise(
    problem: Problem, intensities: Array, unknowns: int, precision: float, robust: bool
) -> Noise:
    """The likeliest of several laws for the noise: constant, Poisson or proportional.

    `unknowns` were fitted, which hides a share of the noise. No sample's noise is taken to be below
    `precision` times its size. Unless `robust`, every sample is kept.
    """
    rows, misfit = problem.scales.balance[0], intensities - problem.y
    level = intensities + DARK * typical_intensities(problem, intensities)
    laws = [np.ones(problem.m), level, level**2]
    if not problem.scales.is_even:
        laws += [rows**2, rows * level]
    squares, floor = misfit**2, (precision * level) ** 2
    visible = max(problem.m - unknowns, 1) / problem.m
    models = []
    for law in laws:
        ratios, kept = squares / law, np.ones(problem.m, bool)
        if robust:
            scale = quantile(ratios, _TRUSTED) / _TRUSTED_DEVIATIONS**2
            for _ in range(2):  # the second look spares noise whose tails are merely long
                kept = squares <= OUTLIER**2 * np.maximum(law * scale / visible**2, floor)
                scale = max(scale, ratios[kept].mean())
        variance = np.maximum(law * ratios[kept].mean() / visible, floor)
        score = np.log(variance).sum() / 2 + _cost(squares / variance).sum()
        models.append(Noise(misfit, variance, kept, float(score)))
    return min(models, key=lambda model: model.score)


def background(problem: Problem, noise: Noise) -> float:
    """The part of y that does not grow with the predicted intensity, over the typical intensity.

    Noise leaves none. This is 0 unless the evidence for it exceeds four standard errors.
    """
    intensities, root = noise.misfit + problem.y, np.sqrt(noise.weights)
    constant, growing = root * typical_intensities(problem, intensities), root * intensities
    constant -= growing * (growing @ constant / (growing @ growing or 1))
    pulls = -constant * root * noise.misfit
    is_evident = abs(pulls.sum()) > 4 * max(norm(pulls), norm(constant) / 2)
    return float(pulls.sum() / (constant @ constant)) if is_evident else 0.0


def _cost(squares: Array) -> Array:
    """−log density at these squared deviations: Gaussian, with a heavy tail for the outliers."""
    return (np.minimum(squares, OUTLIER**2) + np.log(np.maximum(squares / OUTLIER**2, 1))) / 2
