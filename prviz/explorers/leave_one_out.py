"""The proof's auxiliary sequences, and the quantities that they control."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from prviz import theory
from prviz.base.arguments import Array
from prviz.core.descent import GradientDescent
from prviz.core.driver import iterate
from prviz.core.run import Run
from prviz.core.starts import start
from prviz.explorers import common
from prviz.explorers.common import Seed, Steps, StepSize
from prviz.explorers.panels import auxiliary_panels
from prviz.figures import marks, theme
from prviz.figures.controls import Slider, decades
from prviz.figures.frame import Axis, Frame, Panel, cursor_at
from prviz.figures.view import Params, View

_MOST_SAMPLES = 20_000


@dataclass(frozen=True)
class Snapshot:
    gaps: theory.Gaps  # the chosen l comes first
    run: Run
    design: tuple[Array, Array, int]
    steps: int


def compute(
    n: Annotated[int, Slider("n", "unknowns", decades(2, 1000))] = 100,
    m: Annotated[int, Slider("m", "samples", decades(1, _MOST_SAMPLES))] = 2000,
    left_out: Annotated[
        int, Slider("ℓ", "sample left out", [*range(1, 20), *decades(20, _MOST_SAMPLES)])
    ] = 4,
    step_size: StepSize = 0.1,
    steps: Steps = 100,
    seed: Seed = 0,
) -> Iterator[Snapshot]:
    if left_out > m:
        raise ValueError(f"There is no sample {left_out:,} among {m:,}. Lower ℓ, or raise m.")
    index = left_out - 1
    problem = common.sampled_problem(n, m, "gaussian", seed)
    x0 = start(problem, "random", seed)
    samples = [index, *(range(m) if m <= 100 else theory.influential_samples(problem, x0))]
    design = auxiliary_panels.design_corner(problem, index, seed)
    record = {"terms": theory.fluctuation_terms, "incoherence": theory.incoherence}
    runs = iterate(problem, GradientDescent(step_size), x0, steps, tol=0, record=record)
    run = next(runs)
    for gaps in theory.iterate_auxiliary(problem, x0, samples, step_size, steps, seed):
        yield Snapshot(gaps, run, design, steps)
        run = next(runs, run)


def draw(snapshot: Snapshot, t: int | None) -> Frame:
    gaps, run = snapshot.gaps, snapshot.run
    time, cursor = common.time_axis(snapshot.steps), marks.upright(t)
    index = int(gaps.leave_out[0])
    own = marks.line(None, gaps.leave_one_out[:, 0], f"ℓ = {index + 1}", theme.INK, width=1.5)
    terms = [
        marks.line(None, np.abs(term), f"|I{digit}|", colour, width=2)
        for term, digit, colour in zip(
            run.history("terms").T, "₁₂₃₄", theme.SERIES[4:], strict=False
        )
    ]
    allowed = marks.line(None, np.abs(run.alpha) / 5, "|α|/5", theme.SIGNAL, dash="dot")
    sizes = Axis("size", 1e-5, 4, log=True)
    panels = [
        auxiliary_panels.design_panel(*snapshot.design, index),
        auxiliary_panels.gap_panel(gaps, time, [own, cursor]),
        Panel(
            "terms",
            "The parts of r₁",
            time,
            sizes,
            [*terms, allowed, cursor],
            "r₁ = −I₁ − I₂ + I₃ + I₄",
        ),
        _incoherence_panel(run, time, t),
    ]
    return Frame(
        panels, auxiliary_panels.gap_sentence(gaps), gaps.steps, f"t = {cursor_at(t, gaps.steps)}"
    )


def _incoherence_panel(run: Run, time: Axis, t: int | None) -> Panel:
    n, m = run.problem.n, run.problem.m
    traces = [
        marks.level(math.sqrt(n), "x along an aᵢ: √n"),
        marks.level(math.sqrt(2 * math.log(m)), "independent x: √(2 log m)", theme.THEORY, "dash"),
        marks.line(None, run.history("incoherence"), "this run", keep=True),
        marks.upright(t),
    ]
    y = Axis("max |aᵢᵀx| / ‖x‖", 0, max(12, 1.1 * math.sqrt(n)))
    return Panel("incoherence", "Incoherence", time, y, traces)


def _couple(params: Params, changes: Params) -> Params:
    m = min((params | common.keep_sampling_ratio(params, changes) | changes)["m"], _MOST_SAMPLES)
    return {"m": m, "left_out": min(params["left_out"], m)}


VIEW = View(
    "leave-one-out",
    "Leave one out",
    compute,
    draw,
    order=5,
    symbols=common.symbols("x♮", "aᵢ, yᵢ", "xᵗ", "α", "seed")
    | {
        "x⁽ˡ⁾": "the same descent from the same start, without sample ℓ (counted from 1)",
        "xˢᵍⁿ": "the same, with the sign of each aᵢ's part along x♮ drawn again; y does not change",
        "both": "the double difference ‖x − xˢᵍⁿ − x⁽ˡ⁾ + xˢᵍⁿ⁽ˡ⁾‖",
        "chosen ℓ": "your ℓ and the 8 likeliest to matter, so the true largest may be higher",
        "r₁": "the part along x♮ of ∇f − ∇F; the proof needs it well below |α|",
        "I₁ to I₄": "its terms with 0, 1, 2 and 3 factors of the iterate's orthogonal part",
    },
    presets={
        "Figure 7": {"n": 1000, "m": 10_000, "steps": 200, "seed": common.TYPICAL_SEED},
        "Every ℓ, at a small size": {"n": 5, "m": 100},
        "Few samples": {"m": 600, "steps": 200},
        "Plenty of samples": {"m": 20_000, "steps": 60},
    },
    couple=_couple,
    offline=("m", [600, 1000, 2000, 5000, 20_000]),
)
