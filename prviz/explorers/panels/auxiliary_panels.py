"""Figures 6 and 7: the data that the auxiliary sequences see, and how far they stray."""

from collections.abc import Sequence

import numpy as np

from prviz import theory
from prviz.base.arguments import Array
from prviz.figures import marks, theme
from prviz.figures.frame import Axis, Panel
from prviz.figures.marks import Trace
from prviz.retrieval.problem import Problem

_ROWS, _COLUMNS = 7, 4
_GAPS = {
    "40a": ("‖x − x<sup>(ℓ)</sup>‖", theme.RUN, "solid"),
    "40b": ("its part on x♮", theme.SIGNAL, "dot"),
    "40c": ("‖x − x<sup>sgn</sup>‖", theme.SERIES[1], "dash"),
    "40d": ("both", theme.SERIES[6], "dashdot"),
}
_VARIANTS = ("all data", "without ℓ", "new signs", "both")


def design_corner(problem: Problem, left_out: int, seed: int) -> tuple[Array, Array, int]:
    """Some rows of A around `left_out`, in a basis that begins with x♮.

    Returns those, the random-sign design's first column, and the first row's index.
    """
    spanning = np.column_stack([problem.truth("Figure 6"), np.eye(problem.n, _COLUMNS - 1)])
    basis, triangle = np.linalg.qr(spanning)
    first = max(0, min(left_out - _ROWS // 2, problem.m - _ROWS))
    rows = slice(first, first + _ROWS)
    corner = problem.forward(basis * np.sign(triangle[0, 0]))[rows]
    signs = theory.random_sign_entries(problem, seed)[rows]
    return corner, np.copysign(corner[:, 0], signs), first


def design_panel(corner: Array, signed: Array, first: int, left_out: int) -> Panel:
    """Figure 6: the four designs side by side, each with the y that they all share."""
    rows, columns = corner.shape
    width = columns + 3  # a gap, y, and a gap
    cells = np.full((rows, 4 * width), np.nan)
    flips = []
    for variant in range(4):
        left = variant * width
        cells[:, left : left + columns] = corner
        cells[:, left + columns + 1] = corner[:, 0] ** 2
        if variant >= 2:
            cells[:, left] = signed
            flipped = np.flatnonzero(signed * corner[:, 0] < 0)
            flips += [(left, -row) for row in flipped if variant == 2 or row != left_out - first]
        if variant % 2:
            cells[left_out - first, left : left + width] = np.nan
    lefts = width * np.arange(4)
    y = -np.arange(rows)
    headings = [(x + (columns - 1) / 2, 0.6, "A") for x in lefts] + [
        (x + columns + 1, 0.6, "y") for x in lefts
    ]
    headings += [
        (x + (columns + 1) / 2, 1.7, name) for x, name in zip(lefts, _VARIANTS, strict=True)
    ]
    headings += [(-1.3, first - left_out - 0.5, "ℓ")]
    across, up, texts = zip(*headings, strict=True)
    traces = [
        marks.heatmap(np.arange(4 * width), y, cells, theme.SIGNED, (-2.5, 2.5), "entry", gap=1),
        marks.swatch("negative", theme.SIGNED[0]),
        marks.swatch("positive", theme.SIGNED[-1]),
        marks.dots([x for x, _ in flips], [y for _, y in flips], "sign flipped", theme.INK, size=9),
        marks.labels(across, up, texts),
    ]
    x, up_axis = Axis("", -2.2, 4 * width - 0.5), Axis("", 0.2 - rows, 3.2)
    note = f"rows {first + 1} to {first + rows}; column 1 is along x♮"
    return Panel("design", "Four data sets", x, up_axis, traces, note, bare=True)


def gap_panel(gaps: theory.Gaps, time: Axis, extra: Sequence[Trace] = ()) -> Panel:
    """Figure 7: the left sides of [40a] to [40d]."""
    traces = [
        marks.line(None, gaps.maxima[key], name, colour, dash=dash, keep=key == "40a")
        for key, (name, colour, dash) in _GAPS.items()
    ]
    over = f"{len(set(gaps.leave_out))} chosen ℓ of {gaps.m:,}" if gaps.is_sample else "all ℓ"
    y = Axis("difference", 1e-6, 4, log=True)
    return Panel("gaps", "The differences", time, y, [*traces, *extra], f"largest over {over}")


def gap_sentence(gaps: theory.Gaps) -> str:
    if gaps.diverged:
        return f"A sequence diverged after step {gaps.steps:,}: the step size is too large here."
    peak = (
        f"No sample that was tried moved the iterate by more than {gaps.maxima['40a'].max():.2g}."
    )
    if gaps.opposite_sign:
        return f"{peak} The random-sign run chose the other sign, so its difference tends to 2."
    return f"{peak} Random signs moved it by at most {gaps.random_sign.max():.2g}."
