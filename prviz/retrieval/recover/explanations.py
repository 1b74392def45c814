"""Other readings of the data, each of which is offered only if it fits them clearly better."""

import math

import numpy as np

from prviz.base.arguments import Array
from prviz.base.pauses import finish
from prviz.base.randomness import stream
from prviz.core.geometry import norm, squared_modulus
from prviz.retrieval.operators.operator import Operator
from prviz.retrieval.recover import residuals
from prviz.retrieval.recover.fitting import ROUGH, Fit, Fitter
from prviz.retrieval.recover.restarts import balanced_start

DOUBTFUL = 0.01  # the residual above which another reading of the data could change x
_CLEARLY_BETTER = math.log(1.5)  # in the score, for each sample: the noise shrinks by this factor
_FEWEST_SAMPLES = 2  # for each unknown; with fewer, any reading fits

_AMPLITUDES = "y fits far better as amplitudes |Ax|: use Problem.from_amplitudes(A, y)."
_INTENSITIES = "b fits far better as intensities |Ax|²: use Problem(A, b)."
_SQUARED = "√y fits far better as the intensities |Ax|²: use Problem(A, np.sqrt(y))."
_COMPLEX = (
    "A complex signal fits far better, but a real A cannot tell it from its conjugate. "
    "Pass A.astype(complex) to find one of the two."
)


def better_explanation(fitter: Fitter, fit: Fit, is_best: bool) -> str:
    """A sentence of advice if another reading of y beats this fit, and otherwise "".

    `is_best` says that the fit is no mere trap, which a complex signal would beat as well.
    """
    problem, A = fitter.problem, fitter.problem.operator
    if residuals.balanced_residual(problem, fit.noise.misfit * fit.noise.kept) <= DOUBTFUL:
        return ""
    nudge = balanced_start(problem, stream(0, "explanations"))
    x, margin = fit.x + 0.1 * nudge, _CLEARLY_BETTER * problem.m
    scores = {"": fit.noise.score - margin}
    offset = residuals.background(problem, fit.noise)
    if offset > 0:  # a plain background needs no advice, but must not pass for something else
        background = offset * problem.typical_y
        scores[""] = min(scores[""], _score(fitter, A, x, background=background) - margin)
    if not problem.holds_amplitudes:
        scores[_AMPLITUDES] = _score(fitter, A, x, power=2)
    scores[_INTENSITIES if problem.holds_amplitudes else _SQUARED] = _score(fitter, A, x, power=0.5)
    if is_best and not problem.is_complex:
        scores[_COMPLEX] = _score(fitter, A.on_complex_vectors(), x + 0.3j * nudge)
    return min(scores, key=scores.__getitem__)


def _score(
    fitter: Fitter, A: Operator, x: Array, power: float = 1, background: Array | float = 0
) -> float:
    """The score in y's own units of the model |Ax|² = (y − background)^power, fitted from x."""
    problem = fitter.problem
    data = np.maximum(problem.y - background, 0)
    if not data.any():
        return math.inf
    other = problem.with_data(A, (data / data.mean()) ** power)
    if other.m < _FEWEST_SAMPLES * other.degrees_of_freedom:
        return math.inf
    refitter = Fitter(other)
    x = x * (norm(other.amplitudes) / norm(other.forward(x)))
    x = finish(refitter.descend(x, refitter.weights, ROUGH))
    x = finish(refitter.refine(refitter.fit_at(x))).x
    intensities = data.mean() * squared_modulus(other.forward(x)) ** (1 / power) + background
    return fitter.noise_of(intensities, other.degrees_of_freedom).score
