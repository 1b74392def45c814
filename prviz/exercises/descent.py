"""Checks on gradient descent, its start and its two stages."""

import math
from statistics import NormalDist
from typing import Any

import numpy as np

from prviz import theory
from prviz.core.geometry import alpha_beta
from prviz.exercises import inputs
from prviz.exercises.feedback import Rng, call, compare, exercise, single_exercise


@exercise
def gradient(answer: Any, rng: Rng) -> None:
    problem, x = inputs.small_problem(rng)
    A, y, m = problem.A, problem.y, problem.m
    slope = inputs.derivative(problem.loss, x)
    mistakes = {
        "It is m times too large: the loss is a mean.": slope * m,
        "It is 4 times too small: the two squares each bring down a 2.": slope / 4,
        "It is half the finite differences: there are two squares to differentiate.": slope / 2,
        "The sign is reversed.": -slope,
        "The chain rule also gives a factor aᵢᵀx.": A.T @ ((A @ x) ** 2 - y) / m,
    }
    compare(call(answer, A, y, x), slope, mistakes, "It disagrees with finite differences of f.")


@exercise
def descend(answer: Any, rng: Rng) -> None:
    problem, x = inputs.small_problem(rng)
    eta, steps = inputs.step_size(rng), int(rng.integers(3, 9))
    straight = x - steps * eta * problem.gradient(x)
    mistakes = {
        "It takes one step too few.": inputs.descend(problem, x, eta, steps - 1),
        "It takes one step too many.": inputs.descend(problem, x, eta, steps + 1),
        "It takes one step. Is the return inside the loop?": inputs.descend(problem, x, eta, 1),
        "The gradient is always that of x⁰: compute it afresh.": straight,
    }
    expected = inputs.descend(problem, x, eta, steps)
    otherwise = "Each step should subtract step_size times the gradient at the current x."
    compare(call(answer, problem, x, eta, steps), expected, mistakes, otherwise)


@exercise
def components(answer: Any, rng: Rng) -> None:
    problem, point = inputs.small_problem(rng)
    x_true = problem.truth("An exercise")
    for x in (point, -point):
        alpha, beta = alpha_beta(x, x_true)
        mistakes: dict[str, Any] = {
            "Keep the sign of α: an x may lean towards −x♮.": (-alpha, beta),
            "β is a length, not its square.": (alpha, beta**2),
            "Subtract α·x♮, not x♮, before taking the length.": (alpha, np.linalg.norm(x - x_true)),
        }
        compare(call(answer, x, x_true), (alpha, beta), mistakes, "α is ⟨x, x♮⟩; β is ‖x − αx♮‖.")


@exercise
def poor_start(answer: Any, rng: Rng) -> None:
    n = int(10 ** rng.uniform(1, 8))
    least = 1 / math.sqrt(n * math.log(n))
    chance = 2 * NormalDist(0, n**-0.5).cdf(least) - 1
    mistakes = {
        "That is the chance that the overlap is large enough.": 1 - chance,
        "That counts only a positive α₀.": chance / 2,
        "α₀ has variance 1/n, not 1. Standardise it first.": math.erf(least / math.sqrt(2)),
    }
    compare(call(answer, n), chance, mistakes, "Write the event in terms of Z = √n·α₀.")


@exercise
def stage_one(answer: Any, rng: Rng) -> None:
    gamma = rng.uniform(0.1, 0.6)
    path = theory.state_evolution(10 ** rng.uniform(-4, -1), 1.0, rng.uniform(0.05, 0.1))
    t_gamma: Any = theory.stage_times(path.alpha, path.beta, gamma).t_gamma
    mistakes: dict[str, Any] = {
        "A run may head for −x♮: use |α|.": 0,
        "The bounds are γ/2, not γ.": theory.stage_times(path.alpha, path.beta, 2 * gamma).t_gamma,
        "Both conditions must hold, that on β too.": np.argmax(path.alpha >= 1 - gamma / 2),
    }
    otherwise = "Find the first t, counting from 0, at which both conditions hold."
    for alpha in (path.alpha, -path.alpha):
        compare(call(answer, alpha, path.beta, gamma), t_gamma, mistakes, otherwise)
    overshoot = call(answer, np.array([0.1, 1 + gamma, 1.0]), np.zeros(3), gamma)
    compare(overshoot, 2, {}, "|α| must be near 1 as well: neither far below it nor far above.")


@single_exercise
def log_law(answer: Any) -> None:
    slope = 1 / (2 * math.log(1.2))
    mistakes = {
        "That is per factor of 10. Use the natural logarithm.": slope * math.log(10),
        "That is twice the slope: α₀ is n^(−1/2), not 1/n.": 2 * slope,
        "That is the slope of log n against T. Swap the two.": 1 / slope,
    }
    otherwise = "Fit T against np.log(n), and take the first coefficient."
    compare(answer, slope, mistakes, otherwise, rtol=0.025)


@exercise
def steps_per_digit(answer: Any, rng: Rng) -> None:
    factor = rng.uniform(0.75, 0.98)
    steps = math.log(0.1) / math.log(factor)
    mistakes = {
        "That divides the error by e. A digit divides it by 10.": steps / math.log(10),
        "The sign is off: both logarithms are negative.": -steps,
    }
    found = call(answer, factor)
    if not np.array_equal(found, math.ceil(steps)):  # whole steps are right too
        compare(found, steps, mistakes, "Solve factor ** steps = 0.1.", rtol=0.01)


@exercise
def best_step(answer: Any, rng: Rng) -> None:
    lowest, highest = rng.uniform(0.3, 2), rng.uniform(4, 12)
    eta = 2 / (lowest + highest)
    mistakes = {
        "1/L is safe, but a longer step is faster.": (1 / highest, 1 - lowest / highest),
        "At 2/L the steepest direction does not contract at all.": (
            2 / highest,
            1 - 2 * lowest / highest,
        ),
        "Return the step first, and then the factor.": (1 - eta * lowest, eta),
    }
    otherwise = "Make the flattest and the steepest direction contract equally."
    compare(call(answer, lowest, highest), (eta, 1 - eta * lowest), mistakes, otherwise)
