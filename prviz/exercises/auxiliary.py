"""Checks on the leave-one-out and random-sign runs, and on the induction that keeps them close."""

import math
from typing import Any

import numpy as np

from prviz.exercises import inputs
from prviz.exercises.feedback import Rng, call, compare, exercise
from prviz.retrieval.problem import Problem


@exercise
def leave_one_out(answer: Any, rng: Rng) -> None:
    problem, x = inputs.small_problem(rng)
    A, y, m = problem.A, problem.y, problem.m
    index, eta, steps = int(rng.integers(m)), inputs.step_size(rng), int(rng.integers(2, 9))
    rest = Problem(np.delete(A, index, axis=0), np.delete(y, index))
    mistakes = {
        "It divides by m − 1. The paper keeps m.": inputs.descend(rest, x, eta, steps),
        "It still uses every sample.": inputs.descend(problem, x, eta, steps),
    }
    expected = inputs.descend(rest, x, eta * (m - 1) / m, steps)
    otherwise = "Take `steps` steps of size `step_size`, without the term of the sample at `index`."
    compare(call(answer, A, y, x, index, eta, steps), expected, mistakes, otherwise, rtol=1e-9)


@exercise
def incoherence(answer: Any, rng: Rng) -> None:
    problem, point = inputs.small_problem(rng)
    for x in (point, -point):
        z, length = problem.A @ x, np.linalg.norm(x)
        mistakes = {
            "Take the modulus before the maximum.": z.max() / length,
            "Divide by ‖x‖, so that only the direction counts.": np.abs(z).max(),
        }
        expected = np.abs(z).max() / length
        compare(call(answer, problem.A, x), expected, mistakes, "It is max |aᵢᵀx| / ‖x‖.")


@exercise
def self_pull(answer: Any, rng: Rng) -> None:
    s, z = rng.uniform(-2, 2, size=2)
    eta, ratio = inputs.step_size(rng), rng.uniform(5, 50)
    pull = -eta * (z**2 - s**2) * z / ratio
    mistakes = {
        "The sign is reversed: descent subtracts the sample's term.": -pull,
        "‖aₗ‖²/m is n/m, which is 1/ratio.": pull * ratio**2,
        "The sample's term also has a factor z.": pull / z,
    }
    otherwise = "Take the inner product of aₗ with the one term by which the two steps differ."
    compare(call(answer, s, z, eta, ratio), pull, mistakes, otherwise)


@exercise
def random_signs(answer: Any, rng: Rng) -> None:
    A = inputs.small_problem(rng)[0].A
    signs = rng.choice([-1.0, 1.0], len(A))
    mistakes = {
        "It flips whole rows. Only the first column should change.": signs[:, None] * A,
        "The old sign must go: multiply the signs by |A[:, 0]|.": np.c_[signs * A[:, 0], A[:, 1:]],
    }
    expected = np.c_[signs * np.abs(A[:, 0]), A[:, 1:]]
    lent = A.copy()
    compare(answer(lent, signs), expected, mistakes, "Replace aᵢ₁ by signs[i]·|aᵢ₁|.")
    compare(lent, A, {}, "It changes the caller's A. Work on A.copy().")


@exercise
def carried_difference(answer: Any, rng: Rng) -> None:
    factors = rng.uniform(1, 1.3, size=rng.integers(5, 30))
    kick, alpha0 = rng.uniform(0.01, 0.1, size=2)
    alpha, difference = alpha0, 0.0
    for factor in factors:
        alpha *= factor
        difference = factor * difference + kick * alpha
    mistakes = {
        "That is the relative difference d/α.": difference / alpha,
        "That is the last kick alone. The earlier ones have grown too.": kick * alpha,
    }
    otherwise = "Follow u = d/α instead, and multiply by the last α at the end."
    compare(call(answer, factors, kick, alpha0), difference, mistakes, otherwise)


@exercise
def log_exponent(answer: Any, rng: Rng) -> None:
    p = int(rng.integers(2, 40))
    mistakes = {
        "That makes ζ smaller than 1. It must be smaller than 1/log m.": 2 * p + 1,
        "The uniform bound has a logarithm of its own under the root.": 2 * p + 2,
    }
    otherwise = "Ask that √(n·log m / m) be much less than α/log m, and square both sides."
    compare(call(answer, p), 2 * p + 3, mistakes, otherwise)


@exercise
def closing_bound(answer: Any, rng: Rng) -> None:
    excess, kick, slack = rng.uniform(0.01, 0.1), rng.uniform(0.1, 2), rng.uniform(0.11, 0.3)
    mistakes = {
        "Part of the slack is spent on the excess.": kick / slack,
        "That covers u₁, but the step must work from any u up to the bound.": kick / (1 + slack),
    }
    otherwise = "Put the bound for t into the recursion, and compare with the bound for t + 1."
    compare(call(answer, excess, kick, slack), kick / (slack - excess), mistakes, otherwise)
    otherwise = "If the excess is larger than the slack, no B works. Return np.inf."
    compare(call(answer, slack + excess, kick, slack), math.inf, {}, otherwise)
