"""Further starts for a search: independent ones, and one aimed at a symmetry of the problem."""

import numpy as np

from prviz.base.arguments import Array
from prviz.base.pauses import finish
from prviz.core.geometry import gaussian_vector, norm
from prviz.retrieval.operators.least_squares import LeastSquares
from prviz.retrieval.problem import Problem
from prviz.retrieval.recover.fitting import CLOSE, Fitter
from prviz.retrieval.recover.residuals import typical_intensities

_PROJECTION_TOL = 1e-8


def balanced_start(problem: Problem, rng: np.random.Generator) -> Array:
    """A random x whose entries suit the sizes of A's columns."""
    problem.require_usable_units()
    rows, columns = problem.scales.balance
    energy = typical_intensities(problem, problem.y)[0] / rows[0]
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


def mirror_image(
    problem: Problem, least_squares: LeastSquares, x: Array, rng: np.random.Generator
) -> Array:
    """The signal that has the data of x, if A has a symmetry. Otherwise it is just another start.

    Let one sample spread through the range of A, by projections and real weights. If a real A falls
    into blocks, in any basis, it stays within its own block, whose sign is then free. If a complex
    A has conjugate twins, as Fourier rows do, its phases are the axis about which they reflect.
    """
    z, sizes = problem.forward(x), np.sqrt(problem.scales.balance[0])
    spread = np.zeros_like(z)
    spread[np.argmax(np.abs(z) / sizes * rng.random(problem.m))] = 1
    for _ in range(3):
        target = spread / norm(spread) * rng.standard_normal(problem.m)
        spread = problem.forward(least_squares.solve(target, 0 * x, tol=_PROJECTION_TOL))
    if problem.is_complex:
        return least_squares.solve(np.sign(spread) ** 2 * z.conj(), x)
    reach = np.abs(spread) / sizes
    reach = np.log(np.maximum(reach / reach.max(), _PROJECTION_TOL))
    border = reach.min() / 2
    for _ in range(5 if border else 0):  # two-means, between the rows reached and the others
        border = (reach[reach > border].mean() + reach[reach <= border].mean()) / 2
    return least_squares.solve(np.where(reach > border, z, -z), x)
