"""The proof's auxiliary sequences, and the quantities that they control."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from prviz import theory
from prviz.base.arguments import Array
from prviz.base.pauses import Work
from prviz.core.descent import GradientDescent
from prviz.core.driver import iterate
from prviz.core.run import Run
from prviz.core.starts import start
from prviz.explorers import common, problems
from prviz.explorers.common import Seed, Steps, StepSize
from prviz.explorers.panels import region, time_axis
from prviz.figures import marks, theme
from prviz.figures.controls import Slider, decades
from prviz.figures.frame import Axis, Frame, Panel, cursor_at
from prviz.figures.marks import Trace
from prviz.figures.view import Params, View
from prviz.retrieval.problem import Problem

_MOST_SAMPLES = 20_000
_SAMPLE_NUMBERS = [*range(1, 20), *decades(20, _MOST_SAMPLES)]
_EVERY_SAMPLE_UP_TO = 100  # the m up to which each sample is left out in turn
_BLOCK_ROWS = 2000  # of A, read between pauses
_ROWS, _COLUMNS = 7, 4  # of A, in Figure 6
_VARIANTS = {  # each data set: whether it lacks sample ℓ, and whether it has new signs
    "all data": (False, False),
    "no ℓ": (True, False),
    "new signs": (False, True),
    "both": (True, True),
}
_GAPS = {
    "40a": ("‖x − x<sup>(ℓ)</sup>‖", theme.RUN, "solid"),
    "40b": ("its part on x♮", theme.SIGNAL, "dot"),
    "40c": ("‖x − x<sup>sgn</sup>‖", theme.SERIES[1], "dash"),
    "40d": ("both", theme.SERIES[6], "dashdot"),
}


@dataclass(frozen=True)
class Snapshot:
    gaps: theory.Gaps  # the chosen ℓ comes first
    run: Run
    design: Panel
    longest_row: float  # max ‖aᵢ‖
    steps: int


def compute(
    n: Annotated[int, Slider("n", "unknowns", decades(2, 1000))] = 100,
    m: Annotated[int, Slider("m", "samples", decades(1, _MOST_SAMPLES))] = 2000,
    left_out: Annotated[int, Slider("ℓ", "sample left out", _SAMPLE_NUMBERS)] = 4,
    step_size: StepSize = 0.1,
    steps: Steps = 100,
    seed: Seed = 0,
) -> Iterator[Snapshot | None]:
    if left_out > m:
        raise ValueError(f"There is no sample {left_out:,} among {m:,}. Lower ℓ, or raise m.")
    index = left_out - 1
    problem = yield from problems.stored_problem(n, m, "gaussian", seed)
    longest_row = yield from _longest_row(problem)
    x0 = start(problem, "random", seed)
    others = range(m) if m <= _EVERY_SAMPLE_UP_TO else theory.influential_samples(problem, x0)
    yield None
    design = design_panel(problem, index, seed)
    yield None
    record = {"terms": theory.fluctuation_terms, "incoherence": theory.incoherence}
    runs = iterate(problem, GradientDescent(step_size), x0, steps, tol=0, record=record)
    run = next(runs)
    yield None
    samples = [index, *others]
    for gaps in theory.iterate_auxiliary(problem, x0, samples, step_size, steps, seed, pauses=True):
        if gaps is not None:
            yield Snapshot(gaps, run, design, longest_row, steps)
            run = next(runs, run)
        yield None


def _longest_row(problem: Problem) -> Work[float]:
    """max ‖aᵢ‖, for entries scaled to unit variance, as in `theory.incoherence`."""
    longest = 0.0
    for first in range(0, problem.m, _BLOCK_ROWS):
        block = problem.A[first : first + _BLOCK_ROWS]
        longest = max(longest, math.sqrt(np.einsum("ij,ij->i", block, block).max()))
        yield None
    return longest / math.sqrt(problem.gain)


def draw(snapshot: Snapshot, t: int | None) -> Frame:
    gaps, time = snapshot.gaps, time_axis(snapshot.steps)
    name = f"ℓ = {gaps.leave_out[0] + 1}"
    own = marks.line(None, gaps.leave_one_out[:, 0], name, theme.INK, width=1.5)
    panels = [
        snapshot.design,
        gap_panel(gaps, time, [own, marks.upright(t)]),
        _terms_panel(snapshot.run, time, t),
        _incoherence_panel(snapshot, time, t),
    ]
    message, moment = gap_sentence(gaps), f"t = {cursor_at(t, gaps.steps)}"
    return Frame(panels, message, gaps.steps, moment, progress=message)


def design_panel(problem: Problem, left_out: int, seed: int) -> Panel:
    """Figure 6: some rows of the four designs side by side, each with the y that they all share."""
    first = max(0, min(left_out - _ROWS // 2, problem.m - _ROWS))
    shown = slice(first, first + _ROWS)
    # The columns are in a basis that begins with x♮.
    spanning = np.column_stack([problem.truth("Figure 6"), np.eye(problem.n, _COLUMNS - 1)])
    basis, triangle = np.linalg.qr(spanning)
    corner = problem.A[shown] @ (basis * np.sign(triangle[0, 0]))
    signed = np.copysign(corner[:, 0], theory.random_sign_entries(problem, seed)[shown])
    rows, columns = corner.shape
    gap = np.full(rows, np.nan)
    blocks: list[Array] = []
    flips, headings = [], [(-1.3, first - left_out - 0.5, "ℓ")]
    for name, (lacks_sample, has_new_signs) in _VARIANTS.items():
        left = len(blocks) * (columns + 3)
        block = np.column_stack([corner, gap, corner[:, 0] ** 2, gap])
        if has_new_signs:
            block[:, 0] = signed
        if lacks_sample:
            block[left_out - first] = np.nan
        blocks.append(block)
        flips += [(left, -row) for row in np.flatnonzero(block[:, 0] * corner[:, 0] < 0)]
        headings += [
            (left + (columns + 1) / 2, 1.7, name),
            (left + (columns - 1) / 2, 0.6, "A"),
            (left + columns + 1, 0.6, "y"),
        ]
    cells = np.hstack(blocks)
    across, up = np.arange(cells.shape[1]), -np.arange(rows)
    flip_x, flip_y = np.reshape(flips, (-1, 2)).T
    heading_x, heading_y, texts = zip(*headings, strict=True)
    traces = [
        marks.heatmap(across, up, cells, theme.SIGNED, (-2.5, 2.5), "entry", gap=1),
        marks.swatch("negative", theme.SIGNED[0]),
        marks.swatch("positive", theme.SIGNED[-1]),
        marks.dots(flip_x, flip_y, "sign flipped", theme.INK, size=9),
        marks.labels(heading_x, heading_y, texts),
    ]
    x, y = Axis("", -2.2, len(across) - 0.5), Axis("", 0.2 - rows, 3.2)
    note = f"rows {first + 1} to {first + rows}; column 1 is along x♮"
    return Panel("design", "Four data sets", x, y, traces, note, bare=True)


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
    """What Figure 7's curves say, in words."""
    if gaps.diverged:
        return f"A sequence diverged after step {gaps.steps:,}: the step size is too large here."
    which = "that was tried " if gaps.is_sample else ""
    peak = (
        f"In {gaps.steps:,} steps, no sample {which}moved the iterate "
        f"by more than {gaps.maxima['40a'].max():.2g}."
    )
    if gaps.opposite_sign:
        return f"{peak} The random-sign run chose the other sign, so its difference tends to 2."
    return f"{peak} Random signs moved it by at most {gaps.random_sign.max():.2g}."


def _terms_panel(run: Run, time: Axis, t: int | None) -> Panel:
    terms = zip(run.history("terms").T, "₁₂₃₄", theme.SERIES[4:], strict=False)
    allowed = theory.REGION_SHARE * np.abs(run.alpha)
    traces = [
        *(marks.line(None, np.abs(term), f"|I{k}|", colour, width=2) for term, k, colour in terms),
        marks.line(None, allowed, region.BOUND, theme.SIGNAL, dash="dot"),
        marks.upright(t),
    ]
    y = Axis("size", 1e-5, 4, log=True)
    return Panel("terms", "The parts of r₁", time, y, traces, "r₁ = −I₁ − I₂ + I₃ + I₄")


def _incoherence_panel(snapshot: Snapshot, time: Axis, t: int | None) -> Panel:
    """No x can exceed max ‖aᵢ‖, which x reaches along that aᵢ. It is near √n only for large n."""
    worst, m = snapshot.longest_row, snapshot.gaps.m
    independent = math.sqrt(2 * math.log(m))
    traces = [
        marks.level(worst, "worst x: max ‖aᵢ‖"),
        marks.level(independent, "independent x: √(2 log m)", theme.THEORY, "dash"),
        marks.line(None, snapshot.run.history("incoherence"), marks.THIS_RUN, keep=True),
        marks.upright(t),
    ]
    y = Axis("max |aᵢᵀx| / ‖x‖", 0, 2 * math.ceil(0.55 * max(worst, independent)))
    return Panel("incoherence", "Incoherence", time, y, traces)


def _couple(params: Params, changes: Params) -> Params:
    wanted = params | common.keep_sampling_ratio(params, changes) | changes
    m = min(wanted["m"], _MOST_SAMPLES)
    return {"m": m, "left_out": min(params["left_out"], m)}


VIEW = View(
    "leave-one-out",
    "Leave one out",
    compute,
    draw,
    order=50,
    symbols=common.symbols("x♮", "aᵢ, yᵢ", "xᵗ", "α", "seed")
    | {
        "x⁽ˡ⁾": "the same descent from the same start, without sample ℓ (counted from 1)",
        "xˢᵍⁿ": "the same, with the sign of each aᵢ's part along x♮ drawn again; y does not change",
        "both": "the double difference ‖x − xˢᵍⁿ − x⁽ˡ⁾ + xˢᵍⁿ⁽ˡ⁾‖",
        "chosen ℓ": "your ℓ and the 8 likeliest to matter, so the true largest may be higher",
        "r₁": "the part along x♮ of ∇f − ∇F; the proof needs it well below |α|",
        "I₁ to I₄": "its terms with 0, 1, 2 and 3 factors of the iterate's orthogonal part",
        "worst x": "x along the longest aᵢ, whose length is about √n for large n",
    },
    presets={
        "Figure 7": {"n": 1000, "m": 10_000, "steps": 200, "seed": common.TYPICAL_SEED},
        "Every ℓ, at a small size": {"n": 5, "m": 100},
        "Few samples": {"m": 600, "steps": 200},
        "Plenty of samples": {"m": 20_000, "steps": 60},
    },
    couple=_couple,
    offline=("m", [600, 1000, 2000, 5000, 20_000]),
    most=lambda params: {"left_out": params["m"]},
)
