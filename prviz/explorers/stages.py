"""How the length of Stage 1 grows with n."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike

from prviz import theory
from prviz.base.arguments import Array
from prviz.base.randomness import stream
from prviz.core.descent import GradientDescent
from prviz.core.driver import iterate
from prviz.core.run import Run
from prviz.explorers import common
from prviz.explorers.common import Seed, Steps, StepSize
from prviz.explorers.panels import stage_panels
from prviz.explorers.panels.population_panels import typical_start
from prviz.figures import marks, theme
from prviz.figures.controls import Slider, decades
from prviz.figures.frame import Axis, Frame, Panel, cursor_at
from prviz.figures.view import View


@dataclass(frozen=True)
class Snapshot:
    runs: list[Run] | stage_panels.Paths  # the paths alone, once the runs have ended
    step_size: float
    steps: int
    sizes: list[int]
    t_gamma: Array  # (sizes, trials); NaN until run, infinite if Stage 1 never ended


def compute(
    ratio: Annotated[float, Slider("m/n", "sampling ratio", decades(2.0, 100.0))] = 10.0,
    n: Annotated[int, Slider("n", "largest size", decades(50, 10_000))] = 1000,
    step_size: StepSize = 0.1,
    trials: Annotated[int, Slider("", "seeds per size", decades(1, 100))] = 15,
    steps: Steps = 200,
    seed: Seed = common.TYPICAL_SEED,
) -> Iterator[Snapshot]:
    sizes = np.geomspace(10, n, round(2 * math.log10(n / 10)) + 1).round().astype(int).tolist()
    t_gamma = np.full((len(sizes), trials), np.nan)
    for runs in stage_panels.runs_by_size(n, ratio, step_size, steps, seed):
        yield Snapshot(runs, step_size, steps, sizes, t_gamma)
    snapshot = Snapshot(stage_panels.paths_of(runs), step_size, steps, sizes, t_gamma)
    del runs  # their matrices
    for trial, trial_seed in enumerate(stream(seed, "trials").integers(2**31, size=trials)):
        for index, size in enumerate(sizes):
            problem = common.throwaway_problem(size, round(ratio * size), trial_seed)
            length = math.inf
            for run in iterate(problem, GradientDescent(step_size), "random", steps, 0, trial_seed):
                if theory.in_stage_two(run.histories["alpha"][-1], run.histories["beta"][-1]):
                    length = run.steps
                    break
                yield snapshot
            snapshot = replace(snapshot, t_gamma=snapshot.t_gamma.copy())
            snapshot.t_gamma[index, trial] = length
    yield snapshot


def draw(snapshot: Snapshot, t: int | None) -> Frame:
    runs, step_size, steps = snapshot.runs, snapshot.step_size, snapshot.steps
    paths = runs if isinstance(runs, dict) else stage_panels.paths_of(runs)
    n, largest = max(paths.items())
    cursor = marks.upright(t)
    t_gamma = theory.stage_times(largest.alpha, largest.beta).t_gamma
    promised: ArrayLike = theory.distance_bound(steps, t_gamma, step_size) if step_size < 2 else []
    bounds = [
        marks.line(None, bound, "Theorem 2", theme.THEORY, width=2, dash="dash")
        for bound in (promised, theory.ratio_bound(steps, n, step_size))
    ]
    panels = [
        stage_panels.error_panel(paths, steps, [bounds[0], cursor], signal=True),
        stage_panels.ratio_panel(paths, steps, [bounds[1], cursor]),
        stage_panels.substage_panel(largest, step_size, steps, t),
        _scaling_panel(snapshot),
    ]
    return Frame(panels, _summary(snapshot), steps, f"t = {cursor_at(t, steps)}")


def _scaling_panel(snapshot: Snapshot) -> Panel:
    sizes = snapshot.sizes
    low, median, high = np.transpose([_quartiles(row) for row in snapshot.t_gamma])
    population = _population_lengths(tuple(sizes), snapshot.step_size, snapshot.steps)
    traces = [
        marks.band(sizes, low, high, "middle half of runs"),
        marks.line(sizes, population, "population", theme.THEORY, dash="dash"),
        marks.line(sizes, median, "median", keep=True),
        marks.dots(sizes, median, size=9),
    ]
    top = min(snapshot.steps, 12 / snapshot.step_size)
    x, y = Axis("n", 8, 1.25 * sizes[-1], log=True), Axis("T<sub>γ</sub>", 0, top)
    return Panel("scaling", "The length of Stage 1", x, y, traces, "log n would be straight")


def _quartiles(lengths: Array) -> Array:
    """Quartiles without interpolation, so that runs that never ended count as infinite."""
    lengths = lengths[~np.isnan(lengths)]
    if not len(lengths):
        return np.full(3, np.nan)
    return np.quantile(lengths, [0.25, 0.5, 0.75], method="inverted_cdf")


@lru_cache(maxsize=1)
def _population_lengths(sizes: tuple[int, ...], step_size: float, steps: int) -> Array:
    paths = [theory.state_evolution(*typical_start(n), step_size, steps) for n in sizes]
    return np.array([theory.stage_times(p.alpha, p.beta).t_gamma for p in paths], dtype=float)


def _summary(snapshot: Snapshot) -> str:
    lengths, n = snapshot.t_gamma[-1], snapshot.sizes[-1]
    if np.isnan(lengths).any():
        return f"Running: {np.sum(~np.isnan(lengths))} of {len(lengths)} seeds done…"
    median = _quartiles(lengths)[1]
    population = _population_lengths(tuple(snapshot.sizes), snapshot.step_size, snapshot.steps)[-1]
    ours, theirs = (
        f"lasts {x:.0f} steps" if x < math.inf else "does not end" for x in (median, population)
    )
    return (
        f"At n = {n:,} the median Stage 1 {ours}; the population's {theirs}. "
        f"{np.isinf(lengths).sum()} of {len(lengths)} runs diverged or were still in it at step "
        f"{snapshot.steps:,}. Each run draws its own A."
    )


VIEW = View(
    "stages",
    "Stages",
    compute,
    draw,
    order=4,
    symbols=common.SYMBOLS
    | {
        "T₁,₁, T₁, T₂": "for the largest n, the last steps before β ≤ √(1/3 + η), |α| > 0.2 and "
        "|α|/β > 4. The proof has them in this order; at small m/n, T₁,₁ comes late",
        "Theorem 2": "its bounds for the largest n, with its open constants set to 1",
    },
    presets={
        "Figures 1, 2 and 9": {},
        "Is m = 10n enough?": {"n": 5000},
        "m = 20n against 10n": {"n": 3000, "ratio": 20, "pins": [{"ratio": 10}]},
        "Plenty of samples": {"ratio": 60, "n": 500},
    },
    offline=("ratio", [5, 6, 10, 20, 40]),
)
