"""The data behind the phase-retrieval explorers, drawn without holding up the controls.

Call these as ``problem = yield from stored_problem(...)``: they yield None while they work.
"""

import math
from typing import Any

from prviz.base.memory import TooLargeError
from prviz.base.pauses import Result, Work
from prviz.figures.view import Params
from prviz.retrieval.operators.designs import MOST_STORED, Sampler, fastest_gaussian
from prviz.retrieval.problem import Problem

MOST_SAMPLES = 200_000


class ResultCache:
    """Keeps what the latest `size` generators returned, as `lru_cache` does for functions."""

    def __init__(self, size: int) -> None:
        self._size = size
        self.results: dict[tuple, Any] = {}

    def get(self, key: tuple, work: Work[Result]) -> Work[Result]:
        """The result for `key`. Only if it is not kept is `work` run."""
        if key not in self.results:
            while len(self.results) >= self._size:  # first, so that the memory is free
                del self.results[next(iter(self.results))]
            self.results[key] = yield from work
        return self.results[key]


_STORED = ResultCache(size=1)


def stored_problem(
    n: int, m: int, design: str | Sampler, seed: int, noise: float = 0.0
) -> Work[Problem]:
    """A problem with a stored A. The latest is kept, so that moving η does not draw A again."""
    if m * n > MOST_STORED:
        raise TooLargeError(
            f"This needs a stored matrix, which limits m × n to {MOST_STORED:,} here, "
            f"not {m * n:,}. Lower n or m."
        )
    drawing = Problem.synthetic_in_blocks(n, m, design, noise, seed)
    if callable(design):  # what it reads may have changed since it last ran
        return drawing
    return _STORED.get((n, m, design, noise, seed), drawing)


def reusable_problem(n: int, m: int, design: str | Sampler, seed: int) -> Work[Problem]:
    """The same stored matrix for every run while it is small, and otherwise a lazy one.

    A lazy matrix depends on what it is asked, so each run gets a new one. Were it shared, a
    picture would depend on earlier slider moves.
    """
    if design == "gaussian" and fastest_gaussian(n, m, reused=True) == "gaussian-lazy":
        _STORED.results.clear()
        return Problem.synthetic_in_blocks(n, m, "gaussian-lazy", seed=seed)
    return stored_problem(n, m, design, seed)


def single_use_problem(n: int, m: int, seed: int) -> Work[Problem]:
    """Gaussian data for one run, stored or lazy, whichever is faster."""
    if m > MOST_SAMPLES:
        raise TooLargeError(
            f"A view takes at most {MOST_SAMPLES:,} samples, not {m:,}. Lower n or m/n."
        )
    return Problem.synthetic_in_blocks(n, m, fastest_gaussian(n, m), seed=seed)


def largest_stored(params: Params) -> dict[str, float]:
    """The largest n at this m/n, and the largest m at this n, for which A can be stored."""
    n, m = params["n"], params["m"]
    return {"n": math.isqrt(MOST_STORED * n // m), "m": MOST_STORED // n}


def is_real_gaussian(problem: object) -> bool:
    """Whether the population's theory describes an objective."""
    return isinstance(problem, Problem) and problem.design in ("gaussian", "gaussian-lazy")
