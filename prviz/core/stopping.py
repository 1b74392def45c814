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
        self._earlier: deque[Array] = deque(maxlen=_CHECKS_KEPT)
        self._reversals: deque[bool] = deque(maxlen=_CHECKS_KEPT)  # did a step undo the last?

    def ending(self, recent: Sequence[Array], has_step_size: bool) -> Ending | None:
        """How the run ends, or None while it may yet improve. `recent` is the last 3 iterates."""
        if len(self._residuals) <= CHECK_EVERY:
            return None
        before, previous, x = recent
        move, earlier_move = x - previous, previous - before
        length = norm(move)
        is_reversed = np.vdot(move, earlier_move).real < _REVERSED * length * norm(earlier_move)
        self._reversals.append(bool(is_reversed))
        ending: Ending | None = None
        # Both tests are needed: near a saddle the residual is flat while x is on its way.
        if self._is_flat() and length <= _STILL * norm(x):
            ending = "at rest"
        elif self._has_stopped_improving():
            ending = self._kind_of_motion(x, length, has_step_size)
        self._earlier.append(x)
        return ending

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
        distances = [norm(x - earlier) for earlier in self._earlier if earlier is not x]
        roamed = max([move, *distances[-PATIENCE // CHECK_EVERY :]])
        if roamed > CHECK_EVERY * move or not distances:  # it is on its way somewhere
            return None
        jitter = min(_JITTER * self._residuals[-1], _WIDEST_JITTER) * norm(x)
        if roamed <= jitter or max(self._residuals[-PATIENCE:]) <= SINGLE_PRECISION:
            return "at rest"
        overshoots = has_step_size and 2 * sum(self._reversals) > len(self._reversals)
        return "oscillating" if overshoots or min(distances) <= _RETURN * move else None
