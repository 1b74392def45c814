"""How many samples a solver needs: success over a grid, filled in live."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Annotated, Any

import numpy as np

from prviz.base.arguments import Array
from prviz.base.pauses import Work
from prviz.base.randomness import stream
from prviz.core.descent import GradientDescent
from prviz.core.driver import Solver, iterate
from prviz.core.run import Run
from prviz.core.starts import start_in_steps
from prviz.explorers import common, solvers
from prviz.explorers.common import Seed
from prviz.explorers.panels import Path, error_panel
from prviz.figures import marks, theme
from prviz.figures.controls import Choice, Slider, decades
from prviz.figures.frame import Axis, Frame, Panel, cursor_at
from prviz.figures.marks import Trace
from prviz.figures.view import BACKGROUND, MOST_PINS, Params, View
from prviz.retrieval.batch import batch_size, descend_together
from prviz.retrieval.operators.designs import Sampler
from prviz.retrieval.problem import Problem
from prviz.sweeps.intervals import wilson_interval

_RATIOS = (0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0, 6.0, 8.0, 10.0)
_COLUMNS = Axis.of_cells("m/n", _RATIOS)
_ROWS = {
    "n": Axis.of_cells("n", (8, 16, 32, 64, 128)),
    "step_size": Axis.of_cells("η", (0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35)),
}
_SHARE = Axis("share of runs", -0.03, 1.03)
_STARTS = {"random": "random", "optimal-spectral": "optimal spectral"}
_DESIGN = Choice("", "data", {"gaussian": "real", "complex-gaussian": "complex"}, takes_own=True)
_DESCENT = GradientDescent.name
_MOST_TRIALS = 100
_ROUND = 10  # runs of gradient descent that a cell gets before the next has its turn
# Published limits in m/n as n grows: weak recovery, information, and message passing.
_LIMITS = {"gaussian": (0.5, 1, 1.13), "complex-gaussian": (1, 2, 2.03)}


@dataclass(frozen=True)
class Trial:
    """All that determines one run. `number` counts a cell's runs from 0."""

    solver: str | Solver
    init: str
    design: str | Sampler
    steps: int
    seed: int
    n: int
    step_size: float
    ratio: float
    number: int

    @property
    def m(self) -> int:
        return max(1, round(self.ratio * self.n))

    @property
    def can_stack(self) -> bool:
        return self.solver == _DESCENT and isinstance(self.design, str)

    @property
    def own_seed(self) -> int:
        return int(stream(self.seed, f"trial {self.n} {self.m} {self.number}").integers(2**31))

    def draw(self) -> Work[tuple[Problem, Array]]:
        """The data and the start."""
        seed = self.own_seed
        problem = yield from Problem.synthetic_in_blocks(self.n, self.m, self.design, seed=seed)
        return problem, (yield from start_in_steps(problem, self.init, seed))

    def begin(self) -> Work[Iterator[Run]]:
        """The run's snapshots."""
        problem, x0 = yield from self.draw()
        solver = solvers.as_solver(self.solver)
        if self.solver == _DESCENT:
            solver = GradientDescent(self.step_size)
        return iterate(problem, solver, x0, self.steps, common.TOLERANCE, self.own_seed)

    def finish(self) -> Work[Run]:
        runs = yield from self.begin()
        for run in runs:  # noqa: B007 (the last one holds the ending)
            yield None
        return run


@dataclass(frozen=True)
class Snapshot:
    chosen: Trial
    replay: Run
    rows: str
    endings: Array  # (rows, ratios, trials): each run's status, or "" until it has run


def compute(
    solver: Annotated[str | Solver, Choice("", "solver", solvers.LABELS, True)] = _DESCENT,
    rows: Annotated[str, Choice("", "rows", {"n": "size n", "step_size": "step size η"})] = "n",
    init: Annotated[str, Choice("", "start", _STARTS)] = "random",
    design: Annotated[str | Sampler, _DESIGN] = "gaussian",
    ratio: Annotated[float, Slider("m/n", "to replay", _RATIOS)] = 4.0,
    n: Annotated[int, Slider("n", "unknowns", _ROWS["n"].values)] = 32,
    step_size: Annotated[float, Slider("η", "for descent", _ROWS["step_size"].values)] = 0.1,
    trial: Annotated[int, Slider("", "run to replay", range(1, _MOST_TRIALS + 1))] = 1,
    trials: Annotated[int, Slider("", "runs per cell", decades(1, _MOST_TRIALS))] = 10,
    steps: Annotated[int, Slider("", "steps at most", decades(50, 2000))] = 600,
    seed: Seed = 0,
) -> Iterator[Any]:
    if rows == "step_size" and solver != _DESCENT:
        raise ValueError("Only gradient descent takes η here. Choose it, or rows of n.")
    chosen = Trial(solver, init, design, steps, seed, n, step_size, ratio, trial - 1)
    grid = yield from _grid_of(chosen, rows)
    endings = grid[..., :trials].copy()
    replays = yield from chosen.begin()
    for replay in replays:
        yield Snapshot(chosen, replay, rows, endings)
    yield BACKGROUND
    for row, column, batch in _batches(chosen, rows, grid[..., :trials]):
        runs = yield from _finish_all(batch)
        for each, run in zip(batch, runs, strict=True):
            # These data have no noise, so a run that rests short of the tolerance has stalled.
            status = "stalled" if run.status == "noise floor" else run.status
            grid[row, column, each.number] = status
        yield Snapshot(chosen, replay, rows, grid[..., :trials].copy())
    yield Snapshot(chosen, replay, rows, grid[..., :trials].copy())


def _batches(chosen: Trial, rows: str, endings: Array) -> Iterator[tuple[int, int, list[Trial]]]:
    """The trials that have no ending yet, with their cell, in groups that can run together.

    Each round visits every cell, so that the whole picture appears early and then sharpens. Where
    runs cannot be stacked, a round has one for each cell.
    """
    per_round, trials = (_ROUND if chosen.can_stack else 1), endings.shape[-1]
    for first in range(0, trials, per_round):
        numbers = range(first, min(first + per_round, trials))
        for row, column in np.ndindex(endings.shape[:2]):
            place: Params = {rows: _ROWS[rows].values[row], "ratio": _RATIOS[column]}
            cell = replace(chosen, **place)
            missing = [replace(cell, number=k) for k in numbers if not endings[row, column, k]]
            size = batch_size(cell.m, cell.n, cell.design == "complex-gaussian")
            for index in range(0, len(missing), size):
                yield row, column, missing[index : index + size]


def _finish_all(batch: list[Trial]) -> Work[list[Run]]:
    first = batch[0]
    if not first.can_stack:
        return [(yield from first.finish())]
    drawn = []
    for trial in batch:
        drawn.append((yield from trial.draw()))
        yield None
    data, starts = zip(*drawn, strict=True)
    work = descend_together(data, starts, first.step_size, first.steps, common.TOLERANCE)
    return (yield from work)


def _grid_of(chosen: Trial, rows: str) -> Work[Array]:
    """The endings known so far, so that choosing a run to replay does not start the grid again."""
    corner: Params = {rows: _ROWS[rows].values[0], "ratio": _RATIOS[-1], "number": 0}
    if chosen.solver != _DESCENT:
        corner["step_size"] = 0.0
    first = replace(chosen, **corner)
    key: tuple = (first,)
    if callable(chosen.solver) or callable(chosen.design):
        # A user's function may read a variable that has since changed, which one run will show.
        run = yield from first.finish()
        names = replace(first, solver=repr(first.solver), design=repr(first.design))
        key = (names, run.residual.tobytes())
    return _shared_grid(rows, key)


@lru_cache(maxsize=2 * (MOST_PINS + 1))
def _shared_grid(rows: str, key: tuple) -> Array:
    longest = max(map(len, theme.ENDINGS))
    return np.full((len(_ROWS[rows].values), len(_RATIOS), _MOST_TRIALS), "", f"U{longest}")


def draw(snapshot: Snapshot, t: int | None) -> Frame:
    chosen, replay, endings = snapshot.chosen, snapshot.replay, snapshot.endings
    y = _ROWS[snapshot.rows]
    row = round(y.position(getattr(chosen, snapshot.rows)))
    counts, solved = (endings != "").sum(axis=-1), (endings == "converged").sum(axis=-1)
    rate = np.divide(solved, counts, out=np.full(counts.shape, np.nan), where=counts > 0)
    across, up = np.arange(len(_RATIOS)), np.arange(len(y.values))
    limits = _limits(chosen.design)
    cells = [
        marks.heatmap(across, up, rate, theme.SUCCESS, (0, 1), "success rate", gap=1),
        marks.swatch("none solved", theme.SUCCESS[0]),
        marks.swatch("all solved", theme.SUCCESS[-1]),
        limits,
        _selection(snapshot),
    ]
    curve = [
        marks.band(across, *wilson_interval(solved[row], counts[row]), "95% interval"),
        limits,
        marks.line(across, rate[row], "solved", keep=True),
    ]
    at_row = f"at {y.title} = {y.values[row]:g}"
    # A stack leaves room for the runs to come, while the curve counts only those that have ended.
    stacked = (
        _SHARE if (endings[row] != "").all() else replace(_SHARE, title="share of planned runs")
    )
    now = cursor_at(t, replay.steps)
    panels = [
        Panel(
            "map", "Success", _COLUMNS, y, cells, hint="click a cell, and again for its next run"
        ),
        Panel("curve", "One row", _COLUMNS, _SHARE, curve, at_row),
        Panel("endings", "How runs ended", _COLUMNS, stacked, _stacks(endings[row]), at_row),
        _replay_panel(snapshot, now),
    ]
    tally = _tally(endings)
    return Frame(panels, tally, replay.steps, f"t = {now}", progress=tally)


def _is_on_grid(snapshot: Snapshot) -> bool:
    chosen, rows = snapshot.chosen, snapshot.rows
    return chosen.ratio in _RATIOS and getattr(chosen, rows) in _ROWS[rows].values


def _selection(snapshot: Snapshot) -> Trace:
    """A box round the replayed run's cell; a small one if a typed value lies between cells."""
    column = _COLUMNS.position(snapshot.chosen.ratio)
    row = _ROWS[snapshot.rows].position(getattr(snapshot.chosen, snapshot.rows))
    half = 0.5 if _is_on_grid(snapshot) else 0.1
    right, up = half * np.array([[-1, 1, 1, -1, -1], [-1, -1, 1, 1, -1]])
    return marks.line(column + right, row + up, "", theme.INK)


def _limits(design: str | Sampler) -> Trace:
    limits = _LIMITS[design] if isinstance(design, str) else ()
    name = f"limits {', '.join(map(str, limits))}" if limits else ""
    rules = [([x, x], [-marks.FAR, marks.FAR]) for x in _COLUMNS.position(limits)]
    return marks.curves(rules, name, theme.THEORY, width=2, dash="dash")


def _stacks(endings: Array) -> list[Trace]:
    """Each column's runs as a stack of cells, with like endings together."""
    trials = endings.shape[1]
    stacks = np.full_like(endings, "")
    for stack, column in zip(stacks, endings, strict=True):
        ordered = np.concatenate([column[column == ending] for ending in theme.ENDINGS])
        stack[: len(ordered)] = ordered
    heights = (np.arange(trials) + 0.5) / trials
    return marks.categories(range(len(_RATIOS)), heights, stacks.T, theme.ENDINGS, "ending", gap=3)


def _replay_panel(snapshot: Snapshot, t: int) -> Panel:
    chosen, replay, trials = snapshot.chosen, snapshot.replay, snapshot.endings.shape[-1]
    if not _is_on_grid(snapshot) or chosen.number >= trials:
        name = "a run that is not in the grid"
    elif chosen.number == 0:
        name = "the cell's first run"
    else:
        name = f"the cell's run {chosen.number + 1} of {trials}"
    panel = error_panel([Path.of_run(replay, name)], chosen.steps, t)
    step_size = f", η = {chosen.step_size:g}" if snapshot.rows == "step_size" else ""
    note = f"n = {chosen.n}, m/n = {chosen.ratio:g}{step_size}: {replay.status}"
    return replace(panel, key="replay", title="Replay", note=note)


def _tally(endings: Array) -> str:
    counts = {ending: np.count_nonzero(endings == ending) for ending in theme.ENDINGS}
    found = ", ".join(f"{count:,} {ending}" for ending, count in counts.items() if count)
    return f"{sum(counts.values()):,} of {endings.size:,} runs" + (f": {found}." if found else ".")


def _couple(params: Params, changes: Params) -> Params:
    implied: Params = {}
    if "trials" in changes:
        implied["trial"] = min(params["trial"], changes["trials"])
    if changes.get("rows") == "step_size":
        implied["solver"] = _DESCENT
    elif changes.get("solver", _DESCENT) != _DESCENT:
        implied["rows"] = "n"
    return implied


def _click(params: Params, x: float, y: float) -> Params:
    """Replay a cell's first run; or its next, if the cell is the chosen one."""
    rows = params["rows"]
    cell = {"ratio": _nearest(_COLUMNS, x), rows: _nearest(_ROWS[rows], y)}
    is_chosen = all(params[name] == value for name, value in cell.items())
    return cell | {"trial": params["trial"] % params["trials"] + 1 if is_chosen else 1}


def _nearest(axis: Axis, position: float) -> float:
    return axis.values[min(max(round(position), 0), len(axis.values) - 1)]


def _unused(params: Params) -> tuple[str, ...]:
    return () if params["solver"] == _DESCENT else ("step_size",)


VIEW = View(
    "phase-transition",
    "Phase transition",
    compute,
    draw,
    order=70,
    symbols=common.symbols("error", "residual", "seed")
    | {
        "m/n": "samples per unknown; the columns are not evenly spaced",
        "converged": "the residual fell below 1e-5; each run draws its own data",
        "not unique": "the run fits the data, but with so few samples other signals do too",
        "limits": "as n grows, the least m/n for any overlap, for unique recovery, and for the "
        "best known fast method (message passing)",
    }
    | solvers.SYMBOLS,
    presets={
        "Gradient descent": {},
        "The step size": {"rows": "step_size", "ratio": 10, "step_size": 0.3},
        "Amplitude flow": {"solver": "truncated-amplitude", "init": "optimal-spectral"},
        "Near the limits": {"solver": "recover", "ratio": 1.5},
    },
    couple=_couple,
    pointers={"map": _click},
    offline=("ratio", [1.0, 2.0, 3.0, 4.0, 6.0, 10.0]),
    unused=_unused,
    most=lambda params: {"trial": params["trials"]},
    selectors=lambda params: ("ratio", "trial", params["rows"], *_unused(params)),
)
