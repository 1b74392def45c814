"""The weighted particles that stand in for the m samples in the mean-field solver."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from statistics import NormalDist

import numpy as np

from prviz.base.arguments import Array
from prviz.base.memory import require_memory
from prviz.base.randomness import stream
from prviz.theory.spectrum import normal_quantiles

MOST_DIRECTIONS = 128  # orthogonal to x♮, along which the particles have a component
SOBOL_BITS = 14
# Part of the model. The update is cubic, so without a cut the mean would be ruled by samples too
# rare to occur. No |aᵢᵀx♮| is likely to exceed this until m is about a million.
_CUT = 5.0
# Large samples are rare but matter most, so we draw too many and weight them down.
_SIGNAL_SPREAD, _START_SPREAD = 1.6, 1.3
_FORECAST_PARTICLES = 4000  # roughly; there are at least two for each sample


@dataclass(frozen=True, eq=False)
class Particles:
    """Sampling vectors a, known by their components along orthonormal directions.

    Attributes
    ----------
    shares : (N,) array
        The share of the m samples that each particle stands for. They sum to 1.
    known : (2, N) or (3, N) array
        The components along x♮, along the rest of x⁰, and perhaps along the rest of ∇f(x⁰).
    further : callable
        ``further(k)`` gives standard normal components along the k-th direction after those.
    mirrored : bool
        Whether each particle has a twin with the opposite component along x♮.
    first_terms : (N,) array, optional
        The g with ∇f(x⁰) = Aᵀg/m, if the third direction is known.
    """

    shares: Array
    known: Array
    further: Callable[[int], Array]
    mirrored: bool = False
    first_terms: Array | None = None

    @property
    def signal(self) -> Array:
        """z = aᵀx♮ for each particle."""
        return self.known[0]


@lru_cache(maxsize=4)
def gaussian_particles(count: int) -> Particles:
    """Infinitely many Gaussian samples, as `count` particles: a power of 2, at most 2¹⁵.

    They come in pairs that differ in the sign along x♮ alone. That cancels the sampling error
    which would otherwise swamp a small α.
    """
    pairs = count // 2
    levels = (np.arange(pairs) + 0.5) / pairs
    signal = _cut_normal((1 + levels) / 2, _SIGNAL_SPREAD)[_sobol_ranks(0, pairs)]
    start = _cut_normal(levels, _START_SPREAD)[_sobol_ranks(1, pairs)]
    signal, start = np.concatenate([signal, -signal]), np.tile(start, 2)

    shares = _likelihood_ratio(signal, _SIGNAL_SPREAD) * _likelihood_ratio(start, _START_SPREAD)
    shares /= shares.sum()
    signal /= np.sqrt(shares @ signal**2)
    start /= np.sqrt(shares @ start**2)

    normals = normal_quantiles(levels)

    def further(k: int) -> Array:
        return np.tile(normals[_sobol_ranks(2 + k, pairs)], 2)

    return Particles(shares, np.array([signal, start]), further, mirrored=True)


def sample_particles(known: Array, first_terms: Array) -> Particles:
    """One problem's own samples, copied so that their unknown components average out."""
    copies = max(1, round(_FORECAST_PARTICLES / 2 / len(first_terms)))
    pairs = copies * len(first_terms)
    require_memory(
        8 * (2 * pairs) * (2 * MOST_DIRECTIONS),  # the solver's vectors over the particles
        f"A forecast for {len(first_terms):,} samples",
        "Use fitted_mean_field, whose cost does not grow with m.",
    )

    def further(k: int) -> Array:
        normals = stream(k, "forecast").standard_normal(pairs)
        return np.concatenate([normals, -normals])

    shares = np.full(2 * pairs, 1 / (2 * pairs))
    known, first_terms = np.tile(known, 2 * copies), np.tile(first_terms, 2 * copies)
    return Particles(shares, known, further, first_terms=first_terms)


def _cut_normal(levels: Array, spread: float) -> Array:
    """Quantiles of N(0, spread²), given that its size is below the cut."""
    tail = NormalDist(0, spread).cdf(-_CUT)
    return spread * normal_quantiles(tail + levels * (1 - 2 * tail))


def _likelihood_ratio(values: Array, spread: float) -> Array:
    """The density of N(0, 1) over that of N(0, spread²), up to a factor."""
    return np.exp(-(values**2) * (1 - spread**-2) / 2)


def _sobol_ranks(coordinate: int, count: int) -> Array:
    """The rank of each of the first `count` Sobol points along one coordinate.

    These points fill the cube so evenly that they are ten times as accurate here as random ones.
    """
    first, *generators = _sobol_table()[coordinate]
    points = np.array([first])
    for generator in generators[: count.bit_length() - 1]:
        points = np.concatenate([points, points ^ generator])
    return points * count >> SOBOL_BITS


@cache
def _sobol_table() -> list[list[int]]:
    return np.loadtxt(Path(__file__).with_name("sobol.txt"), dtype=int).tolist()
