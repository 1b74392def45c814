"""The figure of a sweep: the mean of each field against the first parameter."""

import itertools
from numbers import Number
from typing import TYPE_CHECKING

import numpy as np

from prviz.base.arguments import Array
from prviz.figures import marks, theme
from prviz.figures.frame import Axis, Frame, Panel
from prviz.figures.static import to_figure
from prviz.sweeps.crossing import as_positions, is_logarithmic
from prviz.sweeps.result import SweepResult
from prviz.sweeps.trial import VALUE

if TYPE_CHECKING:
    import plotly.graph_objects as go

_MOST_PANELS = 24
_LOGARITHMIC_MEANS = 1e3  # positive means that differ by this factor get a logarithmic axis
_BAR_SHIFT = 0.003  # of the axis; keeps the bars of two curves from hiding each other


def figure(result: SweepResult, level: float) -> "go.Figure":
    parts = result.numeric_fields()
    if len(parts) > _MOST_PANELS:
        raise ValueError(
            f"These fields and labels would need {len(parts)} panels, and {_MOST_PANELS} fit. "
            "Plot one at a time, as in result[field].plot() or result[field][label].plot()."
        )
    counts = np.array([part.counts for part in parts.values()])
    fewest, most = counts.min(), counts.max()
    trials = f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"
    caption = f"{trials} trials a point; bars are {100 * level:g}% intervals."
    if result.failures:
        caption += f" {result.failed.sum():,} trials failed and are left out."
    return to_figure(Frame([_panel(name, part, level) for name, part in parts.items()], caption))


def _panel(field: str, result: SweepResult, level: float) -> Panel:
    (name, values), *others = list(result.grid.items()) or [("", ("",))]
    x, x_axis = _x_axis(marks.plain(name), values)
    order = np.argsort(x)
    tables = (result.mean, *result.interval(level))
    means, lows, highs = (np.reshape(table, (len(x), -1))[order].T for table in tables)
    y_axis = _y_axis(field, result.is_binary, means, np.array([lows, highs]))
    if y_axis.log:
        lows = np.maximum(lows, y_axis.low)
    settings = [[_setting(key, value) for value in axis] for key, axis in others]
    shifts = _BAR_SHIFT * np.linspace(-1, 1, len(means)) if len(means) > 1 else [0.0]
    traces = []
    for index, cell in enumerate(itertools.product(*settings)):
        turn, place = divmod(index, len(theme.SERIES))
        colour, dash = theme.SERIES[place], theme.DASHES[turn % len(theme.DASHES)]
        ends = zip(
            _shifted(x[order], x_axis, shifts[index]), lows[index], highs[index], strict=True
        )
        traces += [
            marks.curves(
                [([at, at], [low, high]) for at, low, high in ends], "", colour, width=1.5
            ),
            marks.line(x[order], means[index], ", ".join(cell) or "mean", colour, dash=dash),
            marks.dots(x[order], means[index], colour=colour, size=9),
        ]
    return Panel(field, "Sweep" if field == VALUE else marks.plain(field), x_axis, y_axis, traces)


def _setting(name: str, value: object) -> str:
    """A number needs its parameter's name, and a word or a solver does not."""
    return marks.plain(f"{name} = {value}" if isinstance(value, Number | None) else value)


def _shifted(x: Array, axis: Axis, share: float) -> Array:
    return x * (axis.high / axis.low) ** share if axis.log else x + (axis.high - axis.low) * share


def _x_axis(title: str, values: tuple) -> tuple[Array, Axis]:
    x = as_positions(values)
    if x is not None:
        return x, Axis.around(title, x, log=is_logarithmic(x))
    ticks = {float(index): marks.plain(value) for index, value in enumerate(values)}
    return np.array([*ticks]), Axis(title, -0.5, len(ticks) - 0.5, ticks=ticks)


def _y_axis(field: str, is_binary: bool, means: Array, limits: Array) -> Axis:
    if is_binary:
        return Axis.around("success rate" if field == VALUE else "share of trials", np.arange(2.0))
    known = means[np.isfinite(means)]
    log = known.size > 0 and 0 < _LOGARITHMIC_MEANS * known.min() <= known.max()
    return Axis.around("mean", np.append(means, limits), log=bool(log))
