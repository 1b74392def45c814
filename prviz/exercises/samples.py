"""Checks on uniqueness, and on measuring how many samples a solver needs."""

from typing import Any

import numpy as np

from prviz.core.geometry import align, distance, norm
from prviz.exercises.feedback import MistakeError, Rng, call, compare, exercise, single_exercise

_SEEDS = range(12)
_DISTINCT = 1e-6  # the relative distance from which two signals differ by more than rounding


@single_exercise
def trial(answer: Any) -> None:
    outcomes = np.array([[call(answer, ratio, seed) for seed in _SEEDS] for ratio in (1, 4, 20)])
    if not np.isin(outcomes, (0, 1)).all():
        raise MistakeError("Return True or False, so that the mean is a success rate.")
    if outcomes[0].any():
        raise MistakeError("It succeeds at m = n, where many signals fit. Test the error.")
    if outcomes[2].mean() < 0.7:
        raise MistakeError("It fails at m = 20n. Is tol well below 1e-4, and the error up to sign?")
    if [answer(4, seed) for seed in _SEEDS] != outcomes[1].tolist():
        raise MistakeError("The same seed gave another outcome. Pass it to the problem and solve.")
    if len(set(outcomes[1])) == 1:
        raise MistakeError("At m = 4n all seeds end alike. Is the seed used, with 2,000 steps?")


@exercise
def threshold(answer: Any, rng: Rng) -> None:
    below, above = np.sort(rng.uniform(0, 0.4, rng.integers(2, 9))), rng.uniform(0.6, 0.9)
    rates = np.r_[below, above, rng.uniform(0.4, 0.49, 4), 1.0]  # it dips, and crosses again
    ratios = np.cumsum(rng.uniform(0.5, 2, len(rates)))
    before, after = ratios[len(below) - 1], ratios[len(below)]
    expected = before + (after - before) * (0.5 - below[-1]) / (above - below[-1])
    mistakes = {
        "np.interp needs rising rates, and measured ones dip.": np.interp(0.5, rates, ratios),
        "That is the first grid point past one half. Interpolate back from it.": after,
        "That is the last grid point before one half. Interpolate on from it.": before,
        "That is the midpoint. Weigh the two ends by their rates.": (before + after) / 2,
    }
    otherwise = "Interpolate between the points on either side of the first crossing."
    compare(call(answer, ratios, rates), expected, mistakes, otherwise)


@exercise
def global_phase(answer: Any, rng: Rng) -> None:
    x, x_true = rng.standard_normal((2, rng.integers(3, 9), 2)) @ [1, 1j]
    overlap = np.vdot(x, x_true)
    phase = overlap / abs(overlap)
    mistakes = {
        "It turns the wrong way. np.vdot conjugates its first argument.": x / phase,
        "The factor must have modulus 1.": x * overlap,
        "The inner product needs a conjugate: use np.vdot.": x * np.exp(1j * np.angle(x @ x_true)),
    }
    otherwise = "Multiply x by the phase of ⟨x, x♮⟩."
    compare(call(answer, x, x_true), align(x, x_true), mistakes, otherwise)


@exercise
def twins(answer: Any, rng: Rng) -> None:
    n = int(rng.integers(4, 10))
    for m in (2 * n - 2, n + 1):
        A = rng.standard_normal((m, n))
        pair = np.asarray(call(answer, A), dtype=float)
        if pair.shape != (2, n):
            raise MistakeError("Return two vectors, each with one entry for each column of A.")
        first, second = pair
        if distance(first, second) <= _DISTINCT * norm(first):
            raise MistakeError("The two signals are equal or opposite.")
        otherwise = "Their measurements differ. Every row must be at right angles to u or to v."
        compare((A @ first) ** 2, (A @ second) ** 2, {}, otherwise)
