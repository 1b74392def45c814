"""Where the finite-ratio theory applies. Each refusal gives its reason in words fit for a page."""

from prviz.base.arguments import positive_number
from prviz.retrieval.problem import Problem

LEAST_UNKNOWNS = 10  # the theory takes n → ∞, and below this it is no guide


def checked_ratio(ratio: float, least: float, needed_by: str) -> float:
    """Return m/n as a float, if it is at least `least`."""
    ratio = positive_number("ratio", ratio)
    if ratio < least:
        raise ValueError(f"{needed_by} needs m/n ≥ {least:g}, not {ratio:.3g}.")
    return ratio


def require_unknowns(n: int, needed_by: str) -> None:
    if n < LEAST_UNKNOWNS:
        raise ValueError(f"{needed_by} is for large n, and needs n ≥ {LEAST_UNKNOWNS}.")


def require_gaussian(problem: Problem, needed_by: str) -> None:
    """Refuse all but real Gaussian samples without noise, in enough dimensions."""
    if problem.is_complex:
        raise ValueError(f"{needed_by} is for real data, and these are complex.")
    if not problem.is_drawn:  # a label cannot vouch for the law, the units or the noise
        raise ValueError(f"{needed_by} is for data that Problem.synthetic has drawn.")
    if problem.design not in ("gaussian", "gaussian-lazy"):
        raise ValueError(f"{needed_by} is for the Gaussian design only.")
    if problem.noise:
        raise ValueError(f"{needed_by} is for data without noise.")
    require_unknowns(problem.n, needed_by)


def checked_step(step_size: float, limit: float, samples: str) -> float:
    """Return η as a float, if it is below the step limit of the `samples` described."""
    step_size = positive_number("step_size", step_size)
    if step_size >= limit:
        raise ValueError(
            f"The prediction needs η below {limit:.3g}, the step limit of {samples}, "
            f"not {step_size:g}."
        )
    return step_size
