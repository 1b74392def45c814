"""The (|α|, β) plane: the population's flow and fixed points, as a backdrop for paths."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from prviz import theory
from prviz.base.arguments import Array
from prviz.figures import marks, theme
from prviz.figures.frame import Axis, Panel
from prviz.figures.marks import Trace


def plane_panel(key: str, title: str, traces: Sequence[Trace], note: str = "") -> Panel:
    """Draw `traces` over the flow. The axes widen, in coarse steps, to hold the first point."""
    starts = [(t["x"][0], t["y"][0]) for t in traces if t["name"] and len(t["x"])]
    right, top = (1.3 if size < 1.27 else 2.1 for size in np.max([(0, 0), *starts], axis=0))
    x, y = Axis("|α|, signal part", -0.05, right), Axis("β, the rest", -0.15 * top, top)
    return Panel(key, title, x, y, [*_flow(), *_fixed_points(), *traces], note)


def path(
    alpha: Array, beta: Array, name: str, colour: str = theme.RUN, width: float = 3
) -> list[Trace]:
    """A path with its direction arrows."""
    size = np.abs(alpha)
    return [
        marks.line(size, beta, name, colour, width=width, keep=True),
        marks.direction_arrows(size, beta, colour),
    ]


def chosen_start(x: float, y: float) -> dict[str, float]:
    """The start that a click in the plane picks."""
    alpha0, beta0 = np.clip([x, y], 0, 2).round(3).tolist()
    return {"alpha0": alpha0, "beta0": beta0}


@cache
def _flow() -> list[Trace]:
    from_afar = [(2.4 * np.cos(a), 2.4 * np.sin(a)) for a in (0.1, 0.25, 0.45, 0.7, 0.95, 1.2, 1.4)]
    from_zero = [(alpha, 0.02) for alpha in (2e-7, 3e-6, 2e-5, 1e-4, 8e-4)]
    lines = []
    for start in [*from_afar, (0.13, 2.4), *from_zero]:
        states = theory.state_evolution(*start, step_size=0.015, steps=600)
        lines.append((states.alpha, states.beta, 0.63 if start[1] > 0.1 else 0.27))
    return [marks.streamlines(lines)]


@cache
def _fixed_points() -> list[Trace]:
    saddle = theory.SADDLE_BETA
    names = ["maximiser", "saddle", "minimiser"]
    places = ["bottom right", "bottom right", "bottom center"]
    return [
        marks.dots([0, 0, 1], [0, saddle, 0], colour=theme.INK, symbol="diamond"),
        marks.labels([0, 0.01, 1], [-0.05, saddle - 0.03, -0.05], names, places),
    ]
