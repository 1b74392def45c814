"""The main explorer: one run of gradient descent, against the population."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np

from prviz import theory
from prviz.base.arguments import Array
from prviz.core.descent import GradientDescent
from prviz.core.driver import iterate
from prviz.core.run import Run
from prviz.core.starts import StartAt
from prviz.explorers import common
from prviz.explorers.common import Samples, Seed, Steps, StepSize, Unknowns
from prviz.explorers.panels import region_plane, state_plane
from prviz.figures import marks, theme
from prviz.figures.controls import Choice, Slider, evenly
from prviz.figures.frame import Axis, Frame, Panel, cursor_at
from prviz.figures.view import Params, View

_STARTS = {
    "random": "random",
    "sphere": "random sphere",
    "spectral": "spectral",
    "near-zero": "near zero",
    "saddle": "on the saddle",
    "chosen": "chosen α₀, β₀",
}
_DESIGNS = {name: common.DESIGNS[name] for name in ("gaussian", "rademacher")}
_SIZES = evenly(0.0, 2.0, 0.01)


@dataclass(frozen=True)
class Snapshot:
    run: Run
    population: theory.States
    chosen: bool  # whether α₀ and β₀ set the start


def compute(
    n: Unknowns = 100,
    m: Samples = 1000,
    step_size: StepSize = 0.1,
    init: Annotated[str, Choice("", "start", _STARTS)] = "random",
    alpha0: Annotated[float, Slider("α₀", "signal at start", _SIZES)] = 0.1,
    beta0: Annotated[float, Slider("β₀", "rest at start", _SIZES)] = 1.0,
    steps: Steps = 250,
    design: Annotated[str, Choice("", "design", _DESIGNS)] = "gaussian",
    seed: Seed = 0,
) -> Iterator[Snapshot]:
    problem = common.sampled_problem(n, m, design, seed)
    start: Any = init
    if init == "chosen":  # in the plane, β₀ must lie on the side that the last panel draws as up
        start = [alpha0, beta0] @ region_plane.axes(problem) if n == 2 else StartAt(alpha0, beta0)
    record = region_plane.probes(problem, steps)
    population = None
    for run in iterate(
        problem, GradientDescent(step_size), start, steps, common.TOLERANCE, seed, record=record
    ):
        if population is None:
            # Rounding leaves α₀ near 1e-17 where 0 was meant, and the population would amplify it.
            alpha = round(run.alpha[0], 14)
            population = theory.state_evolution(alpha, run.beta[0], step_size, steps)
        yield Snapshot(run, population, init == "chosen")


def draw(snapshot: Snapshot, t: int | None) -> Frame:
    run, population = snapshot.run, snapshot.population
    t = cursor_at(t, run.steps)
    alpha, beta = run.alpha, run.beta
    time = common.time_axis(len(population.alpha) - 1)
    t_gamma = theory.stage_times(alpha, beta).t_gamma
    panels = [
        _path_panel(alpha, beta, population, t),
        _ratio_panel(alpha, beta, population, time, t),
        _error_panel(run, population, t_gamma, time, t),
        region_plane.run_panel(run, t),
    ]
    implied = {} if snapshot.chosen else state_plane.chosen_start(abs(alpha[0]), beta[0])
    return Frame(panels, run.message + common.caveat(run.problem), run.steps, f"t = {t}", implied)


def _path_panel(alpha: Array, beta: Array, population: theory.States, t: int) -> Panel:
    traces = [
        marks.line(
            np.abs(population.alpha), population.beta, "population", theme.THEORY, dash="dash"
        ),
        *state_plane.path(alpha, beta, "this run"),
        marks.dots(abs(alpha[0]), beta[0], "start", symbol="circle-open", size=13),
        marks.dots(abs(alpha[t]), beta[t], size=16),
    ]
    note = f"|α| = {abs(alpha[t]):.3f}, β = {beta[t]:.3f}"
    panel = state_plane.plane_panel("path", "The path", traces, note)
    return replace(panel, hint="click to start")


def _ratio_panel(alpha: Array, beta: Array, population: theory.States, time: Axis, t: int) -> Panel:
    ratio = theory.signal_ratio(alpha, beta)
    limit = theory.signal_ratio(population.alpha, population.beta)
    growth = (
        theory.ratio_growth(alpha, beta),
        theory.ratio_growth(population.alpha, population.beta),
    )
    ours, theirs = (f" ×{factor:.3f}" if factor else "" for factor in growth)
    traces = [
        marks.line(None, limit, f"population{theirs}", theme.THEORY, dash="dash"),
        marks.line(None, ratio, f"this run{ours}", keep=True),
        marks.upright(t),
    ]
    y = common.RATIO_AXIS
    return Panel("ratio", "The signal ratio", time, y, traces, "× per step in Stage 1")


def _error_panel(
    run: Run, population: theory.States, t_gamma: int | None, time: Axis, t: int
) -> Panel:
    error = run.error
    traces = [
        marks.span(0, run.steps if t_gamma is None else t_gamma, theme.STAGES[0], "Stage 1"),
        marks.span(t_gamma, run.steps, theme.STAGES[1], "Stage 2"),
        marks.line(None, np.abs(run.alpha), "|α|", theme.SIGNAL, dash="dot"),
        marks.line(None, population.error, "population", theme.THEORY, width=2, dash="dash"),
        marks.line(None, error, "error", keep=True),
        marks.upright(t),
    ]
    ends = "Stage 1 has not ended" if t_gamma is None else f"T<sub>γ</sub> = {t_gamma}"
    y = replace(common.ERROR_AXIS, title="error and |α|")
    return Panel("error", "The two stages", time, y, traces, f"{ends}, error {error[t]:.2g}")


def _couple(params: Params, changes: Params) -> Params:
    moved_start = "alpha0" in changes or "beta0" in changes
    return common.keep_sampling_ratio(params, changes) | ({"init": "chosen"} if moved_start else {})


VIEW = View(
    "trajectory",
    "Trajectory",
    compute,
    draw,
    order=1,
    symbols=common.SYMBOLS | region_plane.SYMBOLS,
    presets={
        "The paper's setting": {"n": 1000, "m": 10_000, "seed": common.TYPICAL_SEED},
        "A start on the saddle": {"init": "saddle"},
        "Too few samples": {"m": 300, "steps": 2000},
        "Too large a step": {"step_size": 0.35},
        "A spectral start": {"init": "spectral"},
        "Figure 5": {"n": 2, "m": 20, "alpha0": 0.4, "beta0": 0.6, "steps": 150, "t": 0},
        "Plenty of samples": {"m": 50_000, "steps": 100, "t": 10},
    },
    couple=_couple,
    pointers={"path": lambda params, x, y: state_plane.chosen_start(x, y)},
    offline=("step_size", [0.02, 0.05, 0.08, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35]),
)
