"""Figure 5's picture: the near-independence region, in the plane through x♮ and an iterate."""

from collections.abc import Callable

import numpy as np

from prviz import theory
from prviz.base.arguments import Array
from prviz.core.geometry import norm
from prviz.core.problem import Problem
from prviz.core.run import Run
from prviz.figures import marks, theme
from prviz.figures.frame import Axis, Panel
from prviz.figures.marks import Trace

SYMBOLS = {
    "r₁": "the part along x♮ of ∇f − ∇F: how far these samples push α off the population's course",
    "region": "where |r₁| ≤ |α|/5, so that the iterate moves as if the samples were fresh",
}
_MOST_ARROWS = 40


def plane_axes(problem: Problem) -> Array:
    """For n = 2, the rows x♮ and x♮ turned by a right angle."""
    a, b = problem.truth("The plane")
    return np.array([[a, b], [-b, a]])


def plane_recorder(problem: Problem) -> Callable[[Problem, Array], tuple[theory.Region, float]]:
    """A probe for `record`: the region at each step, and the iterate's height in its plane.

    It reuses the step's Ax, so it costs no product and asks nothing new of a lazy matrix.
    """
    x_true = problem.truth("The near-independence region")
    s = problem.forward(x_true)
    if problem.n == 2:
        across = plane_axes(problem)[1]
        fixed = theory.Region.from_projections(s, problem.forward(across))
        return lambda _, x: (fixed, across @ x)

    def probe(metered: Problem, x: Array) -> tuple[theory.Region, float]:
        alpha = x_true @ x
        beta = norm(x - alpha * x_true)
        if beta <= 1e-12:  # on the signal's line, where any plane will do
            return theory.near_independence_region(metered, x), 0.0
        return theory.Region.from_projections(s, (metered.forward(x) - alpha * s) / beta), beta

    return probe


def region_panel(run: Run, t: int) -> Panel:
    """The region at step t of a run that recorded "plane" with `plane_recorder`."""
    planes = run.histories["plane"][: run.steps + 1]
    region, height = planes[t]
    alpha = run.alpha
    inside = bool(region.contains(alpha[t], height))
    traces = [marks.area(*region.outline(radius=4.5), "region |r₁| ≤ |α|/5", theme.REGION)]
    y = Axis("β, the rest", -0.15, 1.3)
    if run.problem.n == 2:
        heights = [height for _, height in planes]
        traces += [sample_arrows(run.problem), marks.line(alpha, heights, "path")]
        y = Axis("across x♮", -1.5, 1.5)
    here, nowhere = ([alpha[t]], [height]), ([], [])
    traces += [
        *minimisers(),
        marks.dots(*(here if inside else nowhere), "inside", size=16),
        marks.dots(*(nowhere if inside else here), "outside", size=15, symbol="x-thin"),
    ]
    note = f"x<sup>t</sup> is {'inside' if inside else 'outside'}"
    x = Axis("α, signal part", -1.5, 1.5)
    return Panel("region", "Near-independence", x, y, traces, note, equal_aspect=True)


def sample_arrows(problem: Problem) -> Trace:
    """For n = 2, the directions of the first sampling vectors."""
    x, y = plane_axes(problem) @ problem.A[:_MOST_ARROWS].T
    x, y = 1.4 * np.array([x, y]) / np.hypot(x, y)
    heads = marks.arrowheads(x, y, x, y, size=0.1)
    shafts = [marks.joined([[0, end] for end in ends]) for ends in (x, y)]
    name = "aᵢ" if problem.m <= _MOST_ARROWS else f"first {_MOST_ARROWS} aᵢ"
    return marks.line(
        np.r_[shafts[0], heads[0]], np.r_[shafts[1], heads[1]], name, theme.SAMPLES, width=1.3
    )


def minimisers() -> list[Trace]:
    return [
        marks.dots([-1, 1], [0, 0], colour=theme.INK, symbol="diamond"),
        marks.labels([-1.08, 1.08], [0, 0], ["−x♮", "x♮"], ["middle left", "middle right"]),
    ]
