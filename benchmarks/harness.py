"""What the benchmark modules share. Each of them defines `measure()`, which yields rows."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    """One figure, with its baseline from the same run and its target, where they exist.

    `at_most` and `at_least` bound `value`; `speedup` is the least acceptable baseline / value.
    """

    job: str
    value: float
    unit: str = "ms"
    baseline: float | None = None
    speedup: float | None = None
    at_most: float | None = None
    at_least: float | None = None

    @property
    def gap(self) -> float:
        """How many times off its target the figure is: above 1 is a miss, 0 means no target."""
        gaps = [0.0]
        if self.speedup and self.baseline:
            gaps.append(self.speedup * self.value / self.baseline)
        if self.at_most:
            gaps.append(self.value / self.at_most)
        if self.at_least:
            gaps.append(self.at_least / max(self.value, 1e-9))
        return max(gaps)


def milliseconds(job: Callable[[], object], repeats: int = 3) -> float:
    """The median wall-clock time of `job`."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)
