"""Conjugate gradients with an exact line search."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from prviz.base.arguments import Array
from prviz.core.geometry import norm, squared_modulus
from prviz.core.solver import NamedSolver
from prviz.retrieval.problem import Problem


@dataclass(frozen=True)
class ConjugateGradient(NamedSolver):
    """Polak–Ribière conjugate gradients on the paper's loss. It needs no step size.

    Along any direction that loss is a quartic, so each step goes to the exact minimum on its line.

    >>> run = pv.solve(problem, pv.ConjugateGradient())
    """

    name, label, colour = "conjugate-gradient", "conjugate", "#009E73"
    needs = "intensities"

    def iterates(self, problem: Problem, x: Array, rng: np.random.Generator) -> Iterator[Array]:
        weights = np.full(problem.m, problem.y.mean() ** -2)
        return (x for x, _ in conjugate_steps(problem, x, weights))


def conjugate_steps(
    problem: Problem,
    x: Array,
    weights: Array,
    precondition: Callable[[Array], Array] = lambda gradient: gradient,
    products: Problem | None = None,
) -> Iterator[tuple[Array, float]]:
    """Yield each iterate with its loss Σ wᵢ(|zᵢ|² − yᵢ)², at one pass a step.

    z = Ax moves along with x, so only directions are multiplied by A. `products` may therefore do
    that in single precision: its errors shrink with the steps, and z is recomputed now and then.
    """
    products = products or problem
    direction, previous, previous_slope = np.zeros_like(x), np.zeros_like(x), math.inf
    z = problem.forward(x)
    misfit = squared_modulus(z) - problem.y
    weighted = weights * misfit
    loss_when_exact = weighted @ misfit
    while True:
        gradient = products.adjoint(weighted * z)
        downhill = -precondition(gradient)
        slope = -float(np.vdot(downhill, gradient).real)
        if not slope > 0:
            yield x, float(weighted @ misfit)
            continue
        carry = max(0.0, (slope + np.vdot(downhill, previous).real) / previous_slope)
        direction, previous, previous_slope = downhill + carry * direction, gradient, slope
        dz = products.forward(direction)
        step = _exact_step(z, dz, weights, weighted)
        x, z = x + step * direction, z + step * dz
        misfit = squared_modulus(z) - problem.y
        weighted = weights * misfit
        loss = float(weighted @ misfit)
        if loss > 1e-11 * loss_when_exact:
            problem.remember(x, z)
        else:
            z, loss_when_exact = problem.forward(x), loss
            misfit = squared_modulus(z) - problem.y
            weighted = weights * misfit
        yield x, loss


def _exact_step(z: Array, dz: Array, weights: Array, weighted_misfit: Array) -> float:
    """The t that minimises the loss at z + t·dz, which changes by at⁴ + bt³ + ct² + dt."""
    unit = norm(z) / (norm(dz) or math.inf)
    if not unit:
        return 0.0
    dz = unit * dz  # as long as z, whatever the units of A
    linear, square = (z.conj() * dz).real, squared_modulus(dz)
    weighted_square = weights * square
    a = float(weighted_square.dot(square))
    b = 4 * float(weighted_square.dot(linear))
    c = 4 * float((weights * linear).dot(linear)) + 2 * float(weighted_misfit.dot(square))
    d = 4 * float(weighted_misfit.dot(linear))
    if not a > 0:  # the step changes no sample that has a weight
        return 0.0
    roots = _cubic_roots(0.75 * b / a, 0.5 * c / a, 0.25 * d / a)  # where its slope is 0
    # The loss is even, so a far root can be the mirror image of a near one: prefer the near one.
    margin = 1e-12 * a
    return unit * min(roots, key=lambda t: (((a * t + b) * t + c) * t + d) * t + margin * t * t)


def _cubic_roots(b: float, c: float, d: float) -> list[float]:
    """The real roots of t³ + bt² + ct + d, at a tenth of the cost of `np.roots`."""
    # With t = s − b/3 it becomes s³ − 3ps − 2q.
    p = b * b / 9 - c / 3
    q = b * c / 6 - b * b * b / 27 - d / 2
    discriminant = q * q - p * p * p
    if discriminant < 0:  # three roots, by Viète's formula
        angle = math.atan2(math.sqrt(-discriminant), q)
        shifted = [2 * math.sqrt(p) * math.cos((angle + k * math.tau) / 3) for k in range(3)]
    else:  # one, by Cardano's
        u = math.cbrt(q + math.copysign(math.sqrt(discriminant), q))
        shifted = [u + p / u if u else 0.0]

    def cubic(t: float) -> float:
        return ((t + b) * t + c) * t + d

    def polished(t: float) -> float:
        """Subtracting b/3 loses the digits of a tiny root, and a Newton step restores them."""
        slope = (3 * t + 2 * b) * t + c
        newton = t - cubic(t) / slope if slope else t
        return newton if abs(cubic(newton)) < abs(cubic(t)) else t

    return [polished(s - b / 3) for s in shifted]
