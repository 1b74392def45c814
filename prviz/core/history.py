"""What a run records at each step."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from prviz.base.arguments import Array
from prviz.core.geometry import alpha_beta

BUILT_IN = ("residual", "loss", "passes", "alpha", "beta")
_MOST_WAITING = 100_000  # numbers, in the iterates whose α and β have yet to be worked out


class Stretch(NamedTuple):
    """Consecutive steps that were worked out ahead of the driver, at one pass each."""

    iterates: Array  # (steps, n)
    residuals: list[float]
    losses: list[float]


class Histories(Mapping[str, list]):
    """A list for each name, with an entry for each step.

    On a small problem, splitting one iterate into α and β costs as much as a step, and splitting a
    hundred at once costs little more. So iterates wait here until α or β is read.
    """

    def __init__(self, residuals: list[float], x_true: Array | None, names: Iterable[str]) -> None:
        self._lists: dict[str, list] = {name: [] for name in [*BUILT_IN, *names]}
        self._lists["residual"] = residuals
        self._x_true = None if x_true is None else np.asarray(x_true)
        self._waiting: list[Array] = []  # iterates, or rows of them
        self._numbers_waiting = 0

    def append(self, x: Array, residual: float, loss: float, passes: float) -> None:
        """Record a step. Nothing may change x afterwards."""
        self._lists["residual"].append(residual)
        self._lists["loss"].append(loss)
        self._lists["passes"].append(passes)
        self._keep(x)

    def extend(self, stretch: Stretch, part: slice, passes: list[float]) -> None:
        """Record a part of a stretch, as `append` would one step at a time."""
        self._lists["residual"] += stretch.residuals[part]
        self._lists["loss"] += stretch.losses[part]
        self._lists["passes"] += passes
        self._keep(stretch.iterates[part])

    def _keep(self, iterates: Array) -> None:
        if self._x_true is not None:
            self._waiting.append(iterates)
            self._numbers_waiting += iterates.size
            if self._numbers_waiting > _MOST_WAITING:
                self._split_waiting()

    def _split_waiting(self) -> None:
        if self._waiting and self._x_true is not None:
            iterates = np.concatenate(self._waiting, axis=None).reshape(-1, len(self._x_true))
            alphas, betas = alpha_beta(iterates, self._x_true)
            self._lists["alpha"] += alphas.tolist()
            self._lists["beta"] += betas.tolist()
            self._waiting, self._numbers_waiting = [], 0

    def __getitem__(self, name: str) -> list:
        if name in ("alpha", "beta"):
            self._split_waiting()
        return self._lists[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._lists)

    def __len__(self) -> int:
        return len(self._lists)
