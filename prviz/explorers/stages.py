"""Runs at several sizes, and how the length of Stage 1 grows with n."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Annotated, Any

import numpy as np

from prviz import theory
from prviz.base.arguments import Array
from prviz.base.pauses import Work
from prviz.base.randomness import stream
from prviz.core.descent import GradientDescent
from prviz.core.driver import iterate
from prviz.core.run import Run
from prviz.explorers import common, problems
from prviz.explorers.common import Seed, Steps, StepSize
from prviz.explorers.panels import POPULATION, Path, error_panel, ratio_panel, time_axis
from prviz.explorers.panels.paths import stage_one_span
from prviz.explorers.population import typical_start
from prviz.figures import marks, theme
from prviz.figures.controls import Slider, decades
from prviz.figures.frame import Axis, Frame, Panel, cursor_at
from prviz.figures.marks import Trace
from prviz.figures.view import BACKGROUND, Params, View
from prviz.theory.population import walk

_SHARES = (0.1, 0.2, 0.5, 0.8, 1)  # of the largest n, as in the paper's figures
_SMALLEST_N = 10
_PREDICTED_SIZES = 30  # points on the predicted curves


@dataclass(frozen=True)
class Snapshot:
    runs: Mapping[int, Run | theory.States]  # by n; only the paths, once they have ended
    step_size: float
    steps: int
    sizes: list[int]
    t_gamma: Array  # (sizes, trials); NaN until run, infinite if Stage 1 never ended
    law: theory.StageOneLaw | None
    refusal: str  # why there is no law


def compute(
    ratio: Annotated[float, Slider("m/n", "sampling ratio", decades(2.0, 100.0))] = 20.0,
    n: Annotated[int, Slider("n", "largest size", decades(50, 10_000))] = 1000,
    step_size: StepSize = 0.1,
    trials: Annotated[int, Slider("", "seeds per size", decades(1, 100))] = 50,
    steps: Steps = 200,
    seed: Seed = common.TYPICAL_SEED,
) -> Iterator[Any]:
    count = round(2 * math.log10(n / _SMALLEST_N)) + 1  # two sizes to a decade
    sizes = np.geomspace(_SMALLEST_N, n, count).round().astype(int).tolist()
    law, refusal = yield from _law(ratio, step_size)
    snapshot = Snapshot({}, step_size, steps, sizes, np.full((count, trials), np.nan), law, refusal)
    runs: dict[int, Run] | None = None
    for runs in runs_by_size(n, ratio, step_size, steps, seed):
        yield None if runs is None else replace(snapshot, runs=runs)
    assert runs is not None
    snapshot = replace(snapshot, runs={n: theory.States(r.alpha, r.beta) for n, r in runs.items()})
    del runs  # and with them their matrices
    yield snapshot
    yield BACKGROUND
    for trial, trial_seed in enumerate(stream(seed, "trials").integers(2**31, size=trials)):
        for index, size in enumerate(sizes):
            t_gamma = snapshot.t_gamma.copy()
            t_gamma[index, trial] = yield from _length(size, ratio, step_size, steps, trial_seed)
            snapshot = replace(snapshot, t_gamma=t_gamma)
            yield snapshot


def _law(ratio: float, step_size: float) -> Work[tuple[theory.StageOneLaw | None, str]]:
    """The predicted law of T_γ, or the reason why there is none."""
    try:
        for law in theory.iterate_stage_one(ratio, step_size):  # noqa: B007 (the law comes last)
            yield None
    except ValueError as reason:
        return None, str(reason)
    return law, ""


def runs_by_size(
    n: int, ratio: float, step_size: float, steps: int, seed: int
) -> Iterator[dict[int, Run] | None]:
    """Five runs side by side, by their size. It yields None until all have begun."""
    sizes = [round(n * share) for share in _SHARES]
    drawings = [problems.single_use_problem(k, round(ratio * k), seed) for k in reversed(sizes)]
    descents = []
    for drawing in reversed(drawings):  # the largest was asked for first, so a refusal names it
        problem = yield from drawing
        descents.append(iterate(problem, GradientDescent(step_size), "random", steps, 0, seed))
    for runs in common.lockstep(descents):
        yield None if runs is None else dict(zip(sizes, runs, strict=True))


def _length(n: int, ratio: float, step_size: float, steps: int, seed: int) -> Work[float]:
    """T_γ for one run on new data; infinite if Stage 1 does not end."""
    problem = yield from problems.single_use_problem(n, round(ratio * n), seed)
    for run in iterate(problem, GradientDescent(step_size), "random", steps, 0, seed):
        if theory.in_stage_two(run.histories["alpha"][-1], run.histories["beta"][-1]):
            return run.steps
        yield None
    return math.inf


def draw(snapshot: Snapshot, t: int | None) -> Frame:
    step_size, steps = snapshot.step_size, snapshot.steps
    paths = paths_by_size(snapshot.runs)
    largest = paths[-1]
    t_gamma = theory.stage_times(largest.alpha, largest.beta).t_gamma
    error_bound = np.empty(0)
    if step_size < 2:  # beyond that, the theorem's rate 1 − η/2 is not positive
        error_bound = theory.distance_bound(steps, t_gamma, step_size)
    ratio_bound = theory.ratio_bound(steps, max(snapshot.runs), step_size)
    panels = [
        error_and_signal_panel(paths, steps, t, [_theorem(error_bound)]),
        ratio_panel(paths, steps, t, [_theorem(ratio_bound)]),
        substage_panel(largest, step_size, steps, t),
        _scaling_panel(snapshot),
    ]
    done = np.count_nonzero(~np.isnan(snapshot.t_gamma[-1]))
    trials = snapshot.t_gamma.shape[1]
    tally = f"{done} of {trials} seeds done"
    message = _summary(snapshot) if done == trials else f"Running: {tally}…"
    progress = common.sentences(f"{tally}.", _summary(snapshot) if done else "")
    return Frame(panels, message, steps, f"t = {cursor_at(t, steps)}", progress=progress)


def paths_by_size(runs: Mapping[int, Run | theory.States]) -> list[Path]:
    """Each run in its own colour, named for its n."""
    paths: list[Path] = []
    for (n, run), colour in zip(runs.items(), theme.SERIES, strict=False):
        name = f"{n:,}" if paths else f"n = {n:,}"
        paths.append(Path(run.alpha, run.beta, name, colour, width=2.5))
    return paths


def error_and_signal_panel(
    paths: Sequence[Path], steps: int, t: int | None = None, extra: Sequence[Trace] = ()
) -> Panel:
    """Figure 2(b): each path's error, and its |α|."""
    signals = []
    for path in paths:
        dotted = replace(path, name=f"|α|, {path.name}", dash="dot", width=2)
        signals.append(marks.unlisted(dotted.line(None, np.abs(path.alpha))))
    panel = error_panel(paths, steps, t, [*signals, *extra])
    return replace(panel, y=replace(panel.y, title="error and |α|"), note="|α| is dotted")


def _theorem(bound: Array) -> Trace:
    name = "Theorem 2" if np.isfinite(bound).any() else ""
    return marks.line(None, bound, name, theme.THEORY, width=2, dash="dash")


def substage_panel(
    path: theory.States, step_size: float, steps: int, t: int | None = None
) -> Panel:
    """Figure 9: the milestones that cut Stage 1 into the proof's substages."""
    times = theory.stage_times(path.alpha, path.beta, step_size=step_size)
    milestones = {
        "T<sub>1,1</sub>": times.t11,
        "T<sub>1</sub>": times.t1,
        "T<sub>2</sub>": times.t2,
        "T<sub>γ</sub>": times.t_gamma,
    }
    reached = {name: time for name, time in milestones.items() if time is not None}
    rules = [([time, time], [-1, 2]) for time in reached.values()]
    places = np.array(list(milestones.values()), dtype=float)  # NaN, and so unseen, if not reached
    heights = [1.32, 1.17, 1.32, 1.17]
    sides = ["middle right", "middle right", "middle left", "middle right"]
    traces = [
        stage_one_span(path, times.t_gamma),
        marks.curves(rules, "", theme.MUTED, width=1.5, dash="dot"),
        marks.labels(places, heights, [f" {name} " for name in milestones], sides),
        marks.line(None, np.abs(path.alpha), "|α|", theme.SIGNAL),
        marks.line(None, path.beta, "β", theme.REST, dash="dash"),
        marks.upright(t),
    ]
    end = steps if times.t_gamma is None else min(steps, _round_up(1.3 * times.t_gamma, 25))
    note = ", ".join(f"{name} = {time}" for name, time in reached.items()) or "none reached"
    return Panel("substages", "Substages", time_axis(end), Axis("size", 0, 1.45), traces, note)


def _scaling_panel(snapshot: Snapshot) -> Panel:
    """The measured quartiles of T_γ against n, over the predicted ones and the population's."""
    sizes, law, steps = snapshot.sizes, snapshot.law, snapshot.steps
    largest_n = max(sizes[-1], law.largest_n if law else 0)
    all_sizes = np.geomspace(_SMALLEST_N, largest_n, _PREDICTED_SIZES)
    predicted = law.quartiles(all_sizes).T if law else np.full((3, _PREDICTED_SIZES), np.nan)
    measured = np.transpose([_quartiles(lengths) for lengths in snapshot.t_gamma])
    population = _population_lengths(largest_n, snapshot.step_size, steps)
    name = "predicted" if law else ""
    predicted_half = marks.band(
        all_sizes, predicted[0], predicted[2], "predicted middle half", theme.FORECAST_BAND
    )
    traces = [
        marks.unlisted(predicted_half),
        marks.band(sizes, measured[0], measured[2], "middle half"),
        marks.line(*population, "population", theme.THEORY, dash="dash"),
        marks.line(all_sizes, predicted[1], name, theme.FORECAST, width=1.5, keep=bool(law)),
        marks.line(sizes, measured[1], "median", keep=True),
        marks.dots(sizes, measured[1], size=9, keep=True),
    ]
    drawn = np.concatenate([predicted.ravel(), measured[1], population[1]])
    highest = drawn[np.isfinite(drawn)].max(initial=0) or steps
    x = Axis("n", 0.8 * _SMALLEST_N, 1.25 * largest_n, log=True)
    y = Axis("T<sub>γ</sub>", 0, _round_up(highest, 20) if law else max(steps, highest))
    return Panel("scaling", "The length of Stage 1", x, y, traces, "log n would be straight")


def _round_up(value: float, unit: int) -> int:
    return unit * (int(value // unit) + 1)


def _quartiles(lengths: Array) -> Array:
    """Quartiles without interpolation, so that runs that never ended count as infinite."""
    lengths = lengths[~np.isnan(lengths)]
    if not len(lengths):
        return np.full(3, np.nan)
    return np.quantile(lengths, [0.25, 0.5, 0.75], method="inverted_cdf")


@lru_cache(maxsize=8)
def _population_lengths(largest_n: int, step_size: float, steps: int) -> tuple[Array, Array]:
    """Some sizes up to the largest, and the population's T_γ at each; NaN if it has not ended."""
    sizes = np.geomspace(_SMALLEST_N, largest_n, 6)
    return sizes, np.array([_population_length(n, step_size, steps) for n in sizes], dtype=float)


@lru_cache(maxsize=8)
def _population_length(n: int, step_size: float, steps: int) -> int | None:
    points = walk(lambda _, a, b: POPULATION.step(a, b, step_size), *typical_start(n), steps)
    for step, (alpha, beta) in enumerate(points):
        if theory.in_stage_two(alpha, abs(beta)):
            return step
    return None


def _summary(snapshot: Snapshot) -> str:
    n, steps = snapshot.sizes[-1], snapshot.steps
    lengths = snapshot.t_gamma[-1]
    lengths = lengths[~np.isnan(lengths)]
    median = _quartiles(lengths)[1]
    lasts = f"lasts {median:.0f} steps" if median < math.inf else f"has not ended by step {steps:,}"
    others, refusal = [], snapshot.refusal
    predicted = snapshot.law.quartiles(n)[1] if snapshot.law else math.nan
    if not math.isnan(predicted):
        others.append(f"the theory at this m/n predicts {predicted:.0f}")
    elif snapshot.law:
        refusal = "At this n, Stage 1 is too long to predict."
    population = _population_length(n, snapshot.step_size, steps)
    if population is not None:
        others.append(f"the population takes {population}")
    unfinished = np.isinf(lengths).sum()
    failures = f"{unfinished} of {len(lengths)} runs diverged or were in it at step {steps:,}."
    return common.sentences(
        "; ".join([f"At n = {n:,} the median Stage 1 {lasts}", *others]) + ".",
        failures if unfinished else "",
        "Each run draws its own A.",
        refusal,
    )


def _most(params: Params) -> dict[str, float]:
    most = problems.MOST_SAMPLES
    return {"n": int(most / params["ratio"]), "ratio": most / params["n"]}


VIEW = View(
    "stages",
    "Stages",
    compute,
    draw,
    order=40,
    symbols=common.SYMBOLS
    | {
        "T₁,₁, T₁, T₂": "for the largest n, the last steps before β ≤ √(1/3 + η), |α| > 0.2 and "
        "|α|/β > 4. The proof has them in this order; at small m/n, T₁,₁ comes late",
        "Theorem 2": "its bounds for the largest n, with its open constants set to 1",
        "predicted": "the median of Tᵧ from the theory at this m/n, with the middle half in grey. "
        "Nothing is fitted, and it ends where it is no longer accurate",
    },
    presets={
        "The log n law": {},
        "Figures 1, 2 and 9": {"ratio": 10},
        "Is m = 10n enough?": {"ratio": 10, "n": 5000, "trials": 15},
        "m = 20n against 10n": {"n": 3000, "trials": 25, "pins": [{"ratio": 10}]},
        "Plenty of samples": {"ratio": 60, "n": 500},
    },
    offline=("ratio", [6, 10, 20, 40]),
    most=_most,
)
