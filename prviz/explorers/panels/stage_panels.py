"""Figures 1, 2 and 9: runs at several sizes, and the substages of one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from prviz import theory
from prviz.base.arguments import Array
from prviz.core.descent import GradientDescent
from prviz.core.driver import iterate
from prviz.core.run import Run
from prviz.explorers import common
from prviz.figures import marks, theme
from prviz.figures.frame import Axis, Panel
from prviz.figures.marks import Trace

Paths = dict[int, theory.States]  # by n


def runs_by_size(
    n: int, ratio: float, step_size: float, steps: int, seed: int
) -> Iterator[list[Run]]:
    """Five runs side by side, at the paper's shares of the largest size n."""
    sizes = [round(n * share) for share in (0.1, 0.2, 0.5, 0.8, 1)]
    problems = [common.throwaway_problem(size, round(ratio * size), seed) for size in sizes]
    descent = GradientDescent(step_size)
    return common.lockstep([iterate(p, descent, "random", steps, 0, seed) for p in problems])


def paths_of(runs: Sequence[Run]) -> Paths:
    return {run.problem.n: theory.States(run.alpha, run.beta) for run in runs}


def error_panel(
    paths: Paths, steps: int, extra: Sequence[Trace] = (), signal: bool = False
) -> Panel:
    """Figure 1; with `signal`, Figure 2(b)."""
    traces = _family({n: path.error for n, path in paths.items()})
    y, note = common.ERROR_AXIS, ""
    if signal:
        sizes = zip(paths.values(), theme.SERIES, strict=False)
        traces += [marks.line(None, np.abs(p.alpha), "", c, width=2, dash="dot") for p, c in sizes]
        y, note = replace(y, title="error and |α|"), "|α| is dotted"
    return Panel("error", "The error", common.time_axis(steps), y, [*traces, *extra], note)


def ratio_panel(paths: Paths, steps: int, extra: Sequence[Trace] = ()) -> Panel:
    """Figure 2(a)."""
    traces = _family({n: theory.signal_ratio(path.alpha, path.beta) for n, path in paths.items()})
    time = common.time_axis(steps)
    return Panel("ratio", "The signal ratio", time, common.RATIO_AXIS, [*traces, *extra])


def substage_panel(
    path: theory.States, step_size: float, steps: int, t: int | None = None
) -> Panel:
    """Figure 9: the milestones that cut Stage 1 into the proof's substages."""
    times = theory.stage_times(path.alpha, path.beta, step_size=step_size)
    milestones = {"1,1": times.t11, "1": times.t1, "2": times.t2, "γ": times.t_gamma}
    reached = {f"T<sub>{name}</sub>": time for name, time in milestones.items() if time is not None}
    heights = [1.32, 1.17, 1.32, 1.17]
    sides = ["middle right", "middle right", "middle left", "middle right"]
    traces = [
        marks.span(0, times.t_gamma or len(path.alpha) - 1, theme.STAGES[0], "Stage 1"),
        marks.curves(
            [([time, time], [-1, 2]) for time in reached.values()],
            "",
            theme.MUTED,
            width=1.5,
            dash="dot",
        ),
        marks.labels(
            [np.nan if time is None else time for time in milestones.values()],
            heights,
            [f" T<sub>{name}</sub> " for name in milestones],
            sides,
        ),
        marks.line(None, np.abs(path.alpha), "|α|", theme.SIGNAL),
        marks.line(None, path.beta, "β", theme.REST, dash="dash"),
        marks.upright(t),
    ]
    end = steps if times.t_gamma is None else min(steps, 25 * int(1.3 * times.t_gamma / 25 + 1))
    note = ", ".join(f"{name} = {time}" for name, time in reached.items())
    return Panel(
        "substages", "Substages", common.time_axis(end), Axis("size", 0, 1.45), traces, note
    )


def _family(curves: dict[int, Array]) -> list[Trace]:
    return [
        marks.line(None, curve, f"{'n = ' * (index == 0)}{n:,}", colour, width=2.5)
        for index, ((n, curve), colour) in enumerate(
            zip(curves.items(), theme.SERIES, strict=False)
        )
    ]
