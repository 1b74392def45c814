"""The best method we have, for people who just want the answer."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from prviz.base.arguments import Array
from prviz.base.randomness import Seed
from prviz.core.driver import solve
from prviz.core.geometry import distance, gaussian_vector, norm, squared_modulus
from prviz.core.run import Run
from prviz.core.solver import NamedSolver
from prviz.core.stopping import ROUNDING, SINGLE_PRECISION
from prviz.retrieval import diagnosis
from prviz.retrieval.operators.least_squares import LeastSquares, can_factor
from prviz.retrieval.problem import Problem
from prviz.retrieval.recover.message_passing import message_passing
from prviz.retrieval.recover.precision import SinglePrecision
from prviz.retrieval.solvers.conjugate import conjugate_steps

_SEARCHES = 12
_FIRST_DESCENT = 150  # steps, after which factoring A is worth its cost


def recover(problem: Problem, tol: float = 1e-8, seed: Seed = 0, *, progress: bool = False) -> Run:
    """Find x from y = |Ax|², with no tuning and no x_true, in any units.

    Parameters
    ----------
    tol : float
        Stop once ‖|Ax|² − y‖/‖y‖ is this small. On noisy data the run stops by itself.
    seed : int, optional
        Seeds the random starts.
    progress : bool
        Show a progress bar.

    Returns
    -------
    Run
        Read its `status` and `message` before using its `x`.
    """
    return solve(problem, Recovery(tol), _balanced_start, 20_000, tol, seed, progress=progress)


@dataclass(frozen=True)
class Recovery(NamedSolver):
    """The solver behind `recover`.

    Conjugate gradients descend on Σ (|zᵢ|² − yᵢ)²/(yᵢ + 0.1·mean y). If that ends in a trap,
    message passing searches from new random starts. A fit that is not exact is then refined with
    the weights that suit its noise.

    With ample samples in a large matrix, the first step is a whole descent on a part of them, down
    to the residual `tol`.
    """

    name, label, colour = "recover", "recover", "#E0364B"
    needs, stops_itself = "intensities", True
    tol: float = 1e-8

    def iterates(self, problem: Problem, x: Array, rng: np.random.Generator) -> Iterator[Array]:
        columns = problem.scales.balance[1]
        weights = _weights(problem, problem.amplitudes**2)

        def precondition(gradient: Array) -> Array:
            return least_squares.precondition(gradient) if least_squares else gradient / columns

        def descend(x: Array, weights: Array, gain: float) -> Generator[Array, None, _Fit]:
            return _until_flat(conjugate_steps(problem, x, weights, precondition), gain)

        least_squares = None
        stride = problem.m // (5 * problem.degrees_of_freedom)
        is_far = stride > 1 and diagnosis.strict_residual(problem, x) > 0.1
        if is_far and (part := SinglePrecision.of(problem, stride)):
            x = _descend_on_part(part, x, stride * weights[::stride], self.tol)
            del part
            yield x
        first = conjugate_steps(problem, x, weights, precondition, SinglePrecision.of(problem))
        limit = _FIRST_DESCENT if can_factor(problem) else None
        fits = [(yield from _until_flat(islice(first, limit), 0.02))]
        del first  # and with it the single-precision copy of A
        if not fits[0].settled:
            least_squares = LeastSquares(problem)
            fits = [(yield from descend(fits[0].x, weights, 0.02))]
        while len(fits) <= _SEARCHES and not _is_final(problem, fits):
            least_squares = least_squares or LeastSquares(problem)
            for x in message_passing(problem, least_squares, _balanced_start(problem, rng)):
                yield x
            fits.append((yield from descend(x, weights, 0.02)))
        x = min(fits, key=lambda fit: fit.loss).x
        yield from descend(x, _noise_weights(problem, x), 1e-9)


@dataclass(frozen=True)
class _Fit:
    x: Array
    loss: float
    settled: bool


def _until_flat(
    steps: Iterator[tuple[Array, float]], gain: float, enough: float = ROUNDING**2 / 100
) -> Generator[Array, None, _Fit]:
    """Pass on iterates until the loss is `enough`, or ten steps lower it by less than `gain`."""
    losses = deque([math.inf], maxlen=10)
    for x, loss in steps:
        yield x
        if loss >= (1 - gain) * losses[0] or loss < enough:
            return _Fit(x, loss, settled=True)
        losses.append(loss)
    return _Fit(x, loss, settled=False)


def _descend_on_part(part: Problem, x: Array, weights: Array, tol: float) -> Array:
    steps = islice(conjugate_steps(part, x, weights), _FIRST_DESCENT)
    enough = (0.7 * max(tol, SINGLE_PRECISION)) ** 2
    return deque(_until_flat(steps, 0.02, enough), maxlen=1)[0]


def _is_final(problem: Problem, fits: list[_Fit]) -> bool:
    """Whether more searching is pointless, as noise explains the best fit or searches repeat it."""
    best = min(fits, key=lambda fit: fit.loss).x
    residual = diagnosis.strict_residual(problem, best)
    if residual <= SINGLE_PRECISION:
        return True
    root = np.sqrt(problem.scales.balance[1])
    found = sum(distance(fit.x * root, best * root) < 0.1 * norm(best * root) for fit in fits)
    plenty = problem.m >= 4 * problem.degrees_of_freedom
    if diagnosis.is_noise(problem, residual):
        return plenty or found >= 2
    return found >= (3 if plenty else 6)


def _balanced_start(problem: Problem, rng: np.random.Generator) -> Array:
    rows, columns = problem.scales.balance
    if not rows.min() > 0:
        raise ValueError("A must be finite and not all zero.")
    x = gaussian_vector(rng, problem.n, problem.is_complex)
    return x * np.sqrt(np.mean(problem.amplitudes**2 / rows) / (problem.n * columns))


def _weights(problem: Problem, intensities: Array) -> Array:
    """1/(y + 0.1·mean y) on balanced rows, scaled so that the loss is about a squared residual."""
    rows = problem.scales.balance[0]
    typical = rows * np.mean(intensities / rows)
    return 1 / (problem.m * typical * (intensities + 0.1 * typical))


def _noise_weights(problem: Problem, x: Array) -> Array:
    """The likeliest of three laws for the noise: even, Poisson, or proportional to intensity."""
    intensities = squared_modulus(problem.forward(x))
    squares = (intensities - problem.y) ** 2
    if not (intensities.any() and squares.any()):
        return _weights(problem, problem.amplitudes**2)
    rows = problem.scales.balance[0]
    level = intensities + 0.1 * rows * np.mean(intensities / rows)
    laws = [np.ones(problem.m), rows**-2, 1 / level, 1 / (rows * level), level**-2]
    weights = min(laws, key=lambda w: math.log(w @ squares) - np.log(w).mean())
    return weights / (weights @ level**2)
