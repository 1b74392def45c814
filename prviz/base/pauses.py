"""Long jobs as generators that yield None at each pause, so that a live view stays responsive."""

from collections.abc import Generator
from typing import Any, TypeVar

Result = TypeVar("Result")
Work = Generator[None, None, Result]  # yields None every few milliseconds, and returns a result


def finish(job: Generator[Any, None, Result]) -> Result:
    """Run a generator to its end, and return what it returns."""
    while True:
        try:
            next(job)
        except StopIteration as finished:
            return finished.value
