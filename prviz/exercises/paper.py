"""Checks for lessons 1 to 5, which follow the phase-retrieval paper."""

import math
from typing import Any

import numpy as np

from prviz import theory
from prviz.base.arguments import Array
from prviz.core.descent import GradientDescent
from prviz.core.driver import solve
from prviz.core.starts import start
from prviz.exercises.feedback import compare, exercise
from prviz.retrieval.problem import Problem


def example() -> tuple[Problem, Array]:
    """A small problem, and a point that has a negative α."""
    problem = Problem.synthetic(5, 40, seed=1)
    x = start(problem, "sphere", seed=1)
    return problem, -0.9 * x * np.sign(x @ problem.truth("An exercise"))


def _differences(function: Any, x: Array, h: float = 1e-5) -> Array:
    return np.array([function(x + step) - function(x - step) for step in h * np.eye(len(x))]) / (
        2 * h
    )


def _descend(problem: Problem, x: Array, step_size: float, steps: int) -> Array:
    return solve(problem, GradientDescent(step_size), x, steps, tol=0).x


@exercise
def gradient(answer: Any) -> None:
    problem, x = example()
    slope, m = _differences(problem.loss, x), problem.m
    mistakes = {
        "It is m times too large: the loss is a mean.": slope * m,
        "It is 4 times too small: the two squares each bring down a 2.": slope / 4,
        "It is half the finite differences: there are two squares to differentiate.": slope / 2,
        "The sign is reversed.": -slope,
        "The chain rule also gives a factor aᵢᵀx.": problem.adjoint(problem.misfit(x)) / m,
    }
    compare(
        answer(problem.A, problem.y, x),
        slope,
        mistakes,
        "It disagrees with finite differences of f.",
    )


@exercise
def descend(answer: Any) -> None:
    problem, x = example()
    mistakes = {
        "It takes one step too few.": _descend(problem, x, 0.05, 2),
        "It takes one step too many.": _descend(problem, x, 0.05, 4),
        "It takes one step. Is the return inside the loop?": _descend(problem, x, 0.05, 1),
        "The gradient is always that of x⁰: compute it afresh.": x - 0.15 * problem.gradient(x),
    }
    otherwise = "Each step should subtract step_size times the gradient at the current x."
    compare(answer(problem, x.copy(), 0.05, 3), _descend(problem, x, 0.05, 3), mistakes, otherwise)


@exercise
def components(answer: Any) -> None:
    problem, x = example()
    run = solve(problem, init=x, max_steps=0)
    alpha, beta, x_true = run.alpha[0], run.beta[0], problem.truth("An exercise")
    mistakes: dict[str, Any] = {
        "Keep the sign of α: this x leans toward −x♮.": (-alpha, beta),
        "β is a length, not its square.": (alpha, beta**2),
        "Subtract α·x♮, not x♮, before taking the length.": (alpha, np.linalg.norm(x - x_true)),
    }
    compare(answer(x, x_true), (alpha, beta), mistakes, "α is ⟨x, x♮⟩, and β is ‖x − αx♮‖.")


@exercise
def population_loss(answer: Any) -> None:
    alpha, beta = np.array([0.3, -1.2, 0.0]), np.array([0.8, 0.1, 0.5])
    loss = theory.Plane.population().loss(alpha, beta)
    mistakes = {
        "It is 4 times too large: f has a factor 1/4.": 4 * loss,
        "The constant E s⁴/4 is missing: F should vanish at x♮.": loss - 0.75,
        "E s²z² is 3α² + β², since z and s are correlated.": loss + alpha**2,
    }
    values = tuple(answer(a, b) for a, b in zip(alpha, beta, strict=True))
    compare(values, loss, mistakes, "Expand (z² − s²)², and use E z⁴ = 3(α² + β²)².")


@exercise
def saddle(answer: Any) -> None:
    mistakes = {
        "That is β². Take its root.": 1 / 3,
        "That is the saddle for complex data, where E|z|⁴ has a 2 in place of the 3.": 0.5**0.5,
    }
    compare(
        answer, theory.SADDLE_BETA, mistakes, "Put α = 0 in F and set ∂F/∂β to zero.", rtol=0.01
    )


@exercise
def hessian(answer: Any) -> None:
    problem, x = example()
    curvature, A = _differences(problem.gradient, x), problem.A
    mistakes = {
        "The derivative of z³ − yz is 3z² − y.": A.T @ (problem.misfit(x)[:, None] * A) / problem.m,
        "It is m times too large: the loss is a mean.": curvature * problem.m,
    }
    otherwise = "It disagrees with finite differences of the gradient."
    compare(answer(A, problem.y, x), curvature, mistakes, otherwise)


@exercise
def state_evolution(answer: Any) -> None:
    alpha, beta, eta = 0.3, 0.8, 0.1
    states = theory.state_evolution(alpha, beta, eta, steps=1)
    after = states.alpha[1], states.beta[1]
    sequential = beta * (1 + eta * theory.growth_rates(after[0], beta)[1])
    mistakes: dict[str, Any] = {
        "β's update must use the old α, not the new one.": (after[0], sequential),
        "α also gains from the term −2⟨x♮, x⟩x♮ of ∇F.": (alpha * after[1] / beta, after[1]),
        "This climbs. Descent subtracts η∇F.": (2 * alpha - after[0], 2 * beta - after[1]),
    }
    compare(answer(alpha, beta, eta), after, mistakes, "Split x − η∇F(x) along x♮ and across it.")


@exercise
def escape_rate(answer: Any) -> None:
    mistakes = {
        "That holds at the origin. At the saddle, α² + β² = 1/3.": 1.3,
        "That is the gain. The factor is 1 plus it.": 0.2,
    }
    compare(answer(0.1), 1.2, mistakes, "Put α = 0 and β² = 1/3 in α's factor.")


@exercise
def step_limit(answer: Any) -> None:
    mistakes = {
        "That is β's limit. A change in α is more delicate: it also changes ‖x‖².": 1.0,
        "There the factor is 0, which is ideal. It may fall as far as −1.": 1 / 6,
    }
    otherwise = "Put α = 1 + δ and β = 0, keep terms linear in δ, and ask that |δ| shrinks."
    compare(answer, 1 / 3, mistakes, otherwise, rtol=0.015)


@exercise
def stage_one(answer: Any) -> None:
    for start_alpha in (0.01, -0.01):
        path = theory.state_evolution(start_alpha, 1.0, 0.1, 60)
        t_gamma = theory.stage_times(path.alpha, path.beta).t_gamma or 0
        mistakes: dict[str, Any] = {
            "A run may head for −x♮: use |α|.": 0,
            "The bounds are γ/2, not γ.": theory.stage_times(path.alpha, path.beta, 1).t_gamma,
            "Both conditions must hold, that on β too.": np.argmax(abs(path.alpha) >= 0.75),
        }
        otherwise = "Find the first t, counting from 0, at which both conditions hold."
        compare(answer(path.alpha, path.beta, 0.5), t_gamma, mistakes, otherwise)
    overshoot = answer(np.array([0.1, 1.6, 1.1]), np.full(3, 0.1), 0.5)
    compare(overshoot, 2, {}, "|α| must be near 1 as well: neither far below it nor far above.")


@exercise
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
def steps_per_digit(answer: Any) -> None:
    steps = math.log(0.1) / math.log(0.938)
    mistakes = {
        "That divides the error by e. A digit divides it by 10.": steps / math.log(10),
        "The sign is off: both logarithms are negative.": -steps,
    }
    compare(answer(0.938), steps, mistakes, "Solve factor ** steps = 0.1.", rtol=0.01)


@exercise
def leave_one_out(answer: Any) -> None:
    problem, x = example()
    m = problem.m
    rest = Problem(np.delete(problem.A, 7, axis=0), np.delete(problem.y, 7))
    mistakes = {
        "It divides by m − 1. The paper keeps m, so that only one term changes.": _descend(
            rest, x, 0.1, 5
        ),
        "It still uses every sample.": _descend(problem, x, 0.1, 5),
    }
    found = answer(problem.A.copy(), problem.y.copy(), x.copy(), 7, 0.1, 5)
    otherwise = "Run the same descent, with sample l's term removed from the gradient."
    compare(found, _descend(rest, x, 0.1 * (m - 1) / m, 5), mistakes, otherwise)


@exercise
def random_signs(answer: Any) -> None:
    A = example()[0].A
    signs = np.resize([1.0, -1.0, -1.0], len(A))
    mistakes = {
        "It flips whole rows. Only the first column should change.": signs[:, None] * A,
        "The old sign must go: multiply the signs by |A[:, 0]|.": np.c_[signs * A[:, 0], A[:, 1:]],
    }
    expected = np.c_[signs * np.abs(A[:, 0]), A[:, 1:]]
    compare(answer(lent := A.copy(), signs), expected, mistakes, "Replace aᵢ₁ by signs[i]·|aᵢ₁|.")
    compare(lent, A, {}, "It changes the caller's A. Work on A.copy().")


@exercise
def incoherence(answer: Any) -> None:
    problem, x = example()
    x = -x * np.sign(max(problem.forward(x), key=abs))  # so that the largest term is negative
    z, length = problem.forward(x), np.linalg.norm(x)
    mistakes = {
        "Take the modulus before the maximum.": z.max() / length,
        "Divide by ‖x‖, so that only the direction counts.": np.abs(z).max(),
    }
    compare(answer(problem.A, x), np.abs(z).max() / length, mistakes, "It is max |aᵢᵀx| / ‖x‖.")
