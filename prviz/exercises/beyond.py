"""Checks for lessons 6 to 8: other solvers, thresholds, images and online PLS."""

import math
from itertools import islice
from typing import Any

import numpy as np

from prviz import pls
from prviz.core.geometry import align
from prviz.core.starts import start
from prviz.exercises.feedback import MistakeError, compare, exercise, given
from prviz.exercises.paper import example
from prviz.retrieval.problem import Problem


@exercise
def heavy_ball(answer: Any) -> None:
    problem, x = example()
    iterates = given(answer(problem, x.copy(), np.random.default_rng(0)))
    if not hasattr(iterates, "__next__"):
        raise MistakeError("A solver yields each iterate, and does not return one.")
    found = [np.array(given(iterate)) for iterate in islice(iterates, 2)]
    first = x - 0.1 * problem.gradient(x)
    plain = first - 0.1 * problem.gradient(first)
    mistakes = {
        "This is plain descent: the velocity must carry over between steps.": [first, plain],
        "It yields x before the step. Yield after it.": [x, first],
    }
    otherwise = "Use velocity = 0.5·velocity − 0.1·gradient, then add it to x."
    compare(found, [first, plain + 0.5 * (first - x)], mistakes, otherwise)


@exercise
def rescale(answer: Any) -> None:
    problem = example()[0]
    A, y = 300 * problem.A, 3000**2 * problem.y
    new_A, new_y = given(answer(A.copy(), y.copy()))
    size = math.sqrt(np.mean(A**2))
    mistakes = {"Divide A by the root of its mean square, not by the mean square.": A / size**2}
    compare(new_A, A / size, mistakes, "The entries of A should have mean square 1.", rtol=0.02)
    mistakes = {
        "A is repaired, but the signal is still far from unit length: scale y too.": y / size**2,
        "y is quadratic in the signal: divide it by its mean, not by the root.": y
        / y.mean() ** 0.5,
    }
    compare(new_y, y / y.mean(), mistakes, "With such an A, ‖x♮‖ = 1 means that y has mean 1.")


@exercise
def spectral_start(answer: Any) -> None:
    problem = example()[0]
    A, y = problem.A, problem.y
    top = start(problem, "spectral", seed=0) / problem.signal_norm
    lowest = np.linalg.eigh(A.T @ (y[:, None] * A))[1][:, 0]
    found = np.asarray(given(answer(A, y)))
    mistakes = {
        "That is the lowest eigenvector. eigh sorts upward: take the last column.": lowest,
        "The rows must be weighted by y: AᵀA knows nothing of x♮.": np.linalg.eigh(A.T @ A)[1][
            :, -1
        ],
    }
    if found.shape == top.shape:
        top, mistakes = align(top, found), {hint: align(v, found) for hint, v in mistakes.items()}
    compare(found, top, mistakes, "Return a unit eigenvector: a column of eigh's result.", 1e-3)


@exercise
def trial(answer: Any) -> None:
    outcomes = np.array(
        [[given(answer(ratio, seed)) for seed in range(12)] for ratio in (1, 4, 20)]
    )
    if not np.isin(outcomes, (0, 1)).all():
        raise MistakeError("Return True or False, so that the mean is a success rate.")
    if outcomes[0].any():
        raise MistakeError("It succeeds at m = n, where many signals fit. Test the error.")
    if outcomes[2].mean() < 0.7:
        raise MistakeError("It fails at m = 20n. Is tol well below 1e-4, and the error up to sign?")
    if [answer(4, seed) for seed in range(12)] != outcomes[1].tolist():
        raise MistakeError(
            "The same seed gave another outcome. Pass it to the problem and to solve."
        )
    if len(set(outcomes[1])) == 1:
        raise MistakeError("At m = 4n all seeds end alike. Is the seed used, with 2,000 steps?")


@exercise
def threshold(answer: Any) -> None:
    ratios, rates = np.array([2.0, 4.0, 6.0, 7.0, 10.0]), np.array([0.0, 0.4, 0.8, 0.45, 1.0])
    mistakes = {
        "np.interp needs rising rates, and measured ones dip.": np.interp(0.5, rates, ratios),
        "That is the first grid point past one half. Interpolate back from it.": 6.0,
        "That is the last grid point before one half. Interpolate on from it.": 4.0,
        "That is the midpoint. Weigh the two ends by how near their rates are to one half.": 5.0,
    }
    compare(answer(ratios, rates), 4.5, mistakes, "Interpolate between the points on either side.")


@exercise
def global_phase(answer: Any) -> None:
    problem = Problem.synthetic(5, 5, "complex-gaussian", seed=1)
    x_true = problem.truth("An exercise")
    x = 1.5 * np.exp(2j) * x_true + 0.1 * start(problem, seed=1)
    overlap = np.vdot(x, x_true)
    mistakes = {
        "It turns the wrong way. np.vdot conjugates its first argument.": x
        * np.sign(overlap).conj(),
        "The factor must have modulus 1.": x * overlap,
        "The inner product needs a conjugate: use np.vdot.": x * np.sign(x @ x_true),
    }
    compare(answer(x, x_true), align(x, x_true), mistakes, "Multiply x by the phase of ⟨x, x♮⟩.")


@exercise
def online_step(answer: Any) -> None:
    u, v, x, y = np.array([[1, 2, 2], [2, -1, 2], [3, 1, -2], [1, -4, 2]]) / 3
    new_u, new_v = pls.step(u, v, x, y, 0.3)
    mistakes: dict[str, Any] = {
        "v's update must use the old u, not the new one.": (
            new_u,
            pls.step(new_u, v, x, y, 0.3)[1],
        ),
        "Scale u and v back to unit length.": (u + 0.3 * (y @ v) * x, v + 0.3 * (x @ u) * y),
    }
    found = answer(u.copy(), v.copy(), x, y, 0.3)
    compare(
        found, (new_u, new_v), mistakes, "u moves along x by η·(y·v), and v along y by η·(x·u)."
    )


@exercise
def traverse(answer: Any) -> None:
    steps = pls.phases(5e-5).traverse
    mistakes = {
        "That is half: it reaches only h₁² = 1/2. The ratio h₁²/h₂² grows 81-fold.": steps / 2,
        "That is twice: h₁²/h₂² grows at the rate 2Δ.": 2 * steps,
        "That is the time t. Divide by η for steps.": steps * 5e-5,
    }
    compare(answer(5e-5, 2.0), steps, mistakes, "h₁/h₂ grows like exp(ηΔk), from 1/3 to 3.", 0.01)


@exercise
def noise_floor(answer: Any) -> None:
    drift, beta_squared = np.array([-2.0, -3.5]), np.array([24.0, 19.5])
    floor = pls.diffusion().variance()[1:3].sum()
    mistakes = {
        "That is twice too large: the variance settles where β² = 2·|drift|·variance.": 2 * floor,
        "The sign is off: the drifts are negative.": -floor,
    }
    compare(
        answer(drift, beta_squared), floor, mistakes, "Sum each coordinate's limiting variance."
    )
