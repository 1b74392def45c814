"""Checks on the population loss, its curvature and the state evolution."""

from typing import Any

import numpy as np

from prviz import theory
from prviz.exercises import inputs
from prviz.exercises.feedback import Rng, call, compare, exercise, single_exercise


@exercise
def population_loss(answer: Any, rng: Rng) -> None:
    alpha, beta = rng.uniform(-1.3, 1.3), rng.uniform(0.1, 1.3)
    loss = inputs.normal_mean(lambda s, g: ((alpha * s + beta * g) ** 2 - s**2) ** 2) / 4
    mistakes = {
        "It is 4 times too large: f has a factor 1/4.": 4 * loss,
        "The constant E s⁴/4 is missing: F should vanish at x♮.": loss - 0.75,
        "E s²z² is 3α² + β², since z and s are correlated.": loss + alpha**2,
    }
    otherwise = "Expand (z² − s²)², and use E z⁴ = 3(α² + β²)²."
    compare(call(answer, alpha, beta), loss, mistakes, otherwise)


@single_exercise
def saddle(answer: Any) -> None:
    mistakes = {
        "That is β². Take its root.": 1 / 3,
        "That is the saddle for complex data, where E|z|⁴ has a 2 in place of the 3.": 0.5**0.5,
    }
    otherwise = "Put α = 0 in F and set ∂F/∂β to zero."
    compare(answer, theory.SADDLE_BETA, mistakes, otherwise, rtol=0.01)


@exercise
def hessian(answer: Any, rng: Rng) -> None:
    problem, x = inputs.small_problem(rng)
    A, y, m = problem.A, problem.y, problem.m
    curvature = inputs.derivative(problem.gradient, x)
    mistakes = {
        "The derivative of z³ − yz is 3z² − y.": (A.T * ((A @ x) ** 2 - y)) @ A / m,
        "It is m times too large: the loss is a mean.": curvature * m,
    }
    otherwise = "It disagrees with finite differences of the gradient."
    compare(call(answer, A, y, x), curvature, mistakes, otherwise)


@exercise
def lowest_curvature(answer: Any, rng: Rng) -> None:
    alpha, beta = rng.uniform(-1.2, 1.2), rng.uniform(0.2, 1.2)
    x, x_true = np.array([alpha, beta, 0]), np.array([1.0, 0, 0])
    matrix = inputs.derivative(lambda point: theory.population_gradient(point, x_true), x)
    eigenvalues = np.linalg.eigvalsh(matrix)
    mistakes = {
        "That is the highest eigenvalue.": eigenvalues[-1],
        "That is the curvature outside the plane. Inside it there is a lower one.": matrix[2, 2],
        "That is a diagonal entry. The term 6xxᵀ also couples α with β.": matrix.diagonal().min(),
    }
    otherwise = "Write the Hessian as a 2 × 2 matrix in the plane, where x = (α, β)."
    compare(call(answer, alpha, beta), eigenvalues[0], mistakes, otherwise)


@exercise
def state_evolution(answer: Any, rng: Rng) -> None:
    alpha, beta, eta = rng.uniform(-0.9, 0.9), rng.uniform(0.2, 1), inputs.step_size(rng)
    states = theory.state_evolution(alpha, beta, eta, steps=1)
    after = states.alpha[1], states.beta[1]
    sequential = beta * (1 + eta * theory.growth_rates(after[0], beta)[1])
    mistakes: dict[str, Any] = {
        "β's update must use the old α, not the new one.": (after[0], sequential),
        "α also gains from the term −2⟨x♮, x⟩x♮ of ∇F.": (alpha * after[1] / beta, after[1]),
        "This climbs. Descent subtracts η∇F.": (2 * alpha - after[0], 2 * beta - after[1]),
    }
    otherwise = "Split x − η∇F(x) along x♮ and across it."
    compare(call(answer, alpha, beta, eta), after, mistakes, otherwise)


@exercise
def escape_rate(answer: Any, rng: Rng) -> None:
    eta = inputs.step_size(rng)
    factor = 1 + eta * theory.growth_rates(0.0, theory.SADDLE_BETA)[0]
    mistakes = {
        "That holds at the origin. At the saddle, α² + β² = 1/3.": 1 + 3 * eta,
        "That is the gain. The factor is 1 plus it.": factor - 1,
    }
    otherwise = "Put α = 0 and β² = 1/3 in α's factor, for any step size."
    compare(call(answer, eta), factor, mistakes, otherwise)


@single_exercise
def step_limit(answer: Any) -> None:
    mistakes = {
        "That is β's limit. A change in α is more delicate: it also changes ‖x‖².": 1.0,
        "There the factor is 0, which is ideal. It may fall as far as −1.": 1 / 6,
    }
    otherwise = "Put α = 1 + e and β = 0, keep terms linear in e, and ask that |e| shrinks."
    compare(answer, 1 / 3, mistakes, otherwise, rtol=0.015)


@exercise
def perturbed_escape(answer: Any, rng: Rng) -> None:
    eta, zeta, rho = rng.uniform(0.05, 0.15), rng.uniform(-0.5, 0.5), rng.uniform(0.1, 0.9)
    # From so small an α, β has long settled by the end, and α is still negligible.
    path = theory.state_evolution(1e-100, 1.0, eta, steps=300, zeta=zeta, rho=rho)
    factor = path.alpha[-1] / path.alpha[-2]
    mistakes = {
        "That keeps β at 1/√3. Find where (20b) makes it settle.": factor + eta * rho,
        "A positive ρ raises β, and so slows α.": factor + 2 * eta * rho,
        "That is the gain. The factor is 1 plus it.": factor - 1,
    }
    otherwise = "Set β's factor to 1, solve for β², and put that into α's factor."
    compare(call(answer, eta, zeta, rho), factor, mistakes, otherwise)
