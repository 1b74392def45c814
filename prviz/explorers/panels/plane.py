"""The (|α|, β) plane: paths over the flow and the fixed points of a state evolution."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from prviz import theory
from prviz.explorers.panels.paths import Path
from prviz.figures import marks, theme
from prviz.figures.frame import Axis, Panel
from prviz.figures.marks import Trace
from prviz.theory.population import follow

_FLOW_STEP_SIZE, _FLOW_STEPS = 0.015, 600  # short steps, so that the flow lines are smooth
_FAR_STARTS = [
    (2.4 * math.cos(angle), 2.4 * math.sin(angle))
    for angle in (0.1, 0.25, 0.45, 0.7, 0.95, 1.2, 1.4, 1.517)
]
_NEAR_STARTS = [(alpha, 0.02) for alpha in (2e-7, 3e-6, 2e-5, 1e-4, 8e-4)]


@dataclass(frozen=True, eq=False)
class Flow:
    """A state evolution: one step of descent as a map of (α, β).

    Attributes
    ----------
    step : ``step(alpha, beta, step_size)`` returns the next (α, β).
    fixed_points : the label and the (|α|, β) of each point to mark.

    Examples
    --------
    >>> def step(alpha, beta, step_size):
    ...     size = alpha**2 + beta**2
    ...     return (1 + step_size * (1 - size)) * alpha, (1 - step_size * size) * beta
    >>> flow = Flow(step, {"saddle": (0, 0), "minimiser": (1, 0)})
    >>> flow.path(0.1, 1.0, step_size=0.1, steps=200).alpha[-1].round(6).item()
    1.0
    """

    step: Callable[[float, float, float], tuple[float, float]]
    fixed_points: Mapping[str, tuple[float, float]] = field(default_factory=dict)

    def path(self, alpha0: float, beta0: float, step_size: float, steps: int) -> Path:
        """The prediction from (α₀, β₀), styled as theory. It is NaN from where it diverges."""
        states = follow(lambda _, a, b: self.step(a, b, step_size), alpha0, beta0, steps)
        return Path.of_theory(theory.States(states.alpha, np.abs(states.beta)), "state evolution")

    @cached_property
    def traces(self) -> list[Trace]:
        """The flow lines, and the labelled fixed points."""
        lines = []
        for starts, arrow_share in ((_FAR_STARTS, 0.63), (_NEAR_STARTS, 0.27)):
            for start in starts:
                path = self.path(*start, _FLOW_STEP_SIZE, _FLOW_STEPS)
                finite = np.isfinite(path.alpha)
                lines.append((np.abs(path.alpha[finite]), path.beta[finite], arrow_share))
        alpha, beta = np.reshape(list(self.fixed_points.values()), (-1, 2)).T
        places = ["bottom center" if size else "bottom right" for size in alpha]
        return [
            marks.streamlines(lines),
            marks.dots(alpha, beta, colour=theme.INK, symbol="diamond"),
            marks.labels(alpha, beta - 0.05, list(self.fixed_points), places),
        ]


def _population_step(alpha: float, beta: float, step_size: float) -> tuple[float, float]:
    along, across = theory.growth_rates(alpha, beta)
    return (1 + step_size * along) * alpha, (1 + step_size * across) * beta


POPULATION = Flow(
    _population_step, {"maximiser": (0, 0), "saddle": (0, theory.SADDLE_BETA), "minimiser": (1, 0)}
)


def plane_panel(
    paths: Sequence[Path], flow: Flow | None, t: int | None = None, extra: Sequence[Trace] = ()
) -> Panel:
    """The panel "path": each path as (|α|, β) over the `flow`, if any, and then `extra`.

    A kept path has arrows, and a dot at step t. The axes widen to hold every start.
    """
    traces = []
    for path in paths:
        size = np.abs(path.alpha)
        traces.append(path.line(size, path.beta))
        if path.keep:
            now = slice(0) if t is None else slice(t, t + 1)
            traces.append(marks.direction_arrows(size, path.beta, path.colour))
            traces.append(marks.dots(size[now], path.beta[now], colour=path.colour, size=15))
    traces += extra
    data = [trace for trace in traces if marks.series_name(trace) and len(trace["x"])]
    right = _axis_end(max((trace["x"][0] for trace in data), default=0))
    top = _axis_end(max((trace["y"][0] for trace in data), default=0))
    x, y = Axis("|α|, signal part", -0.05, right), Axis("β, the rest", -0.15 * top, top)
    return Panel("path", "The path", x, y, [*(flow.traces if flow else []), *traces])


def _axis_end(start: float) -> float:
    """An end beyond `start`. It grows in coarse steps, so that axes seldom move with a slider."""
    return 1.3 if start < 1.27 else math.ceil(start) + 0.1
