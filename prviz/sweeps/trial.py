"""One trial: call the user's function, and turn what it returns or raises into an outcome."""

import math
import reprlib
import sys
import threading
import traceback
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from enum import Enum
from numbers import Real
from typing import Any

import numpy as np

from prviz.base.browser import IN_BROWSER
from prviz.sweeps.sharing import SharedState

Index = tuple[int, ...]  # a position on each axis of the grid, and then the trial's number
Value = float | dict[str, float | str]

VALUE = "value"  # the field of a trial that returns one number

_AGREEMENT = 1e-6  # relative; two runs of a trial that differ by less gave the same number
_ROUNDING_ERRORS = (1e-17, 1e-14)  # the usual sizes of an error that is all rounding


@dataclass(slots=True)
class Task:
    index: Index
    arguments: dict[str, Any]
    watched: bool = False  # whether to check that the trial leaves shared objects as they were


@dataclass(frozen=True, order=True)
class Failure:
    """A trial that raised an error, returned no number or ended its worker.

    Attributes
    ----------
    index : tuple of int
        Its place in `SweepResult.values`. ``result.arguments(*index)`` gives its keywords.
    error, traceback : str
    field : str
        Set if only this field of the trial's dict was NaN. Its other fields still count.
    """

    index: Index
    error: str
    traceback: str = ""
    field: str = ""

    def __repr__(self) -> str:
        return f"Failure(index={self.index}, error={self.error!r})"


class _OneBlasThread:
    """``with one_blas_thread:`` holds BLAS to one thread, as it is during every trial of a sweep.

    BLAS rounds differently on different numbers of threads, so this makes a replay exact.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._restore = ExitStack()
        self._running = self._modules = 0

    def __enter__(self) -> None:
        with self._lock:
            if not IN_BROWSER:  # a browser has no threads to limit
                self._set_limit()
            self._running += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._running -= 1
            if not self._running:
                self._restore.close()

    def _set_limit(self) -> None:
        if self._modules != len(sys.modules):  # the search for libraries is slow
            from threadpoolctl import ThreadpoolController

            with suppress(ImportError):  # SciPy's own BLAS would escape if a trial loaded it first
                import scipy.linalg  # noqa: F401
            self._libraries, self._modules = ThreadpoolController(), len(sys.modules)
        # A limit may bind one thread or all, so each sets it and the last to leave restores.
        limit = self._libraries.limit(limits=1, user_api="blas")
        if not self._running:
            self._restore.enter_context(limit)


one_blas_thread = _OneBlasThread()


def run_trial(fn: Callable[..., Any], task: Task) -> tuple[Index, Value | Failure]:
    if not task.watched:
        return task.index, _call(fn, task)
    shared = SharedState(fn, task.arguments)
    outcome = _call(fn, task)
    changed = shared.changed_data()
    if not changed:
        changed = shared.changed_object()
        if changed and not differing_fields(outcome, _call(fn, task)):
            changed = None  # only a cache or a counter
    if changed:
        raise ValueError(
            f"A trial changed {changed}, which other trials use too, so the values would depend "
            "on their order and on n_jobs. Inside the function, copy what it changes, and make "
            "random generators and lazy problems from `seed`."
        )
    return task.index, outcome


def as_fields(value: Value) -> dict[str, float | str]:
    return value if isinstance(value, dict) else {VALUE: value}


def differing_fields(
    first: Value | Failure, second: Value | Failure, *, exactly: bool = False
) -> set[str]:
    """The fields in which two runs of one trial disagree: by more than rounding, or at all."""
    a, b = ({} if isinstance(run, Failure) else as_fields(run) for run in (first, second))
    pairs = {name: (a.get(name, math.nan), b.get(name, math.nan)) for name in a | b}
    return {name for name, pair in pairs.items() if not _agree(*pair, exactly)}


def _agree(a: float | str, b: float | str, exactly: bool) -> bool:
    if isinstance(a, str) or isinstance(b, str):
        return a == b
    if math.isnan(a) or math.isnan(b):
        return math.isnan(a) and math.isnan(b)
    if exactly:
        return a == b
    least, most = _ROUNDING_ERRORS
    in_tiny_units = max(abs(a), abs(b)) < least
    return math.isclose(a, b, rel_tol=_AGREEMENT, abs_tol=0 if in_tiny_units else most)


def _call(fn: Callable[..., Any], task: Task) -> Value | Failure:
    with one_blas_thread:
        try:
            return _as_value(fn(**task.arguments))
        except (Exception, SystemExit) as error:
            return Failure(task.index, f"{type(error).__name__}: {error}", traceback.format_exc())


def _as_value(value: Any) -> Value:
    if not isinstance(value, Mapping):
        return _as_number(value, "fn must return one real number, or a dict of numbers and labels")
    if not value or not all(isinstance(name, str) and name for name in value):
        raise TypeError(f"fn must return a dict with names as keys, not {reprlib.repr(value)}")
    return {name: _as_field(name, item) for name, item in value.items() if item is not None}


def _as_field(name: str, value: Any) -> float | str:
    if isinstance(value, Enum):
        return value.value if isinstance(value.value, str) else str(value.name)
    if isinstance(value, str):
        return str(value)
    return _as_number(value, f"The field {name!r} must be one real number or a string")


def _as_number(value: Any, rule: str) -> float:
    if isinstance(value, np.ndarray | np.generic) and value.size == 1:
        value = math.nan if np.ma.is_masked(value) else value.item()
    if not isinstance(value, Real):
        raise TypeError(f"{rule}, not {reprlib.repr(value)}")
    return float(value)
