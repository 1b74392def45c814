"""What the server answers in Voila's place: the pages, their sockets, and Plotly."""

import asyncio
import contextlib
import logging
import re
import secrets
from typing import Any

from jupyter_server.auth.decorator import allow_unauthenticated
from jupyter_server.base.handlers import JupyterHandler
from jupyter_server.services.kernels.websocket import KernelWebsocketHandler
from tornado.web import RequestHandler
from tornado.websocket import WebSocketClosedError
from voila.tornado.handler import TornadoVoilaHandler

from prviz.app.admission import Admission, NoSeatError
from prviz.widgets import assets

_LONGEST_START = 120  # seconds; Voila would wait for ever on a kernel that fails to start
_KERNEL_ID = re.compile(r'"kernelId": "([\w-]+)"')
_NOTICE = """<!doctype html><meta charset="utf-8"><title>prviz</title>
<meta name="viewport" content="width=device-width">
<body style="font: 20px system-ui, sans-serif; max-width: 32em; margin: 20vh auto; padding: 1em">
<h1>{}</h1><p>{}</p>"""
_log = logging.getLogger("prviz.server")


class PageHandler(TornadoVoilaHandler):
    """Renders one notebook for a viewer who has the token and finds a free seat."""

    refusal = ""  # why it did not, for the log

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
        try:
            seat = await self._admission.admit(browser, self.kernel_manager)
        except NoSeatError as refusal:
            self.set_header("Retry-After", "30")
            self._decline(503, *refusal.args)
            return
        kernel = None
        try:
            async with self._admission.start_queue, asyncio.timeout(_LONGEST_START):
                async for text in self.get_generator():
                    if found := _KERNEL_ID.search(text):
                        kernel = found[1]
                    self.write(text)
                    self.flush()
        finally:
            seat.assign(kernel)

    def should_use_rendered_notebook(self, notebook_data: dict, pool_size: int, *_: object) -> bool:
        """One page serves every theme, so a ready kernel suits any address."""
        return bool(pool_size and notebook_data)

    def _decline(self, status: int, heading: str, advice: str) -> None:
        self.refusal = heading
        self.set_status(status)
        self.finish(_NOTICE.format(heading, advice))


class PageSocket(KernelWebsocketHandler):
    """The connection between a page and its kernel."""

    async def open(self, kernel_id: str) -> None:
        self.set_nodelay(True)  # or TCP holds a frame for 40 ms, behind the short message before it
        await super().open(kernel_id)

    def write_message(self, message: Any, binary: bool = False) -> asyncio.Future:
        """Drop what a page did not stay to receive. Jupyter would print a traceback for each."""
        writes = []
        with contextlib.suppress(WebSocketClosedError):
            writes.append(super().write_message(message, binary))
        return asyncio.gather(*writes, return_exceptions=True)


class PlotlyScript(RequestHandler):
    """Plotly as a file, which a browser can cache, and compile while Voila is still starting."""

    def get(self) -> None:
        self.set_header("Content-Type", "text/javascript; charset=utf-8")
        self.set_header("Content-Encoding", "gzip")
        self.set_header("Cache-Control", "max-age=31536000, immutable")
        self.write(assets.plotly_gzipped())


def log_refusal(handler: RequestHandler) -> None:
    """Say why a finished request was turned away, if it was. The query may hold the token."""
    reason = _reason_for_refusal(handler)
    if reason:
        request = handler.request
        _log.warning("Refused %r from %s: %s.", request.path, request.remote_ip, reason)


def _reason_for_refusal(handler: Any) -> str:
    status, request = handler.get_status(), handler.request
    if isinstance(handler, PageHandler) and handler.refusal:
        return f'told the viewer "{handler.refusal}"'
    if status == 404 and not request.path.startswith(handler.settings["base_url"]):
        return f"it is outside {handler.settings['base_url']}, which a proxy must pass on"
    if status == 400 and isinstance(handler, PageSocket):
        return "it is no WebSocket request. A proxy must pass on Upgrade and Connection"
    if status != 403 or not isinstance(handler, JupyterHandler):
        return ""
    if not handler.check_host():
        return f"the host name {request.host!r} is not ours. Behind a proxy, pass --public-url"
    if not handler.current_user:
        return "it has no valid token"
    if not handler.check_origin(request.headers.get("Origin")):
        origin = request.headers["Origin"]
        return f"it comes from a page of {origin!r}. Behind a proxy, pass --public-url"
    return "it is not allowed"
