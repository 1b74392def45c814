"""Figure 4: the population's state evolution against time."""

from collections.abc import Sequence

import numpy as np

from prviz import theory
from prviz.explorers import common
from prviz.figures import marks, theme
from prviz.figures.frame import Axis, Panel
from prviz.figures.marks import Trace


def typical_start(n: int) -> tuple[float, float]:
    """The (α₀, β₀) of a unit start with the root-mean-square overlap of a random one."""
    return n**-0.5, (1 - 1 / n) ** 0.5


def ratio_panel(
    population: theory.States, extra: Sequence[Trace] = (), keep: bool = False
) -> Panel:
    ratio = theory.signal_ratio(population.alpha, population.beta)
    traces = [marks.line(None, ratio, "population", theme.THEORY, dash="dash", keep=keep), *extra]
    time = common.time_axis(len(ratio) - 1)
    return Panel("ratio", "The signal ratio", time, common.RATIO_AXIS, traces)


def sizes_panel(population: theory.States, t: int | None = None) -> Panel:
    t_gamma = theory.stage_times(population.alpha, population.beta).t_gamma
    last = len(population.alpha) - 1
    traces = [
        marks.span(0, last if t_gamma is None else t_gamma, theme.STAGES[0], "Stage 1"),
        marks.line(None, np.abs(population.alpha), "|α|", theme.SIGNAL),
        marks.line(None, population.beta, "β", theme.REST, dash="dash"),
        marks.upright(t),
    ]
    note = "Stage 1 does not end" if t_gamma is None else f"T<sub>γ</sub> = {t_gamma}"
    y = Axis("size", 1e-4, 3, log=True)
    return Panel("sizes", "The population's α and β", common.time_axis(last), y, traces, note)
