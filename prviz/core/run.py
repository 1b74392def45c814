"""The record of a run."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from prviz.base.arguments import Array

Status = Literal[
    "running",
    "converged",
    "not unique",
    "noise floor",
    "stalled",
    "oscillating",
    "diverged",
    "out of steps",
]


_NO_SAMPLES = np.empty(0, int)


@dataclass(frozen=True)
class Verdict:
    """The fields of a `Run` that say how it ended."""

    status: Status
    message: str
    uncertainty: float | None = None
    outliers: Array = field(default_factory=lambda: _NO_SAMPLES)


@dataclass(eq=False)
class Run:
    """What a solver did. Every history has length ``steps + 1`` and begins at the start.

    Attributes
    ----------
    problem : Problem or Objective
    x : (n,) array
        The last iterate; after divergence, the last one before the blow-up.
    status, message : str
        How the run ended, and one or two sentences on why.
    uncertainty : float or None
        After `recover`, the relative error of x as estimated from the data alone.
    outliers : int array
        The indices of the samples that were found not to fit, and were set aside.

    Examples
    --------
    >>> run = pv.solve(problem, seed=0)
    >>> run.status, bool(run.error[-1] < 1e-6)
    ('converged', True)
    """

    problem: Any
    x: Array
    steps: int
    status: Status
    message: str
    histories: Mapping[str, list]  # shared with later snapshots, which only append
    uncertainty: float | None = None
    outliers: Array = field(default_factory=lambda: _NO_SAMPLES)

    def history(self, name: str) -> Array:
        """The value at each step of a built-in quantity, or of one in `solve`'s `record`."""
        return np.array(self.histories[name][: self.steps + 1])

    @property
    def residual(self) -> Array:
        """The quantity that `tol` bounds. For a `Problem` it is ‖|Axᵗ|² − y‖/‖y‖."""
        return self.history("residual")

    @property
    def loss(self) -> Array:
        """f(xᵗ). For a `Problem` it is equation [2]."""
        return self.history("loss")

    @property
    def passes(self) -> Array:
        """Passes over the data so far, the start's included. A gradient costs one."""
        return self.history("passes")

    @property
    def alpha(self) -> Array:
        """The component along x♮, over ‖x♮‖ [7]. Signed for real data, a modulus for complex."""
        self.problem.truth("run.alpha")
        return self.history("alpha")

    @property
    def beta(self) -> Array:
        """The norm of the component orthogonal to x♮, over ‖x♮‖ [7]."""
        self.problem.truth("run.beta")
        return self.history("beta")

    @property
    def error(self) -> Array:
        """dist(xᵗ, x♮)/‖x♮‖, equation [4]."""
        self.problem.truth("run.error")
        return np.hypot(np.abs(self.alpha) - 1, self.beta)

    def __repr__(self) -> str:
        error = "" if self.problem.x_true is None else f", error={self.error[-1]:.2g}"
        residual = f"residual={self.residual[-1]:.2g}"
        return f"Run(status={self.status!r}, steps={self.steps}, {residual}{error})"
