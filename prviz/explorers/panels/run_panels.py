"""Any runs, side by side: the `race` explorer's panels, and `pv.figures.run`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from prviz.base.arguments import Array, one_of
from prviz.core.run import Run
from prviz.explorers import common
from prviz.explorers.panels import state_plane
from prviz.figures import marks, theme
from prviz.figures.frame import Axis, Frame, Panel
from prviz.figures.static import to_figure

if TYPE_CHECKING:
    import plotly.graph_objects as go

SOLVER_LABELS = {
    "gradient-descent": "descent",
    "momentum": "momentum",
    "conjugate-gradient": "conjugate",
    "perturbed": "perturbed",
    "stochastic": "stochastic",
    "truncated-wirtinger": "TWF",
    "truncated-amplitude": "TAF",
    "alternating": "alternating",
    "kaczmarz": "Kaczmarz",
    "recover": "recover",
}
SOLVER_SYMBOLS = {
    "descent": "plain gradient descent; conjugate, perturbed and stochastic are its variants",
    "TWF, TAF": "truncated Wirtinger flow and truncated amplitude flow, made for a spectral start",
    "alternating": "alternating minimisation: guess the signs, solve least squares, repeat",
    "recover": "the best method in prviz: weighted conjugate gradients, then message passing",
}
Style = tuple[str, str]  # a colour and a dash


def run(runs: Run | Mapping[str, Run], against: str = "steps") -> "go.Figure":
    """Plot a run, or a dict of named runs, against "steps" or "passes".

    The residual is always drawn; the error and the path need x_true.
    """
    one_of("against", against, ("steps", "passes"))
    named = {"run": runs} if isinstance(runs, Run) else dict(runs)
    if not named:
        raise ValueError("runs must hold at least one run.")
    styles = {name: style(index) for index, name in enumerate(named)}
    clocks = np.concatenate([clock(one, against) for one in named.values()])
    time = Axis(against, 0, max(clocks.max(), 1))
    panels = []
    known = all(one.problem.x_true is not None for one in named.values())
    for quantity in ["error", "residual"] if known else ["residual"]:
        values = np.concatenate([getattr(one, quantity) for one in named.values()])
        y = Axis.around(quantity, np.maximum(values, 1e-17), log=True)
        panels.append(replace(history_panel(named, styles, quantity, time), y=y))
    if known:
        panels.append(path_panel(named, styles))
    message = runs.message if isinstance(runs, Run) else ""
    return to_figure(Frame(panels, message + " The error and the path need x_true." * (not known)))


def style(index: int) -> Style:
    return theme.SERIES[index % len(theme.SERIES)], theme.DASHES[index // 5 % len(theme.DASHES)]


def clock(run: Run, against: str) -> Array:
    return run.passes if against == "passes" else np.arange(run.steps + 1)


def history_panel(
    runs: Mapping[str, Run],
    styles: Mapping[str, Style],
    quantity: str,
    time: Axis,
    t: int | None = None,
) -> Panel:
    traces = [
        marks.line(
            clock(run, time.title),
            getattr(run, quantity),
            marks.plain(name),
            styles[name][0],
            dash=styles[name][1],
            keep=True,
        )
        for name, run in runs.items()
    ]
    y = replace(common.ERROR_AXIS, title=quantity)
    return Panel(quantity, f"The {quantity}", time, y, [*traces, marks.upright(t)])


def path_panel(
    runs: Mapping[str, Run],
    styles: Mapping[str, Style],
    against: str = "steps",
    t: int | None = None,
) -> Panel:
    """The paths up to time t. The flow behind them is drawn only for the data that it describes."""
    traces = []
    for name, run in runs.items():
        seen = slice(
            None if t is None else max(1, np.searchsorted(clock(run, against), t, "right"))
        )
        colour, dash = styles[name]
        alpha, beta = np.abs(run.alpha[seen]), run.beta[seen]
        traces += [
            marks.line(alpha, beta, "", colour, width=2.5, dash=dash),
            marks.dots(alpha[-1], beta[-1], colour=colour),
        ]
    panel = state_plane.plane_panel("path", "The paths", traces, "over the population's flow")
    if all(run.problem.design in ("gaussian", "gaussian-lazy") for run in runs.values()):
        return panel
    return replace(panel, traces=traces, note="")


def finish_panel(runs: Mapping[str, Run], styles: Mapping[str, Style], time: Axis) -> Panel:
    """A bar for each run, as long as its work, with how it ended."""
    traces = []
    for row, (name, run) in enumerate(runs.items()):
        end = min(clock(run, time.title)[-1], time.high)
        text = f" {marks.plain(name)}: " + (
            f"{end:.0f}" if run.status == "converged" else run.status
        )
        traces += [
            marks.line([0, end], [-row, -row], "", styles[name][0], width=8),
            marks.labels(end + 0.01 * time.high, -row, [text], "middle right"),
        ]
    x = replace(
        time, high=2.5 * time.high, ticks={at: f"{at:g}" for at in np.linspace(0, time.high, 3)}
    )
    y = Axis("", 0.4 - max(len(runs), 4), 0.6, ticks={1: ""})
    return Panel("finish", "How each ended", x, y, traces, f"{time.title} to converge")
