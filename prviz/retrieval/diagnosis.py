"""When a run should stop, and what to call its ending."""

import math
from collections.abc import Sequence

import numpy as np

from prviz.base.arguments import Array
from prviz.core.geometry import distance, norm
from prviz.core.run import Status
from prviz.core.stopping import SINGLE_PRECISION
from prviz.retrieval.problem import Problem
from prviz.retrieval.uniqueness import ambiguity

Verdict = tuple[Status, str]

# Spurious minima of Gaussian problems lie above this residual, once it is corrected for the
# share of the samples that the unknowns can absorb.
_LARGEST_UNSTATED_NOISE = 0.15


def fitted(problem: Problem, x: Array, residuals: Sequence[float]) -> Verdict:
    """The verdict on a run whose residual is within tolerance."""
    fit = f"residual {residuals[-1]:.1e} after {len(residuals) - 1:,} steps"
    if reason := ambiguity(problem):
        fits = f"x fits the data ({fit})"
        return "not unique", f"Not a recovery: {fits}, but {reason}, many signals do."
    if problem.is_complex and not problem.is_drawn and _is_rival(problem, x, x.conj(), residuals):
        return "not unique", (
            f"Not a recovery: x fits the data ({fit}) and so does its complex conjugate. "
            "If the signal is real and A has no imaginary part, pass A.real."
        )
    if problem.x_true is not None and _is_rival(problem, x, problem.x_true, residuals):
        return "not unique", (
            f"Not a recovery: x fits the data ({fit}) and so does x♮, which is far from it. "
            "These samples cannot tell the two apart."
        )
    return "converged", f"Converged: {fit}."


def strict_residual(problem: Problem, x: Array) -> float:
    """The residual once all rows of A have one size, so that large rows cannot hide small ones."""
    rows = problem.scales.balance[0]
    return norm(problem.misfit(x) / rows) / norm(problem.y / rows)


def fits_small_rows(problem: Problem, x: Array, fit: float) -> bool:
    return problem.scales.is_even or strict_residual(problem, x) <= 10 * fit


def at_rest(problem: Problem, x: Array, residuals: Sequence[float]) -> Verdict:
    """The verdict on a run that has settled short of its tolerance."""
    residual, steps = residuals[-1], len(residuals) - 1
    if not x.any():
        return "stalled", "Stalled at x = 0, a stationary point: the gradient vanishes there."
    strict = residual if problem.scales.is_even else strict_residual(problem, x)
    if is_noise(problem, strict):
        cause = "rounding in the data" if strict <= SINGLE_PRECISION else "noise in y"
        settled = f"the residual has settled at {residual:.2g}, which {cause} would explain"
        if reason := ambiguity(problem):
            return "not unique", f"Not a recovery: {settled}, but {reason}, many signals fit."
        return "noise floor", f"At the noise floor after {steps:,} steps: {settled}."
    message = f"Stalled at a stationary point that is no solution: the residual is {residual:.2g}."
    if strict > 3 * residual:
        return "stalled", f"{message} The rows of A differ in size, and the small ones fit badly."
    if not problem.is_drawn:
        return "stalled", f"{message} Another start may help.{_doubts(problem, strict)}"
    return "stalled", f"{message} More samples make such traps rarer."


def is_noise(problem: Problem, residual: float) -> bool:
    """Whether noise or rounding in the data can account for a residual."""
    if residual <= SINGLE_PRECISION:
        return True
    spare = 1 - problem.degrees_of_freedom / problem.m
    if spare <= 0:
        return False
    unstated = _LARGEST_UNSTATED_NOISE * spare**2
    if problem.noise is None:
        return residual <= unstated
    # Solvers that fit amplitudes settle further from the data than least squares does.
    least_squares = problem.noise * (1.2 + 3 / math.sqrt(problem.m))
    return residual <= max(least_squares, min(unstated, 10 * problem.noise))


def _doubts(problem: Problem, residual: float) -> str:
    if problem.is_drawn or is_noise(problem, residual):
        return ""
    return (
        " If other runs end alike, y may be very noisy, or hold amplitudes |Ax| instead of "
        "intensities: see Problem.from_amplitudes."
    )


def _is_rival(problem: Problem, x: Array, rival: Array, residuals: Sequence[float]) -> bool:
    """Whether another signal fits the data too, which proves that the answer is ambiguous."""
    root = np.sqrt(problem.scales.balance[1])
    if distance(x * root, rival * root) <= max(1e3 * residuals[-1], 1e-3) * norm(rival * root):
        return False
    return norm(problem.misfit(rival)) <= (1e-9 + 2 * residuals[-1]) * norm(problem.y)
