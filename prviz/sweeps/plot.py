"""Sweeps whose results can plot themselves. The sweep itself knows nothing of plots."""

import itertools
from dataclasses import fields
from functools import wraps
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from prviz import sweeps
from prviz.base.arguments import Array
from prviz.figures import marks, theme
from prviz.figures.frame import Axis, Frame, Panel
from prviz.figures.static import to_figure

if TYPE_CHECKING:
    import plotly.graph_objects as go


class Sweep(sweeps.SweepResult):
    def plot(self, level: float = 0.95) -> "go.Figure":
        """The mean against the first parameter, with its interval; a curve for each of the rest."""
        name, values = next(iter(self.grid.items()), ("", ("",)))
        x, x_axis = _positions(marks.plain(name), values)
        order = np.argsort(x)
        low, high = self.interval(level)
        columns = [np.reshape(table, (len(x), -1))[order].T for table in (self.mean, low, high)]
        others = [
            [f"{marks.plain(k)} = {marks.plain(v)}" for v in axis]
            for k, axis in [*self.grid.items()][1:]
        ]
        labels = (", ".join(cell) or "mean" for cell in itertools.product(*others))
        traces = []
        for index, (label, mean, lower, upper) in enumerate(zip(labels, *columns, strict=True)):
            turn, place = divmod(index, len(theme.SERIES))
            colour, dash = theme.SERIES[place], theme.DASHES[turn % len(theme.DASHES)]
            bars = [([at, at], ends) for at, *ends in zip(x[order], lower, upper, strict=True)]
            traces += [
                marks.curves(bars, "", colour, width=1.5),
                marks.line(x[order], mean, label, colour, dash=dash),
                marks.dots(x[order], mean, colour=colour, size=9),
            ]
        y_axis = Axis.around("success rate" if self.is_binary else "mean", np.ravel(columns))
        panel = Panel("sweep", "Sweep", x_axis, y_axis, traces)
        caption = f"{self.values.shape[-1]:,} trials a point; bars are {level:.0%} intervals."
        if self.failures:
            caption += f" {len(self.failures):,} trials failed and are left out."
        return to_figure(Frame([panel], caption))


@wraps(sweeps.sweep)
def sweep(*args: Any, **kwargs: Any) -> Sweep:
    result = sweeps.sweep(*args, **kwargs)
    return Sweep(**{field.name: getattr(result, field.name) for field in fields(result)})


def _positions(title: str, values: tuple) -> tuple[Array, Axis]:
    if all(isinstance(value, Real) and np.isfinite(float(value)) for value in values):
        x = np.array(values, dtype=float)
        return x, Axis.around(title, x, log=bool(x.min() > 0 and x.max() >= 30 * x.min()))
    ticks = {float(index): marks.plain(value) for index, value in enumerate(values)}
    return np.array([*ticks]), Axis(title, -0.5, len(ticks) - 0.5, ticks=ticks)
