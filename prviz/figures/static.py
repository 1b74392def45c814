"""A frame as one ordinary Plotly figure, sized for a slide."""

import html
import math
import textwrap
from typing import TYPE_CHECKING, Any

from prviz.figures import theme
from prviz.figures.frame import Frame
from prviz.figures.render import render

if TYPE_CHECKING:
    import plotly.graph_objects as go

_PLOT_HEIGHT = 270  # pixels; a lone row gets half as much again
_AXIS_HEIGHT = 62
_LINE_HEIGHT = 22
_LEGEND_CHARACTERS = 110  # that fit across the whole figure


def to_figure(frame: Frame, title: str = "") -> "go.Figure":
    """Lay the panels out in a grid, each under its own title and legend."""
    import plotly.graph_objects as go

    panels = [render(panel) for panel in frame.panels]
    columns = min(len(panels), 2 if len(panels) <= 4 else 3)
    rows = math.ceil(len(panels) / columns)
    heading = _LINE_HEIGHT * max(_heading_lines(panel, columns) for panel in panels) + 12
    plot = _PLOT_HEIGHT * (1.5 if rows == 1 else 1)
    height = rows * (heading + plot + _AXIS_HEIGHT)
    data: list[dict[str, Any]] = []
    layout: dict[str, Any] = {"annotations": []}
    for index, panel in enumerate(panels):
        row, column = divmod(index, columns)
        suffix = str(index + 1) if index else ""
        left, top = column * 1.09 / columns, 1 - row / rows
        x_domain = [left, min(1, left + 1.09 / columns - 0.09)]
        y_domain = [top - (heading + plot) / height, top - heading / height]
        x, y = panel["layout"]["xaxis"], panel["layout"]["yaxis"]
        layout[f"xaxis{suffix}"] = x | {"domain": x_domain, "anchor": f"y{suffix}"}
        layout[f"yaxis{suffix}"] = y | {"domain": y_domain, "anchor": f"x{suffix}"}
        if "scaleanchor" in y:
            layout[f"yaxis{suffix}"]["scaleanchor"] = f"x{suffix}"
        corner = {"x": left, "xanchor": "left", "yanchor": "top"}
        text = f"<b>{panel['title']}</b>" + (f"<br>{panel['note']}" if panel["note"] else "")
        on_paper = {"xref": "paper", "yref": "paper", "showarrow": False, "align": "left"}
        layout["annotations"].append({"text": text, "y": top, **corner, **on_paper})
        below = top - _LINE_HEIGHT * (1 + bool(panel["note"])) / height
        layout[f"legend{suffix}"] = {
            "y": below,
            **corner,
            "orientation": "h",
            "bgcolor": "rgba(0,0,0,0)",
        }
        layout[f"legend{suffix}"] |= {"traceorder": "normal", "font": {"size": theme.FONT_SIZE - 1}}
        for trace in panel["data"]:
            trace = trace | {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}"}
            if trace["type"] == "scatter":
                trace |= {"legend": f"legend{suffix}", "showlegend": bool(trace["name"])}
            data.append(trace)
    caption = [html.escape(line, quote=False) for line in textwrap.wrap(frame.message, 115)]
    layout["annotations"].append(
        {"text": "<br>".join(caption), **corner, **on_paper, "x": 0, "y": 0}
    )
    margin = {"l": 70, "r": 20, "t": 50 if title else 14, "b": 10 + _LINE_HEIGHT * len(caption)}
    shared = {key: panels[0]["layout"][key] for key in ("font", "paper_bgcolor", "plot_bgcolor")}
    layout |= shared | {"template": "none", "margin": margin, "showlegend": True}
    layout |= {"height": height + margin["t"] + margin["b"], "title": {"text": title, "x": 0.01}}
    return go.Figure(data, layout)


def _heading_lines(panel: dict[str, Any], columns: int) -> int:
    """The title, the note, and the lines that the legend is likely to wrap to."""
    widths = [len(trace["name"]) + 9 for trace in panel["data"] if trace.get("name")]
    room = _LEGEND_CHARACTERS // columns
    if sum(widths) <= room:
        return 1 + bool(panel["note"]) + bool(widths)
    return 1 + bool(panel["note"]) + math.ceil(len(widths) / max(1, room // max(widths)))
