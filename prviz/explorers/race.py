"""Several solvers from one start, on the same data."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated

from prviz.base.arguments import Array
from prviz.core.driver import Solver, iterate
from prviz.core.run import Run
from prviz.core.starts import start
from prviz.explorers import common
from prviz.explorers.common import Samples, Seed
from prviz.explorers.panels import run_panels
from prviz.explorers.panels.run_panels import SOLVER_LABELS, Style
from prviz.figures.controls import Choice, Several, Slider, decades
from prviz.figures.frame import Axis, Frame, cursor_at
from prviz.figures.view import View
from prviz.retrieval.problem import Problem
from prviz.retrieval.solvers.registry import SOLVERS

_STARTS = {"random": "random", "spectral": "spectral", "optimal-spectral": "optimal spectral"}
_CLOCKS = {"passes": "passes", "steps": "steps"}
_NOISES = [0.0, *decades(0.001, 0.3)]


@dataclass(frozen=True)
class Snapshot:
    runs: dict[str, Run]
    styles: dict[str, Style]
    time: Axis


def compute(
    solvers: Annotated[tuple, Several("", "solvers", SOLVER_LABELS)] = (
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
    design: Annotated[str, Choice("", "design", common.DESIGNS)] = "gaussian",
    seed: Seed = 0,
    problem: Problem | None = None,
) -> Iterator[Snapshot]:
    if not solvers:
        raise ValueError("Tick at least one solver.")
    problem = problem or common.stored_problem(n, m, design, seed, noise)
    entrants, styles = _entrants(solvers)
    x0 = start(problem, init, seed)
    races = [_run(problem, solver, x0, budget, against, seed) for solver in entrants.values()]
    for runs in common.lockstep(races):
        yield Snapshot(dict(zip(entrants, runs, strict=True)), styles, Axis(against, 0, budget))


def _entrants(solvers: Sequence[str | Solver]) -> tuple[dict[str, Solver], dict[str, Style]]:
    """Each solver under its own label. A built-in one keeps its colour, whoever else is racing."""
    entrants, styles = {}, {}
    spare = [i for i, name in enumerate(SOLVERS) if name not in solvers] + [
        *range(10, 10 + len(solvers))
    ]
    for solver in solvers:
        if isinstance(solver, str):
            label, index, solver = (
                SOLVER_LABELS[solver],
                [*SOLVERS].index(solver),
                SOLVERS[solver](),
            )
        else:
            label, index = getattr(solver, "__name__", type(solver).__name__), spare.pop(0)
        while label in entrants:
            label += "′"
        entrants[label], styles[label] = solver, run_panels.style(index)
    return entrants, styles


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
    runs, styles, time = snapshot.runs, snapshot.styles, snapshot.time
    finish = run_panels.finish_panel(runs, styles, time)
    if next(iter(runs.values())).problem.x_true is None:
        panels = [run_panels.history_panel(runs, styles, "residual", time, t), finish]
        caveat = " The error and the paths need x_true."
    else:
        errors = run_panels.history_panel(runs, styles, "error", time, t)
        panels, caveat = [errors, run_panels.path_panel(runs, styles, time.title, t), finish], ""
    last = int(time.high)
    return Frame(panels, _result(snapshot) + caveat, last, f"{cursor_at(t, last)} {time.title}")


def _result(snapshot: Snapshot) -> str:
    unit, runs = snapshot.time.title, snapshot.runs
    if any(run.status == "running" for run in runs.values()):
        return "Running…"
    done = {name: run for name, run in runs.items() if run.status in ("converged", "noise floor")}
    if not done:
        return f"No solver finished within {snapshot.time.high:,.0f} {unit}."
    work, name = min((run_panels.clock(run, unit)[-1], name) for name, run in done.items())
    return (
        f"{len(done)} of {len(runs)} finished, and “{name}” was first, after {work:.0f} {unit}. "
        "The cost of the shared start is not counted."
    )


VIEW = View(
    "race",
    "Race",
    compute,
    draw,
    order=6,
    symbols=common.symbols("x♮", "α", "β", "error", "residual", "seed")
    | {"pass": "one product with A and one with its transpose: the cost of a gradient"}
    | {"noise": "the norm of the Gaussian noise in y, relative to that of y"}
    | run_panels.SOLVER_SYMBOLS,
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
)
