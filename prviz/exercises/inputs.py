"""Random inputs for the checks, and numerical stand-ins for the derivations that they test."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.polynomial.hermite_e import hermegauss

from prviz.base.arguments import Array
from prviz.core.descent import GradientDescent
from prviz.core.driver import solve
from prviz.core.objective import Objective
from prviz.exercises.feedback import Rng
from prviz.retrieval.problem import Problem

_DIFFERENCE = 1e-5  # the half-width of a finite difference
_NODES = 12  # of the quadrature, which is then exact up to degree 23


def unit_vector(rng: Rng, n: int) -> Array:
    vector = rng.standard_normal(n)
    return vector / np.linalg.norm(vector)


def small_problem(rng: Rng) -> tuple[Problem, Array]:
    """A problem of a random size, and a point that is somewhat shorter than its signal."""
    problem = Problem.synthetic(int(rng.integers(3, 8)), int(rng.integers(40, 80)), seed=rng)
    return problem, rng.uniform(0.5, 0.9) * unit_vector(rng, problem.n)


def step_size(rng: Rng) -> float:
    return rng.uniform(0.02, 0.15)


def descend(objective: Objective, x: Array, eta: float, steps: int) -> Array:
    return solve(objective, GradientDescent(eta), x, steps, tol=0).x


def derivative(function: Callable[[Array], Any], x: Array) -> Array:
    """Central differences along each axis."""
    moves = _DIFFERENCE * np.eye(len(x))
    return np.array([function(x + move) - function(x - move) for move in moves]) / (2 * _DIFFERENCE)


def normal_mean(polynomial: Callable[[Array, Array], Array]) -> float:
    """E polynomial(s, g) for independent standard normal s and g, by Gauss–Hermite quadrature."""
    nodes, weights = hermegauss(_NODES)
    weights = weights / weights.sum()
    return float(weights @ polynomial(*np.meshgrid(nodes, nodes)) @ weights)
