"""When a run has stopped getting anywhere, judged from its iterates and residuals alone."""

from collections import deque
from collections.abc import Sequence
from typing import Literal

import numpy as np

from prviz.base.arguments import Array
from prviz.core.geometry import norm

Ending = Literal["within tolerance", "at rest", "oscillating", "diverged", "out of steps"]

ROUNDING = 1e-14  # a relative residual that float64 cannot improve on
SINGLE_PRECISION = 1e-6  # and one that rounding the data to float32 can leave
BLOW_UP = 1e8  # times the starting residual, or 1 if that is larger
CHECK_EVERY = 10  # steps
PATIENCE = 50  # steps that a moving run may take without a better residual
_CHECKS_KEPT = 2 * PATIENCE // CHECK_EVERY
_FLAT = 1e-8  # the relative change in a resting run's residual between checks
_STILL = 1e-6  # and its relative move in one step
_JITTER = 0.1  # how far a run may roam and still be at rest, over ‖x‖ times the residual
_WIDEST_JITTER = 0.005  # and over ‖x‖
_RETURN = 1e-4  # how closely a cycle comes back, relative to one step's move
_REVERSED = -0.8  # the cosine between two moves when one undoes the other


class ProgressCheck:
    """Keeps a few past iterates, and says when a run is at rest or in a cycle."""

    def __init__(self, residuals: Sequence[float]) -> None:
        self._residuals = residuals
        self._checks: deque[tuple[Array, ...]] = deque(maxlen=_CHECKS_KEPT + 1)  # `recent` at each

    def ending(self, recent: Sequence[Array], has_step_size: bool) -> Ending | None:
        """How the run ends, or None while it may yet improve. `recent` is the last 3 iterates."""
        if len(self._residuals) <= CHECK_EVERY:
            return None
        self._checks.append(tuple(recent))
        _, previous, x = recent
        # Both tests are needed: near a saddle the residual is flat while x is on its way.
        if self._is_flat() and norm(x - previous) <= _STILL * norm(x):
            return "at rest"
        if self._has_stopped_improving():
            return self._kind_of_motion(x, norm(x - previous), has_step_size)
        return None

    def _is_flat(self) -> bool:
        window = self._residuals[-CHECK_EVERY - 1 :]
        return max(window) - min(window) <= _FLAT * window[-1] + ROUNDING / 100

    def _has_stopped_improving(self) -> bool:
        """Whether neither the best nor the worst residual of late beats those before."""
        if len(self._residuals) <= 2 * PATIENCE:
            return False
        latest, earlier = self._residuals[-PATIENCE:], self._residuals[-2 * PATIENCE : -PATIENCE]
        return min(latest) >= min(earlier) * (1 - 1e-9) and max(latest) >= 0.99 * max(earlier)

    def _kind_of_motion(self, x: Array, move: float, has_step_size: bool) -> Ending | None:
        """Tell jitter on the spot, a cycle and an overshoot from wandering, which may yet pay."""
        distances = [norm(x - earlier) for *_, earlier in self._checks if earlier is not x]
        roamed = max([move, *distances[-PATIENCE // CHECK_EVERY :]])
        if roamed > CHECK_EVERY * move or not distances:  # it is on its way somewhere
            return None
        jitter = min(_JITTER * self._residuals[-1], _WIDEST_JITTER) * norm(x)
        if roamed <= jitter or max(self._residuals[-PATIENCE:]) <= SINGLE_PRECISION:
            return "at rest"
        reversals = [_is_reversed(*recent) for recent in self._checks][-_CHECKS_KEPT:]
        overshoots = has_step_size and 2 * sum(reversals) > len(reversals)
        return "oscillating" if overshoots or min(distances) <= _RETURN * move else None


def _is_reversed(before: Array, previous: Array, x: Array) -> bool:
    """Whether the step to x undid the one before it."""
    move, earlier_move = x - previous, previous - before
    return bool(np.vdot(move, earlier_move).real < _REVERSED * norm(move) * norm(earlier_move))
