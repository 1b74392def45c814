"""The whole loss for n = 2, sample beside population."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Annotated

import numpy as np

from prviz import theory
from prviz.base.arguments import Array
from prviz.base.pauses import Work
from prviz.explorers import common, problems
from prviz.explorers.common import Seed, Steps, StepSize
from prviz.explorers.panels import region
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
_NEAR = 1e-2  # the distance within which a path has arrived at a point
_AT_REST = 1e-3  # the size of a gradient that no longer moves it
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
    "unsettled": theme.ENDINGS["out of steps"],
    "diverges": theme.ENDINGS["diverged"],
}
_BASINS = problems.ResultCache(size=5)
_HINT = "click to start"


@dataclass(frozen=True)
class Snapshot:
    problem: Problem
    plane: theory.Plane
    path: theory.States
    population_path: theory.States
    fates: Array  # a key of _FATES for each start on the grid


def compute(
    m: Annotated[int, Slider("m", "samples", decades(2, 10_000))] = 6,
    step_size: StepSize = 0.1,
    alpha0: Annotated[float, Slider("α₀", "start, along x♮", _COORDINATES)] = 0.7,
    beta0: Annotated[float, Slider("β₀", "start, across x♮", _COORDINATES)] = 0.9,
    steps: Steps = 300,
    seed: Seed = 0,
) -> Iterator[Snapshot | None]:
    problem = yield from problems.stored_problem(2, m, "gaussian", seed)
    plane = theory.Plane.from_problem(problem)
    fates = yield from _BASINS.get((plane, step_size), _fates(plane, step_size))
    path = plane.path(alpha0, beta0, step_size, steps)
    yield None
    yield Snapshot(problem, plane, path, _POPULATION.path(alpha0, beta0, step_size, steps), fates)


def _fates(plane: theory.Plane, step_size: float) -> Work[Array]:
    """Where each start ends. f is even, so the lower half of the grid mirrors the upper."""
    upper_betas = _GRID[len(_GRID) // 2 :, None]
    ends = yield from plane.basins_in_steps(_GRID, upper_betas, step_size, _BASIN_STEPS)
    upper = np.where(ends == theory.DIVERGED, "diverges", "unsettled")
    lower = upper.copy()
    for index, point in enumerate(plane.critical_points()):
        upper[ends == index] = _signal_at(point.alpha, point.beta) or "a trap"
        lower[ends == index] = _signal_at(-point.alpha, -point.beta) or "a trap"
    return np.vstack([lower[::-1, ::-1], upper])


def _signal_at(alpha: float, beta: float) -> str:
    """Which of "x♮" and "−x♮" lies at this point; empty if neither."""
    if not np.hypot(abs(alpha) - 1, beta) < _NEAR:
        return ""
    return "x♮" if alpha > 0 else "−x♮"


def draw(snapshot: Snapshot, t: int | None) -> Frame:
    problem, plane, path = snapshot.problem, snapshot.plane, snapshot.path
    last = len(path.alpha) - 1
    t = cursor_at(t, last)
    sample = [*_relief(plane), *_path(path, t, marks.THIS_RUN, theme.RUN, keep=True)]
    limit = [*_relief(_POPULATION), *_path(snapshot.population_path, t, "population", theme.THEORY)]
    basins = [
        *marks.categories(_GRID, _GRID, snapshot.fates, _FATES, "fate"),
        *map(marks.unlisted, _path(path, t, marks.THIS_RUN, theme.INK)),
    ]
    solved = np.mean((snapshot.fates == "x♮") | (snapshot.fates == "−x♮"))
    within = f" in {_BASIN_STEPS:,} steps" if "unsettled" in snapshot.fates else ""
    panels = [
        _panel("sample", "The loss f", sample, f"m = {problem.m:,}"),
        _panel("population", "The population loss F", limit, "m = ∞"),
        _panel("basins", "Where starts end", basins, f"{solved:.0%} reach ±x♮{within}"),
        replace(region.region_panel(problem, plane.region, path.alpha, path.beta, t), hint=_HINT),
    ]
    return Frame(panels, _summary(snapshot), last, f"t = {t}")


def _panel(key: str, title: str, traces: list[Trace], note: str) -> Panel:
    """The square of starts, stretched to fill a panel of any shape."""
    return Panel(key, title, region.ALONG, region.ACROSS, traces, note, hint=_HINT)


def _path(path: theory.States, t: int, name: str, colour: str, keep: bool = False) -> list[Trace]:
    return [
        marks.line(path.alpha, path.beta, name, colour, keep=keep),
        marks.dots(path.alpha[0], path.beta[0], colour=colour, symbol="circle-open"),
        marks.dots(path.alpha[t], path.beta[t], colour=colour, size=13),
    ]


@lru_cache(maxsize=4)
def _relief(plane: theory.Plane) -> list[Trace]:
    """Shaded sublevel sets, and the critical points by kind."""
    traces = []
    for share in _LEVELS:
        level = share * plane.constant / 4
        outline = marks.area(*plane.sublevel_outline(level), f"loss ≤ {level:.3g}", theme.LOSS)
        traces.append(marks.unlisted(outline))
    points = plane.critical_points()
    for kind, (name, symbol) in _KINDS.items():
        x, y = np.reshape([(p.alpha, p.beta) for p in points if p.kind == kind], (-1, 2)).T
        size = 9 if "thin" in symbol else 12
        traces.append(marks.dots(x, y, name if len(x) else "", theme.INK, symbol=symbol, size=size))
    return [*traces, region.minimiser_labels()]


def _summary(snapshot: Snapshot) -> str:
    ours = _ending(snapshot.plane, snapshot.path)
    theirs = _ending(_POPULATION, snapshot.population_path)
    minima = [point for point in snapshot.plane.critical_points() if "minimum" in point.kind]
    traps = [point for point in minima if not _signal_at(point.alpha, point.beta)]
    unseen = sum(max(abs(point.alpha), abs(point.beta)) > _GRID[-1] for point in traps)
    where = f", {unseen} of them off the picture" if unseen else ""
    return (
        f"This run {ours}; the population's {theirs}. "
        f"These samples leave {len(traps) or 'no'} false minima{where}."
    )


def _ending(plane: theory.Plane, path: theory.States) -> str:
    alpha, beta = path.alpha[-1], path.beta[-1]
    if np.isnan(alpha):
        return "diverged"
    signal = _signal_at(alpha, beta)
    if signal and signal == _signal_at(path.alpha[-2], path.beta[-2]):  # not just bouncing past
        return f"reached {signal}"
    if np.hypot(*plane.gradient(alpha, beta)) < _AT_REST:
        for point in plane.critical_points():
            if np.hypot(point.alpha - alpha, point.beta - beta) < _NEAR:
                return f"stopped at a {point.kind.replace('global', 'second global')}"
    return "has not settled"


def _start_at(params: Params, x: float, y: float) -> Params:
    alpha0, beta0 = np.clip([x, y], _COORDINATES[0], _COORDINATES[-1]).round(3).tolist()
    return {"alpha0": alpha0, "beta0": beta0}


VIEW = View(
    "landscape",
    "Landscape",
    compute,
    draw,
    order=20,
    symbols=common.symbols("x♮", "aᵢ, yᵢ", "xᵗ", "α", "population", "seed")
    | {
        "β": "with n = 2, the iterate's signed coordinate across x♮",
        "shading": "the loss: the more grey, the lower",
        "trap": "a local minimum that is not ±x♮",
        "unsettled": f"not at a stable minimum after {_BASIN_STEPS:,} steps",
    }
    | region.SYMBOLS,
    presets={
        "A trap": {"alpha0": 0.2, "beta0": 1.0},
        "Figure 5": {"m": 20, "t": 0},
        "Thousands of samples": {"m": 5000},
        "On the ridge": {"m": 5000, "alpha0": 0.0},
        "Too large a step": {"m": 5000, "step_size": 0.42},
    },
    pointers=dict.fromkeys(["sample", "population", "basins", "region"], _start_at),
    offline=("m", [3, 4, 6, 10, 20, 100, 1000, 10_000]),
)
