"""When a run should stop, and what to call its ending."""

import math
from collections.abc import Sequence

import numpy as np

from prviz.base.arguments import Array
from prviz.core.geometry import distance, norm
from prviz.core.problem import Problem
from prviz.core.run import Status

Verdict = tuple[Status, str]

ROUNDING = 1e-14  # a relative residual that float64 cannot improve on
_SETTLING = 10  # steps over which a resting run's residual must be flat
_PATIENCE = 50  # steps that a moving run may take without a better residual
# Spurious minima of Gaussian problems lie above this residual, once it is corrected for the
# share of the samples that the unknowns can absorb.
_LARGEST_UNSTATED_NOISE = 0.15


def fitted(problem: Problem, x: Array, residuals: Sequence[float]) -> Verdict:
    """The verdict on a run whose residual is within tolerance."""
    fit = f"residual {residuals[-1]:.1e} after {len(residuals) - 1:,} steps"
    if problem.m <= problem.degrees_of_freedom:
        return "not unique", (
            f"Not a recovery: x fits the data ({fit}), but with m = {problem.m:,} samples "
            f"for n = {problem.n:,} unknowns, many signals do."
        )
    if _is_rival(problem, x, residuals[-1]):
        return "not unique", (
            f"Not a recovery: x fits the data ({fit}) and so does x♮, which is far from it. "
            "These samples cannot tell the two apart."
        )
    return "converged", f"Converged: {fit}."


def diverged(step: int) -> Verdict:
    return "diverged", (
        f"Diverged at step {step:,}: each step overshot further than the last. "
        "The step size is too large for the curvature here."
    )


def out_of_steps(residuals: Sequence[float]) -> Verdict:
    earlier = residuals[max(0, len(residuals) - 1 - _SETTLING)]
    trend = "and still falling" if residuals[-1] < 0.99 * earlier else "and not falling fast"
    return "out of steps", (
        f"Out of steps: after {len(residuals) - 1:,}, the residual is {residuals[-1]:.2g} {trend}."
    )


def stuck(problem: Problem, recent: Sequence[Array], residuals: Sequence[float]) -> Verdict | None:
    """The verdict on a run that has stopped improving, or None while it may yet improve.

    `recent` holds the last three iterates.
    """
    if len(residuals) <= _SETTLING:
        return None
    before, previous, x = recent
    move, earlier_move = x - previous, previous - before
    window = residuals[-_SETTLING - 1 :]
    # Both tests are needed: near zero or a saddle the residual is flat while x is on its way.
    if max(window) - min(window) <= 1e-8 * window[-1] and norm(move) <= 1e-6 * norm(x):
        return _at_rest(problem, x, residuals)
    if len(residuals) <= 2 * _PATIENCE:
        return None
    latest, earlier = residuals[-_PATIENCE:], residuals[-2 * _PATIENCE : -_PATIENCE]
    if min(latest) < min(earlier) * (1 - 1e-9) or max(latest) < 0.99 * max(earlier):
        return None
    reversal = -np.vdot(move, earlier_move).real
    if reversal <= 0:
        return None
    bouncing = reversal > 0.8 * norm(move) * norm(earlier_move)
    if not bouncing and _is_noise(problem, residuals[-1]):
        return _at_rest(problem, x, residuals)  # a stochastic solver jitters on the floor
    return "oscillating", (
        f"Oscillating: each step undoes the last, with the residual near {residuals[-1]:.2g}. "
        "The step size is too large to settle."
    )


def _at_rest(problem: Problem, x: Array, residuals: Sequence[float]) -> Verdict:
    residual, steps = residuals[-1], len(residuals) - 1
    if not x.any():
        return "stalled", "Stalled at x = 0, a stationary point: the gradient vanishes there."
    if _is_noise(problem, residual):
        return "noise floor", (
            f"At the noise floor after {steps:,} steps: the residual has settled at "
            f"{residual:.2g}, which noise in y would explain."
        )
    message = f"Stalled at a stationary point that is no solution: the residual is {residual:.2g}."
    if problem.design is None:
        return "stalled", (
            f"{message} Try another start. If that ends alike, y may be very noisy, or hold "
            "amplitudes |Ax| instead of intensities: see Problem.from_amplitudes."
        )
    return "stalled", f"{message} More samples make such traps rarer."


def _is_noise(problem: Problem, residual: float) -> bool:
    spare = 1 - problem.degrees_of_freedom / problem.m
    if spare <= 0:
        return False
    if problem.noise is not None:
        return residual <= problem.noise * (1.2 + 3 / math.sqrt(problem.m))
    return residual <= _LARGEST_UNSTATED_NOISE * spare**2


def _is_rival(problem: Problem, x: Array, residual: float) -> bool:
    """Whether x and x♮ differ and both fit the data, which proves that the answer is ambiguous."""
    x_true = problem.x_true
    if x_true is None or distance(x, x_true) <= max(1e3 * residual, 1e-3) * norm(x_true):
        return False
    return norm(problem.misfit(x_true)) <= 1e-9 * norm(problem.y)
