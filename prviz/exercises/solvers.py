"""Checks on other solvers, on units and on noise."""

import math
from itertools import islice
from typing import Any

import numpy as np

from prviz.core.geometry import align
from prviz.exercises import inputs
from prviz.exercises.feedback import MistakeError, Rng, call, compare, exercise, given


@exercise
def rescale(answer: Any, rng: Rng) -> None:
    problem = inputs.small_problem(rng)[0]
    gain, length = 10 ** rng.uniform(1, 3, size=2)
    A, y = gain * problem.A, (gain * length) ** 2 * problem.y
    new_A, new_y = call(answer, A, y)
    size = math.sqrt(np.mean(A**2))
    mistakes = {"Divide A by the root of its mean square, not by the mean square.": A / size**2}
    compare(new_A, A / size, mistakes, "The entries of A should have mean square 1.", rtol=0.05)
    mistakes = {
        "A is repaired, but the signal is still far from unit length: scale y too.": y / size**2,
        "y is quadratic in the signal: do not take the root of its mean.": y / y.mean() ** 0.5,
    }
    compare(new_y, y / y.mean(), mistakes, "With such an A, ‖x♮‖ = 1 means that y has mean 1.")


@exercise
def heavy_ball(answer: Any, rng: Rng) -> None:
    problem, x = inputs.small_problem(rng)

    def path(momentum: float) -> list[Any]:
        points = [x, x]
        for _ in range(4):
            last_move = points[-1] - points[-2]
            points.append(points[-1] + momentum * last_move - 0.1 * problem.gradient(points[-1]))
        return points[2:]

    iterates = call(answer, problem, x, rng)
    if not hasattr(iterates, "__next__"):
        raise MistakeError("A solver yields each iterate, and does not return one.")
    found = [np.array(given(iterate)) for iterate in islice(iterates, 4)]
    mistakes = {
        "This is plain descent: the velocity must carry over between steps.": path(0),
        "It yields x before the step. Yield after it.": [x, *path(0.5)[:-1]],
    }
    compare(found, path(0.5), mistakes, "Use velocity = 0.5·velocity − 0.1·gradient; add it to x.")


@exercise
def spectral_start(answer: Any, rng: Rng) -> None:
    problem = inputs.small_problem(rng)[0]
    A, y = problem.A, problem.y
    weighted, plain = (np.linalg.eigh((A.T * weights) @ A)[1] for weights in (y, 1))
    top = weighted[:, -1]
    mistakes = {
        "That is the lowest eigenvector. eigh sorts upward: take the last column.": weighted[:, 0],
        "That is a row. The eigenvectors are the columns.": weighted[-1],
        "The rows must be weighted by y: AᵀA knows nothing of x♮.": plain[:, -1],
    }
    found = np.asarray(call(answer, A, y))
    if found.shape == top.shape:  # either sign is right
        top, mistakes = align(top, found), {hint: align(v, found) for hint, v in mistakes.items()}
    compare(found, top, mistakes, "Return a unit eigenvector: a column of eigh's result.", 1e-3)


@exercise
def least_squares_floor(answer: Any, rng: Rng) -> None:
    sigma, n, m = rng.uniform(0.01, 0.1), int(rng.integers(40, 400)), int(10 ** rng.uniform(4, 6))
    error = sigma * math.sqrt((3 / 6**2 + (n - 1) / 2**2) / m)
    mistakes = {
        "That is the mean squared error. Take its root.": error**2,
        "That is the size of the gradient. Divide it by the curvature.": 2 * error,
    }
    otherwise = "Add up, over the n directions, the gradient's variance over the curvature squared."
    # The leading term σ√(n/m)/2 is right too.
    compare(call(answer, sigma, n, m), error, mistakes, otherwise, rtol=0.02)
