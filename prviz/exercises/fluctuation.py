"""Checks on the fluctuation ∇f − ∇F, and on the probability that bounds it."""

import math
from itertools import product
from typing import Any

import numpy as np

from prviz import theory
from prviz.base.arguments import Array
from prviz.exercises import inputs
from prviz.exercises.feedback import Rng, call, compare, exercise
from prviz.retrieval.problem import Problem


@exercise
def perturbation(answer: Any, rng: Rng) -> None:
    drawn, x = inputs.small_problem(rng)
    A = drawn.A
    problem = Problem(A, A[:, 0] ** 2, x_true=np.eye(drawn.n)[0])
    r1, alpha = theory.fluctuation(problem, x)[0], x[0]
    mistakes = {
        "The sign is reversed: descent subtracts the gradient.": r1 / alpha,
        "ζ is a relative error: divide by α.": -r1,
        "Subtract the population's gradient first.": -problem.gradient(x)[0] / alpha,
    }
    compare(call(answer, A, x), -r1 / alpha, mistakes, "Compute r₁ from (11); ζ is −r₁/α.")


@exercise
def union_bound(answer: Any, rng: Rng) -> None:
    count, failure = int(10 ** rng.uniform(1, 6)), 10 ** rng.uniform(-9, -1)

    def level(tails: float) -> float:
        return math.sqrt(2 * math.log(tails / failure))

    mistakes = {
        "That covers one tail of each variable. A size can be large in two ways.": level(count),
        "That covers one variable. Add up the chances of all of them.": level(2),
        "That is τ². Take its root.": level(2 * count) ** 2,
    }
    otherwise = "Solve count · 2·exp(−τ²/2) = failure."
    compare(call(answer, count, failure), level(2 * count), mistakes, otherwise)


@exercise
def fluctuation_variance(answer: Any, rng: Rng) -> None:
    alpha, beta = rng.uniform(0.2, 1.2, size=2)

    def term(s: Array, g: Array) -> Array:
        z = alpha * s + beta * g
        return (z**2 - s**2) * z * s

    mean_square = inputs.normal_mean(lambda s, g: term(s, g) ** 2)
    variance = mean_square - inputs.normal_mean(term) ** 2
    mistakes = {
        "That is the mean square. Subtract the square of the mean.": mean_square,
        "That is the standard deviation.": math.sqrt(variance),
    }
    otherwise = "Expand the term in s and w, as for (27). Mind the covariances of the four parts."
    compare(call(answer, alpha, beta), variance, mistakes, otherwise)


@exercise
def sign_spread(answer: Any, rng: Rng) -> None:
    m = int(rng.integers(4, 10))
    s, w = rng.standard_normal((2, m))
    every_toss = np.array(list(product([-1, 1], repeat=m)))
    spread = np.std(every_toss @ (s * w**3) / m)
    mistakes = {
        "That is the variance. Take its root.": spread**2,
        "That is the spread of the sum. I₄ is a mean.": spread * m,
        "That is the spread of one typical term. The m terms average out.": spread * math.sqrt(m),
    }
    otherwise = "Each term has mean zero, and the variances of independent terms add."
    compare(call(answer, s, w), spread, mistakes, otherwise)


@exercise
def impostor(answer: Any, rng: Rng) -> None:
    beta, ratio = rng.uniform(0.4, 0.9), rng.uniform(10, 100)

    def first_order(k: int) -> float:
        return inputs.normal_mean(lambda s, g: s * 3 * (beta * g) ** 2 * s**k / ratio)

    for k in range(6):
        bias = first_order(k)
        mistakes = {
            "Cubing g + shift gives the cross term 3g²·shift.": bias / 3,
            "The rest of wᵢ has variance β², not 1.": bias / beta**2,
        }
        otherwise = f"It is wrong for k = {k}. Shift wᵢ by sᵢᵏ·n/m, cube it, and multiply by sᵢ."
        compare(call(answer, k, beta, ratio), bias, mistakes, otherwise)
