"""Ranges that a repeated experiment falls in for any seed, derived from a reference sample.

Both rules are beta-binomial, so they allow for the error of the reference as well as that of the
new runs, and assume nothing about the shape of the distribution.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from joblib import Parallel, delayed

from prviz.base.randomness import Seed, stream
from prviz.claims.claim import Claim

_TAILS = (1e-5, 1 - 1e-5)  # the chance of a false alarm on either side of a range
_LEVELS = (0.02, 0.16, 0.5, 0.84, 0.98)


@dataclass(frozen=True)
class Median:
    """A measurement's median, given the reference's 2, 16, 50, 84 and 98% quantiles."""

    name: str
    description: str
    quantiles: tuple[float, float, float, float, float]
    caveat: str = ""

    def claim(self, values: Sequence[float], study: "Study") -> Claim:
        middle = (len(values) + 1) / 2
        # How many reference values lie below the new median has this law.
        levels = _extreme_counts(study.reference_runs, middle, middle) / study.reference_runs
        least, most = np.interp(levels, _LEVELS, self.quantiles).tolist()
        if self.name == "t_gamma":  # whole numbers tie, so round outwards
            least, most = np.floor(least).item(), np.ceil(most).item()
        statement = f"Median {self.description} ({study.setting}; {len(values)} runs)"
        return Claim(statement, float(np.median(values)), least, most, self.caveat)


@dataclass(frozen=True)
class Share:
    """The share of runs in which something happens, given its count in the reference."""

    name: str
    description: str
    count: int
    caveat: str = ""

    def claim(self, values: Sequence[float], study: "Study") -> Claim:
        runs = len(values)
        counts = _extreme_counts(runs, self.count + 1, study.reference_runs - self.count + 1)
        statement = f"Share of runs {self.description} ({study.setting}; {runs} runs)"
        least, most = (counts / runs).tolist()
        return Claim(statement, float(np.mean(values)), least, most, self.caveat)


@dataclass(frozen=True)
class Study:
    """`runs` repeats of ``trial(seed)``, and what to expect of its measurements."""

    setting: str
    trial: Callable[[int], dict[str, float]]
    runs: int
    reference_runs: int
    expectations: tuple[Median | Share, ...]

    def claims(self, seed: Seed) -> list[Claim]:
        """Run the trials on seeds drawn from this one, and compare with each expectation.

        They run on the workers of `joblib.parallel_config`, if one is in force.
        """
        seeds = stream(seed, f"claims: {self.setting}").integers(2**62, size=self.runs)
        results = Parallel()(delayed(self.trial)(trial_seed) for trial_seed in seeds.tolist())
        return [
            expected.claim([result[expected.name] for result in results], self)
            for expected in self.expectations
        ]


def _extreme_counts(trials: int, a: float, b: float) -> np.ndarray:
    from scipy.stats import betabinom

    return betabinom.ppf(_TAILS, trials, a, b)
