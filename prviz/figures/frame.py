"""What a view draws: panels of traces, and a sentence."""

import html
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from prviz.base.arguments import Array
from prviz.base.spreadsheet import csv_text
from prviz.figures import marks, theme
from prviz.figures.marks import Trace


@dataclass(frozen=True)
class Axis:
    """An axis with a fixed range, in data units. `ticks` maps positions to their labels."""

    title: str
    low: float
    high: float
    log: bool = False
    ticks: Mapping[float, str] | None = None

    @classmethod
    def around(cls, title: str, values: Array, log: bool = False) -> Self:
        """An axis that holds the finite values, with a little room."""
        values = np.log10(values[values > 0]) if log else values
        values = values[np.isfinite(values)]
        low, high = (values.min(), values.max()) if values.size else (0, 1)
        room = 0.05 * (high - low) or 0.5
        ends = np.array([low - room, high + room])
        low, high = 10**ends if log else ends
        return cls(title, low, high, log)


@dataclass(frozen=True)
class Panel:
    """One plot. `note` is a short readout beside the title; both may use <sub> and <sup>."""

    key: str
    title: str
    x: Axis
    y: Axis
    traces: Sequence[Trace]
    note: str = ""
    equal_aspect: bool = False
    bare: bool = False  # no axes
    hint: str = ""  # what a click does; only a live view shows it

    @classmethod
    def of_picture(cls, key: str, title: str, pixels: Array, note: str = "") -> Self:
        height, width = pixels.shape[:2]
        x, y = Axis("", -0.5, width - 0.5), Axis("", height - 0.5, -0.5)
        return cls(key, title, x, y, [marks.picture(pixels)], note, equal_aspect=True, bare=True)


@dataclass(frozen=True)
class Frame:
    """Everything on screen at one moment.

    Attributes
    ----------
    message : plain text on how the run ended, with any caveat
    last : the time cursor's last position; 0 for a view without time
    moment : the cursor's position in words, such as "t = 12"
    implied : values for controls that the current settings override, such as a random start's α₀
    progress : what an unfinished computation has found so far; it stands in for the message
        after Stop
    landmarks : for a slider's name, a value to mark on its track and that mark's label
    """

    panels: Sequence[Panel]
    message: str = ""
    last: int = 0
    moment: str = ""
    implied: Mapping[str, Any] = field(default_factory=dict)
    progress: str = ""
    landmarks: Mapping[str, tuple[float, str]] = field(default_factory=dict)

    def with_pins(self, pins: Sequence[tuple[str, "Frame"]]) -> Self:
        """Overlay the kept traces of other frames, each frame in its own style and label."""
        panels = list(self.panels)
        for (label, frame), style in zip(pins, theme.PINS, strict=False):
            pinned = {panel.key: panel for panel in frame.panels}
            panels = [_overlay(panel, pinned.get(panel.key), label, *style) for panel in panels]
        return replace(self, panels=panels)

    def to_csv(self) -> str:
        """Every named trace, one point a row."""
        header = ("panel", "series", "point", "x", "y", "value")
        return csv_text([header, *(row for panel in self.panels for row in _rows(panel))])


def cursor_at(t: int | None, last: int) -> int:
    """Where the time cursor stands: at `t`, or at the end if that is None or too far."""
    return last if t is None else min(t, last)


def _overlay(panel: Panel, pinned: Panel | None, label: str, colour: str, dash: str) -> Panel:
    kept = [trace for trace in pinned.traces if trace.get("meta") == marks.KEEP] if pinned else []
    if not pinned or not kept:
        return panel
    restyled = []
    for trace in kept:
        trace = trace | {"name": f"{trace['name']} ({label})", "meta": "pin", "legendgroup": label}
        if "line" in trace:
            trace["line"] = {"color": colour, "dash": dash, "width": 2}
        if "marker" in trace:
            trace["marker"] = trace["marker"] | {"color": colour}
        restyled.append(trace)
    first = next(
        (i for i, trace in enumerate(panel.traces) if trace.get("meta") == marks.KEEP),
        len(panel.traces),
    )
    traces = [*panel.traces[:first], *restyled, *panel.traces[first:]]  # under the live run
    return replace(panel, traces=traces, x=_union(panel.x, pinned.x), y=_union(panel.y, pinned.y))


def _union(axis: Axis, other: Axis) -> Axis:
    if (axis.title, axis.log) != (other.title, other.log):
        return axis
    return replace(axis, low=min(axis.low, other.low), high=max(axis.high, other.high))


def _rows(panel: Panel) -> Iterator[tuple]:
    for trace in panel.traces:
        if not trace.get("name") or np.isnan(trace["x"]).all():
            continue
        series = html.unescape(re.sub("</?su[bp]>", "", trace["name"]))
        if "z" in trace:
            columns = [*np.meshgrid(trace["x"], trace["y"]), trace["z"]]
        else:
            columns = [trace["x"], trace["y"]]
        points = np.column_stack([column.ravel() for column in columns])
        for index, point in enumerate(points.tolist()):
            cells = [value if abs(value) < marks.FAR else "" for value in point]
            yield (panel.key, series, index, *cells, *[""] * (3 - len(cells)))
