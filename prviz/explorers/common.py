"""The controls, symbols and sentences that the phase-retrieval explorers share."""

from collections.abc import Iterator, Sequence
from typing import Annotated, TypeVar

from prviz.core.run import Run
from prviz.explorers.problems import MOST_SAMPLES, is_real_gaussian
from prviz.figures.controls import SeedBox, Slider, decades, evenly
from prviz.figures.view import Params
from prviz.retrieval.diagnosis import too_few_samples
from prviz.retrieval.problem import Problem

Item = TypeVar("Item")

TOLERANCE = 1e-5  # the paper's five digits
FAILED_ERROR = 0.5  # a run that ends further than this from x♮ has recovered nothing
TYPICAL_SEED = 3  # at the paper's sizes, its runs have close to the median length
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
    "seed": "fixes the random draw. Runs vary from one seed to another",
}


def symbols(*names: str) -> dict[str, str]:
    return {name: SYMBOLS[name] for name in names}


def keep_sampling_ratio(params: Params, changes: Params) -> Params:
    """When n moves, m follows."""
    if "n" not in changes:
        return {}
    m = round(params["m"] * changes["n"] / params["n"])
    return {"m": min(max(m, 1), MOST_SAMPLES)}


def outcome(run: Run) -> str:
    """How a run ended. Its own message goes by the residual, which can fall while x♮ is far off."""
    error, residual = run.error[-1], run.residual[-1]
    if error <= FAILED_ERROR or run.status not in ("out of steps", "noise floor"):
        return run.message
    ending = "Out of steps" if run.status == "out of steps" else "Settled"
    facts = f"after {run.steps:,} steps the error is {error:.2g}, with a residual of {residual:.2g}"
    if isinstance(run.problem, Problem) and not run.problem.has_enough_samples:
        facts += f"; {too_few_samples(run.problem)}"
    return f"{ending}, far from x♮: {facts}."


def progress(run: Run) -> str:
    """How far an unfinished run has come."""
    return f"After {run.steps:,} steps the error is {run.error[-1]:.2g}."


def caveat(problem: Problem) -> str:
    """What a reader should know before comparing a run on `problem` with the theory."""
    if not is_real_gaussian(problem):
        return "The population curves are for real Gaussian samples, not these."
    if problem.design == "gaussian-lazy":
        return "At this size A is not stored, so each run draws its own."
    return ""


def sentences(*parts: str) -> str:
    """The parts that are not empty, as one message."""
    return " ".join(part for part in parts if part)


def lockstep(generators: Sequence[Iterator[Item]]) -> Iterator[list[Item] | None]:
    """Advance several runs in turn, yielding each one's latest snapshot, until all have ended.

    It yields None until each has begun.
    """
    latest = []
    for generator in generators:
        yield None
        latest.append(next(generator))
    yield list(latest)
    active = dict(enumerate(generators))
    while active:
        for index, generator in list(active.items()):
            try:
                latest[index] = next(generator)
            except StopIteration:
                del active[index]
            else:
                yield list(latest)
