"""Several solvers from one start, on the same data."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, NamedTuple

import numpy as np

from prviz.base.arguments import Array
from prviz.core.driver import Solver, iterate
from prviz.core.run import Run
from prviz.core.starts import start_in_steps
from prviz.explorers import common, problems
from prviz.explorers.common import Samples, Seed
from prviz.explorers.panels.runs import Entry, history_panel, paths_panel
from prviz.explorers.solvers import LABELS, SYMBOLS, as_solver, label_of
from prviz.figures import marks, theme
from prviz.figures.controls import Choice, Named, Several, Slider, decades
from prviz.figures.frame import Axis, Frame, Panel, cursor_at
from prviz.figures.view import Params, View
from prviz.retrieval.operators.designs import Sampler
from prviz.retrieval.problem import Problem
from prviz.retrieval.solvers.registry import SOLVERS

_STARTS = {"random": "random", "spectral": "spectral", "optimal-spectral": "optimal spectral"}
_CLOCKS = {"passes": "passes", "steps": "steps"}
_NOISES = [0.0, *decades(0.001, 0.3)]
_DESIGN = Choice("", "design", common.DESIGNS, takes_own=True)
_ON_THE_FLOOR = 1.1  # a curve has reached its floor once it is within this factor of it
_LEVEL_SHARE = 0.25  # of an unfinished run, that must follow for that floor to be believed
_NOISE_MARGIN = 2.5  # times the noise: the residual of a solver that fits amplitudes on its floor
_CLEARLY_LOWER = 0.8  # times the winner's floor


@dataclass(frozen=True)
class Snapshot:
    entries: list[Entry]
    time: Axis


class Finish(NamedTuple):
    """The work after which a run converged, or reached a `floor` that noise sets."""

    work: float
    floor: float | None = None


def compute(
    solvers: Annotated[tuple, Several("", "solvers", LABELS)] = (
        "gradient-descent",
        "momentum",
        "conjugate-gradient",
        "truncated-amplitude",
    ),
    n: Annotated[int, Slider("n", "unknowns", decades(2, 1000))] = 100,
    m: Samples = 800,
    noise: Annotated[float, Slider("", "noise", _NOISES)] = 0.0,
    budget: Annotated[int, Slider("", "budget", decades(10, 5000))] = 250,
    against: Annotated[str, Choice("", "count in", _CLOCKS)] = "passes",
    init: Annotated[str, Choice("", "start", _STARTS)] = "random",
    design: Annotated[str | Sampler, _DESIGN] = "gaussian",
    seed: Seed = 0,
    problem: Problem | None = None,
) -> Iterator[Snapshot | None]:
    if not solvers:
        raise ValueError("Tick at least one solver.")
    if problem is None:
        problem = yield from problems.stored_problem(n, m, design, seed, noise)
    entrants = _entrants(solvers)
    colours = _colours(list(entrants.values()))
    x0 = yield from start_in_steps(problem, init, seed)
    races = [_run(problem, solver, x0, budget, against, seed) for solver in entrants.values()]
    for runs in common.lockstep(races):
        if runs is None:
            yield None
        else:
            entries = [
                Entry(*entry, against) for entry in zip(entrants, colours, runs, strict=True)
            ]
            yield Snapshot(entries, Axis(against, 0, budget))


def _entrants(choices: Sequence[str | Solver | Named]) -> dict[str, Solver]:
    """Each solver under a label of its own."""
    entrants = {}
    for choice in choices:
        solver = as_solver(choice.item if isinstance(choice, Named) else choice)
        label = choice.label if isinstance(choice, Named) else label_of(solver)
        while label in entrants:
            label += "′"
        entrants[label] = solver
    return entrants


def _colours(solvers: Sequence[Solver]) -> list[str]:
    """Each solver's own colour. One that has none, or comes second to it, borrows an unused one."""
    declared = [getattr(solver, "colour", None) for solver in solvers]
    unused = [solver.colour for solver in SOLVERS.values() if solver.colour not in declared]
    spare = itertools.cycle([*unused, *theme.SPARE])
    colours: list[str] = []
    for colour in declared:
        colours.append(next(spare) if colour is None or colour in colours else colour)
    return colours


def _run(
    problem: Problem, solver: Solver, x0: Array, budget: int, against: str, seed: int
) -> Iterator[Run]:
    steps = budget if against == "steps" else 4 * budget  # a step may cost under one pass
    for run in iterate(problem, solver, x0, steps, common.TOLERANCE, seed):
        if against == "passes" and run.histories["passes"][-1] > budget:
            yield replace(run, status="out of steps")
            return
        yield run


def draw(snapshot: Snapshot, t: int | None) -> Frame:
    entries, time = snapshot.entries, snapshot.time
    finishes = {entry.label: _finish(entry, time.high) for entry in entries}
    quantity = _quantity(entries[0].run)
    panels = [history_panel(entries, quantity, time, t)]
    caveat = "The error and the paths need x_true."
    if quantity == "error":
        panels.append(paths_panel(entries, t))
        caveat = ""
    panels.append(_finish_panel(entries, finishes, time))
    finished = {label: finish for label, finish in finishes.items() if finish}
    progress = f"{len(finished)} of {len(entries)} had finished."
    is_running = any(entry.run.status == "running" for entry in entries)
    message = "Running…" if is_running else common.sentences(_result(snapshot, finished), caveat)
    last = int(time.high)
    return Frame(panels, message, last, f"{cursor_at(t, last)} {time.title}", progress=progress)


def _quantity(run: Run) -> str:
    return "residual" if run.problem.x_true is None else "error"


def _finish(entry: Entry, budget: float) -> Finish | None:
    """When a run recovered the signal, as its curve shows; None if it did not."""
    run = entry.run
    if run.status == "converged":
        return Finish(entry.work[-1])
    if run.status not in ("noise floor", "out of steps"):
        return None
    # A solver stops some time after its curve levels off, so its last step is not its finish.
    curve = getattr(run, _quantity(run))
    best = run.residual.argmin()
    reached = int(np.argmax(curve <= _ON_THE_FLOOR * curve[best]))
    if max(curve[best], curve[-1]) > common.FAILED_ERROR or entry.work[reached] > budget:
        return None
    if run.status == "out of steps":
        is_level = reached <= (1 - _LEVEL_SHARE) * run.steps
        noise = run.problem.noise if isinstance(run.problem, Problem) else None
        is_explained = noise and run.residual[best] <= _NOISE_MARGIN * noise
        if not (is_level and is_explained):
            return None
    return Finish(entry.work[reached], curve[best])


def _finish_panel(
    entries: Sequence[Entry], finishes: dict[str, Finish | None], time: Axis
) -> Panel:
    """A bar for each run, as long as its work, with how it ended."""
    traces = []
    for row, entry in enumerate(entries):
        finish, name = finishes[entry.label], marks.plain(entry.label)
        end = finish.work if finish else min(entry.work[-1], time.high)
        bar = marks.line([0, end], [-row, -row], name, entry.colour, width=8 if finish else 2)
        text = f" {name}: {_ending(entry, finish)}"
        traces.append(marks.unlisted(bar))
        traces.append(marks.labels(end + 0.01 * time.high, -row, [text], "middle right"))
    ticks = {place: f"{place:g}" for place in np.linspace(0, time.high, 3)}
    x = replace(time, high=2.5 * time.high, ticks=ticks)  # with room for the text
    y = Axis("", 0.4 - max(len(entries), 4), 0.6, ticks={1: ""})
    has_floors = any(finish and finish.floor for finish in finishes.values())
    note = f"{time.title} to {'reach the floor' if has_floors else 'converge'}"
    return Panel("finish", "How each ended", x, y, traces, note)


def _ending(entry: Entry, finish: Finish | None) -> str:
    if finish:
        return f"{finish.work:.0f}" + (f", at {finish.floor:.2g}" if finish.floor else "")
    if entry.run.status == "noise floor":
        return "far from x♮" if _quantity(entry.run) == "error" else "a poor fit"
    return f"out of {entry.against}" if entry.run.status == "out of steps" else entry.run.status


def _result(snapshot: Snapshot, finished: dict[str, Finish]) -> str:
    unit, count = snapshot.time.title, len(snapshot.entries)
    quantity = _quantity(snapshot.entries[0].run)
    if not finished:
        closest = min(getattr(entry.run, quantity)[-1] for entry in snapshot.entries)
        return (
            f"No solver finished within {snapshot.time.high:,.0f} {unit}: "
            f"the lowest final {quantity} is {closest:.2g}."
        )
    work = min(round(finish.work) for finish in finished.values())
    winners = [label for label, finish in finished.items() if round(finish.work) == work]
    names = " and ".join(f"“{label}”" for label in winners)
    first = f"{names} {'was' if len(winners) == 1 else 'were'} first"
    floors = {label: finish.floor for label, finish in finished.items() if finish.floor}
    lower = ""
    if winners[0] in floors:
        first += " to the noise floor"
        lowest = min(floors, key=lambda label: float(f"{floors[label]:.2g}"))  # as it is shown
        if floors[lowest] < _CLEARLY_LOWER * min(floors.get(label, 0) for label in winners):
            lower = f"“{lowest}” got lower, to {floors[lowest]:.2g}."
    return common.sentences(
        f"{len(finished)} of {count} finished, and {first}, after {work} {unit}.",
        lower,
        "The cost of the shared start is not counted.",
    )


def _unused(params: Params) -> tuple[str, ...]:
    return () if params["problem"] is None else ("n", "m", "noise", "design")


VIEW = View(
    "race",
    "Race",
    compute,
    draw,
    order=60,
    symbols=common.symbols("x♮", "α", "β", "error", "residual", "seed")
    | {
        "pass": "one product with A and one with its transpose: the cost of a gradient",
        "noise": "the norm of the Gaussian noise in y, relative to that of y",
        "floor": "the error that noise leaves a solver. It finishes once within a tenth of that, "
        f"unless the error is above {common.FAILED_ERROR}",
    }
    | SYMBOLS,
    presets={
        "Everyone, from a spectral start": {"solvers": [*SOLVERS], "init": "optimal-spectral"},
        "Steps flatter the costly": {
            "solvers": ["gradient-descent", "alternating", "conjugate-gradient"],
            "m": 1500,
            "against": "steps",
        },
        "Few samples": {
            "solvers": ["gradient-descent", "truncated-amplitude", "kaczmarz", "recover"],
            "m": 250,
            "budget": 600,
        },
        "Noisy data": {"noise": 0.05},
        "Complex data": {"design": "complex-gaussian", "budget": 400},
    },
    couple=common.keep_sampling_ratio,
    offline=("m", [250, 400, 600, 800, 1500, 4000]),
    unused=_unused,
    most=problems.largest_stored,
)
