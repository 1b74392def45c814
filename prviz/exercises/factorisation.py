"""Checks on rank-one matrix factorisation."""

from typing import Any

import numpy as np

from prviz import theory
from prviz.base.arguments import Array
from prviz.core.geometry import alpha_beta
from prviz.core.objective import Objective
from prviz.exercises import inputs
from prviz.exercises.feedback import MistakeError, Rng, call, compare, exercise

_ENOUGH_STEPS = 300  # for Stage 1, from any start and with any step size that is tried


def _loss(M: Array, x: Array) -> float:
    return float(np.sum((np.outer(x, x) - M) ** 2)) / 4


def _step(M: Array, x: Array, eta: float) -> Array:
    return x - eta * ((x @ x) * x - M @ x)


@exercise
def factorisation(answer: Any, rng: Rng) -> None:
    n = int(rng.integers(3, 8))
    square, x = rng.standard_normal((n, n)), rng.standard_normal(n)
    M = square + square.T
    objective = call(answer, M, inputs.unit_vector(rng, n))
    if not isinstance(objective, Objective):
        raise MistakeError("Pass the class, which must be a subclass of pv.Objective.")
    loss, slope = _loss(M, x), inputs.derivative(lambda point: _loss(M, point), x)
    mistakes: dict[str, Any] = {"The loss is 4 times too large.": 4 * loss}
    otherwise = "The loss is a quarter of the sum of the squared entries of xxᵀ − M."
    compare(call(objective.loss, x), loss, mistakes, otherwise)
    mistakes = {
        "The gradient is half the finite differences: x appears twice in xxᵀ.": slope / 2,
        "The gradient's sign is reversed.": -slope,
    }
    otherwise = "The gradient disagrees with finite differences. Does it use M, and not x_true?"
    compare(call(objective.gradient, x), slope, mistakes, otherwise)


@exercise
def rank_one_evolution(answer: Any, rng: Rng) -> None:
    x, eta = rng.uniform(0.2, 1, size=2), inputs.step_size(rng)
    after = _step(np.diag([1.0, 0]), x, eta)
    retrieval = theory.state_evolution(x[0], x[1], eta, steps=1)
    mistakes: dict[str, Any] = {
        "That is phase retrieval's recursion.": (retrieval.alpha[1], retrieval.beta[1]),
        "M x has no part across the signal, so β gains nothing.": _step(np.eye(2), x, eta),
        "This climbs. Descent subtracts η∇f.": 2 * x - after,
    }
    otherwise = "Split x − η(‖x‖²x − Mx) along x♮ and across it."
    compare(call(answer, *x, eta), after, mistakes, otherwise)


@exercise
def rank_one_stages(answer: Any, rng: Rng) -> None:
    n, eta = int(rng.integers(10, 40)), rng.uniform(0.1, 0.3)
    x_true, x0 = inputs.unit_vector(rng, n), inputs.unit_vector(rng, n)
    M, path = np.outer(x_true, x_true), [x0]
    for _ in range(_ENOUGH_STEPS):
        path.append(_step(M, path[-1], eta))
    t_gamma: Any = theory.stage_times(*alpha_beta(np.array(path), x_true)).t_gamma
    otherwise = "Start at x0, with the given step size, and return T_γ and not the run's length."
    compare(call(answer, x_true, x0, eta), t_gamma, {}, otherwise)


@exercise
def rival_escape(answer: Any, rng: Rng) -> None:
    eta, rival, tiny = inputs.step_size(rng), rng.uniform(0.1, 0.9), 1e-9
    factor = _step(np.diag([1, rival]), np.array([tiny, rival**0.5]), eta)[0] / tiny
    mistakes = {
        "That holds at the origin. The new saddles are not there.": 1 + eta,
        "At the new saddles it is ‖x‖² that equals λ, and not ‖x‖.": 1 + eta * (1 - rival**2),
    }
    otherwise = "Find where the gradient vanishes along v, and put that length into α's factor."
    compare(call(answer, eta, rival), factor, mistakes, otherwise)
