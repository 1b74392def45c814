"""Who gets a kernel, and how much it may take."""

import asyncio
import contextlib
import math
import os
import time
from typing import Any

import psutil
from tornado.web import HTTPError

_PAGES_PER_BROWSER = 6
_TIME_TO_LOAD, _TIME_TO_RECONNECT = 90, 20  # seconds


class Seat:
    """One open page. It has no kernel while that is starting."""

    def __init__(self, browser: str) -> None:
        self.browser = browser
        self.kernel: str | None = None
        self.expires = math.inf

    def take(self, kernel: str | None) -> None:
        self.kernel, self.expires = kernel or "none started", time.monotonic() + _TIME_TO_LOAD


class Admission:
    """Caps the open pages, in all and for each browser, and the memory of their kernels."""

    def __init__(self, most_pages: int, most_bytes: float) -> None:
        self._most_pages, self._most_bytes = most_pages, most_bytes
        self.seats: list[Seat] = []
        # When a class arrives at once, a queue lets the first in early and none time out.
        self.turnstile = asyncio.Semaphore(2 * (os.cpu_count() or 1))

    async def admit(self, browser: str, kernels: Any) -> Seat | None:
        self.seats = [seat for seat in self.seats if seat.kernel is None or seat.kernel in kernels]
        own = [seat for seat in self.seats if seat.browser == browser]
        abandoned = None
        if len(own) >= _PAGES_PER_BROWSER or len(self.seats) >= self._most_pages:
            # Impatient reloads leave kernels that no page ever connects to; reuse such a seat.
            unused = (
                s for s in own if s.kernel and not kernels.kernel_model(s.kernel)["connections"]
            )
            if not (abandoned := next(unused, None)):
                return None
            self.seats.remove(abandoned)
        self.seats.append(seat := Seat(browser))
        if abandoned:
            await kernels.shutdown_kernel(abandoned.kernel)
        return seat

    async def patrol(self, kernels: Any) -> None:
        """End the kernels that have outgrown their share, or whose page has gone.

        A closing tab does ask for this itself, but browsers do not always send that request.
        """
        for seat in [seat for seat in self.seats if seat.kernel in kernels]:
            with contextlib.suppress(psutil.Error, HTTPError, KeyError):  # it may be ending already
                if kernels.kernel_model(seat.kernel)["connections"]:
                    seat.expires = time.monotonic() + _TIME_TO_RECONNECT
                process = psutil.Process(kernels.get_kernel(seat.kernel).provisioner.pid)
                if time.monotonic() > seat.expires or process.memory_info().rss > self._most_bytes:
                    await kernels.shutdown_kernel(seat.kernel)
