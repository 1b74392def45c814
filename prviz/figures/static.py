"""A frame as one ordinary Plotly figure, sized for a slide."""

import html
import itertools
import math
import re
import textwrap
from typing import TYPE_CHECKING, Any

from prviz.figures import theme
from prviz.figures.frame import Frame
from prviz.figures.render import render

if TYPE_CHECKING:
    import plotly.graph_objects as go

_PLOT_HEIGHT = 260  # pixels; a lone row gets half as much again
_AXIS_HEIGHT = 62
_LINE_HEIGHT = 23
_GUTTER = 0.1  # of the width, between columns
_CHARACTERS = 116  # that fit across a figure 900 pixels wide
_TOP_LEFT = {"xanchor": "left", "yanchor": "top"}


def to_figure(frame: Frame, title: str = "") -> "go.Figure":
    """Lay the panels out in a grid, each under its own title and legend."""
    import plotly.graph_objects as go

    if not frame.panels:
        raise ValueError("A figure needs at least one panel.")
    panels = [render(panel) for panel in frame.panels]
    columns = min(len(panels), 2 if len(panels) <= 4 else 3)
    rows = math.ceil(len(panels) / columns)
    headings = [_heading(panel, _CHARACTERS // columns) for panel in panels]
    above = _LINE_HEIGHT * max(len(text) + len(legend) for text, legend in headings) + 8
    plot = _PLOT_HEIGHT * (1.5 if rows == 1 else 1)
    height = rows * (above + plot + _AXIS_HEIGHT)
    data: list[dict[str, Any]] = []
    layout: dict[str, Any] = {"annotations": []}
    legend_names = (f"legend{number}" for number in itertools.count(2))
    for index, (panel, (text, legend)) in enumerate(zip(panels, headings, strict=True)):
        row, column = divmod(index, columns)
        pitch = (1 + _GUTTER) / columns
        left, top = column * pitch, 1 - row / rows
        x, y = (f"{axis}{index + 1}" if index else axis for axis in "xy")
        layout[f"xaxis{x[1:]}"] = panel["layout"]["xaxis"] | {
            "domain": [left, min(1, left + pitch - _GUTTER)],
            "anchor": y,
        }
        layout[f"yaxis{y[1:]}"] = panel["layout"]["yaxis"] | {
            "domain": [top - (above + plot) / height, top - above / height],
            "anchor": x,
            "scaleanchor": x if "scaleanchor" in panel["layout"]["yaxis"] else None,
        }
        layout["annotations"].append(_annotation(text, left, top))
        traces = [trace | {"xaxis": x, "yaxis": y} for trace in panel["data"]]
        for trace in traces:
            if trace["type"] == "scatter":
                trace["showlegend"] = False
        # Plotly wraps a legend only at the figure's edge, so each line is a legend of its own.
        for line, entries in enumerate(legend, start=len(text)):
            name = next(legend_names)
            layout[name] = _legend_line(left, top - line * _LINE_HEIGHT / height)
            for entry in entries:
                traces[entry] |= {"legend": name, "showlegend": True}
        data += traces
    caption = [html.escape(line, quote=False) for line in textwrap.wrap(frame.message, _CHARACTERS)]
    layout["annotations"].append(_annotation(caption, 0, 0))
    margin = {"l": 70, "r": 20, "t": 50 if title else 14, "b": 10 + _LINE_HEIGHT * len(caption)}
    layout |= {key: panels[0]["layout"][key] for key in ("font", "paper_bgcolor", "plot_bgcolor")}
    layout |= {"template": "none", "margin": margin | {"autoexpand": False}, "showlegend": True}
    layout |= {"height": height + margin["t"] + margin["b"], "title": {"text": title, "x": 0.01}}
    return go.Figure(data, layout)


def _annotation(lines: list[str], left: float, top: float) -> dict[str, Any]:
    """Text at a place that is given in shares of the figure."""
    place = {"x": left, "y": top, "xref": "paper", "yref": "paper", **_TOP_LEFT}
    return {"text": "<br>".join(lines), "align": "left", "showarrow": False, **place}


def _legend_line(left: float, top: float) -> dict[str, Any]:
    look = {"bgcolor": "rgba(0,0,0,0)", "font": {"size": theme.FONT_SIZE - 2}}
    return {"x": left, "y": top, **_TOP_LEFT, "orientation": "h", "traceorder": "normal", **look}


def _heading(panel: dict[str, Any], room: int) -> tuple[list[str], list[list[int]]]:
    """The lines of a panel's title, and the indices of the traces on each line of its legend."""
    text = [f"<b>{panel['title']}</b>", panel["note"]]
    if _length("".join(text)) <= room - 8:
        text = ["   ".join(text)]
    legend: list[list[int]] = []
    used = room
    for index, trace in enumerate(panel["data"]):
        if trace["type"] == "scatter" and trace["name"] and len(trace["x"]):
            width = 0.85 * _length(trace["name"]) + 6.5
            if used + width > room:
                legend.append([])
                used = 0
            legend[-1].append(index)
            used += math.ceil(width)
    return text, legend


def _length(markup: str) -> int:
    return len(re.sub("<.*?>", "", markup))
