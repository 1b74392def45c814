"""The main explorer: one run of gradient descent, against the population and a forecast."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated, Any, NamedTuple

import numpy as np

from prviz import theory
from prviz.base.arguments import Array
from prviz.base.pauses import Work
from prviz.core.descent import GradientDescent
from prviz.core.driver import iterate
from prviz.core.geometry import alpha_beta
from prviz.core.run import Run
from prviz.core.starts import StartAt, start_in_steps
from prviz.explorers import common, problems
from prviz.explorers.common import Samples, Seed, Steps, StepSize, Unknowns
from prviz.explorers.panels import POPULATION, Path, error_panel, plane_panel, ratio_panel, region
from prviz.explorers.panels.paths import stage_one_span
from prviz.figures import marks, theme
from prviz.figures.controls import Choice, Slider, Switch, evenly
from prviz.figures.frame import Frame, Panel, cursor_at
from prviz.figures.view import BACKGROUND, Params, View
from prviz.retrieval.operators.designs import Sampler
from prviz.retrieval.problem import Problem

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
_MISS = 0.2  # the gap in |α| or β above which the page says that a prediction has missed
_STEP_LIMITS = problems.ResultCache(size=8)


@dataclass(frozen=True)
class Setting:
    """What all the snapshots of a run share."""

    problem: Problem
    population: theory.States
    step_size: float
    step_limit: float | None  # None where the theory does not give it
    is_chosen: bool  # whether α₀ and β₀ set the start
    iterates: list[Array]  # so far, unless the run records its regions


class Snapshot(NamedTuple):  # one is made at every step, and a tuple is the quickest to make
    setting: Setting
    run: Run
    prediction: theory.Prediction | None = None
    refusal: str = ""  # why there will be no prediction


def compute(
    n: Unknowns = 100,
    m: Samples = 1000,
    step_size: StepSize = 0.1,
    init: Annotated[str, Choice("", "start", _STARTS)] = "random",
    alpha0: Annotated[float, Slider("α₀", "signal at start", _SIZES)] = 0.1,
    beta0: Annotated[float, Slider("β₀", "rest at start", _SIZES)] = 1.0,
    steps: Steps = 250,
    design: Annotated[str | Sampler, Choice("", "design", _DESIGNS, takes_own=True)] = "gaussian",
    forecast: Annotated[bool, Switch("", "forecast for this m/n")] = True,
    seed: Seed = 0,
) -> Iterator[Any]:
    problem = yield from problems.reusable_problem(n, m, design, seed)
    limit = None
    if design == "gaussian":
        limit = yield from _STEP_LIMITS.get((n, m, seed), _step_limit(problem))
    start = _chosen_start(problem, alpha0, beta0) if init == "chosen" else init
    x0 = yield from start_in_steps(problem, start, seed)
    record = {} if problem.is_complex else region.probes(problem, steps)
    alpha, beta = alpha_beta(x0, problem.truth("This view"))
    # Rounding leaves α₀ near 1e-17 where 0 was meant, and the population would amplify it.
    population = theory.state_evolution(round(alpha, 14), beta, step_size, steps)
    setting = Setting(problem, population, step_size, limit, init == "chosen", iterates=[])
    descent = GradientDescent(step_size)
    for run in iterate(problem, descent, x0, steps, common.TOLERANCE, seed, record=record):
        if not record and len(setting.iterates) == run.steps:
            setting.iterates.append(run.x)
        yield Snapshot(setting, run)
    if forecast:
        yield BACKGROUND
        yield from _forecast(setting, run, x0)


def _step_limit(problem: Problem) -> Work[float | None]:
    yield None
    try:
        return theory.step_limit(problem)
    except ValueError:
        return None


def _chosen_start(problem: Problem, alpha0: float, beta0: float) -> Array | StartAt:
    if problem.n == 2 and not problem.is_complex:
        return [alpha0, beta0] @ region.axes(problem)  # on the side that the region draws as up
    return StartAt(alpha0, beta0)


def _forecast(setting: Setting, run: Run, x0: Array) -> Iterator[Snapshot | None]:
    """Only as far as the run goes, since each step costs more than the last."""
    try:
        predictions = theory.iterate_prediction(run, x0, setting.step_size, run.steps)
    except ValueError as reason:
        yield Snapshot(setting, run, refusal=str(reason))
        return
    for prediction in predictions:
        yield None if prediction is None else Snapshot(setting, run, prediction)


def draw(snapshot: Snapshot, t: int | None) -> Frame:
    setting, run = snapshot.setting, snapshot.run
    t = cursor_at(t, run.steps)
    population, path = Path.of_theory(setting.population), Path.of_run(run)
    predicted = _predicted_path(snapshot.prediction)
    panels = [
        _path_panel(population, path, predicted, t),
        _ratio_panel(population, path, predicted, t),
        _error_panel(population, path, predicted, t),
    ]
    if not setting.problem.is_complex:
        panels.append(region.run_panel(setting.problem, run, setting.iterates, t))
    implied = {} if setting.is_chosen else _start_at(abs(path.alpha[0]), path.beta[0])
    limit = setting.step_limit
    landmarks = {} if limit is None else {"step_size": (limit, f"limit {limit:.3g}")}
    message = _summary(snapshot, path)
    progress = common.progress(run) if run.status == "running" else message
    return Frame(panels, message, run.steps, f"t = {t}", implied, progress, landmarks)


def _predicted_path(prediction: theory.Prediction | None) -> Path:
    """Thin dashes, to lie on top of the run. Without a prediction it is empty, and has no name."""
    if prediction is None:
        return Path(np.empty(0), np.empty(0), "", theme.FORECAST, "dash", 1.75)
    name = "fitted curve" if "fitted" in prediction.label else prediction.label
    return Path(prediction.alpha, prediction.beta, name, theme.FORECAST, "dash", 1.75)


def _path_panel(population: Path, path: Path, predicted: Path, t: int) -> Panel:
    start = marks.dots(abs(path.alpha[0]), path.beta[0], symbol="circle-open", size=13)
    panel = plane_panel([population, path, predicted], POPULATION, t, [start])
    note = f"|α| = {abs(path.alpha[t]):.3f}, β = {path.beta[t]:.3f}"
    return replace(panel, note=note, hint="click to start")


def _ratio_panel(population: Path, path: Path, predicted: Path, t: int) -> Panel:
    paths = [_with_growth(one) for one in (population, path, predicted)]
    panel = ratio_panel(paths, len(population.alpha) - 1, t)
    return replace(panel, note="× per step in Stage 1")


def _with_growth(path: Path) -> Path:
    growth = theory.ratio_growth(path.alpha, path.beta) if path.name else None
    return replace(path, name=f"{path.name} ×{growth:.2f}") if growth else path


def _error_panel(population: Path, path: Path, predicted: Path, t: int) -> Panel:
    t_gamma = theory.stage_times(path.alpha, path.beta).t_gamma
    paths = [replace(population, width=2), replace(path, name="error"), predicted]
    panel = error_panel(paths, len(population.alpha) - 1, t)
    signal = marks.line(None, np.abs(path.alpha), "|α|", theme.SIGNAL, dash="dot")
    ends = "Stage 1 has not ended" if t_gamma is None else f"T<sub>γ</sub> = {t_gamma}"
    return replace(
        panel,
        title="The two stages",
        y=replace(panel.y, title="error and |α|"),
        traces=[stage_one_span(path, t_gamma), signal, *panel.traces],
        note=f"{ends}, error {path.error[t]:.2g}",
    )


def _summary(snapshot: Snapshot, path: Path) -> str:
    setting, run, prediction, refusal = snapshot
    limit = setting.step_limit
    is_past_limit = limit is not None and setting.step_size >= limit
    parts = [common.outcome(run)]
    if limit is not None and (is_past_limit or run.status in ("oscillating", "diverged")):
        parts.append(f"The predicted limit for these samples is η = {limit:.3g}.")
    parts.append(common.caveat(setting.problem))
    if prediction is not None:
        parts += _prediction_sentences(prediction, path)
    elif refusal:
        parts.append("There is no forecast past it." if is_past_limit else refusal)
    return common.sentences(*parts)


def _prediction_sentences(prediction: theory.Prediction, path: Path) -> list[str]:
    """What the predicted curve knows, how close it comes, and whether it misses or ends early."""
    name = _predicted_path(prediction).name.capitalize()
    gaps = np.maximum(
        np.abs(np.abs(prediction.alpha) - np.abs(path.alpha)), np.abs(prediction.beta - path.beta)
    )
    largest = np.nanmax(gaps)
    sentences = [f"{name}: {prediction.description} (largest gap {largest:.2g})."]
    if largest > _MISS:
        sentences.append(_miss_sentence(prediction, path))
    if np.isnan(prediction.alpha[-1]):
        last = np.count_nonzero(~np.isnan(prediction.alpha)) - 1
        sentences.append(f"It could be computed only to step {last:,}.")
    return sentences


def _miss_sentence(prediction: theory.Prediction, path: Path) -> str:
    predicted = theory.stage_times(prediction.alpha, prediction.beta).t_gamma
    measured = theory.stage_times(path.alpha, path.beta).t_gamma
    if predicted is None or measured is None or predicted == measured:
        return "It misses this run."
    return f"It misses this run, whose Stage 1 ends at step {measured:,}, not {predicted:,}."


def _start_at(x: float, y: float) -> Params:
    alpha0, beta0 = np.clip([x, y], _SIZES[0], _SIZES[-1]).round(3).tolist()
    return {"alpha0": alpha0, "beta0": beta0}


def _couple(params: Params, changes: Params) -> Params:
    implied = common.keep_sampling_ratio(params, changes)
    if "alpha0" in changes or "beta0" in changes:
        implied["init"] = "chosen"
    return implied


VIEW = View(
    "trajectory",
    "Trajectory",
    compute,
    draw,
    order=10,
    symbols=common.SYMBOLS
    | {
        "forecast": "the theory at this m/n, given only Ax♮, Ax⁰ and Ax¹. For large m it is a "
        "curve whose α₀ is fitted to the run. It is checked numerically, not proved. It often "
        "misses a run that lingers in Stage 1, as one from the saddle may",
        "largest gap": "between the forecast and the run, in |α| or in β, at any step of both",
        "limit": "the mark on η: the largest step at which x♮ is stable, predicted from y",
    }
    | region.SYMBOLS,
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
    pointers={"path": lambda params, x, y: _start_at(x, y)},
    offline=("step_size", [0.02, 0.05, 0.08, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35]),
    unused=lambda params: () if params["init"] == "chosen" else ("alpha0", "beta0"),
    most=lambda params: {} if params["design"] == "gaussian" else problems.largest_stored(params),
)
