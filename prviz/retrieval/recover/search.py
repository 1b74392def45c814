"""Look for the best fit, and for the evidence that it is the signal."""

import math
from collections.abc import Generator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from prviz.base.arguments import Array
from prviz.base.pauses import finish
from prviz.core.geometry import distance, norm
from prviz.retrieval.problem import Problem
from prviz.retrieval.recover import restarts
from prviz.retrieval.recover.fitting import OFF_THE_FLOOR, ROUGH, Fit, Fitter, best_of
from prviz.retrieval.recover.known_designs import (
    has_plenty,
    is_below_every_trap,
    is_generic,
    lowest_trap,
)
from prviz.retrieval.recover.message_passing import message_passing
from prviz.retrieval.recover.precision import SinglePrecision
from prviz.retrieval.recover.residuals import balanced_residual
from prviz.retrieval.recover.sensitivity import Sensitivity

MOST_RESTARTS = 12  # twice as many where the measurements show structure
# Starts that must agree to end a search: on an exact fit, on a noisy one, and where there is
# structure, as then a rival may attract half of them. `_FEWEST_AGREEING` pass at the search's end.
_AGREEING_EXACT, _AGREEING_NOISY, _AGREEING_STRUCTURED, _FEWEST_AGREEING = 2, 4, 9, 3
_FEW = 3  # samples for each unknown; with fewer, one trap can attract most starts
_FEWEST_TO_SPREAD = 1.9  # with fewer, even random rows keep a sample to themselves
_NO_MIRROR = 0.2  # a residual above which a mirror image is just another start
_SAME = 0.1  # the relative distance within which two starts have found one fit
_IDENTICAL = 0.01  # and within which refining the second would only repeat the first
_TRAP = 3  # a descent that ends with this many times the least loss so far is not refined
_TIE = 15  # the difference in χ² within which the data cannot choose between two fits
_TWIN = 0.1  # and within which they are images of each other under a symmetry


@dataclass(frozen=True)
class Attempt:
    """Where one start's descent ended, its loss there, and the fit that it was refined to."""

    x: Array
    loss: float
    fit: Fit
    is_independent: bool


class Search:
    """Fits from several starts, until there is evidence about the best of them.

    The evidence is one of three: A was drawn here from a law whose traps are known; a certificate
    rules out every distant signal; or independent starts agree.
    """

    def __init__(self, fitter: Fitter, rng: np.random.Generator, most_restarts: int) -> None:
        self.fitter, self.problem, self._rng = fitter, fitter.problem, rng
        self._most_restarts = most_restarts
        self._attempts: list[Attempt] = []
        self.is_proved = False  # by the law of A, or by a certificate
        self._examined: Fit | None = None

    def run(self, x: Array, to_beat: float = 0.0) -> Generator[Array, None, None]:
        """Search on from x, where a first descent ended. The last iterate is the best fit.

        An exact fit ends it at once if it is clearly better than the balanced residual `to_beat`.
        """
        yield from self._add(x, is_independent=True)
        while not self._is_over():
            if self.best.is_exact and to_beat > OFF_THE_FLOOR * self.fitter.precision:
                return
            # The explorers show every iterate. On a user's data, x stays the best so far.
            if self.problem.is_drawn:
                yield from self._restart()
            else:
                finish(self._restart())
                yield self.best.x
        is_settled = self.is_proved or is_generic(self.problem)
        if self.problem.has_enough_samples and not is_settled and self.is_confirmed:
            self._try_mirror_image()
        yield self.best.x

    @property
    def best(self) -> Fit:
        """The first exact fit, or else the likeliest."""
        fits = [attempt.fit for attempt in self._attempts]
        return next((fit for fit in fits if fit.is_exact), None) or best_of(fits)

    @property
    def starts(self) -> int:
        return sum(attempt.is_independent for attempt in self._attempts)

    @property
    def agreeing(self) -> int:
        """The independent starts that ended at the best fit, or at a twin of it."""
        best = self.best
        fits = (attempt.fit for attempt in self._attempts if attempt.is_independent)
        return sum(
            self._separation(fit.x, best.x) < _SAME or self.ties(fit.noise.misfit, _TWIN)
            for fit in fits
        )

    @property
    def is_confirmed(self) -> bool:
        """Whether there is reason to think that no fit is better than the best one found."""
        if self.is_proved or self.best.is_exact:
            return True
        return self.agreeing >= _FEWEST_AGREEING and not self.could_be_trap

    @property
    def has_too_few_rows(self) -> bool:
        """Whether many signals fit any data, because most of the rows repeat others."""
        problem = self.problem
        return not self.is_proved and problem.scales.distinct_rows < problem.fewest_samples

    @property
    def could_be_trap(self) -> bool:
        """Whether, with so few samples, a trap may leave this residual and attract most starts."""
        problem, noise, groups = self.problem, self.best.noise, self.problem.scales.groups
        if self._distinct_samples >= _FEW * problem.degrees_of_freedom:
            return False
        # Over repeated rows noise averages out, and a trap's misfit does not.
        typical = problem.typical_y
        means = np.bincount(groups, noise.misfit * noise.kept / typical) / np.bincount(groups)
        residual = balanced_residual(problem, means[groups] * typical)
        return residual > lowest_trap(problem, self._distinct_samples)

    @property
    def _distinct_samples(self) -> float:
        return float(np.sum(self.best.noise.kept / self.problem.scales.repeats))

    @property
    def rival_distance(self) -> float:
        """The relative distance from the best fit to the farthest that the data like as much."""
        rivals = [each.fit.x for each in self._attempts if self.ties(each.fit.noise.misfit)]
        return max(relative_distance(x, self.best.x) for x in rivals)

    def ties(self, misfit: Array, margin: float = _TIE) -> bool:
        """Whether a misfit is as small as the best fit's, to within chance."""
        if self.best.is_exact:
            return balanced_residual(self.problem, misfit) <= self.fitter.precision
        return self.best.noise.excess(misfit) <= margin

    @cached_property
    def error_bar(self) -> float:
        """The best fit's relative error, if it is in the signal's own basin."""
        if not self.best.x.any():
            return math.inf
        is_easy = self.is_proved and (has_plenty(self.problem) or self.best.is_exact)
        return self._sensitivity().error_bar(is_well_conditioned=is_easy)

    def _is_over(self) -> bool:
        problem, best = self.problem, self.best
        if not problem.has_enough_samples:
            return True
        if best is not self._examined and best.x.any():
            self._examined = best
            is_known = is_generic(problem) and (
                best.is_exact or is_below_every_trap(problem, best.noise.misfit)
            )
            self.is_proved = is_known or self._sensitivity().has_certificate()
        if self.is_proved:
            return True
        if self.has_too_few_rows or (best.is_exact and self.rival_distance > _SAME):
            return True
        if self._has_structure:
            return self.agreeing >= _AGREEING_STRUCTURED or self.starts > 2 * self._most_restarts
        enough = _AGREEING_EXACT if best.is_exact else _AGREEING_NOISY
        return (self.agreeing >= enough and self.is_confirmed) or self.starts > self._most_restarts

    @cached_property
    def _spread(self) -> Array:
        return restarts.spread_of_one_sample(self.fitter, self._rng)

    @property
    def _has_structure(self) -> bool:
        """Whether the rows or the data are unlike random ones, so that rivals are likelier."""
        problem = self.problem
        if problem.is_drawn:
            return False
        if not restarts.looks_gaussian(problem, problem.amplitudes * self.best.noise.kept):
            return True
        can_spread = self._distinct_samples >= _FEWEST_TO_SPREAD * problem.degrees_of_freedom
        return can_spread and not restarts.looks_gaussian(problem, self._spread)

    def _restart(self) -> Generator[Array, None, None]:
        problem, fitter = self.problem, self.fitter
        least_squares = fitter.least_squares
        x = start = restarts.balanced_start(problem, self._rng)
        if self.starts % 2 or not self._has_structure:
            for x in message_passing(problem, least_squares, start):
                yield x
        elif not problem.is_complex:
            x = restarts.relaxed_start(problem, start, self._rng)
        x = yield from fitter.descend(x, fitter.weights, ROUGH)
        yield from self._add(x, is_independent=True)

    def _try_mirror_image(self) -> None:
        """Independent starts may all miss a twin by chance, so aim one at it."""
        fitter, best = self.fitter, self.best
        x = restarts.mirror_image(fitter, best.x, self._spread)
        reached = balanced_residual(self.problem, self.problem.misfit(x) * best.noise.kept)
        least = balanced_residual(self.problem, best.noise.misfit * best.noise.kept)
        if reached < _NO_MIRROR + least or self._has_structure:
            x = finish(fitter.descend(x, best.noise.weights, ROUGH))
            finish(self._add(x, is_independent=False))

    def _add(self, x: Array, is_independent: bool) -> Generator[Array, None, None]:
        problem, fitter = self.problem, self.fitter
        fit = fitter.fit_at(x)
        loss = float(fitter.weights @ fit.noise.misfit**2) if is_independent else math.inf
        same = [old for old in self._attempts if self._separation(x, old.x) < _IDENTICAL]
        is_trap = is_independent and any(loss > _TRAP * old.loss for old in self._attempts)
        is_trap = is_trap or (problem.noise == 0 and not has_plenty(problem))
        if same and not fit.is_exact:
            fit = same[0].fit
        elif not is_trap:
            fit = yield from fitter.refine(fit)
        self._attempts.append(Attempt(x, loss, fit, is_independent))

    def _sensitivity(self) -> Sensitivity:
        return Sensitivity(self.problem, self.best, self.fitter.precondition, self._fast)

    @cached_property
    def _fast(self) -> Problem:
        return SinglePrecision.of(self.problem) or self.problem

    def _separation(self, x: Array, other: Array) -> float:
        """Their relative distance, once the columns of A have one size."""
        root = np.sqrt(self.problem.scales.balance[1])
        return relative_distance(x * root, other * root)


def relative_distance(x: Array, other: Array) -> float:
    return distance(x, other) / norm(other) if other.any() else math.inf
