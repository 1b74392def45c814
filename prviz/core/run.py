"""The record of a run."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from prviz.base.arguments import Array
from prviz.retrieval.problem import Problem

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


@dataclass(frozen=True, eq=False)
class Run:
    """What a solver did. Every history has length ``steps + 1`` and begins at the start.

    Attributes
    ----------
    x : (n,) array
        The last iterate; after divergence, the last one before the blow-up.
    status, message : str
        How the run ended, and one or two sentences on why.
    """

    problem: Problem
    x: Array
    steps: int
    status: Status
    message: str
    histories: dict[str, list]  # shared with later snapshots, which only append

    def history(self, name: str) -> Array:
        """The value at each step of a built-in quantity, or of one in `solve`'s `record`."""
        return np.array(self.histories[name][: self.steps + 1])

    @property
    def residual(self) -> Array:
        """‖|Axᵗ|² − y‖/‖y‖, the quantity that `tol` bounds."""
        return self.history("residual")

    @property
    def loss(self) -> Array:
        """f(xᵗ), equation [2]."""
        y = self.problem.y
        return self.residual**2 * (y @ y / (4 * len(y)))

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
