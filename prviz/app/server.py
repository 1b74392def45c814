"""Voila, set up to serve the dashboard and the lessons, and nothing else."""

import asyncio
import errno
import ipaddress
import logging
import math
import os
import re
import secrets
import signal
import socket
import threading
import webbrowser
from importlib.metadata import version
from typing import Any
from urllib.parse import urlencode

import psutil
from tornado.httpserver import HTTPServer
from tornado.ioloop import IOLoop, PeriodicCallback
from tornado.netutil import bind_sockets
from traitlets.config import Config
from voila.app import Voila
from voila.tornado.handler import TornadoVoilaHandler

from prviz.app.admission import Admission
from prviz.app.handlers import PageHandler, PageSocket, PlotlyScript
from prviz.app.lifetime import OwnKernel
from prviz.base.arguments import whole_number
from prviz.base.lessons import NOTEBOOKS, lessons
from prviz.widgets import assets

_DASHBOARD = "dashboard.ipynb"
_PLOTLY_URL = f"/plotly-{version('plotly')}.js"
_USUAL_PORTS = range(8866, 8916)
_CLASS_MEMORY_GB = 1.0  # what one viewer's arrays may take; a kernel at twice that is ended
_KERNEL_ENVIRONMENT = {
    # Idle BLAS threads spin, and would take the cores that browsers and other viewers need.
    **{f"{blas}_THREADS": "1" for blas in ("OPENBLAS_NUM", "MKL_NUM", "OMP_NUM", "VECLIB_MAXIMUM")},
    # Otherwise glibc keeps the memory of the largest run for as long as the page is open.
    "MALLOC_MMAP_THRESHOLD_": "2000000",
    "MALLOC_TRIM_THRESHOLD_": "4000000",
    "PLOTLY_RENDERER": "plotly_mimetype",  # Plotly 6's default adds a link to a CDN
    "JUPYTER_WIDGETS_ECHO": "0",  # echoes only serve a kernel with several pages
}
_EXTENSIONS = [
    "@jupyter-widgets/jupyterlab-manager",
    "@voila-dashboards/widgets-manager8",
    "anywidget",
    "jupyterlab-plotly",
]


def serve(host: str, port: int | None, token: str | None, max_pages: int, browser: bool) -> None:
    """Serve until Ctrl-C."""
    max_pages = whole_number("--max-pages", max_pages)
    sockets = _bind(host, port)
    private = all(ipaddress.ip_address(s.getsockname()[0]).is_loopback for s in sockets)
    token = access_token(token, private)
    shared = bool(token) or not private
    if shared:
        os.environ.setdefault("PRVIZ_MEMORY_GB", str(_CLASS_MEMORY_GB))
    os.environ.update(_KERNEL_ENVIRONMENT)
    logging.getLogger("tornado").setLevel(logging.ERROR)  # it warns of Jupyter's own defaults
    asyncio.set_event_loop(asyncio.SelectorEventLoop())  # ZeroMQ needs this kind on Windows
    server = _Server(config=_configuration(token, private))
    server.sockets, server.links = sockets, _links(sockets[0], token)
    server.port, server.open_browser = sockets[0].getsockname()[1], browser
    memory = 2e9 * float(os.environ["PRVIZ_MEMORY_GB"]) if shared else math.inf
    server.admission = Admission(max_pages, memory)
    server.initialize([])
    assets.plotly_gzipped()  # before the first viewer waits for it
    server.start()


def access_token(chosen: str | None, private: bool) -> str:
    """Unless the user has chosen: no token on loopback, and a random one anywhere else."""
    if chosen is not None:
        return chosen
    return "" if private else secrets.token_urlsafe(12)


class _Server(Voila):
    sockets: list[socket.socket]
    links: list[str]
    admission: Admission

    def init_handlers(self) -> list:
        """Voila's own routes, with ours in place of its notebook and file routes."""
        routes = super().init_handlers()
        options = next(route[2] for route in routes if route[1] is TornadoVoilaHandler)
        options = options | {"admission": self.admission}
        pages = {"/": _DASHBOARD} | {f"/{file.name}": file.name for file in lessons()}
        kept = [r for r in routes if r[1] is not TornadoVoilaHandler and "/files/" not in r[0]]
        # Voila's websocket only hides source code, which is no secret here, and it hangs the whole
        # server on a client that uses Jupyter's older message framing. The first match wins.
        sockets = [(r[0], PageSocket) for r in routes if r[0].endswith("/channels")]
        notebooks = [
            (re.escape(url), PageHandler, options | {"notebook_path": file})
            for url, file in pages.items()
        ]
        return [*sockets, (_PLOTLY_URL, PlotlyScript), *kept, *notebooks]

    def listen(self) -> None:
        loop = IOLoop.current()
        http = HTTPServer(self.app, max_body_size=100_000)
        http.add_sockets(self.sockets)
        PeriodicCallback(lambda: self.admission.patrol(self.kernel_manager), 1000).start()

        def stop(*_: object) -> None:
            loop.asyncio_loop.call_soon_threadsafe(loop.stop)  # type: ignore[attr-defined]

        for name in (signal.SIGINT, signal.SIGTERM):
            signal.signal(name, stop)
        print("prviz is at", "\n         or ".join(self.links), "\nPress Ctrl-C to stop.")
        if self.open_browser:
            threading.Thread(target=webbrowser.open, args=self.links[:1], daemon=True).start()
        try:
            loop.start()
        finally:
            http.stop()
            logging.disable(logging.ERROR)  # each page still loading would report its killed kernel
            loop.run_sync(self.kernel_manager.shutdown_all)
            self.stop()


def _configuration(token: str, private: bool) -> Config:
    config = Config()
    config.Voila.update(
        notebook_path=str(NOTEBOOKS / _DASHBOARD),
        config_file_paths=[],  # a stray voila.py in the working directory must not run
        log_level=logging.ERROR,
        token=token,
        # On loopback, refusing other Host names keeps a web page from reaching in through DNS.
        tornado_settings={"allow_remote_access": not private},
    )
    config.VoilaConfiguration.update(
        template="prviz",
        allow_template_override="NO",
        allow_theme_override="NO",  # the template switches theme in the page
        strip_sources=False,
        preheat_kernel=True,
        kernel_spec_manager_class=OwnKernel,
        extension_allowlist=_EXTENSIONS,
        page_config_hook=_page_config,
    )
    config.VoilaKernelManager.fill_delay = 2  # seconds, in which this page loads undisturbed
    config.ZMQChannelsWebsocketConnection.limit_rate = False  # explorers pace themselves
    config.MappingKernelManager.kernel_manager_class = "prviz.app.lifetime.DisposableKernel"
    config.MappingKernelManager.transport_encryption = "auto"
    return config


def _page_config(page: dict[str, Any], notebook_path: str, **_: Any) -> dict[str, Any]:
    """Only lessons show static figures, so the dashboard need not load their 5 MB renderer."""
    if notebook_path == _DASHBOARD:
        extensions = page["federated_extensions"]
        page["federated_extensions"] = [e for e in extensions if e["name"] != "jupyterlab-plotly"]
    return page | {"prvizPlotly": _PLOTLY_URL}


def _bind(host: str, port: int | None) -> list[socket.socket]:
    ports = _USUAL_PORTS if port is None else [whole_number("--port", port, 0, 65535)]
    for candidate in ports:
        try:
            return bind_sockets(candidate, host)
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise OSError(f"cannot listen on {host}, port {candidate}: {error}") from None
    raise OSError(f"port {candidate} is in use. Choose another with --port.")


def _links(listener: socket.socket, token: str) -> list[str]:
    address, port = listener.getsockname()[:2]
    addresses = [address]
    if ipaddress.ip_address(address).is_unspecified:
        cards = [entry for entries in psutil.net_if_addrs().values() for entry in entries]
        addresses = [card.address for card in cards if card.family == listener.family]
    query = f"?{urlencode({'token': token})}" if token else ""
    return [f"http://{f'[{a}]' if ':' in a else a}:{port}/{query}" for a in addresses]
