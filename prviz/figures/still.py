"""A frame as one small SVG picture, for where no script runs, such as a saved notebook.

Plotly needs a browser to draw, and 5 MB of code. This sketches the same rendered panels.
"""

import html
import itertools
import math
import re
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from prviz.base.arguments import Array
from prviz.figures import theme
from prviz.figures.frame import Axis, Panel
from prviz.figures.marks import Trace
from prviz.figures.render import render
from prviz.figures.ticks import ticks

# All in pixels.
_WIDTH, _HEIGHT = 480, 310  # of a panel
_LEFT, _RIGHT, _TOP, _BOTTOM = 62, 20, 62, 44  # around its axes
_LINE_HEIGHT, _LETTER_WIDTH = 18, 6.7

_DASHES = {"dash": "9 7", "dot": "3 3", "dashdot": "9 3 3 3", "longdash": "15 12"}
_CIRCLE = "m-1 0a1 1 0 1 0 2 0a1 1 0 1 0-2 0"
_SYMBOLS = {
    "diamond": "m0-1.3l1.3 1.3-1.3 1.3-1.3-1.3z",
    "square": "m-1-1h2v2h-2z",
    "triangle-up": "m-1.15.5h2.3l-1.15-1.5z",
    "x-thin": "m-1-1l2 2m0-2l-2 2",
}
_ANCHORS = {"left": "end", "center": "middle", "right": "start"}
_DROPS = {"top": -4, "middle": 5, "bottom": 14}


def to_svg(panels: Sequence[Panel], caption: str) -> str:
    """The panels in two columns, above a caption."""
    columns = max(1, min(len(panels), 2))
    width, top = columns * _WIDTH, math.ceil(len(panels) / columns) * _HEIGHT
    parts = []
    for index, panel in enumerate(panels):
        row, column = divmod(index, columns)
        place = f"translate({column * _WIDTH} {row * _HEIGHT})"
        parts.append(f'<g transform="{place}">{"".join(_panel(panel))}</g>')
    lines = textwrap.wrap(caption, int(width / _LETTER_WIDTH) - 4)
    for number, line in enumerate(lines, 1):
        parts.append(_text(8, top + number * _LINE_HEIGHT, html.escape(line)))
    height = top + (len(lines) + 1) * _LINE_HEIGHT
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        f'font-family="{theme.FONT}" font-size="13" fill="{theme.INK}">'
        f'<rect width="{width}" height="{height}" fill="{theme.PAPER}"/>{"".join(parts)}</svg>'
    )


class _Scales:
    """From a panel's units to pixels, measured from the top left corner of its axes."""

    def __init__(self, panel: Panel) -> None:
        self._panel = panel
        left, bottom = (8, 8) if panel.bare else (_LEFT, _BOTTOM)
        room = np.array([_WIDTH - left - _RIGHT, _HEIGHT - _TOP - bottom])
        size = room
        if panel.equal_aspect:
            spans = np.array([abs(axis.high - axis.low) for axis in (panel.x, panel.y)])
            size = spans * min(room / spans)
        self.width, self.height = size.round(1)
        self.left, self.top = ([left, _TOP] + (room - size) / 2).round(1)

    def x(self, values: Any) -> Array:
        return self.width * _share(self._panel.x, values)

    def y(self, values: Any) -> Array:
        return self.height * (1 - _share(self._panel.y, values))


def _share(axis: Axis, values: Any) -> Array:
    """How far along the axis the values lie, from 0 to 1."""
    scale = np.log if axis.log else np.asarray
    return (scale(values) - scale(axis.low)) / (scale(axis.high) - scale(axis.low))


def _panel(panel: Panel) -> Iterator[str]:
    scales, traces = _Scales(panel), render(panel)["data"]
    yield _text(8, 16, panel.title, style='font-weight="bold" font-size="15"')
    yield _text(24 + 1.25 * _width(panel.title), 16, panel.note)
    yield from _legend(traces)
    yield f'<g transform="translate({scales.left} {scales.top})">'
    if not panel.bare:
        yield from _axes(panel, scales)
    box = f'width="{scales.width}" height="{scales.height}"'
    yield f"<svg {box}>"  # which clips what it holds
    for trace in traces:
        if trace["type"] == "heatmap":
            yield from _cells(trace, scales)
        elif trace["type"] == "image":
            yield f'<image {box} href="{trace["source"]}" image-rendering="pixelated"/>'
        else:
            yield from _marks(trace, scales.x(trace["x"]), scales.y(trace["y"]))
    yield "</svg></g>"


def _legend(traces: Sequence[Trace]) -> Iterator[str]:
    x, y = 8.0, 32
    for trace in traces:
        if trace["type"] != "scatter" or not trace["name"]:
            continue
        room = 36 + _width(trace["name"])
        if x + room > _WIDTH:
            x, y = 8, y + _LINE_HEIGHT
        across, down = ([10], [0]) if "marker" in trace else ([0, 20], [0, 0])
        if "fillcolor" in trace:
            across, down = [0, 20, 20, 0], [-5, -5, 5, 5]
        yield from _marks(trace, x + np.array(across), y + np.array(down))
        yield _text(x + 24, y + 4, trace["name"])
        x += room


def _axes(panel: Panel, scales: _Scales) -> Iterator[str]:
    width, height = scales.width, scales.height
    for position, label in ticks(panel.x).items():
        yield f'<path d="M{scales.x(position):.1f} 0v{height}" stroke="{theme.GRID}"/>'
        yield _text(scales.x(position), height + 16, label, "middle")
    for position, label in ticks(panel.y).items():
        yield f'<path d="M0 {scales.y(position):.1f}h{width}" stroke="{theme.GRID}"/>'
        yield _text(-4, scales.y(position) + 4, label, "end")
    yield f'<path d="M0 0v{height}h{width}" stroke="{theme.MUTED}" fill="none"/>'
    yield _text(width / 2, height + 34, panel.x.title, "middle")
    yield _text(-height / 2, -46, panel.y.title, "middle", 'transform="rotate(-90)"')


def _marks(trace: Trace, x: Array, y: Array) -> Iterator[str]:
    """A scatter trace's line, area, markers or labels, at these pixels."""
    known = np.flatnonzero(np.isfinite(x + y))
    if trace["mode"] == "lines":
        commands = np.where(np.diff(known, prepend=-2) == 1, "L", "M")
        steps = [f"{c}{x[i]:.1f} {y[i]:.1f}" for c, i in zip(commands, known, strict=True)]
        outline = "".join(step for step, _ in itertools.groupby(steps))  # without repeats
        line, fill = trace["line"], trace.get("fillcolor", "none")
        stroke = f'stroke="{line.get("color", "none")}" stroke-width="{line["width"]}"'
        dashes = _DASHES.get(line.get("dash"), "none")
        yield f'<path d="{outline}" fill="{fill}" {stroke} stroke-dasharray="{dashes}"/>'
    elif trace["mode"] == "markers":
        marker, rim = trace["marker"], trace["marker"]["line"]
        radius, shape = marker["size"] / 2, _SYMBOLS.get(marker["symbol"], _CIRCLE)
        fill = "none" if "open" in marker["symbol"] else marker["color"]
        yield f'<g fill="{fill}" stroke="{rim["color"]}" stroke-width="{rim["width"] / radius}">'
        for i in known:
            yield f'<path transform="translate({x[i]:.1f} {y[i]:.1f})scale({radius})" d="{shape}"/>'
        yield "</g>"
    else:
        places = np.broadcast_to(trace["textposition"], x.shape)
        for i in known:
            level, side = places[i].split()
            yield _text(x[i], y[i] + _DROPS[level], trace["text"][i], _ANCHORS[side])


def _cells(trace: Trace, scales: _Scales) -> Iterator[str]:
    """A heatmap, as one rectangle for each stretch of a row that has one value."""
    across, down = _edges(scales.x(trace["x"])), _edges(scales.y(trace["y"]))
    stops, colours = zip(*trace["colorscale"], strict=True)
    shares = (trace["z"] - trace["zmin"]) / (trace["zmax"] - trace["zmin"])
    places = np.interp(shares, stops, range(len(stops)))
    yield '<g shape-rendering="crispEdges">'
    for row, column in np.argwhere((np.diff(places, prepend=np.nan) != 0) & ~np.isnan(places)):
        place = places[row, column]
        length = np.argmin(np.append(places[row, column:] == place, False))
        left, right = across[column], across[column + length]
        outline = f"M{left:.1f} {down[row]:.1f}H{right:.1f}V{down[row + 1]:.1f}H{left:.1f}z"
        colour = colours[math.floor(place)]
        if place % 1:
            colour = f"color-mix(in srgb,{colours[math.ceil(place)]} {place % 1:.0%},{colour})"
        yield f'<path d="{outline}" fill="{colour}"/>'
    yield "</g>"


def _edges(centres: Array) -> Array:
    half = np.gradient(centres) / 2 if len(centres) > 1 else np.array([_WIDTH])
    return np.append(centres - half, centres[-1] + half[-1])


def _text(x: Any, y: Any, markup: str, anchor: str = "start", style: str = "") -> str:
    """Subscripts and superscripts are the only markup that a label may use."""
    text = html.escape(html.unescape(markup), quote=False)
    for tag, shift in (("sub", "sub"), ("sup", "super")):
        raised = rf'<tspan baseline-shift="{shift}" font-size="75%">\1</tspan>'
        text = re.sub(f"&lt;{tag}&gt;([^&<]*)&lt;/{tag}&gt;", raised, text)
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" {style}>{text}</text>'


def _width(markup: str) -> float:
    return _LETTER_WIDTH * len(re.sub("<.*?>", "", markup))
