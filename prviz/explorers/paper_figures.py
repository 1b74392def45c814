"""The paper's nine figures, computed at its settings."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from prviz import theory
from prviz.base.arguments import whole_number
from prviz.core.descent import GradientDescent
from prviz.core.driver import solve
from prviz.core.starts import start
from prviz.explorers import common, leave_one_out, population, stages
from prviz.explorers.panels import (
    POPULATION,
    Path,
    error_panel,
    plane_panel,
    ratio_panel,
    region,
    time_axis,
)
from prviz.figures import theme
from prviz.figures.frame import Frame, Panel
from prviz.figures.static import to_figure
from prviz.retrieval.operators.designs import fastest_gaussian
from prviz.retrieval.problem import Problem

if TYPE_CHECKING:
    import plotly.graph_objects as go

_N, _M, _STEP_SIZE, _STEPS = 1000, 10_000, 0.1, 200
_SETTING = "m = 10n and η = 0.1."


def paper(k: int, seed: int = common.TYPICAL_SEED) -> "go.Figure":
    """Figure k, from 1 to 9, of Chen, Chi, Fan and Ma, for the random draw that `seed` gives.

    >>> figure = paper(4, seed=0)
    """
    k = whole_number("k", k, most=len(_FIGURES))
    frame = _FIGURES[k - 1](whole_number("seed", seed, least=0))
    # A figure has no time cursor, whose traces are then empty.
    panels = [replace(p, traces=[t for t in p.traces if len(t["x"])]) for p in frame.panels]
    if len(panels) > 1:
        panels = [replace(p, title=f"({'ab'[i]}) {p.title}") for i, p in enumerate(panels)]
    caption = f"{frame.message} Seed {seed}; runs vary."
    return to_figure(Frame(panels, caption), f"Figure {k}")


def _five_sizes(seed: int) -> list[Path]:
    runs = deque(stages.runs_by_size(_N, _M / _N, _STEP_SIZE, _STEPS, seed), maxlen=1)[0]
    assert runs is not None
    return stages.paths_by_size(runs)


def _problem(seed: int) -> Problem:
    return Problem.synthetic(_N, _M, fastest_gaussian(_N, _M), seed=seed)


def _path(
    problem: Problem, seed: int, step_size: float = _STEP_SIZE, tol: float = 0
) -> theory.States:
    steps = round(_STEPS * _STEP_SIZE / step_size)
    run = solve(problem, GradientDescent(step_size), "random", steps, tol, seed)
    return theory.States(run.alpha, run.beta)


def _errors(seed: int) -> Frame:
    panel = error_panel(_five_sizes(seed), _STEPS)
    return Frame([panel], f"Gradient descent from a random start, with {_SETTING}")


def _signal(seed: int) -> Frame:
    paths = _five_sizes(seed)
    panels = [
        ratio_panel(paths, _STEPS),
        stages.error_and_signal_panel(paths, _STEPS),
    ]
    return Frame(panels, f"The signal grows while the error is still flat; {_SETTING}")


def _paths(seed: int) -> Frame:
    problem = _problem(seed)
    finite, infinite = [], []
    # The paths nearly coincide, so the later ones are thinner.
    for step_size, colour, width in zip((0.01, 0.05, 0.1), theme.SERIES, (8, 4.5, 2), strict=False):
        path = _path(problem, seed, step_size, tol=5e-3)
        limit = theory.state_evolution(path.alpha[0], path.beta[0], step_size, len(path.alpha))
        styled = Path(path.alpha, path.beta, f"η = {step_size}", colour, width=width, keep=True)
        finite.append(styled)
        infinite.append(replace(styled, alpha=limit.alpha, beta=limit.beta))
    panels = [
        replace(plane_panel(finite, POPULATION), title="m = 10n"),
        replace(plane_panel(infinite, POPULATION), title="m = ∞"),
    ]
    return Frame(panels, "The path of (α, β) for n = 1000, from one start.")


def _population(seed: int) -> Frame:
    path = solve(_problem(seed), max_steps=0, seed=seed)
    states = theory.state_evolution(abs(path.alpha[0]), path.beta[0], _STEP_SIZE, 80)
    panels = [ratio_panel([Path.of_theory(states)], 80), population.sizes_panel(states)]
    return Frame(panels, "The state evolution from a Gaussian start, with n = 1000 and η = 0.1.")


def _region(seed: int) -> Frame:
    problem = Problem.synthetic(2, 20, seed=seed)
    traces = region.backdrop(problem, theory.Plane.from_problem(problem).region)
    axes = region.ALONG, region.ACROSS
    panel = Panel("region", "Near-independence", *axes, traces, equal_aspect=True)
    return Frame([panel], "Where the fluctuation along x♮ is small, for n = 2 and m = 20.")


def _designs(seed: int) -> Frame:
    panel = leave_one_out.design_panel(Problem.synthetic(4, 7, seed=seed), 3, seed)
    return Frame(
        [panel], "The data of the four sequences, for a design with n = 4, m = 7 and ℓ = 4."
    )


def _gaps(seed: int) -> Frame:
    problem = Problem.synthetic(_N, _M, seed=seed)
    gaps = theory.auxiliary_sequences(
        problem, start(problem, seed=seed), None, _STEP_SIZE, _STEPS, seed
    )
    end = min(theory.stage_times(gaps.alpha, gaps.beta).t_gamma or _STEPS, _STEPS - 1)
    times = {
        "Stage 1": time_axis(end),
        "Stage 2": replace(time_axis(_STEPS), low=end),
    }
    panels = [
        replace(leave_one_out.gap_panel(gaps, time), title=name) for name, time in times.items()
    ]
    return Frame(panels, f"n = 1000, {_SETTING} {leave_one_out.gap_sentence(gaps)}")


def _rademacher(seed: int) -> Frame:
    path = _path(Problem.synthetic(_N, _M, "rademacher", seed=seed), seed)
    panel = error_panel(stages.paths_by_size({_N: path}), _STEPS)
    return Frame(
        [panel], f"Sampling vectors with entries ±1, which the theory leaves out; {_SETTING}"
    )


def _substages(seed: int) -> Frame:
    path = _path(_problem(seed), seed)
    limit = theory.state_evolution(path.alpha[0], path.beta[0], _STEP_SIZE, _STEPS)
    panels = [
        replace(stages.substage_panel(states, _STEP_SIZE, _STEPS), title=title)
        for title, states in {"m = ∞": limit, "m = 10n": path}.items()
    ]
    caption = (
        "Substages for n = 1000, η = 0.1, γ = 0.5 and c₄ = 0.2. "
        "They come in the proof's order only at a larger m/n."
    )
    return Frame(panels, caption)


_FIGURES: tuple[Callable[[int], Frame], ...] = (
    _errors,
    _signal,
    _paths,
    _population,
    _region,
    _designs,
    _gaps,
    _rademacher,
    _substages,
)
