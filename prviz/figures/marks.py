"""The marks that views draw with. Each returns one Plotly trace, as a dict.

A trace with a `name` is data: it appears in the legend and in the CSV. One with ``keep=True``
stays on screen when its run is pinned. A live view is fastest when only x, y, text and names
change between frames, so draw an empty trace instead of leaving one out.
"""

import base64
import html
import struct
import zlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from prviz.base.arguments import Array
from prviz.figures import theme

Trace = dict[str, Any]
FAR = 1e300  # beyond any axis; drawing clips it to just outside the panel
KEEP = "keep"
THIS_RUN = "this run"  # in a trace's name; a pin says "pinned run" instead


def line(
    x: ArrayLike | None,
    y: ArrayLike,
    name: str = "",
    colour: str = theme.RUN,
    *,
    width: float = 3,
    dash: str = "solid",
    keep: bool = False,
) -> Trace:
    """A curve, against 0, 1, 2, … if x is None. NaN breaks it."""
    y = np.asarray(y, dtype=float)
    style = {"color": colour, "width": width, "dash": dash}
    return _scatter(np.arange(len(y)) if x is None else x, y, name, keep, mode="lines", line=style)


def dots(
    x: ArrayLike,
    y: ArrayLike,
    name: str = "",
    colour: str = theme.RUN,
    *,
    size: float = 11,
    symbol: str = "circle",
    keep: bool = False,
) -> Trace:
    rim: dict[str, Any] = {"color": theme.PAPER, "width": 1 if size > 7 else 0}
    if "open" in symbol or "thin" in symbol:
        rim = {"color": colour, "width": 2.5}
    marker = {"color": colour, "size": size, "symbol": symbol, "line": rim}
    return _scatter(x, y, name, keep, mode="markers", marker=marker)


def labels(
    x: ArrayLike,
    y: ArrayLike,
    text: Sequence[str],
    position: str | list[str] = "top center",
    colour: str = theme.INK,
) -> Trace:
    font = {"color": colour, "size": theme.FONT_SIZE}
    return _scatter(x, y, mode="text", text=list(text), textposition=position, textfont=font)


def area(x: ArrayLike, y: ArrayLike, name: str = "", colour: str = theme.RUN_BAND) -> Trace:
    """A filled polygon."""
    outline = {"width": 0, "simplify": False}
    return _scatter(x, y, name, mode="lines", line=outline, fill="toself", fillcolor=colour)


def swatch(name: str, colour: str) -> Trace:
    """A legend entry that explains a heatmap's colour."""
    return area(np.nan, np.nan, name, colour)


def band(
    x: ArrayLike, low: ArrayLike, high: ArrayLike, name: str = "", colour: str = theme.RUN_BAND
) -> Trace:
    """The area between two curves, where both are known."""
    known = ~np.isnan(np.add(low, high))
    x, low, high = np.array([x, low, high], dtype=float)[:, known]
    return area(np.r_[x, x[::-1]], np.r_[low, high[::-1]], name, colour)


def span(begin: float | None, end: float | None, colour: str, name: str = "") -> Trace:
    """A shaded stretch of the x axis; empty if either end is None."""
    if begin is None or end is None:
        return area([], [], name, colour)
    return area([begin, end, end, begin], [-FAR, -FAR, FAR, FAR], name, colour)


def upright(x: float | None, name: str = "", colour: str = theme.INK, dash: str = "solid") -> Trace:
    """A vertical rule, such as the time cursor; empty if x is None."""
    xs, ys = ([], []) if x is None else ([x, x], [-FAR, FAR])
    return line(xs, ys, name, colour, width=1.5, dash=dash)


def level(y: float, name: str = "", colour: str = theme.MUTED, dash: str = "dot") -> Trace:
    """A horizontal rule."""
    return line([-FAR, FAR], [y, y], name, colour, width=1.5, dash=dash)


def curves(
    pieces: Iterable[tuple[ArrayLike, ArrayLike]],
    name: str = "",
    colour: str = theme.RUN,
    **style: Any,
) -> Trace:
    """Several (x, y) curves as one trace with breaks, which draws faster than one trace each."""
    xs, ys = [np.empty(0)], [np.empty(0)]
    for x, y in pieces:
        xs.append(np.append(x, np.nan))
        ys.append(np.append(y, np.nan))
    return line(np.concatenate(xs), np.concatenate(ys), name, colour, **style)


def arrowheads(
    x: ArrayLike, y: ArrayLike, dx: ArrayLike, dy: ArrayLike, size: float
) -> tuple[Array, Array]:
    """Coordinates, for `line`, of chevrons at (x, y) that point along (dx, dy)."""
    tips = np.add(x, np.multiply(1j, y))
    back = size * np.exp(1j * np.arctan2(dy, dx))
    wings = np.exp(0.5j)
    gap = np.full_like(tips, complex(np.nan, np.nan))
    points = np.column_stack([tips - back * wings, tips, tips - back / wings, gap]).ravel()
    return points.real, points.imag


def direction_arrows(
    x: Array, y: Array, colour: str = theme.RUN, spacing: float = 0.3, size: float = 0.05
) -> Trace:
    """Chevrons at even distances along a path, at most twelve."""
    dx, dy = np.diff(x), np.diff(y)
    travelled = np.cumsum(np.hypot(dx, dy))
    stations = spacing * np.arange(0.6, 12)
    stations = stations[stations < np.nanmax(travelled, initial=0)]
    i = np.searchsorted(travelled, stations)
    short = (travelled[i] - stations) / np.hypot(dx[i], dy[i])
    tips = x[i + 1] - short * dx[i], y[i + 1] - short * dy[i]
    return line(*arrowheads(*tips, dx[i], dy[i], size), colour=colour, width=2.5)


def streamlines(lines: Iterable[tuple[Array, Array, float]]) -> Trace:
    """A flow field from curves (x, y, share), each with a chevron at that share of its length."""
    pieces = []
    for x, y, share in lines:
        travelled = np.r_[0, np.cumsum(np.hypot(np.diff(x), np.diff(y)))]
        x, y = (np.interp(np.linspace(0, travelled[-1], 45), travelled, c) for c in (x, y))
        i = round(44 * share)
        pieces += [(x, y), arrowheads(x[i], y[i], x[i] - x[i - 1], y[i] - y[i - 1], size=0.04)]
    return curves(pieces, colour=theme.FAINT, width=1.2)


def histogram(
    values: ArrayLike, edges: Array, name: str = "", colour: str = theme.RUN_THIN
) -> Trace:
    """The density of `values` over the bins; those that fall outside still count in the total."""
    density = np.histogram(values, edges)[0] / max(np.size(values), 1) / np.diff(edges)
    return area(np.repeat(edges, 2), np.r_[0, np.repeat(density, 2), 0], name, colour)


def heatmap(
    x: ArrayLike,
    y: ArrayLike,
    z: ArrayLike,
    colours: Sequence[str],
    limits: tuple[float, float],
    name: str = "",
    gap: int = 0,
) -> Trace:
    """Cells z[row, column] at (x[column], y[row]), coloured evenly between `limits`."""
    scale = [[i / (len(colours) - 1), colour] for i, colour in enumerate(colours)]
    return {
        "type": "heatmap",
        "name": name,
        "x": np.asarray(x, dtype=float),
        "y": np.asarray(y, dtype=float),
        "z": np.asarray(z, dtype=float),
        "colorscale": scale,
        "zmin": limits[0],
        "zmax": limits[1],
        "showscale": False,
        "hoverinfo": "skip",
        "xgap": gap,
        "ygap": gap,
    }


def categories(
    x: ArrayLike,
    y: ArrayLike,
    z: ArrayLike,
    colours: Mapping[str, str],
    name: str = "",
    gap: int = 0,
) -> list[Trace]:
    """A heatmap whose cells z[row, column] are keys of `colours`, and its legend.

    Any other cell is left blank. The CSV gives each cell's key.
    """
    cells = np.asarray(z)
    codes = np.full(cells.shape, np.nan)
    for code, category in enumerate(colours):
        codes[cells == category] = code
    drawn = heatmap(x, y, codes, list(colours.values()), (0, len(colours) - 1), name)
    drawn |= {"meta": list(colours), "xgap": gap}
    return [drawn, *(swatch(category, colour) for category, colour in colours.items())]


def picture(pixels: Array) -> Trace:
    """Grey (h, w) or RGB (h, w, 3) values from 0 to 1, as a PNG. Use it in `Panel.of_picture`."""
    levels = np.rint(255 * np.clip(np.nan_to_num(pixels), 0, 1)).astype(np.uint8)
    source = "data:image/png;base64," + base64.b64encode(_png(levels)).decode()
    return {"type": "image", "source": source, "hoverinfo": "skip"}


def unlisted(trace: Trace) -> Trace:
    """A named trace, left out of the legend but still in the CSV."""
    return trace | {"name": "", "legendgroup": trace["name"]}


def series_name(trace: Trace) -> str:
    """The name that a trace was given, even if it is `unlisted`. Decoration has none."""
    return trace.get("name") or trace.get("legendgroup", "")


def plain(value: object) -> str:
    """A user's name or value as a label, in which nothing is read as markup."""
    return html.escape(str(getattr(value, "__name__", value)), quote=False)


def _scatter(x: ArrayLike, y: ArrayLike, name: str = "", keep: bool = False, **style: Any) -> Trace:
    return {
        "type": "scatter",
        "x": np.array(x, dtype=float, ndmin=1, copy=None),
        "y": np.array(y, dtype=float, ndmin=1, copy=None),
        "name": name,
        "meta": KEEP if keep else "",
        "hoverinfo": "x+y" if name and "fill" not in style else "skip",
        **style,
    }


def _png(levels: Array) -> bytes:
    """A PNG file of 8-bit grey or RGB levels. Pillow would do, but a browser kernel lacks it."""
    height, width = levels.shape[:2]
    colour_type = 0 if levels.ndim == 2 else 2
    header = struct.pack(">IIBBBBB", width, height, 8, colour_type, 0, 0, 0)
    rows = np.insert(levels.reshape(height, -1), 0, 0, axis=1)  # each begins with "no filter"
    chunks = {b"IHDR": header, b"IDAT": zlib.compress(rows.tobytes(), level=1), b"IEND": b""}
    file = b"\x89PNG\r\n\x1a\n"
    for kind, content in chunks.items():
        checksum = zlib.crc32(kind + content)
        file += struct.pack(">I", len(content)) + kind + content + struct.pack(">I", checksum)
    return file
