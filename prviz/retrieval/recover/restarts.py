"""Further starts for a search: independent ones, and one aimed at a symmetry of the problem."""

import math

import numpy as np

from prviz.base.arguments import Array
from prviz.base.pauses import finish
from prviz.core.geometry import gaussian_vector, norm
from prviz.retrieval.problem import Problem
from prviz.retrieval.recover.fitting import CLOSE, Fitter

_PROJECTION_TOL = 1e-6
_GAUSSIAN_EVENNESS = 0.7, 0.95  # mean |z| over its root mean square: 0.80 if real, 0.89 if complex


def balanced_start(problem: Problem, rng: np.random.Generator) -> Array:
    """A random x whose entries suit the sizes of A's columns."""
    problem.require_usable_units()
    rows, columns = problem.scales.balance
    energy = problem.typical_y[0] / rows[0]
    x = gaussian_vector(rng, problem.n, problem.is_complex)
    return x * np.sqrt(energy / (problem.n * columns))


def relaxed_start(problem: Problem, x: Array, rng: np.random.Generator) -> Array:
    """For a real problem: descend among complex vectors, then take the nearest real one.

    With local measurements, real descent leaves whole regions with the wrong sign. A phase can
    turn gradually where a sign cannot.
    """
    fitter = Fitter(problem.with_data(problem.operator.on_complex_vectors(), problem.y))
    x = finish(fitter.descend(x + 1j * balanced_start(problem, rng), fitter.weights, CLOSE))
    return (x * np.exp(-0.5j * np.angle(x @ x))).real.copy()


def spread_of_one_sample(fitter: Fitter, rng: np.random.Generator) -> Array:
    """Let one sample spread to others, by projections on the range of A and random real weights.

    The result, an (m,) array, shows structure in A whatever the basis of x. With independent rows
    it looks like Gaussian noise. With local rows it stays near the sample, and with blocks it stays
    in one. If A has conjugate twins, as Fourier rows do, its phases are the axis of their mirror.
    """
    problem = fitter.problem
    x = balanced_start(problem, rng)
    spread = np.zeros(problem.m, x.dtype)
    spread[np.argmax(_sizes(problem, problem.forward(x)))] = 1
    for _ in range(3):
        target = spread / norm(spread) * rng.standard_normal(problem.m)
        spread = problem.forward(fitter.least_squares.solve(target, 0 * x, tol=_PROJECTION_TOL))
    return spread


def looks_gaussian(problem: Problem, z: Array) -> bool:
    """Whether an (m,) array is neither gathered in a few rows nor of one size in all."""
    sizes = _sizes(problem, z)
    low, high = _GAUSSIAN_EVENNESS
    return low * norm(sizes) < sizes.sum() / math.sqrt(problem.m) < high * norm(sizes)


def mirror_image(fitter: Fitter, x: Array, spread: Array) -> Array:
    """Another signal with the data of x, if `spread` shows a twin or a block to flip."""
    problem = fitter.problem
    z = problem.forward(x)
    if problem.is_complex:
        return fitter.least_squares.solve(np.sign(spread) ** 2 * z.conj(), x)
    reach = _sizes(problem, spread)
    reach = np.log(np.maximum(reach / reach.max(), _PROJECTION_TOL))
    border = reach.min() / 2
    for _ in range(5 if border else 0):  # two-means, between the rows reached and the others
        border = (reach[reach > border].mean() + reach[reach <= border].mean()) / 2
    return fitter.least_squares.solve(np.where(reach > border, z, -z), x)


def _sizes(problem: Problem, z: Array) -> Array:
    return np.abs(z) / np.sqrt(problem.scales.balance[0])
