"""How long Stage 1 lasts from a random start, at a finite m/n and any n."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from prviz.base.arguments import Array, as_numbers, positive_number
from prviz.base.pauses import Work, finish
from prviz.theory.dynamics import descend
from prviz.theory.particles import gaussian_particles
from prviz.theory.prediction import checked_setting, result_last
from prviz.theory.scope import LEAST_UNKNOWNS

# The quartiles of |N(0, 1)|, from the largest start, which leaves first, to the smallest.
_START_QUARTILES = np.array([NormalDist().inv_cdf(level) for level in (7 / 8, 6 / 8, 5 / 8)])
_PUSH = 1.65  # the data move α₀ by a normal amount, of standard deviation about this over √m
_PARTICLES = 8192
_LARGEST_START = 0.5  # α₀, above any quartile for n ≥ 10
_MOST_UNKNOWNS = 10**6  # beyond it, real samples have longer tails than the particles
_LONGEST = 16.0  # ηT_γ; up to here, four times as many particles change T_γ by under 10%
_SMALLEST_STEP = 0.025  # for smaller η, ηT_γ stays the same to about 2%
_MOST_REMEMBERED = 64


@dataclass(frozen=True, eq=False)
class StageOneLaw:
    """Stage 1's predicted length from the start N(0, I/n), for one m/n and η and for every n.

    `stage_one_law` makes it. A run behaves like `mean_field` from β₀ = 1 and a normal α₀, whose
    variance 1/n the data's push raises to (1 + 1.65²/ratio)/n. Larger starts leave sooner, so
    the quartiles of |α₀| give those of T_γ.

    Attributes
    ----------
    starts, lengths : arrays
        Decreasing values of α₀, and T_γ from each.
    longest : float
        The T_γ beyond which the solver is not accurate.
    """

    ratio: float
    starts: Array
    lengths: Array
    longest: float

    def quartiles(self, n: ArrayLike) -> Array:
        """The lower quartile, median and upper quartile of T_γ: shape (3,), or (len(n), 3).

        They are NaN where they would not be accurate, and for n below 10 or above a million.
        """
        n = as_numbers("n", n)[..., None]
        n = np.where((n >= LEAST_UNKNOWNS) & (n <= _MOST_UNKNOWNS), n, math.nan)
        starts = _START_QUARTILES * self._spread / np.sqrt(n)
        # Like a power of α₀ at small m/n and like its logarithm at large, so smooth in log-log.
        logs = np.interp(-np.log(starts), -np.log(self.starts), np.log(self.lengths))
        return np.where(starts >= self._least_start, np.exp(logs), math.nan)

    @property
    def largest_n(self) -> int:
        """The largest n for which all three quartiles are given."""
        n = (_START_QUARTILES[-1] * self._spread / self._least_start) ** 2
        return min(int(n), _MOST_UNKNOWNS)

    @property
    def _spread(self) -> float:
        """√n times the standard deviation of the effective α₀."""
        return math.sqrt(1 + _PUSH**2 / self.ratio)

    @property
    def _least_start(self) -> float:
        logs = np.log(self.lengths), np.log(self.starts)
        return math.exp(np.interp(math.log(self.longest), *logs))

    def __repr__(self) -> str:
        return f"StageOneLaw(ratio={self.ratio:g}, for n up to {self.largest_n:,})"


_REMEMBERED: dict[tuple[float, float, float], StageOneLaw] = {}


def stage_one_quartiles(
    n: ArrayLike, ratio: float, step_size: float = 0.1, gamma: float = 0.5
) -> Array:
    """Predict the quartiles of T_γ, the length of Stage 1, over random starts and Gaussian samples.

    The result is the lower quartile, the median and the upper quartile at m = ratio·n, with shape
    (3,) for one n and (len(n), 3) for several. Medians are good to about 10%. An entry is NaN where
    it would not be: past 16/η steps, and for n below 10 or above a million. A ValueError refuses
    m/n < 6, and a step size at which x♮ is unstable.

    >>> theory.stage_one_quartiles([100, 1000], ratio=20)[:, 1].round()
    array([25., 35.])
    """
    return stage_one_law(ratio, step_size, gamma).quartiles(n)


def stage_one_law(ratio: float, step_size: float = 0.1, gamma: float = 0.5) -> StageOneLaw:
    """Predict Stage 1's length at m/n = `ratio` for every n at once, in a fraction of a second.

    The result has ``quartiles(n)`` and `largest_n`. A ValueError refuses m/n < 6, and a step size
    at which x♮ is unstable.

    >>> theory.stage_one_law(20).quartiles(1000).round()
    array([30., 35., 42.])
    """
    return finish(_law_of(ratio, step_size, gamma))


def iterate_stage_one(
    ratio: float, step_size: float = 0.1, gamma: float = 0.5
) -> Iterator[StageOneLaw | None]:
    """Compute `stage_one_law` in pieces: yield None after each step, and the law last.

    Recent laws are remembered, and are yielded at once. Refusals come at the call.

    >>> *pauses, law = theory.iterate_stage_one(ratio=20)
    >>> law.largest_n
    1000000
    """
    return result_last(_law_of(ratio, step_size, gamma))


def _law_of(ratio: float, step_size: float, gamma: float) -> Work[StageOneLaw]:
    ratio, step_size = checked_setting(ratio, step_size)
    return _law(ratio, step_size, positive_number("gamma", gamma, below=1))


def _law(ratio: float, step_size: float, gamma: float) -> Work[StageOneLaw]:
    """Solve from α₀ = 1/2, 1/4, 1/8, …, until Stage 1 is too long or α₀ too small to be needed."""
    setting = ratio, step_size, gamma
    if setting in _REMEMBERED:
        return _REMEMBERED[setting]
    solved_step = max(step_size, _SMALLEST_STEP)
    starts, times = [], []
    alpha0 = _LARGEST_START
    while 2 * alpha0 > _START_QUARTILES[-1] / math.sqrt(_MOST_UNKNOWNS):
        time = yield from _exit_time(alpha0, ratio, solved_step, gamma)
        if time is None:
            break
        starts.append(alpha0)
        times.append(time)
        if time > _LONGEST:
            break
        alpha0 /= 2
    if not starts:
        raise ValueError(f"Stage 1 is too long to predict with gamma = {gamma:g}.")
    lengths = np.array(times) / step_size + 0.5  # T_γ rounds up to a whole step
    if len(_REMEMBERED) == _MOST_REMEMBERED:
        _REMEMBERED.clear()
    _REMEMBERED[setting] = StageOneLaw(ratio, np.array(starts), lengths, _LONGEST / step_size)
    return _REMEMBERED[setting]


def _exit_time(alpha0: float, ratio: float, step_size: float, gamma: float) -> Work[float | None]:
    """ηt when the typical path enters Stage 2, between steps; None if that is far too late."""
    points = descend(gaussian_particles(_PARTICLES), alpha0, 1.0, ratio, step_size)
    earlier_gap = math.inf
    for step, (alpha, beta) in enumerate(points):
        gap = max(abs(alpha - 1), beta) - gamma / 2  # from the condition [19]
        if gap <= 0:
            return step_size * (step + gap / (earlier_gap - gap))
        if step * step_size > 1.5 * _LONGEST:
            break
        earlier_gap = gap
        yield
    return None
