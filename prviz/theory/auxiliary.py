"""The leave-one-out and random-sign sequences of Algorithms 1 to 3, run as one batch."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from prviz.base.arguments import Array, positive_number, whole_number
from prviz.base.memory import require_memory
from prviz.base.products import times
from prviz.base.randomness import Seed, stream
from prviz.core.geometry import alpha_beta
from prviz.retrieval.problem import Problem
from prviz.theory.signal import Signal, signal_of

_ALL_SAMPLES_UP_TO = 1e7  # m²(n + 20), which is proportional to the cost of a step with every l
_SAMPLE_SIZE = 8
_BLOW_UP = 1e8  # times the larger of ‖x⁰‖ and ‖x♮‖
_SIGN_CHOSEN = 0.5  # the |α| past which a sequence has settled on one of ±x♮
_BLOCK_ENTRIES = 250_000  # of a stored A: few enough to stay in the cache for both products
_LARGEST = ("40a", "40b", "40c", "40d")


@dataclass(frozen=True, eq=False)
class Gaps:
    """How far the auxiliary sequences are from the original one, from `auxiliary_sequences`.

    Histories have steps + 1 rows. `maxima` holds the four curves of Figure 7.

    Attributes
    ----------
    leave_out : (L,) array
        The samples l that were left out, one for each column of the histories.
    diverged : bool
        Whether the histories end early because a sequence blew up.
    """

    leave_out: Array
    m: int
    steps: int
    diverged: bool
    histories: dict[str, list]  # shared with later snapshots, which only append

    @property
    def leave_one_out(self) -> Array:
        """‖xᵗ − xᵗ⁽ˡ⁾‖, shape (steps + 1, L) [40a]."""
        return self._history("leave_one_out")

    @property
    def leave_one_out_signal(self) -> Array:
        """|⟨xᵗ − xᵗ⁽ˡ⁾, x♮⟩|/‖x♮‖, shape (steps + 1, L) [40b]."""
        return self._history("leave_one_out_signal")

    @property
    def random_sign(self) -> Array:
        """‖xᵗ − xᵗ˒ˢᵍⁿ‖, shape (steps + 1,) [40c]."""
        return self._history("40c")

    @property
    def combined(self) -> Array:
        """‖xᵗ − xᵗ˒ˢᵍⁿ − xᵗ⁽ˡ⁾ + xᵗ˒ˢᵍⁿ⁽ˡ⁾‖, shape (steps + 1, L) [40d]."""
        return self._history("combined")

    @property
    def maxima(self) -> dict[str, Array]:
        """The left sides of [40a] to [40d], keyed "40a" to "40d": Figure 7's four curves."""
        return {name: self._history(name) for name in _LARGEST}

    @property
    def is_sample(self) -> bool:
        """Whether the maxima run over only some l, and so are lower bounds."""
        return len(np.unique(self.leave_out)) < self.m

    @property
    def alpha(self) -> Array:
        """The original sequence's signed component along x♮, over ‖x♮‖."""
        return self._history("alpha")

    @property
    def beta(self) -> Array:
        """The norm of the original sequence's orthogonal component, over ‖x♮‖."""
        return self._history("beta")

    @property
    def random_sign_alpha(self) -> Array:
        """The random-sign sequence's α."""
        return self._history("random_sign_alpha")

    @property
    def opposite_sign(self) -> bool:
        """Whether the random-sign sequence is at the other minimiser, so that [40c] tends to 2."""
        ours, theirs = (self.histories[name][self.steps] for name in ("alpha", "random_sign_alpha"))
        return bool(ours * theirs < 0 and min(abs(ours), abs(theirs)) > _SIGN_CHOSEN)

    def _history(self, name: str) -> Array:
        return np.array(self.histories[name][: self.steps + 1])

    def __repr__(self) -> str:
        which = f"{len(self.leave_out)} of {self.m}" if self.is_sample else f"all {self.m}"
        ending = ", diverged" if self.diverged else ""
        return f"Gaps(steps={self.steps}, leaving out {which} samples{ending})"


def auxiliary_sequences(
    problem: Problem,
    x0: ArrayLike,
    leave_out: ArrayLike | None = None,
    step_size: float | None = None,
    steps: int = 100,
    seed: Seed = None,
    *,
    sphere_start: bool = False,
) -> Gaps:
    """Run gradient descent from x⁰ beside Algorithms 1, 2 and 3, and measure the differences.

    Those are the same descent without sample l, with random signs on the components aᵢᵀx♮, and
    with both changes. The result is a `Gaps`. The data must be real.

    Parameters
    ----------
    leave_out : indices, optional
        The samples l, counted from 0. By default all m if that is cheap, and otherwise eight
        chosen by `influential_samples`.
    step_size : float, optional
        η, exactly. Left out, it is 0.1/‖x♮‖² in the units of the data.
    seed : int, optional
        Seeds the random signs.
    sphere_start : bool
        Use Appendix N's starts for an x⁰ of length √(mean y): without sample l, its length is
        estimated without yₗ. Otherwise all sequences start at x⁰ [38].

    Examples
    --------
    >>> problem = pv.Problem.synthetic(n=100, m=2000, seed=0)
    >>> x0 = pv.start(problem, "random", seed=0)
    >>> theory.auxiliary_sequences(problem, x0, leave_out=[0, 7], steps=50).leave_one_out.shape
    (51, 2)
    """
    snapshots = iterate_auxiliary(
        problem, x0, leave_out, step_size, steps, seed, sphere_start=sphere_start
    )
    return deque(snapshots, maxlen=1)[0]


def iterate_auxiliary(
    problem: Problem,
    x0: ArrayLike,
    leave_out: ArrayLike | None = None,
    step_size: float | None = None,
    steps: int = 100,
    seed: Seed = None,
    *,
    sphere_start: bool = False,
    pauses: bool = False,
) -> Iterator[Any]:
    """Run Algorithms 1 to 3 beside gradient descent, yielding `Gaps` at the start and each step.

    It takes the parameters of `auxiliary_sequences`, which returns the last of these. With
    `pauses`, it also yields None every few milliseconds within a step, for a live view.

    >>> problem = pv.Problem.synthetic(n=100, m=2000, seed=0)
    >>> x0 = pv.start(problem, "random", seed=0)
    >>> [gaps.steps for gaps in theory.iterate_auxiliary(problem, x0, [0], steps=3)]
    [0, 1, 2, 3]
    """
    signal = signal_of(problem, "An auxiliary sequence")
    x0 = problem.as_unknown("x0", x0)
    eta = problem.natural_step if step_size is None else positive_number("step_size", step_size)
    steps = whole_number("steps", steps, least=0)
    left_out = _samples_to_leave_out(problem, x0, leave_out)
    half = len(left_out) + 1
    require_memory(
        8 * half * (8 * (problem.m + problem.n) + 4 * steps),
        f"Leaving out {len(left_out):,} samples for {steps:,} steps",
        "Leave out fewer samples.",
    )
    # Columns: the original, each leave-one-out; then the same again with random signs.
    batch = np.tile(x0[:, None], 2 * half)
    dropped = np.tile(left_out, 2), np.delete(np.arange(2 * half), [0, half])
    if sphere_start:
        batch[:, dropped[1]] *= np.sqrt(np.maximum(1 - problem.y[dropped[0]] / problem.y.sum(), 0))
    flip = random_sign_entries(problem, seed) - signal.entries  # Aˢᵍⁿ = A + flip·directionᵀ [33]
    ceiling = _BLOW_UP * max(np.abs(x0).max(), signal.length)
    histories: dict[str, list] = {}
    for step in range(steps + 1):
        for name, value in _measure(batch, signal).items():
            histories.setdefault(name, []).append(value)
        yield Gaps(left_out, problem.m, step, False, histories)
        if step == steps:
            return
        gradients = np.zeros_like(batch)
        for part in _gradient_parts(problem, batch, signal.direction, flip, dropped):
            with np.errstate(all="ignore"):
                gradients += part
            if pauses:
                yield None
        batch -= eta * gradients
        if not np.abs(batch).max() < ceiling:
            yield Gaps(left_out, problem.m, step, True, histories)
            return


def random_sign_entries(problem: Problem, seed: Seed = None) -> Array:
    """ξᵢ|aᵢᵀx♮|/‖x♮‖: the random-sign design's components along x♮ [33], shape (m,).

    The ξᵢ are independent signs. Putting these in place of the true components leaves y unchanged.

    >>> problem = pv.Problem.synthetic(n=5, m=20, seed=0)
    >>> np.allclose(theory.random_sign_entries(problem, seed=0) ** 2, problem.y)
    True
    """
    entries = signal_of(problem, "The random-sign design").entries
    return stream(seed, "random signs").choice([-1.0, 1.0], problem.m) * np.abs(entries)


def influential_samples(problem: Problem, x0: ArrayLike, count: int = _SAMPLE_SIZE) -> Array:
    """The `count` samples whose absence is likely to matter most, in increasing order.

    They alternate between the largest terms of the first gradient and the largest yₗ, which take
    over as x nears ±x♮. A uniform sample would miss the maxima of [40] by a far wider margin.

    >>> problem = pv.Problem.synthetic(n=100, m=2000, seed=0)
    >>> x0 = pv.start(problem, "random", seed=0)
    >>> theory.influential_samples(problem, x0, count=4).shape
    (4,)
    """
    z = problem.forward(problem.as_unknown("x0", x0))
    count = whole_number("count", count)
    pull = np.abs((np.abs(z) ** 2 - problem.y) * z)
    rankings = np.column_stack([np.argsort(-size)[:count] for size in (pull, problem.y)])
    return np.sort(list(dict.fromkeys(rankings.ravel()))[:count])


def _samples_to_leave_out(problem: Problem, x0: Array, leave_out: ArrayLike | None) -> Array:
    if leave_out is None:
        if problem.m**2 * (problem.n + 20) <= _ALL_SAMPLES_UP_TO:
            return np.arange(problem.m)
        return influential_samples(problem, x0)
    indices = [whole_number("leave_out", i, 0, problem.m - 1) for i in np.ravel(leave_out)]
    if not indices:
        raise ValueError("leave_out must name at least one sample.")
    return np.array(indices)


def _gradient_parts(
    problem: Problem, batch: Array, direction: Array, flip: Array, dropped: tuple[Array, Array]
) -> Iterator[Array]:
    """Each column's own gradient, as a sum over blocks of samples.

    All columns divide by m, also those that have m − 1 samples [29].
    """
    signed = slice(batch.shape[1] // 2, None)
    samples, columns = dropped
    for rows, forward, adjoint in _blocks(problem):
        in_block = (rows.start <= samples) & (samples < rows.stop)
        with np.errstate(all="ignore"):
            z = np.array(forward(batch))
            z[:, signed] += np.outer(flip[rows], direction @ batch[:, signed])
            terms = z * z
            terms -= problem.y[rows, None]
            terms *= z
            terms[samples[in_block] - rows.start, columns[in_block]] = 0
            part = adjoint(terms) / problem.m
            part[:, signed] += np.outer(direction, flip[rows] @ terms[:, signed] / problem.m)
        yield part


def _blocks(problem: Problem) -> Iterator[tuple[slice, Callable, Callable]]:
    """Ranges of samples, each with its two products. Only a stored A can be cut up."""
    if not isinstance(problem.A, np.ndarray):
        yield slice(0, problem.m), problem.forward, problem.adjoint
        return
    height = max(_BLOCK_ENTRIES // problem.n, 1)
    for first in range(0, problem.m, height):
        rows = slice(first, first + height)
        yield rows, partial(times, problem.A[rows]), partial(times, problem.A[rows].T)


def _measure(batch: Array, signal: Signal) -> dict[str, Array | float]:
    plain, signed = np.hsplit(batch, 2)
    x, x_signed = plain[:, 0], signed[:, 0]
    gaps, signed_gaps = plain[:, :1] - plain[:, 1:], signed[:, :1] - signed[:, 1:]
    whole, along = np.linalg.norm(gaps, axis=0), np.abs(signal.direction @ gaps)
    combined = np.linalg.norm(gaps - signed_gaps, axis=0)
    largest = whole.max(), along.max(), np.linalg.norm(x - x_signed), combined.max()
    alphas, betas = alpha_beta(np.array([x, x_signed]), signal.length * signal.direction)
    return {
        "leave_one_out": whole,
        "leave_one_out_signal": along,
        "combined": combined,
        **dict(zip(_LARGEST, largest, strict=True)),
        "alpha": alphas[0],
        "beta": betas[0],
        "random_sign_alpha": alphas[1],
    }
