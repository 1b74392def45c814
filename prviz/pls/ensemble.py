"""Ensembles of exact online runs, with thinned histories and first-passage times."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from prviz.base.arguments import Array, one_of, positive_number, whole_number
from prviz.base.memory import require_memory
from prviz.base.randomness import Seed, stream
from prviz.pls.limits import require_saddle, thresholds
from prviz.pls.models import Model, as_model
from prviz.pls.update import Stepper

Start = str | tuple[ArrayLike, ArrayLike]

# A block of steps is sampled at once and fits in the cache. A seed's runs depend on these.
_BLOCK_NUMBERS = 2**16
_BLOCK_STEPS = 512


@dataclass(frozen=True, eq=False)
class Runs:
    """An ensemble of online runs after `steps` steps, as `simulate` and `iterate` give it.

    Phase lengths are in steps, and NaN until the phase ends.

    Attributes
    ----------
    recorded : (frames,) array
        The step at which each frame was kept, beginning with 0.
    h : (frames, runs, p + q) array
        The coordinates; ``h[..., 0]`` is h₁.
    passages : (3, runs) array
        The first step with h₁² ≥ δ², ≥ 1 − δ² and ≥ 1 − ε. Every step is checked, kept or not.
    """

    model: Model
    step_size: float
    steps: int
    recorded: Array
    h: Array
    passages: Array

    @property
    def escape(self) -> Array:
        """Steps until h₁² ≥ δ², for each run."""
        return self.passages[0]

    @property
    def traverse(self) -> Array:
        """Steps from the escape until h₁² ≥ 1 − δ²."""
        return self.passages[1] - self.passages[0]

    @property
    def settle(self) -> Array:
        """Steps from the end of the traverse until 1 − h₁² ≤ ε."""
        return self.passages[2] - self.passages[1]

    @property
    def overlap(self) -> Array:
        """h₁², of shape (frames, runs)."""
        return self.h[..., 0] ** 2

    @property
    def error(self) -> Array:
        """‖u ∓ u₁‖² + ‖v ∓ v₁‖² = 4(1 − |h₁|), of shape (frames, runs)."""
        return 4 * (1 - np.abs(self.h[..., 0]))

    @property
    def since_escape(self) -> Array:
        """Each frame's step less its run's escape, of shape (frames, runs): the aligned clock."""
        return self.recorded[:, None] - self.escape

    @property
    def u(self) -> Array:
        """The history of u, of shape (frames, runs, p)."""
        return math.sqrt(2) * self.h @ self.model.P[: self.model.p].T

    @property
    def v(self) -> Array:
        """The history of v, of shape (frames, runs, q)."""
        return math.sqrt(2) * self.h @ self.model.P[self.model.p :].T

    def __repr__(self) -> str:
        escaped, _, settled = np.isfinite(self.passages).sum(axis=1)
        counts = f"runs={len(self.escape)}, escaped={escaped}, settled={settled}"
        return f"Runs(steps={self.steps}, {counts})"


def simulate(
    step_size: float = 5e-5,
    steps: int = 200_000,
    runs: int = 100,
    seed: Seed = None,
    *,
    model: Model | None = None,
    start: Start = "saddle",
    frames: int = 500,
    delta_squared: float = 0.1,
    epsilon: float = 0.01,
) -> Runs:
    """Run independent copies of the online update, each on its own samples.

    A step is u ← unit(u + η(Yᵀv)X) and v ← unit(v + η(Xᵀu)Y), with η = `step_size`.

    Parameters
    ----------
    model : GaussianModel or DataModel, optional
        The default is the reference problem.
    start : "saddle", "random" or (u, v)
        The saddle is (u₂, v₂). Given vectors are shared by all runs, or have one row for each.
    frames : int
        Keep the start and at most this many evenly spaced states, the last one included.
    delta_squared, epsilon : float
        The thresholds δ² and ε that end the phases.

    Examples
    --------
    >>> runs = pls.simulate(step_size=1e-3, steps=5000, runs=20, seed=0)
    >>> runs.overlap.shape  # h₁², by frame and run
    (501, 20)
    """
    snapshots = iterate(
        step_size,
        steps,
        runs,
        seed,
        model=model,
        start=start,
        frames=frames,
        delta_squared=delta_squared,
        epsilon=epsilon,
    )
    return deque(snapshots, maxlen=1)[0]


def iterate(
    step_size: float = 5e-5,
    steps: int = 200_000,
    runs: int = 100,
    seed: Seed = None,
    *,
    model: Model | None = None,
    start: Start = "saddle",
    frames: int = 500,
    delta_squared: float = 0.1,
    epsilon: float = 0.01,
) -> Iterator[Runs]:
    """Run copies of the online update, and yield `Runs` at the start and after each block of steps.

    `simulate` describes the parameters, and returns the last of these.

    Examples
    --------
    >>> for runs in pls.iterate(step_size=1e-3, runs=20, seed=0):
    ...     if np.isfinite(runs.escape).all():  # every run has left the saddle
    ...         break
    """
    model = as_model(model)
    eta = positive_number("step_size", step_size)
    steps, runs = whole_number("steps", steps, least=0), whole_number("runs", runs)
    stride = max(1, math.ceil(steps / whole_number("frames", frames)))
    delta_squared, epsilon = thresholds(delta_squared, epsilon)
    levels = (delta_squared, 1 - delta_squared, 1 - epsilon)
    width = len(model.P)
    size = 8 * width * runs * (steps // stride + 12)
    require_memory(size, "This ensemble", "Lower runs or frames.")

    block = max(1, min(_BLOCK_STEPS, _BLOCK_NUMBERS // (width * runs)))
    stepper, rng = Stepper(model, eta, runs, block), stream(seed, "pls samples")
    to_h = model.P / math.sqrt(2)
    recorded = np.append(np.arange(0, steps, stride), steps)
    h = np.empty((len(recorded), runs, width))
    passages = np.full((3, runs), np.nan)
    path = _first_state(model, start, runs, seed)[None]
    done = kept = 0
    while True:
        first = done + 1 - len(path)  # the step that path[0] follows
        passages = _with_passages(passages, path, to_h[:, 0], levels, first)
        new = slice(kept, int(recorded.searchsorted(done, side="right")))
        kept = new.stop
        h[new] = path[recorded[new] - first].swapaxes(1, 2) @ to_h
        yield Runs(model, eta, done, recorded[:kept], h[:kept], passages)
        if done == steps:
            return
        samples = model.draw(rng, block, runs)[: steps - done]
        try:
            with np.errstate(over="raise", invalid="raise"):
                path = stepper.advance(path[-1], samples)
        except FloatingPointError:
            raise ValueError(f"step_size={eta:g} is so large that a step overflows.") from None
        done += len(path)


def _first_state(model: Model, start: Start, runs: int, seed: Seed) -> Array:
    if not isinstance(start, str):
        if len(start) != 2:
            raise ValueError("start must be 'saddle', 'random' or a pair (u, v).")
        state = model.state(*start)
        if state.shape[:-1] not in ((), (runs,)):
            raise ValueError(f"start must hold two vectors, or one row for each of {runs} runs.")
    elif one_of("start", start, ("saddle", "random")) == "saddle":
        require_saddle(model)
        state = model.state(model.U[:, 1], model.V[:, 1])
    else:
        normal = stream(seed, "pls start").standard_normal((runs, len(model.P)))
        state = model.state(normal[:, : model.p], normal[:, model.p :])
    return np.broadcast_to(state, (runs, len(model.P))).T.copy()


def _with_passages(
    passages: Array, path: Array, to_h1: Array, levels: tuple[float, ...], first: int
) -> Array:
    """Add the levels first reached along `path`, in a copy, since snapshots keep the old array."""
    pending = np.isnan(passages)
    if not pending.any():
        return passages
    overlap = (to_h1 @ path) ** 2
    phase, run = np.nonzero(pending & np.less_equal.outer(levels, overlap.max(axis=0)))
    if len(run):
        passages = passages.copy()
        passages[phase, run] = first + (overlap[:, run] >= np.take(levels, phase)).argmax(axis=0)
    return passages
