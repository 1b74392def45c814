"""What the driver asks about a run: its measurements, its cost, and the verdict on its ending."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from prviz.base.arguments import Array
from prviz.base.randomness import stream
from prviz.core.geometry import gaussian_vector
from prviz.core.history import Stretch
from prviz.core.krylov import extreme_eigenpairs
from prviz.core.run import Verdict
from prviz.core.stopping import CHECK_EVERY, PATIENCE, ROUNDING, Ending

if TYPE_CHECKING:
    from prviz.core.objective import Objective
    from prviz.core.solver import NamedSolver, Solver

_FALLING = 0.99  # a residual that shrinks by this factor between checks is still falling
_NEGATIVE_CURVATURE = -1e-4  # relative to the largest; above this it may be rounding


class Monitor:
    """Follows one run on a general objective. A problem family may subclass it to say more.

    Attributes
    ----------
    solver
        The solver at work, seen through any function that wraps it.
    """

    def __init__(self, objective: Objective, tol: float) -> None:
        self.objective, self.tol = objective, max(tol, ROUNDING)
        self.solver: object = None
        self.passes = 0.0
        self.residuals: list[float] = []

    @property
    def has_step_size(self) -> bool:
        return hasattr(self.solver, "step_size")

    @property
    def stops_itself(self) -> bool:
        return getattr(self.solver, "stops_itself", False)

    def metered(self) -> Any:
        """The objective as the solver sees it: its work is added to `passes`."""
        return _Metered(self.objective, self)

    def measure(self, x: Array) -> tuple[float, float]:
        """The residual and the loss at a new iterate, at no cost to the solver."""
        return float(self.objective.residual(x)), float(self.objective.loss(x))

    def stretches(self, solver: Solver | None, x: Array) -> Iterator[Stretch] | None:
        """The solver's steps from x, many at a time, if that is a quicker way to the same run."""
        return None

    def confirms_solution(self, x: Array) -> bool:
        """Whether the run may stop at x, its latest iterate, whose residual is within `tol`."""
        return not self._is_saddle(x)

    def verdict(self, ending: Ending, x: Array) -> Verdict:
        """The status and message of a run that ended at x."""
        residuals, steps = self.residuals, len(self.residuals) - 1
        if ending == "diverged":
            cause = " The step size is too large for the curvature here." * self.has_step_size
            return Verdict(ending, f"Diverged at step {steps + 1:,}: the iterates blew up.{cause}")
        if ending == "oscillating":
            low, high = f"{min(residuals[-PATIENCE:]):.2g}", f"{max(residuals[-PATIENCE:]):.2g}"
            swing = f"stays near {low}" if low == high else f"swings between {low} and {high}"
            cause = " The step size is too large to settle." * self.has_step_size
            message = f"Oscillating: x goes back and forth, and the residual {swing}.{cause}"
            return Verdict(ending, message)
        if ending == "out of steps":
            trend = "still falling" if self.is_falling() else "not falling fast"
            state = f"after {steps:,}, the residual is {residuals[-1]:.2g} and {trend}"
            return Verdict(ending, f"Out of steps: {state}.")
        if ending == "within tolerance":
            fit = f"residual {residuals[-1]:.1e} after {steps:,} steps"
            return Verdict("converged", f"Converged: {fit}.")
        where = "at a saddle point or a maximum" if self._is_saddle(x) else "short of the tolerance"
        return Verdict("stalled", f"Stalled {where}: the residual is {residuals[-1]:.2g}.")

    def is_falling(self) -> bool:
        return self.residuals[-1] < _FALLING * self.residuals[-CHECK_EVERY - 1 :][0]

    def _is_saddle(self, x: Array) -> bool:
        """Whether f curves down in some direction, by differences of the gradient."""
        objective = self.objective
        reach = 1e-6 * objective.signal_norm

        def hessian_times(v: Array) -> Array:  # on real and imaginary parts alike
            shift = reach * v.view(x.dtype)
            change = objective.gradient(x + shift) - objective.gradient(x - shift)
            return np.asarray(change, x.dtype).view(float)

        guess = gaussian_vector(stream(0, "curvature"), len(x), x.dtype.kind == "c").view(float)
        values, _ = extreme_eigenpairs(hessian_times, guess, ends=[0, -1], tol=1e-3)
        return values[0] < _NEGATIVE_CURVATURE * np.abs(values).max()


class _Metered:
    """An objective that counts a pass for each gradient, and half of one for each loss."""

    def __init__(self, objective: Objective, monitor: Monitor) -> None:
        self._objective, self._monitor = objective, monitor

    def __getattr__(self, name: str) -> Any:
        return getattr(self._objective, name)

    def loss(self, x: Array) -> float:
        self.charge(0.5)
        return self._objective.loss(x)

    def gradient(self, x: Array) -> Array:
        self.charge(1)
        return self._objective.gradient(x)

    def charge(self, passes: float) -> None:
        self._monitor.passes += passes

    def admit(self, solver: NamedSolver) -> None:
        self._objective.admit(solver)
        self._monitor.solver = solver
