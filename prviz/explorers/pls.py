"""Online partial least squares: an ensemble that noise lifts off a saddle."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated

import numpy as np

from prviz import pls
from prviz.base.arguments import Array
from prviz.explorers.common import Seed
from prviz.figures import marks, theme
from prviz.figures.controls import Choice, Slider, Switch, decades, evenly
from prviz.figures.frame import Axis, Frame, Panel, cursor_at
from prviz.figures.marks import Trace
from prviz.figures.view import Params, View

_DATA = {"gaussian": "Gaussian", "digits": "digit halves"}
_STARTS = {"saddle": "on the saddle", "random": "random"}
_USUAL_STEP = {"gaussian": 2e-4, "digits": 5e-3}
_FRAMES = 200
_MOST_STEPS = 1_000_000
_MOST_CURVES, _MOST_DOTS = 30, 300  # more would only overlap, and slow the page
_LEAST_RELAXATION = 5  # times 1/ηΔ, from the end of the traverse to the floor
_HIGHEST_FLOOR = 0.1  # ηφ, beyond which the limit of small η is no guide
# (h₁, h₂): one beside the saddle, and four whose curves pass it at growing distances.
_FLOW_STARTS = ((0.01, 0.999), (1e-5, 0.05), (1e-5, 0.012), (1e-5, 0.003), (1e-5, 0.0005))
_OVERLAP = Axis("h₁²", -0.03, 1.05)
_PHASES = ("escape", "traverse", "settle")


@dataclass(frozen=True)
class Snapshot:
    runs: pls.Runs
    phases: pls.Phases
    steps: int
    is_cut_off: bool  # whether the runs need more than the most steps
    from_saddle: bool
    align: bool


def compute(
    step_size: Annotated[float, Slider("η", "step size", decades(1e-5, 0.1))] = 2e-4,
    gap: Annotated[float, Slider("Δ", "gap, if Gaussian", evenly(0.2, 4.0, 0.2))] = 2.0,
    noise: Annotated[float, Slider("", "noise", evenly(0.0, 2.0, 0.1))] = 1.0,
    runs: Annotated[int, Slider("", "runs", decades(1, 1000))] = 100,
    start: Annotated[str, Choice("", "start", _STARTS)] = "saddle",
    data: Annotated[str, Choice("", "data", _DATA)] = "gaussian",
    align: Annotated[bool, Switch("", "align runs at their escape")] = False,
    seed: Seed = 0,
) -> Iterator[Snapshot | None]:
    model = _model(data, gap, noise)
    # Long enough for the slowest runs to settle; with no noise, as long as they usually take.
    pacing = _model(data, gap, max(noise, 0.01) if noise else 1.0)
    slow = pls.phases(step_size, pacing, failure=0.02)
    length = slow.escape + slow.traverse + 3 * slow.settle
    needed = int(float(f"{length:.1e}"))  # to two digits
    steps = min(needed, _MOST_STEPS)
    phases = pls.phases(step_size, model)
    yield None
    ensembles = pls.iterate(step_size, steps, runs, seed, model=model, start=start, frames=_FRAMES)
    for ensemble in ensembles:
        yield Snapshot(ensemble, phases, steps, needed > steps, start == "saddle", align)


@lru_cache(maxsize=4)
def _model(data: str, gap: float, noise: float) -> pls.Model:
    if data == "digits":
        return pls.DataModel(*pls.digit_halves(), noise=noise)
    return pls.GaussianModel.from_gap(gap, noise)


def draw(snapshot: Snapshot, t: int | None) -> Frame:
    runs, phases = snapshot.runs, snapshot.phases
    last = len(runs.recorded) - 1
    now = cursor_at(t, last)
    step = int(runs.recorded[now])
    has_noise = phases.floor > 0
    predicted = phases if snapshot.from_saddle and has_noise else None
    if snapshot.align:
        ensemble = _aligned_panel(runs, phases)
    else:
        ensemble = _ensemble_panel(runs, predicted, snapshot.steps, step)
    panels = [ensemble, _cloud_panel(runs, now)]
    if has_noise:
        panels.append(_noise_panel(snapshot, predicted, now))
    if isinstance(runs.model, pls.DataModel):
        panels.append(_digits_panel(runs, now))
    elif has_noise or not snapshot.from_saddle:  # otherwise nothing escapes
        panels.append(_escape_panel(runs, predicted, snapshot.steps))
    place = f"step {runs.steps:,} of {snapshot.steps:,}"
    message = f"Running: {place}…" if runs.steps < snapshot.steps else _summary(snapshot)
    progress = f"By {place}, {_escapes(runs)}."
    return Frame(panels, message, last, f"step {step:,}", progress=progress)


def _ensemble_panel(runs: pls.Runs, predicted: pls.Phases | None, steps: int, step: int) -> Panel:
    """h₁² of each run, with the measured phases shaded and the predicted ends marked."""
    medians = np.median(np.nan_to_num(runs.passages, nan=runs.steps), axis=1)
    spans = []
    for begin, end, colour, phase in zip(
        [0, *medians], medians, theme.STAGES, _PHASES, strict=False
    ):
        spans.append(marks.span(begin, end, colour, phase if end > begin else ""))
    lengths = [predicted.escape, predicted.traverse, predicted.settle] if predicted else []
    rules = [([end, end], [-1, 2]) for end in np.cumsum(lengths) if end <= steps]
    overlap = runs.overlap
    curves = [(runs.recorded, curve) for curve in overlap.T[:_MOST_CURVES]]
    traces = [
        *spans,
        marks.unlisted(marks.curves(curves, "runs", theme.RUN_THIN, width=1)),
        marks.line(runs.recorded, np.median(overlap, axis=1), "median", keep=True),
        marks.curves(rules, "predicted" if rules else "", theme.THEORY, width=2, dash="dash"),
        marks.upright(step),
    ]
    return Panel("ensemble", "The ensemble", Axis("step", 0, steps), _OVERLAP, traces, _shown(runs))


def _aligned_panel(runs: pls.Runs, phases: pls.Phases) -> Panel:
    """The same runs, each on a clock that starts at its own escape."""
    clock = np.linspace(-1, 2.2, 120) * phases.traverse
    escaped = np.flatnonzero(np.isfinite(runs.escape))[:_MOST_CURVES]
    curves = zip(runs.since_escape.T[escaped], runs.overlap.T[escaped], strict=True)
    traces = [
        marks.span(0, phases.traverse, theme.STAGES[1], "predicted traverse"),
        marks.curves(curves, "runs" if len(escaped) else "", theme.RUN_THIN, width=1),
        marks.line(
            clock, phases.traverse_curve(clock), "ODE", theme.THEORY, dash="dash", keep=True
        ),
    ]
    x = Axis("steps since the escape", clock[0], clock[-1])
    note = _shown(runs, len(escaped)) if len(escaped) else "no run has escaped"
    return Panel("ensemble", "The ensemble, aligned", x, _OVERLAP, traces, note)


def _cloud_panel(runs: pls.Runs, now: int) -> Panel:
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


def _noise_panel(snapshot: Snapshot, predicted: pls.Phases | None, now: int) -> Panel:
    """The cloud's spread: around the saddle until most runs have left, then around the optimum."""
    runs = snapshot.runs
    step, eta = runs.recorded[now], runs.step_size
    if predicted and step < predicted.escape:
        title, name, which = "Noise at the saddle", "h₁", "all runs now"
        values = runs.h[now, :, 0]
        variance = eta * pls.diffusion(runs.model, around=2).variance(eta * step)[0]
        absence = "Every run starts at h₁ = 0."
    else:
        title, name, which = "Noise at the optimum", "h₂", "runs on the floor"
        values = runs.h[: now + 1, :, 1][_is_on_floor(snapshot)[: now + 1]]
        variance = eta * pls.diffusion(runs.model).variance()[1]
        absence = "No run has reached the floor yet."
    x, y = Axis(f"{name} / σ", -4, 4), Axis("density", 0, 0.6)
    if not (variance and len(values)):
        return Panel("noise", title, x, y, [marks.labels(0, 0.3, [absence], colour=theme.MUTED)])
    grid = np.linspace(-4, 4, 81)
    edges = grid[::2] if len(values) > 1000 else grid[::5]
    bell = np.exp(-(grid**2) / 2) / math.sqrt(2 * math.pi)
    sigma = math.sqrt(variance)
    traces = [
        marks.histogram(values / sigma, edges, "measured"),
        marks.line(grid, bell, "OU law", theme.THEORY, dash="dash"),
    ]
    return Panel("noise", title, x, y, traces, f"{which}; σ = {sigma:.2g}")


def _is_on_floor(snapshot: Snapshot) -> Array:
    """For each frame and run, whether the pull of the traverse has died away below the noise."""
    runs, phases = snapshot.runs, snapshot.phases
    relaxation_times = max(_LEAST_RELAXATION, -math.log(phases.floor) / 2)
    return runs.recorded[:, None] >= runs.passages[1] + relaxation_times / phases.rate


def _escape_panel(runs: pls.Runs, predicted: pls.Phases | None, steps: int) -> Panel:
    """The share of runs that escape in each stretch of steps."""
    edges, fine = np.linspace(0, steps, 26), np.linspace(0, steps, 201)
    measured = marks.histogram(runs.escape, edges, "measured")
    measured["y"] *= edges[1]
    traces = [measured]
    median = np.median(np.nan_to_num(runs.escape, nan=math.inf, posinf=math.inf))
    note = f"median {median:,.0f}" if median < math.inf else "most have not escaped"
    if predicted:
        law = np.diff(predicted.escape_cdf(fine)) * edges[1] / fine[1]
        middles = (fine[1:] + fine[:-1]) / 2
        traces.append(marks.line(middles, law, "predicted", theme.THEORY, dash="dash"))
        note += f", N₁ = {predicted.escape:,.0f}"
    y = Axis("share of runs", 0, 0.35 if predicted and measured["y"].max() < 0.35 else 1.03)
    return Panel("escape", "Escape times", Axis("step", 0, steps), y, traces, note)


def _digits_panel(runs: pls.Runs, now: int) -> Panel:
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


def _shown(runs: pls.Runs, most: int = _MOST_CURVES) -> str:
    count = len(runs.escape)
    return f"{most} of {count:,} runs drawn" if count > most else ""


@lru_cache(maxsize=2)
def _flow(model: pls.Model) -> Trace:
    """The ODE's curves to both optima, from starts that have the rest of their length in h₃."""
    early = np.linspace(0, 9 / model.gap, 300)
    times = np.r_[early, early[-1] + 4 * early[1:]]
    lines = []
    for h1, h2 in _FLOW_STARTS:
        h0 = np.zeros(len(model.rates))
        h0[:3] = h1, h2, math.sqrt(1 - h2**2)
        h = pls.flow(h0, times, model)
        lines += [(side * h[:, 0], h[:, 1], 0.55) for side in (-1, 1)]
    return marks.streamlines(lines)


def _escapes(runs: pls.Runs) -> str:
    return f"{np.isfinite(runs.escape).sum():,} of {len(runs.escape):,} runs escaped"


def _summary(snapshot: Snapshot) -> str:
    runs, floor = snapshot.runs, snapshot.phases.floor
    parts = []
    if snapshot.is_cut_off:
        parts.append(f"Cut off at the limit of {_MOST_STEPS:,} steps: this η needs more.")
    median = f"the median 1 − h₁² is {max(np.median(1 - runs.overlap[-1]), 0):.2g}"
    if not floor and snapshot.from_saddle:
        parts.append("No run has left the saddle. With no noise, nothing supplies an overlap.")
    elif not floor:
        parts.append(f"With no noise there is no floor: at the last step {median}.")
    elif floor > _HIGHEST_FLOOR:
        parts.append(f"{_escapes(runs)}, and {median}. The predictions assume a far smaller η.")
    elif _is_on_floor(snapshot)[-1].mean() < 0.5:
        parts.append(f"{_escapes(runs)}. Most have yet to reach the floor: {median}.")
    else:
        mean = np.mean(1 - runs.overlap[_is_on_floor(snapshot)])
        parts.append(
            f"{_escapes(runs)}. On the floor, 1 − h₁² averages {mean:.2g}; "
            f"theory puts it at ηφ = {floor:.2g}."
        )
    if isinstance(runs.model, pls.DataModel):
        parts.append("Digits: Alpaydin and Kaynak, CC BY 4.0.")
    return " ".join(parts)


def _unused(params: Params) -> list[str]:
    unused = ["gap"] if params["data"] == "digits" else []
    if not params["noise"] and params["start"] == "saddle":
        unused.append("seed")
    return unused


def _couple(params: Params, changes: Params) -> Params:
    """The two data sets have different units, and so different step sizes."""
    data = (params | changes)["data"]
    return {} if data == params["data"] else {"step_size": _USUAL_STEP[data]}


VIEW = View(
    "pls",
    "Online PLS",
    compute,
    draw,
    order=90,
    symbols={
        "u, v": "unit vectors that seek the largest uᵀΣv, for Σ = E[XYᵀ], from one sample a step",
        "λ₁, λ₂, Δ": "the two largest singular values of Σ, and their gap Δ = λ₁ − λ₂",
        "h₁, h₂": "the overlap of (u, v) with the optimum (u₁, v₁), and with the saddle (u₂, v₂)",
        "noise": "scales each sample's departure from Σ: 1 is the real algorithm, 0 exact ascent",
        "phases": "escape until h₁² = 0.1, traverse until 0.9, settle until 0.99; medians shaded",
        "N₁": "the predicted median length of the escape",
        "ODE": "the limit of small η, in which the noise averages out",
        "OU": "the Ornstein–Uhlenbeck law that the noise follows near a saddle or the optimum",
        "σ": "the standard deviation that the OU law predicts",
        "ηφ": "the error floor: the predicted mean of 1 − h₁² in the long run",
        "seed": "fixes the random draw. Runs vary from one seed to another",
    },
    presets={
        "The reference problem": {"step_size": 5e-5},
        "Aligned at the escape": {"align": True},
        "No noise": {"noise": 0},
        "A random start": {"start": "random"},
        "Too large a step": {"step_size": 0.05},
        "Handwritten digits": {"data": "digits", "start": "random", "runs": 30},
    },
    couple=_couple,
    offline=("noise", [0, 0.1, 0.5, 1, 2]),
    unused=_unused,
)
