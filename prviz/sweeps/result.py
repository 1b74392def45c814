"""What a sweep measured."""

import hashlib
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from prviz.base.arguments import Array
from prviz.base.spreadsheet import csv_text
from prviz.sweeps.intervals import t_interval, wilson_interval

Index = tuple[int, ...]  # a position on each axis of the grid, and then the trial's number


@dataclass(frozen=True, order=True)
class Failure:
    """A trial that raised an error, returned no number or ended its worker."""

    index: Index
    error: str
    traceback: str = field(default="", repr=False)


@dataclass(frozen=True, eq=False, repr=False)
class SweepResult:
    """The values of a sweep, complete or partial.

    Attributes
    ----------
    grid : dict
        Each parameter's values, in the order of the axes.
    values : array of shape (*axis lengths, trials)
        NaN where a trial failed or has yet to run.
    failures : tuple of Failure
    """

    grid: dict[str, tuple]
    values: Array
    seed: int
    failures: tuple[Failure, ...] = ()

    @property
    def counts(self) -> Array:
        """How many trials of each cell gave a number."""
        return (~np.isnan(self.values)).sum(axis=-1)

    @property
    def failed(self) -> Array:
        """How many trials of each cell failed."""
        failed = np.zeros(self.values.shape[:-1], dtype=int)
        for failure in self.failures:
            failed[failure.index[:-1]] += 1
        return failed

    @property
    def finished(self) -> int:
        """How many trials have ended, out of ``values.size``."""
        return int(self.counts.sum()) + len(self.failures)

    @property
    def is_binary(self) -> bool:
        """Whether every number is 0 or 1, so that means are success rates."""
        return bool(np.all((self.values == 0) | (self.values == 1) | np.isnan(self.values)))

    @property
    def mean(self) -> Array:
        """Each cell's mean over the `counts` trials that gave a number."""
        with np.errstate(invalid="ignore"):
            return np.nansum(self.values, axis=-1) / self.counts

    def interval(self, level: float = 0.95) -> tuple[Array, Array]:
        """Lower and upper confidence limits for `mean`: Wilson's if `is_binary`, else Student's."""
        if self.is_binary:
            return wilson_interval(np.nansum(self.values, axis=-1), self.counts, level)
        return t_interval(self.values, self.mean, level)

    def arguments(self, *index: int) -> dict[str, Any]:
        """The keywords, `seed` included, with which `fn` gives ``values[index]``."""
        shape = self.values.shape
        if len(index) != len(shape):
            raise IndexError(f"Give one index for each of {[*self.grid, 'trial']}.")
        index = tuple(range(size)[i] for size, i in zip(shape, index, strict=True))
        # Checkpoints rely on this mapping: do not change it.
        digest = hashlib.sha256(" ".join(map(str, (self.seed, *index))).encode()).digest()
        return {**self._cell(index), "seed": int.from_bytes(digest[:4]) >> 1}

    def to_csv(self, path: str | os.PathLike | None = None, *, summary: bool = False) -> str:
        """Return one row per trial, or per cell with `summary`; also write them to any `path`."""
        rows = self._cell_rows() if summary else self._trial_rows()
        text = csv_text(map(_as_cell, row) for row in rows)
        if path is not None:
            Path(path).expanduser().write_text(text, encoding="utf-8", newline="")
        return text

    def _cell(self, index: Index) -> dict[str, Any]:
        return {name: axis[i] for (name, axis), i in zip(self.grid.items(), index, strict=False)}

    def _headings(self, *columns: str) -> list[str]:
        return [*self.grid, *(f"sweep {name}" if name in self.grid else name for name in columns)]

    def _trial_rows(self) -> Iterator[list]:
        errors = {failure.index: failure.error for failure in self.failures}
        yield self._headings("seed", "trial", "value", "error")
        for index, value in np.ndenumerate(self.values):
            yield [*self.arguments(*index).values(), index[-1], value, errors.get(index, "")]

    def _cell_rows(self) -> Iterator[list]:
        columns = (self.mean, *self.interval(), self.counts, self.failed)
        yield self._headings("mean", "low", "high", "count", "failed")
        for index in np.ndindex(self.values.shape[:-1]):
            yield [*self._cell(index).values(), *(column[index] for column in columns)]

    def __repr__(self) -> str:
        parts = [f"{name}: {len(axis)} values" for name, axis in self.grid.items()]
        parts.append(f"trials={self.values.shape[-1]}")
        if self.finished < self.values.size:
            parts.append(f"finished={self.finished} of {self.values.size}")
        if self.failures:
            parts.append(f"failed={len(self.failures)}")
        return f"SweepResult({', '.join(parts)})"


def _as_cell(value: Any) -> object:
    if isinstance(value, int | float | np.number):
        return value if value == value else ""
    return value.__name__ if hasattr(value, "__name__") else str(value)
