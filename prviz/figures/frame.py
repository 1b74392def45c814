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
    """An axis with a fixed range, in data units. `ticks` maps positions to their labels.

    With `values`, as set by `of_cells`, the positions 0, 1, 2, … stand for those numbers.
    """

    title: str
    low: float
    high: float
    log: bool = False
    ticks: Mapping[float, str] | None = None
    values: Sequence[float] = ()

    @classmethod
    def of_cells(cls, title: str, values: Sequence[float]) -> Self:
        """An axis with one cell for each value, however uneven they are. The CSV gives values."""
        ticks: dict[float, str] = {index: f"{value:g}" for index, value in enumerate(values)}
        return cls(title, -0.5, len(values) - 0.5, ticks=ticks, values=values)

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

    def position(self, value: Any) -> Any:
        """Where a value, or an array of them, lies on an axis of cells."""
        return np.interp(value, self.values, range(len(self.values)))

    def value_at(self, position: Any) -> Any:
        """The number that a position, or an array of them, stands for."""
        if not self.values:
            return position
        return np.interp(position, range(len(self.values)), self.values)


@dataclass(frozen=True)
class Panel:
    """One plot. `note` is a short readout beside the title; both may use <sub> and <sup>."""

    key: str
    title: str
    x: Axis
    y: Axis
    traces: Sequence[Trace]
    note: str = ""
    equal_aspect: bool = False  # one scale on both axes, so that circles and angles are true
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
        """Every named trace, one point a row. A heatmap's cell has a value, or a category."""
        header = ("panel", "series", "point", "x", "y", "value")
        return csv_text([header, *(row for panel in self.panels for row in _rows(panel))])


def cursor_at(t: int | None, last: int) -> int:
    """Where the time cursor stands: at `t`, or at the end if that is None or too far."""
    return last if t is None else min(t, last)


def _overlay(panel: Panel, pinned: Panel | None, label: str, colour: str, dash: str) -> Panel:
    if not pinned or pinned.x.title != panel.x.title:  # such as steps against passes
        return panel
    kept = [_as_pin(trace, label, colour, dash) for trace in pinned.traces if _is_kept(trace)]
    if not kept:
        return panel
    live = [index for index, trace in enumerate(panel.traces) if _is_kept(trace)]
    first = min(live, default=len(panel.traces))
    traces = [*panel.traces[:first], *kept, *panel.traces[first:]]  # under the live run
    return replace(panel, traces=traces, x=_union(panel.x, pinned.x), y=_union(panel.y, pinned.y))


def _is_kept(trace: Trace) -> bool:
    return trace.get("meta") == marks.KEEP


def _as_pin(trace: Trace, label: str, colour: str, dash: str) -> Trace:
    name = marks.series_name(trace).replace(marks.THIS_RUN, "pinned run")
    pin: Trace = trace | {"meta": "pin"}
    if name:
        pin |= {"name": f"{name} ({label})", "legendgroup": label}
    if "line" in pin:
        pin["line"] = {"color": colour, "dash": dash, "width": 2}
    if "marker" in pin:
        pin["marker"] = pin["marker"] | {"color": colour}
    return pin


def _union(axis: Axis, other: Axis) -> Axis:
    if (axis.title, axis.log) != (other.title, other.log):
        return axis
    return replace(axis, low=min(axis.low, other.low), high=max(axis.high, other.high))


def _rows(panel: Panel) -> Iterator[tuple]:
    for trace in panel.traces:
        name = marks.series_name(trace)
        if not name or np.isnan(trace["x"]).all():
            continue
        series = html.unescape(re.sub("</?su[bp]>", "", name))
        x, y = panel.x.value_at(trace["x"]), panel.y.value_at(trace["y"])
        values = [""] * len(x)
        if "z" in trace:
            x, y = np.meshgrid(x, y)
            values = _cells(trace["z"])
            if keys := trace.get("meta"):
                values = ["" if code == "" else keys[int(code)] for code in values]
        for index, point in enumerate(zip(_cells(x), _cells(y), values, strict=True)):
            yield (panel.key, series, index, *point)


def _cells(numbers: Array) -> list:
    """The numbers, with a blank for a break in a curve or for the far end of a rule."""
    return [number if abs(number) < marks.FAR else "" for number in numbers.ravel().tolist()]
