"""The state evolution: exact, perturbed, and as finite samples approach it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from prviz import theory
from prviz.core.descent import GradientDescent
from prviz.core.driver import iterate
from prviz.core.run import Run
from prviz.core.starts import StartAt
from prviz.explorers import common, problems
from prviz.explorers.common import Samples, Seed, Steps, StepSize, Unknowns
from prviz.explorers.panels import POPULATION, Path, plane_panel, ratio_panel, time_axis
from prviz.explorers.panels.paths import stage_one_span
from prviz.figures import marks, theme
from prviz.figures.controls import Choice, Slider, evenly
from prviz.figures.frame import Axis, Frame, Panel, cursor_at
from prviz.figures.view import Params, View
from prviz.theory.perturbed import fresh_step
from prviz.theory.population import walk

_KINDS = {"adverse": "adverse", "random": "random", "favourable": "favourable"}
_DATA = {"reused": "reused, as usual", "fresh": "fresh each step", "none": "population only"}
_NO_PATH = theory.States(np.empty(0), np.empty(0))
_DIVERGED = 10  # a size of α and β from which no path returns
_ROUNDING = 1e-12  # a β below which its growth rate measures only rounding


@dataclass(frozen=True)
class Snapshot:
    population: theory.States
    perturbed: theory.States
    perturbation: float
    step_size: float
    data: str
    finite: Run | theory.States | None = None
    caveat: str = ""


def compute(
    n: Unknowns = 1000,
    m: Samples = 10_000,
    step_size: StepSize = 0.1,
    perturbation: Annotated[float, Slider("", "perturbation size", evenly(0.0, 1.5, 0.05))] = 0.3,
    kind: Annotated[str, Choice("", "its kind", _KINDS)] = "adverse",
    data: Annotated[str, Choice("", "samples", _DATA)] = "reused",
    steps: Steps = 100,
    seed: Seed = 0,
) -> Iterator[Snapshot | None]:
    start = typical_start(n)
    population = theory.state_evolution(*start, step_size, steps)
    yield None
    perturbed = theory.perturbed_state_evolution(*start, perturbation, step_size, steps, kind, seed)
    snapshot = Snapshot(population, perturbed, perturbation, step_size, data)
    yield snapshot
    if data == "fresh":
        points = np.empty((2, steps + 1))
        for step, point in enumerate(walk(fresh_step(n, m, step_size, seed), *start, steps)):
            points[:, step] = point
            yield replace(snapshot, finite=theory.States(*points[:, : step + 1]))
    elif data == "reused":
        problem = yield from problems.single_use_problem(n, m, seed)
        for run in iterate(problem, GradientDescent(step_size), StartAt(*start), steps, 0, seed):
            yield replace(snapshot, finite=run, caveat=common.caveat(problem))


def typical_start(n: int) -> tuple[float, float]:
    """The (α₀, β₀) of a unit start with the root-mean-square overlap of a random one."""
    return n**-0.5, (1 - 1 / n) ** 0.5


def draw(snapshot: Snapshot, t: int | None) -> Frame:
    last = len(snapshot.population.alpha) - 1
    now = cursor_at(t, last)
    has_samples = snapshot.data != "none"
    population = replace(Path.of_theory(snapshot.population), keep=not has_samples)
    finite = Path.of_run(snapshot.finite or _NO_PATH, f"{snapshot.data} samples")
    paths = [population]
    if snapshot.perturbation:
        alpha, beta = snapshot.perturbed.alpha, snapshot.perturbed.beta
        paths.append(Path(alpha, beta, "perturbed", theme.INK, "dot"))
    if has_samples:
        paths.append(finite)
    dot = marks.dots(abs(population.alpha[now]), population.beta[now], colour=theme.THEORY, size=14)
    panels = [
        plane_panel(paths, POPULATION, now, [dot]),
        ratio_panel(paths, last, t),
        sizes_panel(population, t),
    ]
    if has_samples:
        panels.append(_perturbation_panel(snapshot, finite, last, t))
    ends = "; ".join(f"{path.name} {_stage_one_end(path)}" for path in paths)
    message = common.sentences(f"The end of Stage 1: {ends}.", snapshot.caveat)
    return Frame(panels, message, last, f"t = {now}", progress=message)


def sizes_panel(population: theory.States, t: int | None = None) -> Panel:
    """Figure 4(b): the population's |α| and β against time."""
    t_gamma = theory.stage_times(population.alpha, population.beta).t_gamma
    traces = [
        stage_one_span(population, t_gamma),
        marks.line(None, np.abs(population.alpha), "|α|", theme.SIGNAL),
        marks.line(None, population.beta, "β", theme.REST, dash="dash"),
        marks.upright(t),
    ]
    note = "Stage 1 has not ended" if t_gamma is None else f"T<sub>γ</sub> = {t_gamma}"
    x, y = time_axis(len(population.alpha) - 1), Axis("size", 1e-4, 3, log=True)
    return Panel("sizes", "The population's α and β", x, y, traces, note)


def _perturbation_panel(snapshot: Snapshot, finite: Path, last: int, t: int | None) -> Panel:
    measured = theory.perturbations(finite.alpha, finite.beta, snapshot.step_size)
    rho = np.where(finite.beta[1:] > _ROUNDING, measured.rho, np.nan)
    size = snapshot.perturbation
    traces = [
        marks.level(size, "the slider's size" if size else "", theme.INK),
        marks.line(None, np.abs(measured.zeta), "|ζ|, on α", theme.SIGNAL, keep=True),
        marks.line(None, np.abs(rho), "|ρ|, on β", theme.REST, dash="dash"),
        marks.upright(t),
    ]
    y = Axis("size", 1e-3, 10, log=True)
    return Panel("perturbations", "What the samples add", time_axis(last), y, traces)


def _stage_one_end(path: Path) -> str:
    if not (np.abs(path.alpha) + path.beta < _DIVERGED).all():
        return "diverged"
    end = theory.stage_times(path.alpha, path.beta).t_gamma
    if end is None:
        return f"not reached by step {max(len(path.alpha) - 1, 0):,}"
    if not theory.in_stage_two(path.alpha[end:], path.beta[end:]).all():
        return f"at step {end}, but it leaves again"
    return f"at step {end}"


def _unused(params: Params) -> list[str]:
    unused = [] if params["perturbation"] else ["kind"]
    if params["data"] == "none":
        is_random = params["perturbation"] and params["kind"] == "random"
        unused += ["m"] if is_random else ["m", "seed"]
    return unused


VIEW = View(
    "population",
    "Population",
    compute,
    draw,
    order=30,
    symbols=common.SYMBOLS
    | {
        "start": "every path starts at α₀ = 1/√n, on the unit circle",
        "ζ, ρ": "the extra growth rates of α and β: α′ = (1 + 3η(1 − α² − β²) + ηζ)α, and so for β",
        "perturbed": "the population, with ζ and ρ up to the slider's size. Adverse ones slow α/β",
        "fresh": "m new samples at every step, so that they are independent of the iterate",
    },
    presets={
        "Figure 4": {"data": "none", "perturbation": 0},
        "Figure 3(b)": {
            "data": "none",
            "perturbation": 0,
            "steps": 600,
            "pins": [{"step_size": 0.05}, {"step_size": 0.01}],
        },
        "Closing in as m grows": {
            "n": 200,
            "m": 100_000,
            "steps": 60,
            "pins": [{"m": 1500}, {"m": 6000}],
        },
        "Fresh against reused": {"data": "fresh", "pins": [{"data": "reused"}]},
        "Perturbed too much": {"perturbation": 1.1},
    },
    couple=common.keep_sampling_ratio,
    offline=("m", [6000, 10_000, 20_000, 50_000, 200_000]),
    unused=_unused,
)
