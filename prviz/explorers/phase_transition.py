"""How many samples a solver needs: success over a grid, filled in live."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Annotated, Any

import numpy as np

from prviz.base.arguments import Array
from prviz.base.randomness import stream
from prviz.core.descent import GradientDescent
from prviz.core.driver import iterate
from prviz.core.run import Run
from prviz.explorers import common
from prviz.explorers.common import Seed
from prviz.explorers.panels import run_panels
from prviz.figures import marks, theme
from prviz.figures.controls import Choice, Slider, decades
from prviz.figures.frame import Axis, Frame, Panel, cursor_at
from prviz.figures.marks import Trace
from prviz.figures.view import Params, View
from prviz.retrieval.problem import Problem
from prviz.retrieval.solvers.registry import SOLVERS
from prviz.sweeps.intervals import wilson_interval

_RATIOS = (0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0, 6.0, 8.0, 10.0)
_ROWS = {"n": (8, 16, 32, 64, 128), "step_size": (0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35)}
_ROW_LABELS = {"n": "n", "step_size": "η"}
_STARTS = {"random": "random", "optimal-spectral": "optimal spectral"}
_DESIGNS = {"gaussian": "real", "complex-gaussian": "complex"}
_DESCENT = "gradient-descent"
_ENDINGS = [*theme.ENDINGS]
# Published limits in m/n as n grows: weak recovery, information, and message passing.
_LIMITS = {"gaussian": (0.5, 1, 1.13), "complex-gaussian": (1, 2, 2.03)}
_COLUMNS = Axis("m/n", -0.5, len(_RATIOS) - 0.5, ticks={i: f"{r:g}" for i, r in enumerate(_RATIOS)})


@dataclass(frozen=True)
class Trial:
    """All that determines one run."""

    solver: str
    init: str
    design: str
    steps: int
    seed: int
    n: int
    step_size: float
    ratio: float
    number: int

    def run(self) -> Iterator[Run]:
        m = max(1, round(self.ratio * self.n))
        seed = int(stream(self.seed, f"trial {self.n} {m} {self.number}").integers(2**31))
        solver = (
            GradientDescent(self.step_size) if self.solver == _DESCENT else SOLVERS[self.solver]()
        )
        problem = Problem.synthetic(self.n, m, self.design, seed=seed)
        return iterate(problem, solver, self.init, self.steps, common.TOLERANCE, seed)


@dataclass(frozen=True)
class Snapshot:
    chosen: Trial
    replay: Run
    rows: str
    endings: Array  # (rows, ratios, trials): an index into _ENDINGS, or −1 until run


def compute(
    solver: Annotated[str, Choice("", "solver", run_panels.SOLVER_LABELS)] = _DESCENT,
    rows: Annotated[str, Choice("", "rows", {"n": "size n", "step_size": "step size η"})] = "n",
    init: Annotated[str, Choice("", "start", _STARTS)] = "random",
    design: Annotated[str, Choice("", "data", _DESIGNS)] = "gaussian",
    ratio: Annotated[float, Slider("m/n", "to replay", _RATIOS)] = 4.0,
    n: Annotated[int, Slider("n", "unknowns", _ROWS["n"])] = 32,
    step_size: Annotated[float, Slider("η", "for descent", _ROWS["step_size"])] = 0.1,
    trials: Annotated[int, Slider("", "runs per cell", decades(1, 100))] = 10,
    steps: Annotated[int, Slider("", "steps at most", decades(50, 2000))] = 600,
    seed: Seed = 0,
) -> Iterator[Snapshot]:
    if rows == "step_size" and solver != _DESCENT:
        raise ValueError("Only gradient descent takes η here. Choose it, or rows of n.")
    setting = solver, init, design, steps, seed
    chosen = Trial(*setting, n, step_size, ratio, number=0)
    endings = np.full((len(_ROWS[rows]), len(_RATIOS), trials), -1)
    known = _known_endings(*setting)
    waiting: list[tuple[tuple, Any]] = []
    for number, (row, value), (column, cell_ratio) in itertools.product(
        range(trials), enumerate(_ROWS[rows]), enumerate(_RATIOS)
    ):
        cell = (value, step_size) if rows == "n" else (n, value)
        endings[row, column, number] = known.get(key := (*cell, cell_ratio, number), -1)
        if key not in known:
            waiting.append(((row, column, number), key))
    for replay in chosen.run():
        yield (snapshot := Snapshot(chosen, replay, rows, endings))
    for index, key in waiting:
        for run in Trial(*setting, *key).run():  # noqa: B007 (the last one holds the ending)
            yield snapshot
        snapshot = replace(snapshot, endings=snapshot.endings.copy())
        snapshot.endings[index] = known[key] = _ending(run)
    yield snapshot


@lru_cache(maxsize=2)
def _known_endings(*setting: object) -> dict[tuple, int]:
    """Finished trials, so that choosing a cell to replay does not start the grid again."""
    return {}


def _ending(run: Run) -> int:
    return _ENDINGS.index("stalled" if run.status == "noise floor" else run.status)


def draw(snapshot: Snapshot, t: int | None) -> Frame:
    chosen, replay, endings = snapshot.chosen, snapshot.replay, snapshot.endings
    values, symbol = _ROWS[snapshot.rows], _ROW_LABELS[snapshot.rows]
    row = int(np.abs(np.subtract(values, getattr(chosen, snapshot.rows))).argmin())
    column = np.interp(chosen.ratio, _RATIOS, range(len(_RATIOS)))
    counts, solved = (endings >= 0).sum(axis=-1), (endings == 0).sum(axis=-1)
    rate = np.divide(solved, counts, out=np.full(counts.shape, np.nan), where=counts > 0)
    across, up = np.arange(len(_RATIOS)), np.arange(len(values))
    limits = _limits(chosen.design)
    cells = [
        marks.heatmap(across, up, rate, theme.SUCCESS, (0, 1), "success rate", gap=1),
        marks.swatch("none solved", theme.SUCCESS[0]),
        marks.swatch("all solved", theme.SUCCESS[-1]),
        limits,
        marks.line(
            column + np.array([-0.5, 0.5, 0.5, -0.5, -0.5]),
            row + np.array([-0.5, -0.5, 0.5, 0.5, -0.5]),
            "",
            theme.INK,
        ),
    ]
    curve = [
        marks.band(across, *wilson_interval(solved[row], counts[row]), "95% interval"),
        limits,
        marks.line(across, rate[row], "solved", keep=True),
    ]
    y = Axis(symbol, -0.5, len(values) - 0.5, ticks={i: f"{v:g}" for i, v in enumerate(values)})
    share, at_row = Axis("share of runs", -0.03, 1.03), f"at {symbol} = {values[row]:g}"
    now = cursor_at(t, replay.steps)
    error = [marks.line(None, replay.error, "the cell's first run", keep=True), marks.upright(now)]
    sizes = f"n = {replay.problem.n}, m = {replay.problem.m}: {replay.status}"
    panels = [
        Panel("map", "Success", _COLUMNS, y, cells, hint="click a cell to replay a run"),
        Panel("curve", "One row", _COLUMNS, share, curve, at_row),
        Panel("endings", "How runs ended", _COLUMNS, share, _stack(endings[row]), at_row),
        Panel("replay", "Replay", common.time_axis(chosen.steps), common.ERROR_AXIS, error, sizes),
    ]
    tally = ", ".join(f"{np.sum(endings == i):,} {name}" for i, name in enumerate(_ENDINGS))
    return Frame(
        panels, f"{counts.sum():,} of {endings.size:,} runs: {tally}.", replay.steps, f"t = {now}"
    )


def _limits(design: str) -> Trace:
    places = np.interp(_LIMITS[design], _RATIOS, range(len(_RATIOS)))
    name = f"limits {', '.join(map(str, _LIMITS[design]))}"
    return marks.curves(
        [([x, x], [-1, 9]) for x in places], name, theme.THEORY, width=2, dash="dash"
    )


def _stack(endings: Array) -> list[Trace]:
    """Each column's runs as stacked bars, one colour for each ending."""
    edges = np.add.outer(np.arange(len(_RATIOS)), [-0.45, -0.45, 0.45, 0.45]).ravel()
    traces, below = [], np.zeros(len(_RATIOS))
    for index, (name, colour) in enumerate(theme.ENDINGS.items()):
        above = below + np.mean(endings == index, axis=-1)
        tops = np.column_stack([below, above, above, below]).ravel()
        traces.append(marks.band(edges, np.repeat(below, 4), tops, name, colour))
        below = above
    return traces


def _couple(params: Params, changes: Params) -> Params:
    if changes.get("rows") == "step_size":
        return {"solver": _DESCENT}
    return {"rows": "n"} if changes.get("solver", _DESCENT) != _DESCENT else {}


def _cell(params: Params, x: float, y: float) -> Params:
    def nearest(values: tuple, position: float) -> float:
        return values[min(max(round(position), 0), len(values) - 1)]

    return {"ratio": nearest(_RATIOS, x), params["rows"]: nearest(_ROWS[params["rows"]], y)}


VIEW = View(
    "phase-transition",
    "Phase transition",
    compute,
    draw,
    order=7,
    symbols=common.symbols("error", "residual", "seed")
    | {
        "m/n": "samples per unknown; the columns are not evenly spaced",
        "converged": "the residual fell below 1e-5; each run draws its own data",
        "not unique": "the run fits the data, but with so few samples other signals do too",
        "limits": "as n grows, the least m/n for any overlap, for unique recovery, and for the "
        "best known fast method (message passing)",
    }
    | run_panels.SOLVER_SYMBOLS,
    presets={
        "Gradient descent": {},
        "The step size": {"rows": "step_size", "ratio": 10, "step_size": 0.3},
        "Amplitude flow": {"solver": "truncated-amplitude", "init": "optimal-spectral"},
        "Near the limits": {"solver": "recover", "ratio": 1.5},
    },
    couple=_couple,
    pointers={"map": _cell},
    offline=("ratio", [1.0, 2.0, 3.0, 4.0, 6.0, 10.0]),
)
