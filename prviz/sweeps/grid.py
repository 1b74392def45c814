"""A sweep's plan: the values of each parameter, and the seed of each trial."""

import hashlib
import math
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from prviz.base.arguments import one_of
from prviz.base.memory import TooLargeError, require_memory
from prviz.sweeps.trial import Index

Grid = Mapping[str, Iterable[Any]]

_BYTES_PER_TRIAL = 32  # for one field
_BYTES_PER_VALUE = 100  # of an axis, as Python objects
_LONGEST_ITERATOR = 10**6  # values; it has no length to check, and may never end


@dataclass(frozen=True)
class Plan:
    grid: dict[str, tuple]
    trials: int
    seed: int
    share_seeds: tuple[str, ...]

    @cached_property
    def shape(self) -> Index:
        return (*map(len, self.grid.values()), self.trials)

    def cell(self, index: Index) -> dict[str, Any]:
        return {name: axis[i] for (name, axis), i in zip(self.grid.items(), index, strict=False)}

    def arguments(self, index: Index) -> dict[str, Any]:
        """The keywords of one trial. Checkpoints rely on its seed: do not change the mapping."""
        places = zip(self.grid, index, strict=False)
        cell = [0 if name in self.share_seeds else i for name, i in places]
        key = " ".join(map(str, (self.seed, *cell, index[-1])))
        digest = hashlib.sha256(key.encode()).digest()
        return {**self.cell(index), "seed": int.from_bytes(digest[:4]) >> 1}

    def rounds(self) -> Iterator[Index]:
        """Every cell's first trial, then every cell's second, and so on."""
        for trial in range(self.trials):
            for cell in np.ndindex(self.shape[:-1]):
                yield (*cell, trial)


def as_axes(grid: Grid, trials: int) -> dict[str, tuple]:
    """Each parameter's values as a tuple, if the sweep fits in memory."""
    if not isinstance(grid, Mapping) or not all(isinstance(name, str) for name in grid):
        raise TypeError("grid must map parameter names to values, as in {'ratio': [2, 4, 8]}.")
    if "seed" in grid:
        raise ValueError("grid cannot contain 'seed': each trial gets its own. Set trials instead.")
    sized = {name: _sized(name, values) for name, values in grid.items()}
    lengths = [_length(values) for values in sized.values()]
    require_room(trials * math.prod(lengths), axis_values=sum(lengths))
    return {name: tuple(map(_as_python, values)) for name, values in sized.items()}


def require_room(numbers: int, axis_values: int = 0) -> None:
    size = _BYTES_PER_TRIAL * numbers + _BYTES_PER_VALUE * axis_values
    require_memory(size, "This sweep", "Use a coarser grid or fewer trials.")


def as_shared(share_seeds: str | Iterable[str], axes: Mapping[str, tuple]) -> tuple[str, ...]:
    """The axes that share seeds, in the grid's order."""
    if isinstance(share_seeds, str) or not isinstance(share_seeds, Iterable):
        share_seeds = [share_seeds]
    names = {one_of("share_seeds", name, axes) for name in share_seeds}
    return tuple(name for name in axes if name in names)


def _sized(name: str, values: Any) -> Any:
    if isinstance(values, str | set | frozenset | Mapping) or not np.iterable(values):
        raise TypeError(f"grid[{name!r}] must be a list of values, even if there is only one.")
    if not hasattr(values, "__len__"):
        values = tuple(islice(values, _LONGEST_ITERATOR + 1))
        if len(values) > _LONGEST_ITERATOR:
            raise TooLargeError(
                f"grid[{name!r}] yields more than {_LONGEST_ITERATOR:,} values. If that is meant, "
                "pass a list or a range."
            )
    if not _length(values):
        raise ValueError(f"grid[{name!r}] is empty.")
    return values


def _length(values: Any) -> int:
    try:
        return len(values)
    except OverflowError:  # a range can be longer than `len` can say
        return sys.maxsize


def _as_python(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value
