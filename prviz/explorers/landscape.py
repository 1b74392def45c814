"""The whole loss for n = 2, sample beside population."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated

import numpy as np

from prviz import theory
from prviz.base.arguments import Array
from prviz.explorers import common
from prviz.explorers.common import Seed, Steps, StepSize
from prviz.explorers.panels import region_plane
from prviz.explorers.panels.region_plane import ACROSS, ALONG
from prviz.figures import marks, theme
from prviz.figures.controls import Slider, decades, evenly
from prviz.figures.frame import Frame, Panel, cursor_at
from prviz.figures.marks import Trace
from prviz.figures.view import Params, View
from prviz.retrieval.problem import Problem

_COORDINATES = evenly(-1.5, 1.5, 0.02)
_GRID = np.linspace(-1.5, 1.5, 80)
_POPULATION = theory.Plane.population()
_BASIN_STEPS = 1000
_LEVELS = (0.02, 0.1, 0.25, 0.45, 0.7, 0.92, 1.3, 2.5, 5)  # of the loss, over its value at 0
_KINDS = {
    "global minimum": ("minimum", "diamond"),
    "local minimum": ("trap", "square"),
    "saddle": ("saddle", "x-thin"),
    "maximum": ("maximum", "triangle-up"),
}
_FATES = {
    "x♮": theme.SOLVED,
    "−x♮": theme.SOLVED_OPPOSITE,
    "a trap": theme.ENDINGS["stalled"],
    "never settles": theme.ENDINGS["out of steps"],
    "diverges": theme.ENDINGS["diverged"],
}


@dataclass(frozen=True)
class Snapshot:
    problem: Problem
    plane: theory.Plane
    path: theory.States
    population_path: theory.States
    fates: Array  # an index into _FATES for each start on the grid


def compute(
    m: Annotated[int, Slider("m", "samples", decades(2, 10_000))] = 6,
    step_size: StepSize = 0.1,
    alpha0: Annotated[float, Slider("α₀", "start, along x♮", _COORDINATES)] = 0.7,
    beta0: Annotated[float, Slider("β₀", "start, across x♮", _COORDINATES)] = 0.9,
    steps: Steps = 300,
    seed: Seed = 0,
) -> Iterator[Snapshot]:
    problem = common.sampled_problem(2, m, "gaussian", seed)
    plane = theory.Plane.from_problem(problem)
    paths = (
        plane.path(alpha0, beta0, step_size, steps),
        _POPULATION.path(alpha0, beta0, step_size, steps),
    )
    yield Snapshot(problem, plane, *paths, _fates(plane, step_size))


def draw(snapshot: Snapshot, t: int | None) -> Frame:
    plane, path = snapshot.plane, snapshot.path
    last = len(path.alpha) - 1
    t = cursor_at(t, last)
    solved = np.mean(snapshot.fates <= 1)
    basins = [
        marks.heatmap(
            _GRID, _GRID, snapshot.fates, [*_FATES.values()], (0, len(_FATES) - 1), "fate"
        ),
        *(marks.swatch(name, colour) for name, colour in _FATES.items()),
        *_path(path, t, "", theme.INK),
    ]
    sample = [*_relief(plane), *_path(path, t, "this run", theme.RUN)]
    limit = _path(snapshot.population_path, t, "population", theme.THEORY)
    panels = [
        _square("sample", "The loss f", sample, f"m = {snapshot.problem.m:,}"),
        _square("population", "The population loss F", [*_relief(_POPULATION), *limit], "m = ∞"),
        _square("basins", "Where starts end", basins, f"{solved:.0%} reach ±x♮"),
        region_plane.region_panel(snapshot.problem, plane.region, path.alpha, path.beta, t),
    ]
    return Frame(panels, _summary(snapshot), last, f"t = {t}")


def _square(key: str, title: str, traces: list[Trace], note: str) -> Panel:
    return Panel(key, title, ALONG, ACROSS, traces, note, equal_aspect=True, hint="click to start")


def _path(path: theory.States, t: int, name: str, colour: str) -> list[Trace]:
    return [
        marks.line(path.alpha, path.beta, name, colour, keep=colour == theme.RUN),
        marks.dots(path.alpha[0], path.beta[0], colour=colour, symbol="circle-open"),
        marks.dots(path.alpha[t], path.beta[t], colour=colour, size=13),
    ]


@lru_cache(maxsize=4)
def _relief(plane: theory.Plane) -> list[Trace]:
    """Shaded sublevel sets, and the critical points by kind."""
    traces = [
        marks.area(*plane.sublevel_outline(level * plane.constant / 4), "", theme.LOSS)
        for level in _LEVELS
    ]
    points = plane.critical_points()
    for kind, (name, symbol) in _KINDS.items():
        x, y = np.reshape([(p.alpha, p.beta) for p in points if p.kind == kind], (-1, 2)).T
        traces.append(
            marks.dots(x, y, name, theme.INK, symbol=symbol, size=9 if "thin" in symbol else 12)
        )
    return [*traces, region_plane.minimiser_labels()]


@lru_cache(maxsize=4)
def _fates(plane: theory.Plane, step_size: float) -> Array:
    def fate(point: theory.CriticalPoint) -> int:
        return int(point.alpha < 0) if _is_signal(point.alpha, point.beta) else 2

    ends = [fate(point) for point in plane.critical_points()]
    lookup = np.array([*ends, 0, 0])
    lookup[[theory.UNSETTLED, theory.DIVERGED]] = 3, 4
    upper = plane.basins(_GRID, _GRID[len(_GRID) // 2 :, None], step_size, _BASIN_STEPS)
    mirrored = np.array([1, 0, 2, 3, 4])[lookup[upper[::-1, ::-1]]]  # f is even
    return np.vstack([mirrored, lookup[upper]])


def _is_signal(alpha: float, beta: float) -> bool:
    return bool(np.hypot(abs(alpha) - 1, beta) < 1e-2)


def _summary(snapshot: Snapshot) -> str:
    ours = _ending(snapshot.plane, snapshot.path)
    theirs = _ending(_POPULATION, snapshot.population_path)
    points = snapshot.plane.critical_points()
    traps = sum("minimum" in p.kind and not _is_signal(p.alpha, p.beta) for p in points)
    return (
        f"This run {ours}; the population's {theirs}. "
        f"These samples leave {traps or 'no'} false minima."
    )


def _ending(plane: theory.Plane, path: theory.States) -> str:
    alpha, beta = path.alpha[-1], path.beta[-1]
    if np.isnan(alpha):
        return "diverged"
    if _is_signal(alpha, beta):
        return f"reached {'x♮' if alpha > 0 else '−x♮'}"
    for point in plane.critical_points():
        if np.hypot(point.alpha - alpha, point.beta - beta) < 1e-2:
            return f"stopped at a {point.kind.replace('global', 'second global')}"
    return "has not settled"


def _start(params: Params, x: float, y: float) -> Params:
    alpha0, beta0 = np.clip([x, y], -1.5, 1.5).round(3).tolist()
    return {"alpha0": alpha0, "beta0": beta0}


VIEW = View(
    "landscape",
    "Landscape",
    compute,
    draw,
    order=2,
    symbols=common.symbols("x♮", "aᵢ, yᵢ", "xᵗ", "α", "population", "seed")
    | {"β": "with n = 2, the iterate's signed coordinate across x♮"}
    | {"shading": "the loss: the more grey, the lower", "trap": "a local minimum that is not ±x♮"}
    | region_plane.SYMBOLS,
    presets={
        "A trap": {"alpha0": 0.2, "beta0": 1.0},
        "Figure 5": {"m": 20, "t": 0},
        "Thousands of samples": {"m": 5000},
        "On the ridge": {"m": 5000, "alpha0": 0.0},
        "Too large a step": {"m": 5000, "step_size": 0.42},
    },
    pointers=dict.fromkeys(["sample", "population", "basins", "region"], _start),
    offline=("m", [3, 4, 6, 10, 20, 100, 1000, 10_000]),
)
