"""What a sweep measured."""

import math
import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from prviz.base.arguments import Array, one_of
from prviz.base.spreadsheet import csv_text
from prviz.sweeps.crossing import Crossing, find_crossing
from prviz.sweeps.grid import Plan, require_room
from prviz.sweeps.intervals import t_interval, wilson_interval
from prviz.sweeps.trial import VALUE, Failure, Index, Value, as_fields

if TYPE_CHECKING:
    import plotly.graph_objects as go


@dataclass(frozen=True, eq=False, repr=False)
class SweepResult:
    """The values of a sweep, complete or partial, with their means, intervals and plots.

    If the trials return dicts, ``result["steps"]`` is the result for one field. If that field
    holds labels, ``result["status"]["converged"]`` is 1 where a trial gave that label and 0 where
    it gave another. Arrays have one axis for each parameter of the grid, in the grid's order.

    Attributes
    ----------
    failures : tuple of Failure
        The trials that raised an error or gave NaN, in order. Means leave them out.

    Examples
    --------
    >>> def divide(k, seed):
    ...     return {"rest": seed % k, "even": seed % 2 == 0}
    >>> result = pv.sweep(divide, {"k": [3, 9]})
    >>> result["rest"].mean.shape, result["rest"].values.shape
    ((2,), (2, 20))
    >>> low, high = result["even"].interval()
    """

    _plan: Plan
    _ended: Array
    _columns: dict[str, Array]  # floats, or objects if the field holds labels; NaN where missing
    failures: tuple[Failure, ...]

    @property
    def grid(self) -> dict[str, tuple]:
        """Each parameter's values."""
        return self._plan.grid

    @property
    def seed(self) -> int:
        """The seed of the whole sweep, even if it was drawn at random."""
        return self._plan.seed

    @property
    def trials(self) -> int:
        """How many trials each cell has when the sweep is complete."""
        return self._plan.trials

    @property
    def fields(self) -> tuple[str, ...]:
        """The keys to which some trial gave a value. A lone number has the key "value"."""
        return tuple(self._columns)

    @property
    def values(self) -> Array:
        """Numbers or labels, of shape (*axis lengths, trials). NaN if failed or not yet run."""
        if len(self._columns) > 1:
            raise ValueError(
                f"This sweep has the fields {list(self.fields)}. Choose one, as in "
                f"result[{self.fields[0]!r}].mean."
            )
        if not self._columns:
            return np.full(self._plan.shape, np.nan)
        return self._columns[self.fields[0]]

    @property
    def labels(self) -> tuple[str, ...]:
        """The labels that a field took, in alphabetical order. Empty for a field of numbers."""
        if self.values.dtype != object:
            return ()
        found = set(self.values[_is_present(self.values)])
        if not all(isinstance(label, str) for label in found):
            raise ValueError(
                f"The field {self.fields[0]!r} mixes numbers and labels, so it has no mean. "
                "Return None where a trial has no number."
            )
        return tuple(sorted(found))

    def __getitem__(self, key: str) -> Self:
        """The result for one field; or, within a field of labels, whether a trial gave `key`."""
        if not isinstance(key, str):
            raise TypeError("Index a result by a field's name. result.values is the array.")
        if key in self._columns or not self._columns:
            columns = {key: self._columns[key] if self._columns else self.values}
            failures = tuple(failure for failure in self.failures if failure.field in ("", key))
            return replace(self, _columns=columns, failures=failures)
        if len(self._columns) == 1 and (self.labels or not self.counts.any()):
            return self._of_label(key)
        raise KeyError(f"No trial gave a value for {key!r}, only for {list(self.fields)}.")

    @property
    def counts(self) -> Array:
        """How many trials of each cell gave a value."""
        present = np.zeros(self._plan.shape, dtype=bool)
        for column in self._columns.values():
            present |= _is_present(column)
        return present.sum(axis=-1)

    @property
    def failed(self) -> Array:
        """How many trials of each cell failed."""
        failed = np.zeros(self._plan.shape[:-1], dtype=int)
        for index in {failure.index for failure in self.failures}:
            failed[index[:-1]] += 1
        return failed

    @property
    def finished(self) -> int:
        """How many trials of the whole sweep have ended, with a value or without."""
        return int(np.count_nonzero(self._ended))

    @property
    def is_binary(self) -> bool:
        """Whether the values are labels, or all 0 or 1, so that means are shares of the trials."""
        values = self.values
        return bool(self.labels or np.all((values == 0) | (values == 1) | np.isnan(values)))

    @property
    def totals(self) -> Array:
        """Each cell's sum. For labels, how often each occurs, along a last axis of `labels`."""
        if self.labels:
            return np.stack([(self.values == label).sum(axis=-1) for label in self.labels], axis=-1)
        return np.nansum(self.values, axis=-1)

    @property
    def mean(self) -> Array:
        """Each cell's mean. For labels, the share of each, along a last axis of `labels`."""
        with np.errstate(invalid="ignore"):
            return self.totals / self._divisors()

    def interval(self, level: float = 0.95) -> tuple[Array, Array]:
        """Lower and upper confidence limits for `mean`: Wilson's if `is_binary`, else Student's."""
        if self.is_binary:
            return wilson_interval(self.totals, self._divisors(), level)
        return t_interval(self.values, self.mean, level)

    def crossing(
        self, target: float = 0.5, along: str | None = None, level: float = 0.95
    ) -> Crossing:
        """Where the mean crosses `target` along one axis, such as the 50% threshold in m/n.

        Parameters
        ----------
        along : str, optional
            A parameter whose values are numbers. The default is the first.
        level : float
            The confidence of the interval, which also allows for the gaps in the grid.

        Returns
        -------
        Crossing
            ``(value, low, high)``: numbers, or arrays over the grid's other axes.
        """
        if self.labels:
            raise ValueError(f"Choose a label first, as in result[{self.labels[0]!r}].crossing().")
        names = list(self.grid)
        along = one_of("along", names[0] if along is None and names else along, names)
        tables = np.stack([self.mean, *self.interval(level)])
        tables = np.moveaxis(tables, 1 + names.index(along), -1)
        counts = np.moveaxis(self.counts, names.index(along), -1) if self.is_binary else None
        return find_crossing(along, self.grid[along], tables, target, counts)

    def plot(self, level: float = 0.95) -> "go.Figure":
        """A Plotly figure of the mean against the first parameter, with its intervals.

        There is a curve for each combination of the other parameters, and a panel for each field
        of numbers and for each label.
        """
        from prviz.sweeps.plot import figure

        return figure(self, level)

    def arguments(self, *index: int) -> dict[str, Any]:
        """The keywords, `seed` included, with which the function gives ``values[index]``."""
        shape = self._plan.shape
        if len(index) != len(shape):
            raise IndexError(f"Give one index for each of {[*self.grid, 'trial']}.")
        return self._plan.arguments(
            tuple(range(size)[i] for size, i in zip(shape, index, strict=True))
        )

    def to_csv(self, path: str | os.PathLike | None = None, *, summary: bool = False) -> str:
        """Return one row per trial, or per cell with `summary`; also write them to any `path`."""
        rows = self._cell_rows() if summary else self._trial_rows()
        text = csv_text(map(_as_cell, row) for row in rows)
        if path is not None:
            Path(path).expanduser().write_text(text, encoding="utf-8", newline="")
        return text

    def numeric_fields(self) -> dict[str, Self]:
        """A result for each field of numbers, and one named "field = label" for each label."""
        parts: list[Self] = []
        for name in self.fields or [VALUE]:
            field = self[name]
            parts += [field._of_label(label) for label in field.labels] or [field]
        return {part.fields[0]: part for part in parts}

    def _of_label(self, label: str) -> Self:
        matches = np.where(_is_present(self.values), self.values.astype(object) == label, np.nan)
        return replace(self, _columns={f"{self.fields[0]} = {label}": matches})

    def _divisors(self) -> Array:
        return self.counts[..., None] if self.labels else self.counts

    def _headings(self, *columns: str) -> list[str]:
        """The grid's names, and then `columns`, each with a prefix if its name is taken."""
        headings = list(self.grid)
        for name in columns:
            while name in headings:
                name = f"sweep {name}"
            headings.append(name)
        return headings

    def _trial_rows(self) -> Iterator[list]:
        errors = defaultdict(list)  # a trial has one for each field that was NaN
        for failure in self.failures:
            errors[failure.index].append(failure.error)
        columns = self._columns or {VALUE: self.values}
        yield self._headings("seed", "trial", *columns, "error")
        for index in np.ndindex(self._plan.shape):
            values = [column[index] for column in columns.values()]
            error = "; ".join(errors.get(index, ()))
            yield [*self._plan.arguments(index).values(), index[-1], *values, error]

    def _cell_rows(self) -> Iterator[list]:
        headings, columns = [], []
        for name, part in self.numeric_fields().items():
            prefix = "" if name == VALUE else f"{name} "
            headings += [prefix + word for word in ("mean", "low", "high", "count")]
            columns += [part.mean, *part.interval(), part.counts]
        columns.append(self.failed)
        yield self._headings(*headings, "failed")
        for index in np.ndindex(self._plan.shape[:-1]):
            yield [*self._plan.cell(index).values(), *(column[index] for column in columns)]

    def __repr__(self) -> str:
        parts = [f"{name}: {len(axis)} values" for name, axis in self.grid.items()]
        parts.append(f"trials={self.trials}")
        if self.fields not in ((), (VALUE,)):
            parts.append(f"fields={list(self.fields)}")
        if self._plan.share_seeds:
            parts.append(f"share_seeds={list(self._plan.share_seeds)}")
        if self.finished < self._ended.size:
            parts.append(f"finished={self.finished} of {self._ended.size}")
        if self.failures:
            parts.append(f"failed={self.failed.sum()}")
        return f"SweepResult({', '.join(parts)})"


class Collector:
    """Takes the outcomes of trials in any order, and makes results of them."""

    def __init__(self, plan: Plan) -> None:
        self.ended = np.zeros(plan.shape, dtype=bool)
        self.finished = 0
        self.failures: list[Failure] = []
        self._plan = plan
        self._columns: dict[str, Array] = {}

    def add(self, index: Index, outcome: Value | Failure) -> None:
        self.ended[index] = True
        self.finished += 1
        if isinstance(outcome, Failure):
            self.failures.append(outcome)
        elif isinstance(outcome, float) and math.isnan(outcome):
            self.failures.append(Failure(index, "fn returned NaN"))
        else:
            for name, value in as_fields(outcome).items():
                self._set(index, name, value)

    def result(self) -> SweepResult:
        """A copy, which later outcomes leave as it is."""
        self.failures.sort()
        columns = {name: column.copy() for name, column in self._columns.items()}
        return SweepResult(self._plan, self.ended.copy(), columns, tuple(self.failures))

    def _set(self, index: Index, name: str, value: float | str) -> None:
        if name not in self._columns:
            require_room(self.ended.size)
            self._columns[name] = np.full(self.ended.shape, np.nan)
        if isinstance(value, str):
            self._columns[name] = self._columns[name].astype(object, copy=False)
        elif math.isnan(value):
            self.failures.append(Failure(index, f"fn returned NaN as {name!r}", field=name))
        self._columns[name][index] = value


def _is_present(column: Array) -> Array:
    return column == column  # false only for NaN, among labels too


def _as_cell(value: Any) -> object:
    if isinstance(value, int | float | np.number):
        return value if value == value else ""
    return value.__name__ if hasattr(value, "__name__") else str(value)
