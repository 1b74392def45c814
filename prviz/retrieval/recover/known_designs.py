"""What is known in advance of the designs that `Problem` draws, and spares a search on them."""

from prviz.base.arguments import Array
from prviz.core.geometry import norm
from prviz.retrieval.problem import Problem
from prviz.retrieval.recover.fitting import OFF_THE_FLOOR, explained_by_stated_noise

_PLENTY = 4  # samples for each unknown
_FEWEST_DISCRETE = 30  # unknowns; with fewer, rows of ±1 or ±i can repeat or have symmetries
_LOWEST_TRAP = 0.15


def has_plenty(problem: Problem) -> bool:
    return problem.m >= _PLENTY * problem.degrees_of_freedom


def is_generic(problem: Problem) -> bool:
    """Whether A was drawn here from a law under which an exact fit is the signal."""
    is_discrete = problem.design in ("rademacher", "coded-diffraction")
    is_large_enough = problem.n >= _FEWEST_DISCRETE or not is_discrete
    return problem.is_drawn and problem.has_enough_samples and is_large_enough


def lowest_trap(problem: Problem, samples: float) -> float:
    """The residual above which the spurious minima of Gaussian problems were found to lie."""
    spare = max(1 - problem.degrees_of_freedom / samples, 0)  # the share that x cannot absorb
    return _LOWEST_TRAP * spare**2


def is_below_every_trap(problem: Problem, misfit: Array) -> bool:
    """Whether, on a generic design, only the signal's own basin has a misfit this small."""
    if has_plenty(problem) and explained_by_stated_noise(problem, misfit):
        return True
    highest = min(lowest_trap(problem, problem.m), OFF_THE_FLOOR * (problem.noise or 0))
    return norm(misfit) <= highest * norm(problem.y)
