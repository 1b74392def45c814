"""What a solver is: a generator of iterates."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from prviz.base.arguments import Array, positive_number

Solver = Callable[[Any, Array, np.random.Generator], Iterator[Array]]


class NamedSolver(ABC):
    """A solver that says what it is. Subclass it as a frozen dataclass, and write `iterates`.

    A plain generator function ``solver(problem, x, rng)`` is a solver too, but declares nothing.

    Attributes
    ----------
    name, label, colour : str
        Its key in `SOLVERS` and in links; a short name for legends; "#RRGGBB" for its curves.
    needs : {"gradient", "intensities", "rows"}
        Only `loss` and `gradient`, so that any `Objective` will do; y and products with A, from
        which it forms a loss of its own; or those and single rows of A.
    stops_itself : bool
        True for a search that may rest and then go on: it is never stopped for lack of progress.

    Examples
    --------
    >>> class Halfway(pv.NamedSolver):
    ...     name, label, colour = "halfway", "half steps", "#555555"
    ...     def iterates(self, problem, x, rng):
    ...         while True:
    ...             x = x - problem.natural_step / 2 * problem.gradient(x)
    ...             yield x
    >>> run = pv.solve(problem, Halfway(), seed=0)
    """

    name: ClassVar[str]
    label: ClassVar[str]
    colour: ClassVar[str]
    needs: ClassVar[Literal["gradient", "intensities", "rows"]] = "gradient"
    stops_itself: ClassVar[bool] = False

    def __call__(self, problem: Any, x: Array, rng: np.random.Generator) -> Iterator[Array]:
        # The run learns of the solver from here, so a function that wraps it hides nothing.
        problem.admit(self)
        return self.iterates(problem, x, rng)

    @abstractmethod
    def iterates(self, problem: Any, x: Array, rng: np.random.Generator) -> Iterator[Array]:
        """Yield x¹, x², … from the start x, an (n,) array. Take all randomness from `rng`."""


@dataclass(frozen=True)
class SteppedSolver(NamedSolver):
    """A solver with a step size, which is scaled from the data unless given."""

    step_size: float | None = None

    def __post_init__(self) -> None:
        if self.step_size is not None:
            object.__setattr__(self, "step_size", positive_number("step_size", self.step_size))
