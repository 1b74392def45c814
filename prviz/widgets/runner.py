"""The background thread that computes and draws, so that controls never wait."""

import atexit
import logging
import threading
from collections.abc import Callable
from dataclasses import replace

from prviz.figures.frame import Frame
from prviz.figures.view import differences
from prviz.live.job import Job
from prviz.live.state import State

# All in seconds.
_FIRST_SLICE, _LATER_SLICE = 0.012, 0.25  # of computing: before a state's first frame, and between
_HEAD_START = 0.02  # in which that first frame has the interpreter and the cores to itself
_OVERDUE = 0.04  # from a request without a frame, as when a large matrix is being drawn
_QUIET = 0.12  # without a request, after which a drag has ended
_LAST_STEP = 5  # that Python's exit waits for a view to yield
_THREAD_NAME = "prviz"
_log = logging.getLogger("prviz")
_exiting = threading.Event()


@atexit.register  # later than the kernel's own handler, so this runs before its sockets close
def _wind_down() -> None:
    """A thread that is left in an FFT, or sends on a closing socket, aborts the process."""
    _exiting.set()
    for thread in threading.enumerate():
        if thread.name == _THREAD_NAME and thread.is_alive():
            thread.join(_LAST_STEP)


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
        overdue: Callable[[], None],
    ) -> None:
        self._publish, self._fail, self._settle, self._overdue = publish, fail, settle, overdue
        self._lock = threading.Condition()
        self._pending: State | None = None
        self._jobs: list[Job] = []  # the current run, then the pins
        self._stopped = False
        self._alarm: threading.Timer | None = None
        self.idle = threading.Event()
        self.idle.set()

    def request(self, state: State, resume: bool = False) -> None:
        """Work toward `state`. Stopped runs begin again with `resume`, or with new parameters."""
        with self._lock:
            if resume or (self._jobs and differences(self._jobs[0].params, state.params)):
                self._jobs = [job for job in self._jobs if not job.cut_short]
                self._stopped = False
            self._pending = state
            self._lock.notify()
            self._set_alarm()
            if self.idle.is_set():
                self.idle.clear()
                threading.Thread(target=self._work, name=_THREAD_NAME, daemon=True).start()

    def stop(self, state: State) -> None:
        """Leave the runs where they are."""
        with self._lock:
            self.request(state)
            self._stopped = True

    def close(self) -> None:
        with self._lock:
            self._pending, self._jobs = None, []
            self._cancel_alarm()

    def _set_alarm(self) -> None:
        """Start the clock if a request is waiting, unless it is running already."""
        with self._lock:
            if self._pending and not self._alarm:
                self._alarm = threading.Timer(_OVERDUE, self._ring)
                self._alarm.name = _THREAD_NAME
                self._alarm.start()

    def _cancel_alarm(self) -> None:
        with self._lock:
            if self._alarm:
                self._alarm.cancel()
            self._alarm = None

    def _ring(self) -> None:
        with self._lock:  # so that the notice cannot follow the frame that it stands in for
            if self._alarm is threading.current_thread() and not _exiting.is_set():
                self._alarm = None
                self._overdue()

    def _work(self) -> None:
        state, fresh, settled = None, None, False
        while True:
            with self._lock:
                busy = any(job.running for job in self._jobs)
                if not settled and (fresh or not busy):
                    self._lock.wait_for(lambda: self._pending, _HEAD_START if busy else _QUIET)
                fresh, self._pending = self._pending, None
                if _exiting.is_set() or (settled and not fresh):
                    self.idle.set()
                    return
                if fresh:
                    state = fresh
                    self._assign_jobs(fresh)
                jobs = self._jobs
            if settled := not (fresh or busy):
                self._settle()
            elif state and jobs:
                self._take_turn(state, jobs, first=fresh is not None)

    def _assign_jobs(self, state: State) -> None:
        jobs: list[Job] = []
        for params in (state.params, *state.pins):
            known = [job for job in jobs + self._jobs if not differences(job.params, params)]
            # A pin that has released its data cannot serve as the current run.
            known = [job for job in known if jobs or job.running or job.snapshot is not None]
            jobs.append(known[0] if known else Job(state.view, params))
        self._jobs = jobs

    def _take_turn(self, state: State, jobs: list[Job], first: bool) -> None:
        def superseded() -> bool:
            return _exiting.is_set() or (not first and self._pending is not None)

        if job := next((job for job in jobs if job.running), None):
            job.advance(_FIRST_SLICE if first else _LATER_SLICE, superseded)
        if superseded():  # the page would paint this frame before the one that the user awaits
            return
        if self._stopped:
            self._stopped = False
            for job in jobs:
                job.stop()
        try:
            frame = _frame_of(state, jobs)
            self._cancel_alarm()
            self._publish(state, frame, any(job.running for job in jobs))
        except Exception as error:
            # Bad values explain themselves on the page; anything else is a fault to trace.
            if not isinstance(error, ValueError):
                _log.exception("The %s explorer failed", state.view.name)
            self._jobs = []
            self._cancel_alarm()
            self._fail(state, error)
        self._set_alarm()  # this frame was no answer to a request that came meanwhile


def _frame_of(state: State, jobs: list[Job]) -> Frame:
    current, *pins = jobs
    if current.error:
        raise current.error
    frame = state.view.draw(current.snapshot, state.t)
    labels = [state.view.pin_label(pin, state.params) for pin in state.pins]
    frames = [pin.as_pin(release=pin is not current) for pin in pins]
    message = "Stopped early, so this is partial." if current.cut_short else frame.message
    if any(pin.cut_short and pin is not current for pin in pins):
        message += " A pin was stopped early."
    if failed := next((pin.error for pin in pins if pin.error), None):
        message += f" A pin failed: {failed}"
    return replace(frame, message=message).with_pins(list(zip(labels, frames, strict=True)))
