"""A picture emerges from its coded diffraction patterns."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any

import numpy as np

from prviz.base.arguments import Array
from prviz.core.driver import iterate
from prviz.core.run import Run
from prviz.explorers import common
from prviz.explorers.common import Seed
from prviz.explorers.panels import run_panels
from prviz.figures import marks, theme
from prviz.figures.controls import Choice, Slider, Upload, decades
from prviz.figures.frame import Frame, Panel, cursor_at
from prviz.figures.view import Params, View
from prviz.retrieval.images import load_image
from prviz.retrieval.problem import Problem
from prviz.retrieval.solvers.registry import SOLVERS

_PICTURES = {"camera": "camera", "cell": "cell", "yours": "your own"}
_CREDITS = {
    "camera": " Photo: Lav Varshney, CC0.",
    "cell": " Picture: Paul Müller and colleagues, CC0.",
    "yours": "",
}
_READ_ROWS = ("stochastic", "kaczmarz")  # which a Fourier transform does not have
_SOLVERS = {k: label for k, label in run_panels.SOLVER_LABELS.items() if k not in _READ_ROWS}
_SIZES = [16, 24, 32, 48, 64, 96, 128, 192, 256]


@dataclass(frozen=True)
class Snapshot:
    run: Run
    fixed: list[Panel]  # the original and its diffraction pattern
    steps: int
    credit: str


def compute(
    masks: Annotated[int, Slider("", "masks", range(1, 25))] = 10,
    noise: Annotated[float, Slider("", "noise", [0.0, *decades(0.001, 0.5)])] = 0.0,
    size: Annotated[int, Slider("", "pixels a side", _SIZES)] = 96,
    steps: Annotated[int, Slider("", "steps at most", decades(10, 800))] = 120,
    solver: Annotated[str, Choice("", "solver", _SOLVERS)] = "conjugate-gradient",
    picture: Annotated[str, Choice("", "picture", _PICTURES)] = "camera",
    image: Annotated[Any, Upload("", "upload a photo")] = None,
    seed: Seed = 0,
) -> Iterator[Snapshot]:
    credit = _CREDITS[picture]
    if picture != "yours":
        image = picture
    elif image is None:
        image, credit = "camera", " Upload your photo to see it here: links do not carry it."
    source = _decoded(image, size) if isinstance(image, bytes) else image
    problem = Problem.coded_diffraction(source, masks, seed, noise=noise, size=size)
    original = np.abs(problem.picture(problem.truth("This view")))
    white = original.max()

    def thumbnail(problem: Problem, x: Array) -> Array:
        estimate = problem.picture(x)
        brightness = np.abs(estimate) if np.iscomplexobj(estimate) else estimate
        return (255 * np.clip(brightness / white, 0, 1)).astype(np.uint8)

    pattern = np.sqrt(np.maximum(problem.pattern(0), 0))
    height, width = original.shape
    fixed = [
        Panel.of_picture("original", "The original", original / white, f"{width} × {height}"),
        Panel.of_picture("pattern", "What is measured", pattern / pattern.max(), f"1 of {masks}"),
    ]
    record = {"picture": thumbnail}
    for run in iterate(
        problem, SOLVERS[solver](), "random", steps, common.TOLERANCE, seed, record=record
    ):
        yield Snapshot(run, fixed, steps, credit)


@lru_cache(maxsize=1)
def _decoded(file: bytes, size: int) -> Array:
    return load_image(io.BytesIO(file), size)


def draw(snapshot: Snapshot, t: int | None) -> Frame:
    run, (original, pattern) = snapshot.run, snapshot.fixed
    t, error = cursor_at(t, run.steps), run.error
    pixels = run.histories["picture"][t] / 255
    traces = [
        marks.line(None, run.residual, "residual", theme.MUTED, width=2, dash="dot"),
        marks.line(None, error, "error", keep=True),
        marks.upright(t),
    ]
    panels = [
        pattern,
        Panel.of_picture("estimate", "The estimate", pixels, f"step {t}, error {error[t]:.2g}"),
        Panel("error", "The error", common.time_axis(snapshot.steps), common.ERROR_AXIS, traces),
        original,
    ]
    return Frame(panels, run.message + snapshot.credit, run.steps, f"t = {t}")


def _couple(params: Params, changes: Params) -> Params:
    return {} if changes.get("image") is None else {"picture": "yours"}


VIEW = View(
    "image",
    "Image",
    compute,
    draw,
    order=8,
    symbols={
        "mask": "multiplies each pixel by ±1 or ±i at random; m/n is the number of masks",
        "measured": "the modulus of the masked picture's Fourier transform; its phase is lost",
        "estimate": "the iterate, from a random complex start, with its global phase aligned",
        "noise": "the norm of the Gaussian noise in the intensities, relative to theirs",
    }
    | common.symbols("error", "residual", "seed")
    | run_panels.SOLVER_SYMBOLS,
    presets={
        "Plain gradient descent": {
            "solver": "gradient-descent",
            "masks": 16,
            "size": 64,
            "steps": 400,
        },
        "Too few masks": {"masks": 3},
        "Noisy measurements": {"noise": 0.2},
        "A cell": {"picture": "cell", "size": 128},
    },
    couple=_couple,
    offline=("t", [0, 4, 8, 12, 16, 20, 25, 30, 40, 60]),
)
