"""Figure 5's picture: the near-independence region, in the plane through x♮ and an iterate."""

import numpy as np

from prviz import theory
from prviz.base.arguments import Array
from prviz.core.driver import Probe
from prviz.core.geometry import alpha_beta
from prviz.core.run import Run
from prviz.figures import marks, theme
from prviz.figures.frame import Axis, Panel
from prviz.figures.marks import Trace
from prviz.retrieval.problem import Problem

BOUND = f"|α|/{1 / theory.REGION_SHARE:g}"
SYMBOLS = {
    "r₁": "the part along x♮ of ∇f − ∇F: how far these samples push α off the population's course",
    "region": f"where |r₁| ≤ {BOUND}, so that the iterate moves as if the samples were fresh",
}
ALONG = Axis("α, signal part", -1.5, 1.5)
ACROSS = Axis("β, across x♮", -1.5, 1.5)
_MOST_ARROWS = 40
_MOST_KEPT = 1e6  # numbers in A, and in a run's iterates
_ON_THE_LINE = 1e-12  # a β so small that rounding decides its direction


def probes(problem: Problem, steps: int) -> dict[str, Probe]:
    """What a run must record for `run_panel`. Nothing, if keeping its iterates is cheaper."""
    if problem.n == 2:  # one plane holds the whole path, in which β has a sign
        fixed, across = theory.Plane.from_problem(problem).region, axes(problem)[1]
        return {"region": lambda _, x: fixed, "height": lambda _, x: across @ x}
    if isinstance(problem.A, np.ndarray) and max(problem.m, steps) * problem.n <= _MOST_KEPT:
        return {}
    x_true = problem.truth("The near-independence region")
    s = problem.forward(x_true)

    def region(metered: Problem, x: Array) -> theory.Region:
        """From the step's own Ax, so it costs no product and asks nothing new of a lazy matrix."""
        alpha, beta = alpha_beta(x, x_true)
        if beta <= _ON_THE_LINE:
            return theory.near_independence_region(metered, x)
        return theory.Region.from_projections(s, (metered.forward(x) - alpha * s) / beta)

    return {"region": region}


def run_panel(problem: Problem, run: Run, iterates: list[Array], t: int) -> Panel:
    """The region at step t of a run that recorded `probes`, or else from its iterates."""
    height = run.history("height") if problem.n == 2 else run.beta
    if "region" in run.histories:
        region = run.histories["region"][t]
    else:
        region = theory.near_independence_region(problem, iterates[t])
    return region_panel(problem, region, run.alpha, height, t)


def region_panel(
    problem: Problem, region: theory.Region, alpha: Array, height: Array, t: int
) -> Panel:
    """The region with step t of a path. For n = 2 the plane holds the whole path, and the aᵢ."""
    traces = backdrop(problem, region)
    if problem.n == 2:
        traces.append(marks.line(alpha, height, "path"))
    is_inside = region.contains(alpha[t], height[t])
    now, never = slice(t, t + 1), slice(0)
    inside, outside = (now, never) if is_inside else (never, now)
    traces += [
        marks.dots(alpha[inside], height[inside], "inside", size=16),
        marks.dots(alpha[outside], height[outside], "outside", size=15, symbol="x-thin"),
    ]
    y = ACROSS if problem.n == 2 else Axis("β, the rest", -0.15, 1.3)
    if not (abs(alpha[t]) <= ALONG.high and abs(height[t]) <= y.high):
        note = "the iterate is off the picture"
    else:
        note = f"the iterate is {'inside' if is_inside else 'outside'}"
    return Panel("region", "Near-independence", ALONG, y, traces, note)


def backdrop(problem: Problem, region: theory.Region) -> list[Trace]:
    """The region and the minimisers; for n = 2 also the directions of the aᵢ."""
    alpha, beta = region.outline()
    arrows = [_sample_arrows(problem)] if problem.n == 2 else []
    return [
        marks.area(alpha, beta, f"region |r₁| ≤ {BOUND}", theme.REGION),
        *arrows,
        marks.dots([-1, 1], [0, 0], colour=theme.INK, symbol="diamond"),
        minimiser_labels(below=problem.n == 2),
    ]


def minimiser_labels(below: bool = True) -> Trace:
    """Beside the minimisers a run's dot can cover them, but a half plane has no room below."""
    if below:
        return marks.labels([-1, 1], [-0.12, -0.12], ["−x♮", "x♮"], "bottom center")
    return marks.labels([-1.07, 1.07], [0, 0], ["−x♮", "x♮"], ["middle left", "middle right"])


def axes(problem: Problem) -> Array:
    """For n = 2, the rows x♮ and x♮ turned by a right angle."""
    a, b = problem.truth("The plane")
    return np.array([[a, b], [-b, a]])


def _sample_arrows(problem: Problem) -> Trace:
    along, across = problem.forward(axes(problem).T)[:_MOST_ARROWS].T
    angle = np.arctan2(across, along)
    x, y = 1.4 * np.cos(angle), 1.4 * np.sin(angle)
    shafts = [([0, right], [0, up]) for right, up in zip(x, y, strict=True)]
    name = "aᵢ" if problem.m <= _MOST_ARROWS else f"{_MOST_ARROWS} of the aᵢ"
    heads = marks.arrowheads(x, y, x, y, size=0.1)
    return marks.curves([*shafts, heads], name, theme.SAMPLES, width=1.3)
