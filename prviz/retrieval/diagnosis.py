"""The verdict on a run that fits the data or has come to rest. A success needs evidence."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from prviz.base.arguments import Array
from prviz.base.pauses import finish
from prviz.base.randomness import stream
from prviz.core.geometry import norm
from prviz.core.run import Verdict
from prviz.core.stopping import SINGLE_PRECISION
from prviz.retrieval.problem import Problem
from prviz.retrieval.recover.explanations import better_explanation
from prviz.retrieval.recover.fitting import OFF_THE_FLOOR, ROUGH, Fitter
from prviz.retrieval.recover.known_designs import is_below_every_trap, is_generic
from prviz.retrieval.recover.residuals import background, balanced_residual
from prviz.retrieval.recover.search import MOST_RESTARTS, Search, relative_distance

LARGEST_UNCERTAINTY = 0.2  # the estimated relative error beyond which a fit is no success
UNKNOWN = 1.0  # the uncertainty of a fit about which the data say nothing
_NEAREST_RIVAL = 0.05  # an equally good fit any nearer only adds to the uncertainty
_LOOSEST_EXACT = 1e-4  # the largest residual that a tolerance may pass off as exact
_LARGEST_BACKGROUND = 0.25  # of the typical intensity
_LARGE, _RESTARTS_IF_LARGE = 1e6, 2  # entries of A, and what `solve` then spends on a search
_MOST_NAMED = 5  # outliers in a message


@dataclass
class Diagnosis:
    """Judges x, the end of a run, by the evidence of a search.

    `recover` brings the search that it made. For any other solver one is made here, from x, unless
    the design is so well known that the residual says enough.
    """

    problem: Problem
    x: Array
    steps: int
    tol: float
    is_within_tol: bool
    is_recovery: bool
    finished_search: Search | None

    def verdict(self) -> Verdict:
        verdict = self._without_search() or self._too_few_rows() or self._failure()
        if verdict:
            return replace(verdict, uncertainty=UNKNOWN) if self.is_recovery else verdict
        verdict = self._ambiguity() or self._success()
        if not self.is_recovery:
            return verdict
        message = f"{verdict.message} The estimated error is {self._uncertainty:.2g}."
        return Verdict(verdict.status, message, self._uncertainty, self._outliers)

    def _without_search(self) -> Verdict | None:
        problem = self.problem
        if not self.x.any():
            return Verdict("stalled", "Stalled at x = 0, a stationary point: no gradient is left.")
        if not problem.has_enough_samples:
            return self._not_unique(too_few_samples(problem))
        if self.is_recovery:
            return None
        is_too_high = not self.is_within_tol and self._exceeds_stated_noise(self._residual)
        if problem.is_simulated and is_too_high:
            return self._stalled("More samples make such traps rarer.")
        if not is_generic(problem) or self._has_known_rival():
            return None
        # On these designs the error is at most about twice this.
        unknowns = problem.degrees_of_freedom
        error = self._residual * math.sqrt(unknowns / max(problem.m - unknowns, 1))
        is_close = is_below_every_trap(problem, self._misfit) and 2 * error < LARGEST_UNCERTAINTY
        return self._success(searched=False) if self._is_exact or is_close else None

    def _too_few_rows(self) -> Verdict | None:
        if not self._search.has_too_few_rows:
            return None
        rows, n = self.problem.scales.distinct_rows, self.problem.n
        return self._not_unique(f"with {rows:,} distinct rows for n = {n:,}, many signals fit")

    def _failure(self) -> Verdict | None:
        """The verdict if x is not the best fit, or its residual is not noise."""
        problem, search, kept = self.problem, self._search, self._search.best.noise.kept
        least = balanced_residual(problem, search.best.noise.misfit * kept)
        floor = max(OFF_THE_FLOOR * least, search.fitter.precision)
        is_far = self._gap > LARGEST_UNCERTAINTY and not search.ties(self._misfit)
        is_beaten = is_far or balanced_residual(problem, self._misfit * kept) > floor
        is_odd = self._background or self._outliers.size or self._uncertainty > LARGEST_UNCERTAINTY
        if not problem.is_drawn and (is_odd or is_beaten or not search.is_confirmed):
            advice = better_explanation(search.fitter, search.best, search.is_confirmed)
            if advice:
                return self._stalled(advice)
        if is_beaten and not self.is_within_tol:
            better = norm(search.best.noise.misfit[kept]) / norm(problem.y[kept])
            without = f", without {_named(self._outliers)}" if self._outliers.size else ""
            advice = "" if problem.overrides("loss", "gradient") else " Try pv.recover."
            return self._stalled(f"The best fit to y has {better:.2g}{without}.{advice}")
        if abs(self._background) > _LARGEST_BACKGROUND:
            return self._stalled(
                f"That is not noise: where |Ax|² is dark, y is off by {self._background:.0%} of "
                "the typical intensity."
            )
        if not self.is_within_tol and self._exceeds_stated_noise(self._kept_residual):
            return self._stalled(f"Noise of the stated size, {problem.noise:g}, cannot explain it.")
        if not search.is_confirmed:
            doubt = f"Only {search.agreeing} of {search.starts} starts found the best fit."
            if search.could_be_trap:
                doubt = "With so few samples, a trap can fit as well as that."
            state = f"Stalled with residual {self._residual:.2g}, at what may be no solution."
            return Verdict("stalled", f"{state} {doubt} More samples would help.")
        return None

    def _ambiguity(self) -> Verdict | None:
        """The verdict if x fits as well as any signal can, but so do distant ones."""
        problem, search = self.problem, self._search
        if search.error_bar > LARGEST_UNCERTAINTY:
            if search.best.is_exact:
                return self._not_unique("x can move far without changing the data")
            return self._not_unique("the data do not determine x: such noise can move it far")
        if search.rival_distance > max(_NEAREST_RIVAL, 5 * search.error_bar):
            twin = search.best.x.conj()
            if relative_distance(twin, self.x) > _NEAREST_RIVAL and search.ties(
                problem.misfit(twin)
            ):
                return self._not_unique("x's conjugate fits as well. For a real x, pass a real A")
            away = f"at a relative distance of {search.rival_distance:.2g}"
            return self._not_unique(f"another signal fits as well, {away}")
        if self._is_exact and self._has_known_rival():
            return self._not_unique("x♮ fits as well, and is far from x")
        if self._uncertainty > LARGEST_UNCERTAINTY:
            return self._not_unique("signals far from x fit as well")
        return None

    def _success(self, searched: bool = True) -> Verdict:
        accuracy, steps = self.problem.operator.accuracy, self.steps
        residual, aside = self._residual, ""
        if searched and self._outliers.size:
            residual = self._kept_residual
            aside = f" That is without {_named(self._outliers)}, set aside for not fitting."
        if (self.is_within_tol or residual <= self.tol) and not 0 < self.tol < accuracy:
            fit = f"residual {residual:.1e} after {steps:,} steps"
            return Verdict("converged", f"Converged: {fit}.{aside}")
        cause = "noise in y"
        if residual <= SINGLE_PRECISION:
            cause = "rounding in a lazy A" if accuracy else "rounding in the data"
        settled = f"the residual has settled at {residual:.2g}, which {cause} would explain"
        return Verdict(
            "noise floor", f"At the noise floor after {steps:,} steps: {settled}.{aside}"
        )

    def _stalled(self, reason: str) -> Verdict:
        state = f"Stalled at a point that is no solution: the residual is {self._residual:.2g}."
        return Verdict("stalled", f"{state} {reason}")

    def _not_unique(self, reason: str) -> Verdict:
        state = f"the residual is {self._residual:.2g} after {self.steps:,} steps"
        return Verdict("not unique", f"Not a recovery: {state}, but {reason}.")

    def _has_known_rival(self) -> bool:
        """Whether x♮ is given, fits exactly and is far from x, which proves an ambiguity."""
        x_true = self.problem.x_true
        if x_true is None or not self._is_exact:
            return False
        is_far = relative_distance(self.x, x_true) > _NEAREST_RIVAL
        return is_far and self.problem.residual(x_true) <= SINGLE_PRECISION + 2 * self._residual

    def _exceeds_stated_noise(self, residual: float) -> bool:
        noise = self.problem.noise
        return noise is not None and residual > max(OFF_THE_FLOOR * noise, SINGLE_PRECISION)

    @cached_property
    def _misfit(self) -> Array:
        return self.problem.misfit(self.x)

    @cached_property
    def _residual(self) -> float:
        return max(norm(self._misfit) / norm(self.problem.y), self.problem.operator.accuracy)

    @cached_property
    def _is_exact(self) -> bool:
        limit = _LOOSEST_EXACT if self.is_within_tol else SINGLE_PRECISION
        return balanced_residual(self.problem, self._misfit) <= limit

    @cached_property
    def _search(self) -> Search:
        if self.finished_search:
            return self.finished_search
        problem, x = self.problem, self.x
        if self._is_exact:
            reached = OFF_THE_FLOOR * balanced_residual(problem, self._misfit)
            fitter = Fitter(problem, max(SINGLE_PRECISION, reached))
        else:
            fitter = Fitter(problem)
            x = finish(fitter.first_descent(x, tol=0))
        is_cheap = self.is_recovery or problem.m * problem.n <= _LARGE
        search = Search(
            fitter, stream(0, "search"), MOST_RESTARTS if is_cheap else _RESTARTS_IF_LARGE
        )
        # One exact fit shows that a resting run has stalled, and no more evidence is needed.
        to_beat = 0.0 if self.is_within_tol else balanced_residual(problem, self._misfit)
        finish(search.run(x, to_beat))
        return search

    @cached_property
    def _outliers(self) -> Array:
        return np.flatnonzero(~self._search.best.noise.kept)

    @property
    def _kept_residual(self) -> float:
        kept = self._search.best.noise.kept
        return norm(self._misfit[kept]) / (norm(self.problem.y[kept]) or norm(self.problem.y))

    @cached_property
    def _background(self) -> float:
        best = self._search.best
        return 0.0 if best.is_exact else background(self.problem, best.noise)

    @property
    def _gap(self) -> float:
        return relative_distance(self.x, self._search.best.x)

    @cached_property
    def _uncertainty(self) -> float:
        """From the noise, from rival fits, from stopping short and from a background's bias."""
        spread = max(self._search.error_bar, self._search.rival_distance)
        unrelated = math.sqrt(2)
        return min(math.hypot(spread, self._gap, self._background / 2), unrelated)


def too_few_samples(problem: Problem) -> str:
    unknowns = f"n = {problem.n:,} {'complex ' * problem.is_complex}unknowns"
    return f"with m = {problem.m:,} samples for {unknowns}, many signals fit"


def advice_on_data(problem: Problem, x: Array) -> str:
    """For a run that never settled: a sentence if y fits far better when read another way."""
    fitter = Fitter(problem)
    fit = fitter.fit_at(finish(fitter.descend(x, fitter.weights, ROUGH)))
    return better_explanation(fitter, finish(fitter.refine(fit)), is_best=False)


def _named(outliers: Array) -> str:
    names = ", ".join(f"y[{index}]" for index in outliers[:_MOST_NAMED])
    others = len(outliers) - _MOST_NAMED
    return f"{names} and {others:,} more" if others > 0 else names
