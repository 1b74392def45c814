"""The controls, data and vocabulary that the phase-retrieval explorers share."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Annotated, TypeVar

from prviz.base.memory import TooLargeError
from prviz.figures.controls import SeedBox, Slider, decades, evenly
from prviz.figures.frame import Axis
from prviz.figures.view import Params
from prviz.retrieval.operators.designs import fastest_gaussian
from prviz.retrieval.problem import Problem

Item = TypeVar("Item")

TOLERANCE = 1e-5  # the paper's five digits
ERROR_AXIS = Axis("error", 3e-6, 4, log=True)
RATIO_AXIS = Axis("|α| / β", 1e-3, 1e5, log=True)
TYPICAL_SEED = 3  # at the paper's sizes, its runs have close to the median length
MOST_SAMPLES = 200_000
_MOST_STORED = 40_000_000  # entries of A; drawing more would hold up the controls
_STEP_SIZES = [0.001, 0.002, 0.005, *evenly(0.01, 0.5, 0.01), 0.6, 0.8, 1.0, 2.0, 5.0]

DESIGNS = {"gaussian": "Gaussian", "rademacher": "Rademacher ±1", "complex-gaussian": "complex"}

Unknowns = Annotated[int, Slider("n", "unknowns", decades(2, 10_000))]
Samples = Annotated[int, Slider("m", "samples", decades(1, MOST_SAMPLES))]
StepSize = Annotated[float, Slider("η", "step size", _STEP_SIZES)]
Steps = Annotated[int, Slider("", "steps at most", decades(10, 5000))]
Seed = Annotated[int, SeedBox()]

SYMBOLS = {
    "x♮": "the true signal, a unit vector with n entries; −x♮ gives the same data",
    "aᵢ, yᵢ": "the m sampling vectors, and their measurements yᵢ = (aᵢᵀx♮)²",
    "xᵗ": "the iterate after t steps of xᵗ⁺¹ = xᵗ − η∇f(xᵗ), where f = Σ((aᵢᵀx)² − yᵢ)²/4m",
    "α": "the signal part of the iterate, ⟨xᵗ, x♮⟩",
    "β": "the length of the rest, ‖xᵗ − αx♮‖",
    "population": "the limit of infinitely many Gaussian samples, with loss F",
    "error": "the distance from xᵗ to the nearer of ±x♮",
    "residual": "the misfit ‖(Axᵗ)² − y‖/‖y‖",
    "Tᵧ": "the end of Stage 1: the first step with |α| within γ/2 of 1 and β ≤ γ/2; γ = 0.5",
    "seed": "fixes the random draw. Runs vary: press New draw to see how much",
}


def symbols(*names: str) -> dict[str, str]:
    return {name: SYMBOLS[name] for name in names}


def keep_sampling_ratio(params: Params, changes: Params) -> Params:
    """When n moves, m follows."""
    if "n" not in changes:
        return {}
    return {"m": min(max(round(params["m"] * changes["n"] / params["n"]), 1), MOST_SAMPLES)}


def throwaway_problem(n: int, m: int, seed: int) -> Problem:
    """Gaussian data for a single run, stored or lazy, whichever is faster."""
    if m > MOST_SAMPLES:
        raise TooLargeError(
            f"A view takes at most {MOST_SAMPLES:,} samples, not {m:,}. Lower n or m/n."
        )
    return Problem.synthetic(n, m, fastest_gaussian(n, m), seed=seed)


def sampled_problem(n: int, m: int, design: str, seed: int) -> Problem:
    """The data for a view: the same stored matrix while it is small, and otherwise a lazy one.

    A lazy matrix depends on what it is asked, so each run gets a new one. Were it shared, a
    picture would depend on earlier slider moves.
    """
    if design == "gaussian" and (n > 1000 or m * n > _MOST_STORED):
        stored_problem.cache_clear()
        return Problem.synthetic(n, m, "gaussian-lazy", seed=seed)
    return stored_problem(n, m, design, seed, 0.0)


def caveat(problem: Problem) -> str:
    """What a reader should know before comparing a run on `problem` with the theory."""
    if problem.design == "gaussian-lazy":
        return " At this size A is not stored, so each run draws its own."
    if problem.design != "gaussian":
        return " The population curves are for Gaussian samples, not these."
    return ""


def lockstep(generators: Sequence[Iterator[Item]]) -> Iterator[list[Item]]:
    """Advance several runs in turn, yielding each one's latest snapshot, until all have ended."""
    latest = [next(generator) for generator in generators]
    yield list(latest)
    active = dict(enumerate(generators))
    while active:
        for index, generator in list(active.items()):
            if (item := next(generator, None)) is None:
                del active[index]
            else:
                latest[index] = item
                yield list(latest)


def time_axis(steps: int) -> Axis:
    return Axis("step t", 0, steps)


@lru_cache(maxsize=1)
def stored_problem(n: int, m: int, design: str, seed: int, noise: float) -> Problem:
    """The latest stored problem is kept, so that moving η does not draw A again."""
    if m * n > _MOST_STORED:
        raise TooLargeError(
            f"This needs a stored matrix, which limits m × n to {_MOST_STORED:,} here, "
            f"not {m * n:,}. Lower n or m."
        )
    return Problem.synthetic(n, m, design, noise=noise, seed=seed)
