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
from prviz.explorers import common
from prviz.explorers.common import Samples, Seed, Steps, StepSize, Unknowns
from prviz.explorers.panels import population_panels, state_plane
from prviz.figures import marks, theme
from prviz.figures.controls import Choice, Slider, evenly
from prviz.figures.frame import Axis, Frame, Panel, cursor_at
from prviz.figures.view import View
from prviz.theory.perturbed import fresh_step
from prviz.theory.population import walk

_KINDS = {"adverse": "adverse", "random": "random", "favourable": "favourable"}
_DATA = {"reused": "reused, as usual", "fresh": "fresh each step", "none": "population only"}
_PERTURBED = theme.INK
_NO_PATH = theory.States(np.empty(0), np.empty(0))


@dataclass(frozen=True)
class Snapshot:
    population: theory.States
    perturbed: theory.States
    size: float
    step_size: float
    data: str
    finite: Run | theory.States | None = None


def compute(
    n: Unknowns = 1000,
    m: Samples = 10_000,
    step_size: StepSize = 0.1,
    perturbation: Annotated[float, Slider("", "perturbation size", evenly(0.0, 1.5, 0.05))] = 0.3,
    kind: Annotated[str, Choice("", "its kind", _KINDS)] = "adverse",
    data: Annotated[str, Choice("", "samples", _DATA)] = "reused",
    steps: Steps = 100,
    seed: Seed = 0,
) -> Iterator[Snapshot]:
    start = population_panels.typical_start(n)
    population = theory.state_evolution(*start, step_size, steps)
    perturbed = theory.perturbed_state_evolution(*start, perturbation, step_size, steps, kind, seed)
    snapshot = Snapshot(population, perturbed, perturbation, step_size, data)
    yield snapshot
    if data == "fresh":
        points = np.empty((2, steps + 1))
        for step, point in enumerate(walk(fresh_step(n, m, step_size, seed), *start, steps)):
            points[:, step] = point
            yield replace(snapshot, finite=theory.States(*points[:, : step + 1]))
    elif data == "reused":
        problem = common.throwaway_problem(n, m, seed)
        for run in iterate(problem, GradientDescent(step_size), StartAt(*start), steps, 0, seed):
            yield replace(snapshot, finite=run)


def draw(snapshot: Snapshot, t: int | None) -> Frame:
    population, perturbed = snapshot.population, snapshot.perturbed if snapshot.size else _NO_PATH
    label = "perturbed" if snapshot.size else ""
    last = len(population.alpha) - 1
    now = cursor_at(t, last)
    finite = snapshot.finite or _NO_PATH
    finite = theory.States(finite.alpha, finite.beta)
    alone = snapshot.data == "none"  # then it is the population that a pin keeps
    name = "" if alone else f"{snapshot.data} samples"
    paths = [
        marks.line(np.abs(perturbed.alpha), perturbed.beta, label, _PERTURBED, dash="dot"),
        marks.line(
            np.abs(population.alpha),
            population.beta,
            "population",
            theme.THEORY,
            dash="dash",
            keep=alone,
        ),
        marks.direction_arrows(np.abs(population.alpha), population.beta, theme.THEORY),
        marks.line(np.abs(finite.alpha), finite.beta, name, keep=not alone),
        marks.dots(abs(population.alpha[now]), population.beta[now], colour=theme.THEORY, size=14),
        marks.dots(np.abs(finite.alpha[now : now + 1]), finite.beta[now : now + 1], size=14),
    ]
    ratios = [
        marks.line(
            None,
            theory.signal_ratio(perturbed.alpha, perturbed.beta),
            label,
            _PERTURBED,
            dash="dot",
        ),
        marks.line(None, theory.signal_ratio(finite.alpha, finite.beta), name, keep=not alone),
        marks.upright(t),
    ]
    panels = [
        state_plane.plane_panel("path", "The path", paths),
        population_panels.ratio_panel(population, ratios, keep=alone),
        population_panels.sizes_panel(population, t),
        _perturbation_panel(snapshot, finite, last, t),
    ]
    return Frame(panels, _summary(snapshot, finite), last, f"t = {now}")


def _perturbation_panel(
    snapshot: Snapshot, finite: theory.States, last: int, t: int | None
) -> Panel:
    measured = theory.perturbations(finite.alpha, finite.beta, snapshot.step_size)
    traces = [
        marks.level(snapshot.size, "the slider's size", _PERTURBED),
        marks.line(
            None, np.abs(measured.zeta), "|ζ|, on α", theme.SIGNAL, keep=snapshot.data != "none"
        ),
        marks.line(None, np.abs(measured.rho), "|ρ|, on β", theme.REST, dash="dash"),
        marks.upright(t),
    ]
    y = Axis("size", 1e-3, 10, log=True)
    return Panel("perturbations", "What the samples add", common.time_axis(last), y, traces)


def _summary(snapshot: Snapshot, finite: theory.States) -> str:
    paths = {"population": snapshot.population}
    if snapshot.size:
        paths["perturbed"] = snapshot.perturbed
    if snapshot.data != "none":
        paths[f"{snapshot.data} samples"] = finite
    parts = [f"{name} {_progress(path)}" for name, path in paths.items()]
    caveat = common.caveat(snapshot.finite.problem) if isinstance(snapshot.finite, Run) else ""
    return f"The end of Stage 1: {'; '.join(parts)}.{caveat}"


def _progress(path: theory.States) -> str:
    if not (np.abs(path.alpha) + path.beta < 10).all():
        return "diverged"
    end = theory.stage_times(path.alpha, path.beta).t_gamma
    return "not reached" if end is None else f"at step {end}"


VIEW = View(
    "population",
    "Population",
    compute,
    draw,
    order=3,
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
)
