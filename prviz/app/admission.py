"""Who gets a kernel, and how much it may take."""

import asyncio
import contextlib
import math
import os
import re
import secrets
import time
from typing import Any

import psutil
from jupyter_server.auth.decorator import allow_unauthenticated
from tornado.web import HTTPError
from voila.tornado.handler import TornadoVoilaHandler

_PAGES_PER_BROWSER = 6
_LONGEST_START = 120  # seconds; Voila would wait for ever on a kernel that fails to start
_TIME_TO_LOAD, _TIME_TO_RECONNECT = 90, 20  # seconds
_KERNEL_ID = re.compile(r'"kernelId": "([\w-]+)"')
_NOTICE = """<!doctype html><meta charset="utf-8"><title>prviz</title>
<meta name="viewport" content="width=device-width">
<body style="font: 20px system-ui, sans-serif; max-width: 32em; margin: 20vh auto; padding: 1em">
<h1>{}</h1><p>{}</p>"""


class Seat:
    """One open page. It has no kernel while that is starting."""

    def __init__(self, browser: str) -> None:
        self.browser = browser
        self.kernel: str | None = None
        self.expires = math.inf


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
            await kernels.shutdown_kernel(abandoned.kernel, now=True)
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
                    await kernels.shutdown_kernel(seat.kernel, now=True)


class PageHandler(TornadoVoilaHandler):
    """Renders one notebook for a viewer who has the token and finds a free seat."""

    def initialize(self, admission: Admission, **options: Any) -> None:
        super().initialize(**options)
        self._admission = admission

    @allow_unauthenticated  # so that a missing token gets our notice, and not a login form
    async def get(self, path: str | None = None) -> None:
        if not self.current_user:
            self._decline(403, "This link needs its token", "Ask your lecturer for the full link.")
            return
        browser = self.get_cookie("prviz-browser") or secrets.token_hex(8)
        self.set_cookie("prviz-browser", browser, httponly=True)
        seat = await self._admission.admit(browser, self.kernel_manager)
        if not seat:
            advice = "Close any prviz tabs that you have open, or share a screen, and try again."
            self.set_header("Retry-After", "30")
            self._decline(503, "Sorry, every seat is taken", advice)
            return
        kernel = None
        try:
            async with self._admission.turnstile, asyncio.timeout(_LONGEST_START):
                async for text in self.get_generator():
                    if found := _KERNEL_ID.search(text):
                        kernel = found[1]
                    self.write(text)
                    self.flush()
        finally:
            seat.kernel, seat.expires = kernel or "none started", time.monotonic() + _TIME_TO_LOAD

    def should_use_rendered_notebook(self, notebook_data: dict, pool_size: int, *_: object) -> bool:
        """One page serves every theme, so a ready kernel suits any address."""
        return bool(pool_size and notebook_data)

    def _decline(self, status: int, heading: str, advice: str) -> None:
        self.set_status(status)
        self.finish(_NOTICE.format(heading, advice))
