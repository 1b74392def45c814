"""The Hessian's eigenvalues along a run: why it escapes, how fast it lands, and when it bounces."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from prviz import theory
from prviz.base.arguments import Array
from prviz.base.pauses import Work
from prviz.base.products import times
from prviz.core.descent import GradientDescent
from prviz.core.driver import iterate
from prviz.core.geometry import norm
from prviz.core.run import Run
from prviz.core.starts import start_in_steps
from prviz.explorers import common
from prviz.explorers.common import Seed, StepSize
from prviz.explorers.panels.paths import ERROR_AXIS, time_axis
from prviz.explorers.problems import stored_problem
from prviz.figures import marks, theme
from prviz.figures.controls import Choice, Slider, decades
from prviz.figures.frame import Axis, Frame, Panel, cursor_at
from prviz.figures.view import BACKGROUND, View
from prviz.retrieval.problem import Problem

_STARTS = {
    "random": "random",
    "saddle": "on the saddle",
    "near-zero": "near zero",
    "spectral": "spectral",
}
_POINTING = 0.5  # the cosine from which an eigenvector is said to point to x♮
_FIRST_STEPS = 14  # examined before the picture is shown; the others follow in the background
_PRODUCTS_PER_PAUSE = 4e7  # multiplications, while forming a Hessian
_LEAST_TOP = 13  # of the eigenvalue axis, which then holds 2/η well before the run bounces
_BINS = 44
_LANDED = 0.01  # the error below which the Hessian at x♮ governs the run


@dataclass(frozen=True)
class Spectrum:
    """The Hessian at one point."""

    values: Array  # its eigenvalues, in increasing order
    cosines: Array  # |cos| of the angle between each eigenvector and x♮

    @property
    def signal_value(self) -> float:
        """The eigenvalue whose eigenvector is closest to x♮, or NaN if none points there."""
        closest = self.cosines.argmax()
        return self.values[closest] if self.cosines[closest] >= _POINTING else np.nan


@dataclass(frozen=True)
class Snapshot:
    run: Run
    step_size: float
    at_signal: Spectrum  # at x♮
    spectra: dict[int, Spectrum]  # by step; in the end, for every step


def compute(
    n: Annotated[int, Slider("n", "unknowns", decades(20, 200))] = 100,
    ratio: Annotated[float, Slider("m/n", "sampling ratio", decades(2.0, 100.0))] = 10.0,
    step_size: StepSize = 0.2,
    init: Annotated[str, Choice("", "start", _STARTS)] = "random",
    steps: Annotated[int, Slider("", "steps at most", decades(10, 1000))] = 200,
    seed: Seed = 0,
) -> Iterator[Snapshot | object | None]:
    problem = yield from stored_problem(n, round(ratio * n), "gaussian", seed)
    x0 = yield from start_in_steps(problem, init, seed)
    points = {}
    for run in iterate(problem, GradientDescent(step_size), x0, steps, common.TOLERANCE):
        points[run.steps] = run.x
        yield None
    at_signal = yield from _spectrum(problem, problem.truth("The spectrum"))
    spectra = {}
    first = _first_steps(run)
    for step in first:
        spectra[step] = yield from _spectrum(problem, points[step])
    yield Snapshot(run, step_size, at_signal, dict(spectra))
    yield BACKGROUND
    for step in range(run.steps + 1):
        if step not in spectra:
            spectra[step] = yield from _spectrum(problem, points[step])
            yield Snapshot(run, step_size, at_signal, dict(spectra))


def _first_steps(run: Run) -> list[int]:
    """Steps that outline the run, closer together at the start, where the spectrum moves most."""
    return np.unique(np.geomspace(1, run.steps + 1, _FIRST_STEPS).round().astype(int) - 1).tolist()


def _spectrum(problem: Problem, x: Array) -> Work[Spectrum]:
    """Form ∇²f(x) = Aᵀ diag(3(Ax)² − y) A/m [55] a block of rows at a time, and diagonalise it."""
    A, x_true = problem.A, problem.truth("The spectrum")
    weights = (3 * (A @ x) ** 2 - problem.y) / problem.m
    hessian = np.zeros((problem.n, problem.n))
    block = int(_PRODUCTS_PER_PAUSE / problem.n**2)
    for first in range(0, problem.m, block):
        rows = slice(first, first + block)
        hessian += times(A[rows].T * weights[rows], A[rows])
        yield
    values, vectors = np.linalg.eigh(hessian)
    return Spectrum(values, np.abs(x_true @ vectors) / norm(x_true))


def draw(snapshot: Snapshot, t: int | None) -> Frame:
    run = snapshot.run
    cursor = cursor_at(t, run.steps)
    t = min(snapshot.spectra, key=lambda step: abs(step - cursor))  # itself, once all are known
    highest = snapshot.at_signal.values[-1]
    # The most negative curvature is at the origin, where the Hessian is −1/2 of that at x♮.
    axis = Axis("eigenvalue λ", -highest / 2 - 0.5, max(_LEAST_TOP, highest + 1))
    panels = [
        _history_panel(snapshot, axis, t),
        _density_panel(snapshot, axis, t),
        _error_panel(snapshot, t),
        _alignment_panel(snapshot, axis, t),
    ]
    message = f"{_escape_sentence(snapshot)} {_landing_sentence(snapshot)}"
    landmarks = {"step_size": (2 / highest, f"limit {2 / highest:.3g}")}
    return Frame(panels, message, run.steps, f"t = {t}", landmarks=landmarks)


def _history_panel(snapshot: Snapshot, axis: Axis, t: int) -> Panel:
    steps = sorted(snapshot.spectra)
    spectra = [snapshot.spectra[step] for step in steps]
    ends = np.array([spectrum.values[[0, 1, -2, -1]] for spectrum in spectra])
    lowest, second, last_but_one, highest = ends.T
    signal_values = [spectrum.signal_value for spectrum in spectra]
    limit = 2 / snapshot.step_size
    traces = [
        marks.level(0),
        marks.band(steps, second, last_but_one, "the rest"),
        marks.curves([(steps, lowest), (steps, highest)], "extremes", width=2, keep=True),
        marks.dots(steps, signal_values, "points to x♮", theme.SIGNAL, size=7),
        marks.level(limit, "2/η", theme.THEORY, "dash"),
        marks.upright(t),
    ]
    note = f"2/η = {limit:.3g}" + (", above the chart" if limit > axis.high else "")
    return Panel("eigenvalues", "The Hessian along the run", _time(snapshot), axis, traces, note)


def _density_panel(snapshot: Snapshot, axis: Axis, t: int) -> Panel:
    spectrum, ratio = snapshot.spectra[t], _ratio(snapshot)
    edge = theory.lowest_curvature(ratio)
    grid = edge + (axis.high - edge) * np.linspace(0, 1, 200) ** 2
    density = theory.hessian_density(grid, ratio)
    # One bin begins at the limit's edge, so that no bar straddles it.
    width = (axis.high - axis.low) / _BINS
    edges = edge + width * np.arange(-_BINS // 2, _BINS + 1)
    outline = [snapshot.spectra[step].values for step in _first_steps(snapshot.run)]
    fullest = max(np.histogram(values, edges)[0].max() for values in outline)
    top = 1.12 * max(density.max(), fullest / len(spectrum.values) / width)
    traces = [
        marks.histogram(spectrum.values, edges, "at step t"),
        marks.line(grid, density, "limit at x♮", theme.FORECAST, width=2),
        marks.dots(spectrum.signal_value, 0.05 * top, "points to x♮", theme.SIGNAL),
        marks.upright(2 / snapshot.step_size, "2/η", theme.THEORY, "dash"),
    ]
    note = f"from {_signed(spectrum.values[0])} to {_signed(spectrum.values[-1])}"
    return Panel("density", "All n eigenvalues", axis, Axis("density", 0, top), traces, note)


def _alignment_panel(snapshot: Snapshot, axis: Axis, t: int) -> Panel:
    spectrum = snapshot.spectra[t]
    closest = spectrum.cosines.argmax()
    cosine, value = spectrum.cosines[closest], spectrum.values[closest]
    traces = [
        marks.upright(0, colour=theme.MUTED, dash="dot"),
        marks.dots(spectrum.values, spectrum.cosines, "eigenvector", size=6, keep=True),
        marks.dots(spectrum.signal_value, cosine, "points to x♮", theme.SIGNAL, size=14),
        marks.upright(2 / snapshot.step_size, "2/η", theme.THEORY, "dash"),
    ]
    y = Axis("|cos| with x♮", -0.04, 1.08)
    note = f"largest {cosine:.2f}, at λ = {_signed(value)}"
    return Panel("alignment", "Where x♮ lies", axis, y, traces, note)


def _error_panel(snapshot: Snapshot, t: int) -> Panel:
    run, rate = snapshot.run, _rate(snapshot)
    landing, name = np.empty(0, dtype=int), ""
    if rate < 1 and run.error[-1] < _LANDED:
        landing = np.flatnonzero(theory.in_stage_two(run.alpha, run.beta))
        name = f"slope ×{rate:.3f}"
    slope = run.error[-1] * rate ** (landing - run.steps)  # through the end, where the rate holds
    traces = [
        marks.line(None, run.error, "error", keep=True),
        marks.line(landing, slope, name, theme.FORECAST, width=2, dash="dot"),
        marks.upright(t),
    ]
    note = f"max |1 − ηλ| at x♮ is {rate:.3f}"
    return Panel("error", "The landing", _time(snapshot), ERROR_AXIS, traces, note)


def _escape_sentence(snapshot: Snapshot) -> str:
    """It reads only the first steps examined, so that it stays put while the others arrive."""
    run = snapshot.run
    if abs(run.alpha[0]) >= _POINTING * np.hypot(run.alpha[0], run.beta[0]):
        return "The start already points to x♮."
    outliers = [
        (snapshot.spectra[step].values[0], step)
        for step in _first_steps(run)
        if snapshot.spectra[step].signal_value == snapshot.spectra[step].values[0] < 0
    ]
    if not outliers:
        return "No lasting negative outlier points to x♮."
    value, step = min(outliers)
    outlier = f"A negative outlier points to x♮ (λ = {_signed(value)} at step {step})"
    if theory.in_stage_two(run.alpha, run.beta).any():
        return f"{outlier}: the way out of Stage 1."
    return f"{outlier}, but this run does not get out of Stage 1."


def _landing_sentence(snapshot: Snapshot) -> str:
    run, (lowest, highest) = snapshot.run, snapshot.at_signal.values[[0, -1]]
    limit = 2 / snapshot.step_size
    if highest >= limit:
        past = f"At x♮ the highest λ, {highest:.3g}, is past 2/η = {limit:.3g}"
        if run.status == "converged":
            return f"{past}, so the run would begin to bounce if it went on."
        ending = "; this one blows up first" if run.status == "diverged" else ""
        return f"{past}, so a run that gets there bounces{ending}."
    edge = theory.lowest_curvature(_ratio(snapshot))
    spread = f"At x♮, λ runs from {lowest:.2f} ({edge:.2f} as n → ∞) to {highest:.3g}"
    if run.status == "converged":
        end = "lowest" if lowest + highest <= limit else "highest"
        return f"{spread}; the {end} sets the final rate, ×{_rate(snapshot):.3f} a step."
    if run.status == "diverged":
        return f"{spread}, all stable, but this run blows up on the way."
    return f"{spread}, all stable; this run ends at an error of {run.error[-1]:.2g}."


def _rate(snapshot: Snapshot) -> float:
    """Near x♮ each eigenvector's share of the error is multiplied by 1 − ηλ; the slowest stays."""
    return float(np.abs(1 - snapshot.step_size * snapshot.at_signal.values).max())


def _ratio(snapshot: Snapshot) -> float:
    return snapshot.run.problem.m / snapshot.run.problem.n


def _time(snapshot: Snapshot) -> Axis:
    return time_axis(max(snapshot.run.steps, 1))


def _signed(value: float) -> str:
    return f"{round(value, 2):.3g}".replace("-", "−")


VIEW = View(
    "spectrum",
    "Spectrum",
    compute,
    draw,
    order=55,
    symbols=common.symbols("x♮", "aᵢ, yᵢ", "xᵗ", "error")
    | {
        "λ": "an eigenvalue of the Hessian ∇²f(xᵗ) = Σ(3(aᵢᵀxᵗ)² − yᵢ)aᵢaᵢᵀ/m. A step multiplies a "
        "small displacement along its eigenvector by 1 − ηλ, so a negative λ makes it grow",
        "2/η": "past this λ, a step overshoots by more than it gains",
        "points to x♮": f"the eigenvector closest to x♮, if their cosine is {_POINTING} or more",
        "limit at x♮": "the density of the eigenvalues at x♮ as n → ∞ at this m/n. The population "
        "has only the eigenvalues 2 and 6 there",
    }
    | common.symbols("seed"),
    presets={
        "The way out": {"step_size": 0.1, "steps": 40, "t": 2},
        "On the saddle": {"init": "saddle", "t": 0},
        "The landing": {"n": 200, "step_size": 0.1},
        "Too large a step": {"step_size": 0.3, "steps": 60},
        "Few samples": {"ratio": 3, "step_size": 0.1},
        "Plenty of samples": {"ratio": 100},
    },
    offline=("step_size", [0.05, 0.1, 0.15, 0.2, 0.24, 0.26, 0.28, 0.3, 0.35]),
)
