"""From a panel to Plotly's data and layout, for static figures, live views and exports alike."""

import math
from typing import Any

import numpy as np

from prviz.base.arguments import Array
from prviz.figures import theme
from prviz.figures.frame import Axis, Panel
from prviz.figures.marks import Trace
from prviz.figures.ticks import ticks

_OVERHANG = 4  # how many panel widths beyond the range a coordinate may lie


def render(panel: Panel, scale: float = 1) -> dict[str, Any]:
    """A panel as plain data, with type and lines enlarged by `scale`."""
    return {
        "key": panel.key,
        "title": panel.title,
        "note": panel.note,
        "hint": panel.hint,
        "layout": _layout(panel, scale),
        "data": [_drawable(trace, panel, scale) for trace in panel.traces],
    }


def _layout(panel: Panel, scale: float) -> dict[str, Any]:
    x, y = _axis(panel.x, panel.bare), _axis(panel.y, panel.bare)
    if panel.equal_aspect:
        y["scaleanchor"] = "x"
        x["constrain"] = y["constrain"] = "domain"  # shorten an axis, and keep its range
    # Fixed margins keep the axes still while a slider moves, and let a pointer find its place.
    margins = {"l": 62, "r": 16, "t": 4, "b": 44} if not panel.bare else dict.fromkeys("lrtb", 2)
    return {
        "xaxis": x,
        "yaxis": y,
        "margin": {side: round(size * scale) for side, size in margins.items()},
        "font": {"family": theme.FONT, "size": theme.FONT_SIZE * scale, "color": theme.INK},
        "paper_bgcolor": theme.PAPER,
        "plot_bgcolor": theme.PAPER,
        "showlegend": False,
        "dragmode": False,
    }


def _axis(axis: Axis, bare: bool) -> dict[str, Any]:
    ends = [axis.low, axis.high]
    style: dict[str, Any] = {
        "type": "log" if axis.log else "linear",
        "range": [math.log10(end) if axis.log else float(end) for end in ends],
        "title": {"text": axis.title, "standoff": 5},
        "visible": not bare,
        "gridcolor": theme.GRID,
        "linecolor": theme.MUTED,
        "zeroline": False,
        "ticks": "",
        "hoverformat": ".4~g",
        "exponentformat": "SI",
    }
    if axis.ticks or axis.log:  # Plotly spaces a linear axis's ticks itself, to suit its length
        labels = ticks(axis)
        style |= {"tickvals": list(labels), "ticktext": list(labels.values())}
    return style


def _drawable(trace: Trace, panel: Panel, scale: float) -> Trace:
    if trace["type"] != "scatter":
        return trace
    trace = trace | {"x": _clipped(trace["x"], panel.x), "y": _clipped(trace["y"], panel.y)}
    if scale != 1:
        for part, size in (("line", "width"), ("marker", "size"), ("textfont", "size")):
            if part in trace:
                trace[part] = trace[part] | {size: trace[part][size] * scale}
    return trace


def _clipped(values: Array, axis: Axis) -> Array:
    """Zero has no place on a log axis, and huge values break SVG; both go just off the panel."""
    low, high = sorted((axis.low, axis.high))
    if axis.log:
        factor = (high / low) ** _OVERHANG
        low, high = low / factor, high * factor
    else:
        low, high = low - _OVERHANG * (high - low), high + _OVERHANG * (high - low)
    return np.minimum(np.maximum(values, low), high)
