"""The computations behind a state, which advance a few milliseconds at a time."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from prviz.figures.frame import Frame
from prviz.figures.view import BACKGROUND, Params, View, differences
from prviz.live.state import State

STOPPED = "Stopped early, so this is partial."


class Job:
    """One run of a view's generator. With `foreground_only` it stops at `BACKGROUND`."""

    def __init__(self, view: View, params: Params, foreground_only: bool = False) -> None:
        def snapshots() -> Iterator[Any]:  # so that even an error in the call comes from `advance`
            yield from view.compute(**params)

        self.params, self._view = params, view
        self.snapshot: Any = None
        self.error: Exception | None = None
        self.running, self.in_background, self.cut_short = True, False, False
        self._snapshots, self._foreground_only = snapshots(), foreground_only
        self._final: Frame | None = None

    def advance(self, time_is_up: Callable[[], bool]) -> None:
        """Work until the time is up, the generator ends, or its background work begins."""
        try:
            for snapshot in self._snapshots:
                if snapshot is BACKGROUND:
                    self.in_background = True
                    if self._foreground_only:
                        self.stop()
                    return
                if snapshot is not None:
                    self.snapshot = snapshot
                if time_is_up():
                    return
        except KeyboardInterrupt:
            self.stop()
            raise
        except Exception as error:
            self.error = error
        self.running = False

    def stop(self) -> None:
        if self.running:
            self.running, self.cut_short = False, True
            self._snapshots = iter(())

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


class Jobs:
    """A job for the current run and one for each pin. Those that a new state still needs go on."""

    def __init__(self) -> None:
        self._jobs: list[Job] = []
        self._stopped = False

    @property
    def running(self) -> bool:
        return any(job.running for job in self._jobs)

    @property
    def in_foreground(self) -> bool:
        return any(job.running and not job.in_background for job in self._jobs)

    def assign(self, state: State) -> None:
        """Work toward `state`. New parameters undo Stop, unless they only select what to see."""
        if self._stopped and self._jobs:
            changed = differences(state.params, self._jobs[0].params)
            if not set(changed) <= set(state.view.selectors(state.params)):
                self.resume()
        jobs: list[Job] = []
        for params in (state.params, *state.pins):
            known = [job for job in jobs + self._jobs if not differences(job.params, params)]
            if not jobs:  # a pin that has released its data cannot serve as the current run
                known = [
                    job for job in known if job.snapshot is not None or job.running or job.cut_short
                ]
            jobs.append(known[0] if known else Job(state.view, params, self._stopped))
        self._jobs = jobs

    def advance(self, time_is_up: Callable[[], bool], background: bool) -> None:
        """Finish every job's foreground work before any job's background work."""
        jobs = [job for job in self._jobs if job.running and not job.in_background]
        if background and not jobs:
            jobs = [job for job in self._jobs if job.running]
        for job in jobs:
            job.advance(time_is_up)
            if time_is_up():
                return

    def stop(self) -> None:
        self._stopped = self._stopped or self.running
        for job in self._jobs:
            job.stop()

    def resume(self) -> None:
        """Have the stopped runs begin again at the next `assign`."""
        self._stopped = False
        self._jobs = [job for job in self._jobs if not job.cut_short]

    def frame(self, state: State) -> Frame | None:
        """The current run with its pins, or None while it has nothing to show. Raises its error."""
        current, *pins = self._jobs
        if current.error:
            raise current.error
        if current.snapshot is None:
            if current.running:
                return None
            return Frame([], "Stopped before there was anything to show.")
        frame = state.view.draw(current.snapshot, state.t)
        sentences = [STOPPED, frame.progress] if current.cut_short else [frame.message]
        if any(pin.cut_short and pin is not current for pin in pins):
            sentences.append("A pin was stopped early.")
        sentences += [f"A pin failed: {pin.error}" for pin in pins if pin.error][:1]
        pinned = [
            (state.view.pin_label(pin.params, state.params), pin.as_pin(pin is not current))
            for pin in pins
        ]
        return replace(frame, message=" ".join(filter(None, sentences))).with_pins(pinned)
