"""The mean-field solver: gradient descent as n → ∞ at a fixed ratio δ = m/n.

A run touches A along only a few directions, so A can be drawn a piece at a time, as in the lazy
design. As n → ∞ those pieces become simple.

- For a new unit direction v, the product Av has standard normal entries e, independent of the past.
- For a new vector q over the samples, of mean square 1, the product Aᵀq/m has length 1/√δ along
  an axis f that is orthogonal to everything so far.

So a run sees the matrix A = z·x♮ᵀ + Σ e·vᵀ + Σ q·fᵀ/√δ. The last sum is what the population lacks:
a step along f changes the samples' predictions by q, so x can fit its samples without turning
towards x♮. Here x is a short vector of coordinates, and weighted particles are the samples.
"""

from collections.abc import Iterator

import numpy as np

from prviz.base.arguments import Array
from prviz.base.products import times
from prviz.core.geometry import norm
from prviz.theory.particles import MOST_DIRECTIONS, Particles

_AXES = MOST_DIRECTIONS + 3  # up to three known directions, and one axis f for each q
_TERMS = 2 * MOST_DIRECTIONS + 3
_ACCURACY = 0.03  # a new part below this share of the smallest size of interest is left for later
_ROUNDING = 1e-12
_BLOW_UP = 1e3
_RIDGE = 1e-10


def descend(
    particles: Particles,
    alpha0: float,
    beta0: float,
    ratio: float,
    step_size: float,
    least_signal: float = 0.0,
) -> Iterator[tuple[float, float]]:
    """Yield (αₜ, βₜ) for t = 0, 1, …, until the path blows up or needs too many directions.

    An α below `least_signal` times β is not resolved finely, which saves directions.
    """
    A = _Design(particles, ratio)
    y = particles.signal**2
    x = np.zeros(_AXES)
    x[:2] = alpha0, beta0
    stays_orthogonal = alpha0 == 0 and particles.mirrored
    if stays_orthogonal:
        least_signal = 1.0
    while True:
        alpha, beta = float(x[0]), norm(x[1:])
        error = np.hypot(abs(alpha) - 1, beta)
        if not error < _BLOW_UP or A.is_full:
            return
        yield alpha, beta
        smallest = min(error, max(abs(alpha), least_signal * beta))
        tolerance = _ACCURACY * max(smallest, _ROUNDING)
        h = A.forward(x, tolerance)
        x -= step_size * A.adjoint((h * h - y) * h, tolerance)
        if stays_orthogonal:
            x[0] = 0  # by symmetry; the saddle would amplify any rounding


class _Design:
    """A as a growing sum of terms, each a column over the particles times a row over the axes.

    Columns are stored times the square roots of the shares, so that a dot product is a mean.
    """

    def __init__(self, particles: Particles, ratio: float) -> None:
        self._particles = particles
        self._roots = np.sqrt(particles.shares)
        self._ratio = ratio
        self._columns = np.empty((_TERMS, len(self._roots)))
        self._rows = np.zeros((_TERMS, _AXES))
        self._gram = np.zeros((_TERMS, _TERMS))  # of the columns
        self._is_q = np.zeros(_TERMS, dtype=bool)
        self._terms = self._e_count = self._q_count = 0
        for index, components in enumerate(particles.known):
            self._add(self._roots * components, _axis(index))
        if particles.first_terms is not None and particles.first_terms.any():
            # The first q needs no new axis, since Aᵀq lies along the known ones.
            self._add(_unit(self._roots * particles.first_terms), np.zeros(_AXES), is_q=True)

    @property
    def is_full(self) -> bool:
        return self._e_count + 1 == MOST_DIRECTIONS or self._q_count == MOST_DIRECTIONS

    def forward(self, x: Array, tolerance: float) -> Array:
        """Ax. If x has a part along no earlier v, that part becomes a new v, with a new e."""
        rows, is_v = self._rows[: self._terms], ~self._is_q[: self._terms]
        new_part = _outside(x, rows, is_v)
        if norm(new_part) > tolerance:
            v = _unit(_outside(new_part, rows, is_v))  # once is not orthogonal enough
            self._add(self._new_normals(), v)
        return times(self._rows[: self._terms] @ x, self._columns[: self._terms]) / self._roots

    def adjoint(self, g: Array, tolerance: float) -> Array:
        """Aᵀg/m. If g has a part along no earlier q, that part becomes a new q, with a new axis."""
        g = self._roots * g
        columns, is_q = self._columns[: self._terms], self._is_q[: self._terms]
        means = times(columns, g)
        along_q = means * is_q
        if g @ g - along_q @ along_q > tolerance**2:
            q = _unit(_outside(g - times(along_q, columns), columns, is_q))
            f = _axis(len(self._particles.known) + self._q_count)
            self._add(q, f / np.sqrt(self._ratio), is_q=True)
            self._q_count += 1
            means = np.append(means, q @ g)
        return means @ self._rows[: self._terms]

    def _new_normals(self) -> Array:
        """A new e. With infinitely many samples it would be uncorrelated with every column."""
        e = self._roots * self._particles.further(self._e_count)
        self._e_count += 1
        columns = self._columns[: self._terms]
        gram = self._gram[: self._terms, : self._terms] + _RIDGE * np.eye(self._terms)
        return _unit(e - times(np.linalg.solve(gram, times(columns, e)), columns))

    def _add(self, column: Array, row: Array, is_q: bool = False) -> None:
        last = self._terms
        self._terms += 1
        self._columns[last], self._rows[last], self._is_q[last] = column, row, is_q
        products = times(self._columns[: self._terms], column)
        self._gram[last, : self._terms] = self._gram[: self._terms, last] = products


def _outside(vector: Array, basis: Array, chosen: Array) -> Array:
    """The part of `vector` that is orthogonal to the chosen, orthonormal members of `basis`."""
    return vector - times(times(basis, vector) * chosen, basis)


def _unit(vector: Array) -> Array:
    return vector / norm(vector)


def _axis(index: int) -> Array:
    return np.eye(1, _AXES, index)[0]
