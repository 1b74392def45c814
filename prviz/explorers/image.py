"""A picture emerges from its coded diffraction patterns."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any

import numpy as np

from prviz.base.arguments import Array
from prviz.core.driver import Solver, iterate
from prviz.core.run import Run
from prviz.explorers import common, solvers
from prviz.explorers.common import Seed
from prviz.explorers.panels import Path, error_panel
from prviz.figures import marks, theme
from prviz.figures.controls import Choice, Slider, Upload, decades
from prviz.figures.frame import Frame, Panel, cursor_at
from prviz.figures.view import Params, View
from prviz.retrieval.images import load_image
from prviz.retrieval.problem import Problem
from prviz.retrieval.solvers.registry import SOLVERS

_PICTURES = {"camera": "camera", "cell": "cell", "yours": "your own"}
_CREDITS = {
    "camera": "Photo: Lav Varshney, CC0.",
    "cell": "Picture: Paul Müller and colleagues, CC0.",
    "yours": "",
}
# A Fourier transform has no single rows to read.
_SOLVERS = {name: solver.label for name, solver in SOLVERS.items() if solver.needs != "rows"}
_USUAL_SIZE = 96
_SIZES = [16, 24, 32, 48, 64, 96, 128, 192, 256]


@dataclass(frozen=True)
class Snapshot:
    run: Run
    original: Panel
    pattern: Panel
    steps: int
    credit: str


@lru_cache(maxsize=2)
def _decoded(file: bytes, size: int) -> Array:
    return load_image(io.BytesIO(file), size)


def _verify(file: bytes) -> None:
    """Refuse a file that is no picture, or one that diffracts no light."""
    Problem.coded_diffraction(_decoded(file, _USUAL_SIZE), masks=1)


def compute(
    masks: Annotated[int, Slider("", "masks", range(1, 25))] = 10,
    noise: Annotated[float, Slider("", "noise", [0.0, *decades(0.001, 0.5)])] = 0.0,
    size: Annotated[int, Slider("", "pixels a side", _SIZES)] = _USUAL_SIZE,
    steps: Annotated[int, Slider("", "steps at most", decades(10, 800))] = 120,
    solver: Annotated[str | Solver, Choice("", "solver", _SOLVERS, True)] = "conjugate-gradient",
    picture: Annotated[str, Choice("", "picture", _PICTURES)] = "camera",
    image: Annotated[Any, Upload("", "upload a photo", verify=_verify)] = None,
    seed: Seed = 0,
) -> Iterator[Snapshot | None]:
    credit = _CREDITS[picture]
    if picture != "yours":
        image = picture
    elif image is None:
        image, credit = "camera", "Upload your photo to see it here: links do not carry it."
    source = _decoded(image, size) if isinstance(image, bytes) else image
    yield None
    problem = Problem.coded_diffraction(source, masks, seed, noise=noise, size=size)
    yield None
    truth = np.abs(problem.picture(problem.truth("This view")))
    white = truth.max()
    height, width = truth.shape
    original = Panel.of_picture("original", "The original", truth / white, f"{width} × {height}")
    moduli = np.sqrt(np.maximum(problem.pattern(0), 0))
    note = f"through mask 1 of {masks}"
    pattern = Panel.of_picture("pattern", "What is measured", moduli / moduli.max(), note)
    yield None

    def thumbnail(problem: Problem, x: Array) -> Array:
        estimate = problem.picture(x)
        brightness = np.abs(estimate) if np.iscomplexobj(estimate) else estimate
        return (255 * np.clip(brightness / white, 0, 1)).astype(np.uint8)

    method, record = solvers.as_solver(solver), {"picture": thumbnail}
    for run in iterate(problem, method, "random", steps, common.TOLERANCE, seed, record=record):
        yield Snapshot(run, original, pattern, steps, credit)


def draw(snapshot: Snapshot, t: int | None) -> Frame:
    run = snapshot.run
    t = cursor_at(t, run.steps)
    pixels = run.histories["picture"][t] / 255
    residual = marks.line(None, run.residual, "residual", theme.MUTED, width=2, dash="dot")
    panels = [
        Panel.of_picture("estimate", "The estimate", pixels, f"step {t}, error {run.error[t]:.2g}"),
        snapshot.original,
        snapshot.pattern,
        error_panel([Path.of_run(run, "error")], snapshot.steps, t, [residual]),
    ]
    message = common.sentences(common.outcome(run), snapshot.credit)
    return Frame(panels, message, run.steps, f"t = {t}", progress=common.progress(run))


def _unused(params: Params) -> tuple[str, ...]:
    if params["picture"] != "yours":
        return ("image",)
    return ("size",) if isinstance(params["image"], np.ndarray) else ()


def _couple(params: Params, changes: Params) -> Params:
    return {} if changes.get("image") is None else {"picture": "yours"}


VIEW = View(
    "image",
    "Image",
    compute,
    draw,
    order=80,
    symbols={
        "mask": "multiplies each pixel by ±1 or ±i at random; m/n is the number of masks",
        "measured": "the modulus of the masked picture's Fourier transform; its phase is lost",
        "estimate": "the iterate, from a random complex start, with its global phase aligned",
        "noise": "the norm of the Gaussian noise in the intensities, relative to theirs",
    }
    | common.symbols("error", "residual", "seed")
    | solvers.SYMBOLS,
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
    unused=_unused,
)
