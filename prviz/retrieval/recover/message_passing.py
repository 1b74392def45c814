"""Vector approximate message passing, which finds the signal from the fewest samples."""

import math
from collections.abc import Iterator

import numpy as np

from prviz.base.arguments import Array
from prviz.core.geometry import squared_modulus
from prviz.retrieval.operators.least_squares import LeastSquares
from prviz.retrieval.problem import Problem

_DAMPING = 0.8
_STEPS = 200
_BESSEL_TERMS = 12
_CERTAIN = 1e-4  # a variance below which descent finishes the job sooner


def message_passing(problem: Problem, least_squares: LeastSquares, x: Array) -> Iterator[Array]:
    """Yield estimates of the signal, from a random x (Schniter, Rangan and Fletcher, 2016).

    Two estimators of z = Ax take turns. One knows that |z| = b, the other that z is A times a
    Gaussian vector. Each passes on a mean and a variance, less what the other told it.
    """
    unit = np.sqrt(problem.typical_y)
    once = 1 / problem.scales.repeats  # a repeated row tells nothing new
    once /= once.sum()
    b = problem.amplitudes / unit
    mean, variance = 0.3 * problem.forward(x) / unit, 1.0
    for _ in range(_STEPS):
        z = b * np.sign(mean) * _confidence(b * np.abs(mean) / variance, problem.is_complex)
        share = float(np.clip(once @ (b * b - squared_modulus(z)) / variance, 1e-6, 0.98))
        target, target_variance = _extrinsic_message(z, mean, variance, share)
        ridge = problem.n * target_variance
        x = least_squares.solve(unit * target, x, ridge)
        yield x
        share = min(least_squares.leverage(ridge), 0.999)
        fresh, fresh_variance = _extrinsic_message(
            problem.forward(x) / unit, target, target_variance, share
        )
        mean += _DAMPING * (fresh - mean)
        variance += _DAMPING * (fresh_variance - variance)
        if not _CERTAIN < variance < math.inf:
            return


def _confidence(evidence: Array, is_complex: bool) -> Array:
    """The modulus of the posterior mean of a sign or a phase."""
    if not is_complex:
        return np.tanh(evidence)
    # I₁/I₀ at twice the evidence, by its continued fraction from an approximate tail.
    k, order = 2 * evidence, _BESSEL_TERMS
    ratio = k / (order + 0.5 + np.sqrt((order + 0.5) * (order + 1.5) + k * k))
    for order in range(_BESSEL_TERMS, 0, -1):
        ratio = k / (2 * order + k * ratio)
    return ratio


def _extrinsic_message(
    estimate: Array, prior: Array, variance: float, share: float
) -> tuple[Array, float]:
    """Divide out the prior, from an estimate whose variance is `share` of the prior's."""
    return (estimate - share * prior) / (1 - share), variance * share / (1 - share)
