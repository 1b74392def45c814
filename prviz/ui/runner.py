"""The background thread that computes and draws, so that controls never wait."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from prviz.figures.frame import Frame
from prviz.figures.state import State
from prviz.figures.view import Params, View, differences

# Seconds of computing before a new state's first frame, and between later ones.
_FIRST_SLICE, _LATER_SLICE = 0.012, 0.25
_OVERDUE = 0.04  # seconds without that first frame, as when a large matrix is being drawn
_QUIET = 0.12  # seconds without a request, after which a drag has ended
_log = logging.getLogger("prviz")


class _Job:
    """One run of a view's generator, which can be advanced a little at a time."""

    def __init__(self, view: View, params: Params) -> None:
        self.params, self._view = params, view
        self._snapshots: Iterator[Any] | None = view.compute(**params)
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


class Runner:
    """Works toward the latest requested state, publishing frames on the way.

    A new request takes over only after the current one has shown something, or a drag would paint
    nothing. When the work ends it calls `settle` and the thread exits: an idle explorer holds none.
    """

    def __init__(
        self,
        publish: Callable[[State, Frame, bool], None],
        fail: Callable[[State, Exception], None],
        settle: Callable[[], None],
        overdue: Callable[[State], None],
    ) -> None:
        self._publish, self._fail, self._settle = publish, fail, settle
        self._overdue = overdue
        self._lock = threading.Condition()
        self._pending: State | None = None
        self._jobs: list[_Job] = []  # the current run, then the pins
        self._stopped = False
        self.idle = threading.Event()
        self.idle.set()

    def request(self, state: State, resume: bool = False) -> None:
        """Work toward `state`. Stopped runs begin again with `resume`, or with new parameters."""
        with self._lock:
            if resume or (self._jobs and differences(self._jobs[0].params, state.params)):
                self._jobs = [job for job in self._jobs if not job.cut_short]
            self._pending = state
            self._lock.notify()
            if self.idle.is_set():
                self.idle.clear()
                threading.Thread(target=self._work, name="prviz", daemon=True).start()

    def stop(self, state: State) -> None:
        """Leave the runs where they are."""
        self._stopped = True
        self.request(state)

    def close(self) -> None:
        with self._lock:
            self._pending, self._jobs = None, []

    def _work(self) -> None:
        state, settled = None, False
        while True:
            with self._lock:
                busy = any(job.running for job in self._jobs)
                if not (busy or settled):
                    self._lock.wait_for(lambda: self._pending, _QUIET)
                fresh, self._pending = self._pending, None
                if fresh:
                    state = fresh
                    self._assign_jobs(fresh)
                elif settled:
                    self.idle.set()
                    return
                jobs = self._jobs
            if settled := not (fresh or busy):
                self._settle()
            if settled or not (state and jobs):
                continue
            try:
                self._show(state, jobs, fresh is not None)
            except Exception as error:
                # Bad values explain themselves on the page; anything else is a fault to trace.
                if not isinstance(error, ValueError):
                    _log.exception("The %s explorer failed", state.view.name)
                self._jobs = []
                self._fail(state, error)

    def _assign_jobs(self, state: State) -> None:
        jobs: list[_Job] = []
        for params in (state.params, *state.pins):
            known = [job for job in jobs + self._jobs if not differences(job.params, params)]
            # A pin that has released its data cannot serve as the current run.
            known = [job for job in known if jobs or job.running or job.snapshot is not None]
            jobs.append(known[0] if known else _Job(state.view, params))
        self._jobs = jobs

    def _show(self, state: State, jobs: list[_Job], first: bool) -> None:
        current, *pins = jobs
        if job := next((job for job in jobs if job.running), None):
            if first:  # it holds out against a new request until it has shown something
                alarm = threading.Timer(_OVERDUE, self._overdue, [state])
                alarm.start()
                job.advance(_FIRST_SLICE, lambda: False)
                alarm.cancel()
                alarm.join()
            else:
                job.advance(_LATER_SLICE, lambda: self._pending is not None)
        if self._stopped:
            self._stopped = False
            for job in jobs:
                job.stop()
        if current.error:
            raise current.error
        frame = state.view.draw(current.snapshot, state.t)
        labels = [state.view.pin_label(pin, state.params) for pin in state.pins]
        frames = [pin.as_pin(release=pin is not current) for pin in pins]
        frame = frame.with_pins(list(zip(labels, frames, strict=True)))
        if any(job.cut_short for job in jobs):
            found = "" if frame.message.startswith("Running") else frame.message
            frame = replace(frame, message=f"Stopped early, so this is partial. {found}")
        if failed := next((pin.error for pin in pins if pin.error), None):
            frame = replace(frame, message=f"{frame.message} A pin failed: {failed}")
        self._publish(state, frame, any(job.running for job in jobs))
