"""One run of a view's generator, which can be advanced a little at a time."""

import time
from collections.abc import Callable, Iterator
from typing import Any

from prviz.figures.frame import Frame
from prviz.figures.view import BACKGROUND, Params, View


class Job:
    def __init__(self, view: View, params: Params) -> None:
        def snapshots() -> Iterator[Any]:  # so that even an error in the call comes from `advance`
            yield from view.compute(**params)

        self.params, self._view = params, view
        self._snapshots: Iterator[Any] | None = snapshots()
        self.snapshot: Any = None
        self.error: Exception | None = None
        self.cut_short = False
        self._final: Frame | None = None

    @property
    def running(self) -> bool:
        return self._snapshots is not None

    def advance(self, seconds: float, interrupted: Callable[[], bool]) -> None:
        deadline = time.perf_counter() + seconds
        try:
            for snapshot in self._snapshots or ():
                if snapshot is None or snapshot is BACKGROUND:
                    continue
                self.snapshot = snapshot
                if time.perf_counter() > deadline or interrupted():
                    return
        except Exception as error:
            self.error = error
        self._snapshots = None

    def stop(self) -> None:
        self.cut_short = self.cut_short or self.running
        self._snapshots = None

    def as_pin(self, release: bool) -> Frame:
        """The frame at the run's end. Once it is final, the data behind it can be released."""
        if self._final is None and self.snapshot is None:
            return Frame([])
        frame = self._final or self._view.draw(self.snapshot, None)
        if not self.running:
            self._final = frame
            if release:
                self.snapshot = None
        return frame
