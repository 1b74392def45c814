"""Checks on what a finite sampling ratio does to the two stages."""

import math
from typing import Any

from prviz import theory
from prviz.exercises import inputs
from prviz.exercises.feedback import Rng, call, compare, exercise


@exercise
def plateau(answer: Any, rng: Rng) -> None:
    beta, eta = rng.uniform(0.55, 0.9), inputs.step_size(rng)

    def steps(height: float) -> float:
        return math.log(10) / math.log1p(eta * theory.growth_rates(0.0, height)[0])

    mistakes = {
        "That multiplies α by e, not by 10.": steps(beta) / math.log(10),
        "That is for the saddle's height. Use the given β.": steps(theory.SADDLE_BETA),
    }
    otherwise = "Put α = 0 in α's factor, and solve factor ** steps = 10, without rounding."
    compare(call(answer, beta, eta), steps(beta), mistakes, otherwise)


@exercise
def first_step(answer: Any, rng: Rng) -> None:
    beta, eta, ratio = rng.uniform(0.5, 1.2), inputs.step_size(rng), rng.uniform(4, 20)
    population = theory.state_evolution(0.0, beta, eta, steps=1).beta[1]
    variance = inputs.normal_mean(lambda s, g: (((beta * g) ** 2 - s**2) * beta * g) ** 2)
    sideways = eta * math.sqrt(variance / ratio)
    expected = math.hypot(population, sideways)
    mistakes = {
        "That is the population's β. Add the fluctuation outside the plane.": population,
        "The two parts are at right angles, so their squares add.": population + sideways,
        "That is β². Take its root.": expected**2,
    }
    otherwise = "Each of about n directions adds the variance η²·E[(w² − s²)²w²]/m to β²."
    compare(call(answer, beta, eta, ratio), expected, mistakes, otherwise)


@exercise
def bulk_spread(answer: Any, rng: Rng) -> None:
    ratio = rng.uniform(4, 100)
    variance = inputs.normal_mean(lambda s, g: (2 * s**2) ** 2) / ratio
    mistakes = {
        "That is the variance. Take its root.": variance,
        "The weights vary: E y² is 3, not 1.": math.sqrt(variance / 3),
        "The weights are 2y, not y.": math.sqrt(variance / 4),
    }
    otherwise = "Add the variances of the n² entries of H − 2I, and divide by n."
    compare(call(answer, ratio), math.sqrt(variance), mistakes, otherwise)
