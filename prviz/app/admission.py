"""Who gets a kernel, and how much it may take."""

import asyncio
import contextlib
import logging
import math
import os
import time
from dataclasses import dataclass
from typing import Any

import psutil
from tornado.web import HTTPError

_FAIR_SHARE = 6  # pages; a browser gets more only while half of all seats are free
_STARTS_PER_CORE = 4  # at once; Jupyter spends much of a start waiting
_TIME_TO_LOAD, _TIME_TO_RECONNECT = 90, 20  # seconds
_log = logging.getLogger("prviz.server")


class NoSeatError(Exception):
    """A page that cannot be opened now. Its two arguments are the reason and the advice."""


@dataclass(eq=False)
class Seat:
    """One open page. It has no kernel while that is starting."""

    browser: str
    kernel: str | None = None
    expires: float = math.inf

    def assign(self, kernel: str | None) -> None:
        self.kernel = kernel or "none started"
        self.expires = time.monotonic() + _TIME_TO_LOAD


class Admission:
    """Caps the open pages, in all and for each browser, and the memory of their kernels."""

    def __init__(self, most_pages: int, most_bytes: float) -> None:
        self._most_pages, self._most_bytes = most_pages, most_bytes
        self._seats: list[Seat] = []
        # When a class arrives at once, a queue lets the first in early and none time out.
        self.start_queue = asyncio.Semaphore(_STARTS_PER_CORE * (os.cpu_count() or 1))

    async def admit(self, browser: str, kernels: Any) -> Seat:
        """Reserve a seat for one more page of `browser`, or raise `NoSeatError`."""
        self._seats = [s for s in self._seats if s.kernel is None or s.kernel in kernels]
        own = [seat for seat in self._seats if seat.browser == browser]
        refusal = self._refusal(len(own))
        # Impatient reloads leave kernels that no page ever connects to; reuse such a seat.
        unused = [s for s in own if s.kernel and not kernels.kernel_model(s.kernel)["connections"]]
        if refusal and not unused:
            raise refusal
        seat = Seat(browser)
        self._seats.append(seat)
        if refusal:
            self._seats.remove(unused[0])
            await kernels.shutdown_kernel(unused[0].kernel)
        return seat

    async def enforce_limits(self, kernels: Any) -> None:
        """End the kernels that take too much memory, or whose page has gone.

        A closing tab does ask for this itself, but browsers do not always send that request.
        """
        for seat in [seat for seat in self._seats if seat.kernel in kernels]:
            with contextlib.suppress(psutil.Error, HTTPError, KeyError):  # it may be ending already
                if kernels.kernel_model(seat.kernel)["connections"]:
                    seat.expires = time.monotonic() + _TIME_TO_RECONNECT
                process = psutil.Process(kernels.get_kernel(seat.kernel).provisioner.pid)
                size = process.memory_info().rss
                if size > self._most_bytes:
                    _log.warning("Ended a viewer's kernel, which took %.2f GB.", size / 1e9)
                if size > self._most_bytes or time.monotonic() > seat.expires:
                    await kernels.shutdown_kernel(seat.kernel)

    def _refusal(self, own_pages: int) -> NoSeatError | None:
        if len(self._seats) >= self._most_pages:
            advice = "Close any prviz tabs that you have open, or share a screen, and try again."
            return NoSeatError("Sorry, every seat is taken", advice)
        if own_pages >= _FAIR_SHARE and 2 * len(self._seats) >= self._most_pages:
            advice = "The other seats are kept for other viewers. Close one tab, and try again."
            return NoSeatError(f"This browser has {own_pages} prviz pages open", advice)
        return None
