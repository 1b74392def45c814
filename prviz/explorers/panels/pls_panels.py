"""Pictures of an online PLS ensemble, against its limits."""

import math
from functools import lru_cache

import numpy as np

from prviz import pls
from prviz.base.arguments import Array
from prviz.figures import marks, theme
from prviz.figures.frame import Axis, Panel
from prviz.figures.marks import Trace

_MOST_CURVES, _MOST_DOTS = 30, 300  # more would only overlap, and slow the page
_OVERLAP = Axis("h₁²", -0.03, 1.05)
_PHASES = ("escape", "traverse", "settle")


def ensemble_panel(
    runs: pls.Runs, predicted: pls.Phases | None, steps: int, cursor: Trace
) -> Panel:
    """h₁² of each run, with the measured phases shaded and the predicted ends marked."""
    medians = np.median(np.nan_to_num(runs.passages, nan=runs.steps), axis=1)
    ends: Array | list = (
        []
        if predicted is None
        else np.cumsum([predicted.escape, predicted.traverse, predicted.settle])
    )
    shading = zip([0, *medians], medians, theme.STAGES, _PHASES, strict=False)
    overlap = runs.overlap
    traces = [
        *(marks.span(*phase) for phase in shading),
        _thin([(runs.recorded, curve) for curve in overlap.T[:_MOST_CURVES]]),
        marks.line(runs.recorded, np.median(overlap, axis=1), "median", keep=True),
        marks.curves(
            [([end, end], [-1, 2]) for end in ends],
            "predicted" if predicted else "",
            theme.THEORY,
            width=2,
            dash="dash",
        ),
        cursor,
    ]
    return Panel("ensemble", "The ensemble", Axis("step", 0, steps), _OVERLAP, traces, _shown(runs))


def aligned_panel(runs: pls.Runs, phases: pls.Phases) -> Panel:
    """The same runs, each on a clock that starts at its own escape."""
    clock = np.linspace(-1, 2.2, 120) * phases.traverse
    curves = zip(runs.since_escape.T[:_MOST_CURVES], runs.overlap.T, strict=False)
    traces = [
        marks.span(0, phases.traverse, theme.STAGES[1], "predicted traverse"),
        _thin(list(curves), "runs"),
        marks.line(
            clock, phases.traverse_curve(clock), "ODE", theme.THEORY, dash="dash", keep=True
        ),
    ]
    x = Axis("steps since the escape", clock[0], clock[-1])
    return Panel("ensemble", "The ensemble, aligned", x, _OVERLAP, traces, _shown(runs))


def cloud_panel(runs: pls.Runs, now: int) -> Panel:
    h = runs.h[now, :_MOST_DOTS]
    note = _shown(runs, _MOST_DOTS)
    name = "some runs now" if note else "all runs now"
    traces = [
        _flow(runs.model),
        marks.dots([-1, 0, 1], [0, 1, 0], colour=theme.INK, symbol="diamond"),
        marks.labels(
            [-1, 0, 1],
            [-0.07, 1.05, -0.07],
            ["optimum", "saddle", "optimum"],
            ["bottom center", "top center", "bottom center"],
        ),
        marks.line(
            runs.h[: now + 1, 0, 0], np.abs(runs.h[: now + 1, 0, 1]), "one run's path", width=1.5
        ),
        marks.dots(h[:, 0], np.abs(h[:, 1]), name, theme.RUN_THIN, size=9),
    ]
    x, y = Axis("h₁", -1.35, 1.35), Axis("|h₂|", -0.25, 1.22)
    return Panel("cloud", "The cloud over the flow", x, y, traces, note)


def noise_panel(runs: pls.Runs, predicted: pls.Phases | None, now: int) -> Panel:
    """The cloud's spread: around the saddle until most runs have left, then around the optimum."""
    step, eta = runs.recorded[now], runs.step_size
    if predicted and step < predicted.escape:
        title, name, note = "Noise at the saddle", "h₁", "all runs now"
        values = runs.h[now, :, 0]
        variance = eta * pls.diffusion(runs.model, around=2).variance(eta * step)[0]
    else:
        title, name, note = "Noise at the optimum", "h₂", "settled runs"
        # Two relaxation times after the traverse's nominal end, its pull has died away.
        rest = runs.passages[1] + 5 / (eta * runs.model.gap)
        values = runs.h[: now + 1, :, 1][runs.recorded[: now + 1, None] >= rest]
        variance = eta * pls.diffusion(runs.model).variance()[1]
    grid = np.linspace(-4, 4, 81)
    standard = values / math.sqrt(variance) if variance else np.empty(0)
    traces = [
        marks.histogram(standard, grid[:: 2 if len(values) > 1000 else 5], "measured"),
        marks.line(
            grid,
            np.exp(-(grid**2) / 2) / math.sqrt(2 * math.pi),
            "OU law",
            theme.THEORY,
            dash="dash",
        ),
    ]
    x = Axis(f"{name} / σ", -4, 4)
    return Panel(
        "noise", title, x, Axis("density", 0, 0.6), traces, f"{note}; σ = {variance**0.5:.2g}"
    )


def escape_panel(runs: pls.Runs, predicted: pls.Phases | None, steps: int) -> Panel:
    edges, fine = np.linspace(0, steps, 26), np.linspace(0, steps, 201)
    law = np.diff(predicted.escape_cdf(fine)) * 8 if predicted else np.full(200, np.nan)
    measured = marks.histogram(runs.escape, edges, "measured")
    measured["y"] *= edges[1]
    traces = [
        measured,
        marks.line((fine[1:] + fine[:-1]) / 2, law, "predicted", theme.THEORY, dash="dash"),
    ]
    median = np.median(np.nan_to_num(runs.escape, nan=math.inf))
    note = f"median {median:,.0f}" if median < math.inf else "most have not escaped"
    if predicted:
        note += f", N₁ = {predicted.escape:,.0f}"
    y = Axis("share of runs", 0, 0.35 if predicted else 1)
    return Panel("escape", "Escape times", Axis("step", 0, steps), y, traces, note)


def digits_panel(runs: pls.Runs, now: int) -> Panel:
    """The first run's u and v as one picture, beside the batch answer."""
    model = runs.model
    online = math.sqrt(2) * model.P @ runs.h[now, 0] * (1 if runs.h[-1, 0, 0] >= 0 else -1)
    pictures = [
        pls.join_halves(online[: model.p], online[model.p :]),
        np.full((8, 2), np.nan),
        pls.join_halves(model.U[:, 0], model.V[:, 0]),
    ]
    traces = [
        marks.heatmap(
            np.arange(18), -np.arange(8), np.hstack(pictures), theme.SIGNED, (-0.5, 0.5), "weight"
        ),
        marks.swatch("negative", theme.SIGNED[0]),
        marks.swatch("positive", theme.SIGNED[-1]),
        marks.labels([3.5, 13.5], [0.6, 0.6], ["online: u | v", "batch SVD"]),
    ]
    x, y = Axis("", -1, 18), Axis("", -7.7, 1.6)
    return Panel(
        "digits", "Left and right halves of 3, 4, 5, 9", x, y, traces, equal_aspect=True, bare=True
    )


def _thin(curves: list[tuple[Array, Array]], name: str = "") -> Trace:
    return marks.curves(curves, name, theme.RUN_THIN, width=1)


def _shown(runs: pls.Runs, most: int = _MOST_CURVES) -> str:
    count = len(runs.escape)
    return f"{most} of {count:,} runs drawn" if count > most else ""


@lru_cache(maxsize=2)
def _flow(model: pls.Model) -> Trace:
    """The ODE's curves from near the saddle's side, with the rest of the length in h₃."""
    lines = []
    times = np.linspace(0, 9 / model.gap, 300)
    for height in (0.999, 0.05, 0.012, 0.003, 0.0005):
        h0 = np.zeros(len(model.rates))
        h0[:3] = 0.01 if height > 0.5 else 1e-5, height, math.sqrt(1 - height**2)
        h = pls.flow(h0, np.r_[times, 4 * times[1:] + times[-1]], model)
        lines += [(side * h[:, 0], h[:, 1], 0.55) for side in (-1, 1)]
    return marks.streamlines(lines)
