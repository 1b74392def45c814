"""Runs every explorer's work on the kernel's event loop, one short step at a time."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable

# Works for a few milliseconds, and returns the seconds until its next turn, or None for never.
Task = Callable[[], float | None]

_BREATH = 0.001  # seconds between steps, in which the kernel reads its messages
_log = logging.getLogger("prviz")


class Scheduler:
    """With no event loop, as in a script, tasks never run: their owners compute when asked to."""

    def __init__(self) -> None:
        self._loop: asyncio.AbstractEventLoop | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._due: dict[Task, float] = {}  # the task that was woken last comes last
        self._events: deque[Callable[[], object]] = deque()

    @property
    def has_events(self) -> bool:
        return bool(self._events)

    def post(self, event: Callable[[], object]) -> None:
        """Have the loop handle something that the user did.

        ipykernel 7 may deliver a widget's messages on another thread, so every event takes this
        way in, and no controller is ever touched by two threads.
        """
        self._events.append(event)
        if self._loop and self._loop.is_running():
            self._loop.call_soon_threadsafe(self._turn)
        else:
            self.handle_events()

    def handle_events(self) -> None:
        while self._events:
            _contained(self._events.popleft())

    def wake(self, task: Task) -> None:
        """Give `task` the next turn."""
        if not (self._loop and self._loop.is_running()):
            try:
                self._loop = asyncio.get_running_loop()
            except RuntimeError:
                return
        self._due.pop(task, None)
        self._due[task] = 0
        self._set_timer(0)

    def cancel(self, task: Task) -> None:
        self._due.pop(task, None)

    def _turn(self) -> None:
        self.handle_events()
        now = time.monotonic()
        task = next((task for task in reversed(self._due) if self._due[task] <= now), None)
        if task:
            pause = _contained(task)
            if pause is None:
                self.cancel(task)
            elif task in self._due:
                self._due[task] = time.monotonic() + pause
        if self._due:
            self._set_timer(max(min(self._due.values()) - time.monotonic(), _BREATH))

    def _set_timer(self, delay: float) -> None:
        if self._timer:
            self._timer.cancel()
        if self._loop:
            self._timer = self._loop.call_later(delay, self._turn)


def _contained(action: Callable[[], object]) -> float | None:
    """One explorer's fault must not stop the others."""
    try:
        return action()  # type: ignore[return-value]
    except Exception:
        _log.exception("An explorer failed")
        return None


scheduler = Scheduler()
