"""Online partial least squares: an ensemble that noise lifts off a saddle."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated

import numpy as np

from prviz import pls
from prviz.explorers.common import Seed
from prviz.explorers.panels import pls_panels
from prviz.figures import marks
from prviz.figures.controls import Choice, Slider, Switch, decades, evenly
from prviz.figures.frame import Frame, cursor_at
from prviz.figures.view import Params, View

_DATA = {"gaussian": "Gaussian", "digits": "digit halves"}
_STARTS = {"saddle": "on the saddle", "random": "random"}
_USUAL_STEP = {"gaussian": 2e-4, "digits": 5e-3}
_FRAMES = 200
_MOST_STEPS = 1_000_000


@dataclass(frozen=True)
class Snapshot:
    runs: pls.Runs
    phases: pls.Phases
    steps: int
    from_saddle: bool
    align: bool


def compute(
    step_size: Annotated[float, Slider("η", "step size", decades(1e-5, 0.1))] = 2e-4,
    gap: Annotated[float, Slider("Δ", "gap, if Gaussian", evenly(0.2, 4.0, 0.2))] = 2.0,
    noise: Annotated[float, Slider("", "noise", evenly(0.0, 2.0, 0.1))] = 1.0,
    runs: Annotated[int, Slider("", "runs", decades(1, 1000))] = 100,
    start: Annotated[str, Choice("", "start", _STARTS)] = "saddle",
    data: Annotated[str, Choice("", "data", _DATA)] = "gaussian",
    align: Annotated[bool, Switch("", "align runs at their escape")] = False,
    seed: Seed = 0,
) -> Iterator[Snapshot]:
    model = _model(data, gap, noise)
    # Long enough for the slowest runs to settle; with no noise, as long as they usually take.
    slow = pls.phases(
        step_size, _model(data, gap, max(noise, 0.01) if noise else 1.0), failure=0.02
    )
    length = slow.escape + slow.traverse + 3 * slow.settle
    steps = min(int(float(f"{length:.1e}")), _MOST_STEPS)
    phases = pls.phases(step_size, model)
    for ensemble in pls.iterate(
        step_size, steps, runs, seed, model=model, start=start, frames=_FRAMES
    ):
        yield Snapshot(ensemble, phases, steps, start == "saddle", align)


def draw(snapshot: Snapshot, t: int | None) -> Frame:
    runs, phases = snapshot.runs, snapshot.phases
    last = len(runs.recorded) - 1
    now = cursor_at(t, last)
    predicted = phases if snapshot.from_saddle and math.isfinite(phases.escape) else None
    step = int(runs.recorded[now])
    if snapshot.align:
        ensemble = pls_panels.aligned_panel(runs, phases)
    else:
        ensemble = pls_panels.ensemble_panel(runs, predicted, snapshot.steps, marks.upright(step))
    if isinstance(runs.model, pls.DataModel):
        fourth = pls_panels.digits_panel(runs, now)
    else:
        fourth = pls_panels.escape_panel(runs, predicted, snapshot.steps)
    panels = [
        ensemble,
        pls_panels.cloud_panel(runs, now),
        pls_panels.noise_panel(runs, predicted, now),
        fourth,
    ]
    return Frame(panels, _summary(snapshot), last, f"step {step:,}")


@lru_cache(maxsize=4)
def _model(data: str, gap: float, noise: float) -> pls.Model:
    if data == "digits":
        return pls.DataModel(*pls.digit_halves(), noise=noise)
    return pls.GaussianModel.from_gap(gap, noise)


def _summary(snapshot: Snapshot) -> str:
    runs, floor = snapshot.runs, snapshot.phases.floor
    if runs.steps < snapshot.steps:
        return f"Running: step {runs.steps:,} of {snapshot.steps:,}…"
    escaped = np.isfinite(runs.escape)
    if not escaped.any():
        cause = "With no noise, nothing supplies" if not floor else "The noise has yet to supply"
        return f"No run has left the saddle. {cause} an overlap with the optimum."
    summary = (
        f"{escaped.sum()} of {len(escaped)} runs escaped. The median 1 − h₁² ends at "
        f"{np.median(1 - runs.overlap[-1]):.2g}; theory puts its mean at ηφ = {floor:.2g}."
    )
    if floor > 0.1:
        summary += " The predictions assume a far smaller η."
    if isinstance(runs.model, pls.DataModel):
        summary += " Digits: Alpaydin and Kaynak, CC BY 4.0."
    return summary


def _couple(params: Params, changes: Params) -> Params:
    """The two data sets have different units, and so different step sizes."""
    data = (params | changes)["data"]
    return {} if data == params["data"] else {"step_size": _USUAL_STEP[data]}


VIEW = View(
    "pls",
    "Online PLS",
    compute,
    draw,
    order=9,
    symbols={
        "u, v": "unit vectors that seek the largest uᵀΣv, for Σ = E[XYᵀ], from one sample a step",
        "λ₁, λ₂, Δ": "the two largest singular values of Σ, and their gap Δ = λ₁ − λ₂",
        "h₁, h₂": "the overlap of (u, v) with the optimum (u₁, v₁), and with the saddle (u₂, v₂)",
        "noise": "scales each sample's departure from Σ: 1 is the real algorithm, 0 exact ascent",
        "phases": "escape until h₁² = 0.1, traverse until 0.9, settle until 0.99; medians shaded",
        "N₁, N₂": "the predicted median length of the escape, and the length of the traverse",
        "ODE": "the limit of small η, in which the noise averages out",
        "OU": "the Ornstein–Uhlenbeck law that the noise follows near a saddle or the optimum",
        "σ": "the standard deviation that the OU law predicts",
        "ηφ": "the error floor: the predicted mean of 1 − h₁² in the long run",
        "seed": "fixes the random draw. Runs vary: press New draw to see how much",
    },
    presets={
        "The reference problem": {"step_size": 5e-5},
        "Aligned at the escape": {"align": True},
        "No noise": {"noise": 0},
        "A random start": {"start": "random"},
        "Too large a step": {"step_size": 0.05},
        "Handwritten digits": {"data": "digits", "start": "random", "runs": 30},
    },
    couple=_couple,
    offline=("noise", [0, 0.1, 0.5, 1, 2]),
)
