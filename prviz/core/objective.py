"""What a problem must offer for the general solvers, sweeps and run plots to work on it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from prviz.base.arguments import Array, as_vector
from prviz.core.geometry import norm
from prviz.core.monitor import Monitor
from prviz.core.starts import GENERAL_STARTS, Start

if TYPE_CHECKING:
    from prviz.core.solver import NamedSolver


class Objective(ABC):
    """A function f of n unknowns, to be minimised. Subclass it: give `n`, `loss` and `gradient`.

    Attributes
    ----------
    n : int
        The length of x.
    x_true : (n,) array or None
        The answer x♮, if known. It gives `run.error`, `run.alpha` and `run.beta`.
    is_complex : bool
        Whether x is complex. The gradient is then ∂f/∂Re x + i·∂f/∂Im x.
    signal_norm : float
        About how long the answer is: the size of a random start. 1 unless you set it.
    natural_step : float
        The first step size of a solver that was given none. 0.1 unless you set it.

    Examples
    --------
    >>> class Bowl(pv.Objective):
    ...     n = 3
    ...     def loss(self, x): return (x - 1) @ (x - 1) / 2
    ...     def gradient(self, x): return x - 1
    >>> pv.solve(Bowl(), seed=0).status
    'converged'
    """

    n: int
    x_true: Array | None = None
    is_complex: bool = False
    starts: ClassVar[Mapping[str, Start]] = GENERAL_STARTS

    @abstractmethod
    def loss(self, x: Array) -> float:
        """f(x), for an (n,) array x."""

    @abstractmethod
    def gradient(self, x: Array) -> Array:
        """∇f(x), an (n,) array."""

    def residual(self, x: Array) -> float:
        """The quantity that `tol` bounds: ‖∇f(x)‖, unless you override this."""
        return norm(np.asarray(self.gradient(x)))

    @cached_property
    def signal_norm(self) -> float:
        """About how long the answer is."""
        return 1.0

    @cached_property
    def natural_step(self) -> float:
        """The first step size of a solver that was given none."""
        return 0.1

    @cached_property
    def loss_at_zero(self) -> float:
        """f(0), which sets the units of the loss."""
        return self.loss(np.zeros(self.n, complex if self.is_complex else float))

    @property
    def has_matching_loss(self) -> bool:
        """False for a subclass that changes its parent's gradient, but not its loss."""
        changes = (vars(cls).keys() & {"loss", "gradient"} for cls in type(self).__mro__)
        return "loss" in next(filter(None, changes))

    def admit(self, solver: NamedSolver) -> None:
        """Raise ValueError if `solver` needs more than this objective offers."""
        if solver.needs != "gradient":
            raise ValueError(
                f"{type(solver).__name__} works only on phase retrieval, and "
                f"{type(self).__name__} is no Problem. Choose a solver that needs only the "
                "gradient: GradientDescent, Momentum or PerturbedGradientDescent."
            )

    def monitor(self, tol: float) -> Monitor:
        """What measures one run on this objective, and judges how it ended."""
        return Monitor(self, tol)

    def charge(self, passes: float) -> None:  # noqa: B027
        """Add to `run.passes` work that a solver did without the objective's methods."""

    def truth(self, needed_by: str) -> Array:
        """x♮, or an error saying that `needed_by` cannot do without it."""
        if self.x_true is None:
            raise ValueError(f"{needed_by} needs x_true, the true signal. This problem has none.")
        return np.asarray(self.x_true)

    def as_unknown(self, name: str, values: ArrayLike) -> Array:
        """Check that `values` can stand for x, and return a flat copy of the unknown's type."""
        x = as_vector(name, values)
        if len(x) != self.n:
            raise ValueError(f"{name} has {len(x):,} entries, but there are {self.n:,} unknowns.")
        if self.is_complex:
            return x.astype(complex, copy=False)
        if x.imag.any():
            raise ValueError(f"{name} is complex, but the problem is real and so is the unknown.")
        return np.ascontiguousarray(x.real)
