"""How an answer is tried, compared and reported on."""

import html
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import wraps
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from prviz.base.arguments import one_of
from prviz.base.randomness import stream

Rng = np.random.Generator
Check = Callable[[Any], None]

CHECKS: dict[str, Check] = {}
_CASES = 5  # unrelated inputs on which a function is tried
_ROUNDING = 1e-12  # what counts as zero
_LOOKS = {"right": ("✓", "#009E73"), "wrong": ("✗", "#D55E00"), "unanswered": ("…", "#888888")}


@dataclass(frozen=True)
class Feedback:
    """The outcome of a self-check. It is true if the answer is right."""

    verdict: Literal["right", "wrong", "unanswered"]
    message: str

    def __bool__(self) -> bool:
        return self.verdict == "right"

    def __repr__(self) -> str:
        return f"{_LOOKS[self.verdict][0]} {self.message}"

    def _repr_html_(self) -> str:
        style = f"border-left: 4px solid {_LOOKS[self.verdict][1]}; padding: .3em .7em"
        classes = f"pv-feedback pv-{self.verdict}"
        return f'<div class="{classes}" style="{style}">{html.escape(repr(self))}</div>'


class MistakeError(Exception):
    """A wrong answer; the message says what is probably wrong."""


class UnansweredError(Exception):
    """The answer is still the placeholder `...`."""


def check(name: str, answer: Any) -> Feedback:
    """Check the answer to a lesson's exercise. No answer, right or wrong, raises an error.

    A function is tried on several unrelated inputs, the same ones every time. The result prints
    what is probably wrong, and is true if the answer is right.

    >>> pv.exercises.check("escape-rate", lambda step_size: 1 + 2 * step_size)
    ✓ Right.
    """
    examine = CHECKS[one_of("name", name, CHECKS)]
    try:
        with np.errstate(all="ignore"):
            examine(given(answer))
    except UnansweredError:
        return Feedback("unanswered", "Not answered yet.")
    except MistakeError as mistake:
        return Feedback("wrong", f"Not yet. {mistake}")
    except Exception as error:
        return Feedback("wrong", f"Trying your answer raised {type(error).__name__}: {error}")
    return Feedback("right", "Right.")


def single_exercise(examine: Check) -> Check:
    """Register a check under its function's name, with hyphens for underscores."""
    CHECKS[examine.__name__.replace("_", "-")] = examine
    return examine


def exercise(examine: Callable[[Any, Rng], None]) -> Check:
    """Register ``examine(answer, rng)``, which draws one input, as a check of several."""

    @wraps(examine)
    def examine_cases(answer: Any) -> None:
        if not callable(answer):
            raise MistakeError("Pass the function itself, and not a value that it returns.")
        for case in range(_CASES):
            examine(answer, stream(case, examine.__name__))

    return single_exercise(examine_cases)


def call(answer: Callable[..., Any], *arguments: Any) -> Any:
    """The answer's result, for copies of any arrays, so that it cannot spoil the comparison."""
    return given(answer(*(a.copy() if isinstance(a, np.ndarray) else a for a in arguments)))


def given(value: Any) -> Any:
    """Pass an answer through, unless it is still the placeholder."""
    parts = value if isinstance(value, tuple) else (value,)
    if any(part is ... for part in parts):
        raise UnansweredError
    if value is None:
        raise MistakeError("The result is None. Is a return statement missing?")
    return value


def compare(
    answer: Any,
    expected: ArrayLike,
    mistakes: Mapping[str, ArrayLike],
    otherwise: str,
    rtol: float = 1e-6,
) -> None:
    """Accept `expected`. If the answer equals one of `mistakes`, its key is the hint."""
    if isinstance(given(answer), tuple) and len({np.shape(part) for part in answer}) > 1:
        raise MistakeError(f"The results have the shapes {[*map(np.shape, answer)]}. {otherwise}")
    found = np.asarray(answer, dtype=complex)

    def equals(value: ArrayLike) -> bool:
        value = np.asarray(value, dtype=complex)
        allowed = rtol * np.abs(value[np.isfinite(value)]).max(initial=0) + _ROUNDING
        return found.shape == value.shape and np.allclose(found, value, rtol=0, atol=allowed)

    if equals(expected):
        return
    if found.shape != np.shape(expected):
        otherwise = f"The result has shape {found.shape}, but should have {np.shape(expected)}."
    raise MistakeError(next((hint for hint, value in mistakes.items() if equals(value)), otherwise))
