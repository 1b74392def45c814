"""Voila, set up to serve the dashboard and the lessons, and nothing else."""

import asyncio
import hashlib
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
from urllib.parse import SplitResult

from jupyter_server import DEFAULT_STATIC_FILES_PATH
from tornado.httpserver import HTTPServer
from tornado.ioloop import IOLoop, PeriodicCallback
from tornado.web import RedirectHandler
from traitlets.config import Config
from voila.app import Voila
from voila.tornado.handler import TornadoVoilaHandler

from prviz.app import network
from prviz.app.admission import Admission
from prviz.app.handlers import PageHandler, PageSocket, PlotlyScript, log_refusal
from prviz.app.launching import OUTPUT_TIMEOUT, OwnPython, kill_kernels, prepare_kernels
from prviz.app.template_cache import compile_templates_once
from prviz.base.arguments import whole_number
from prviz.base.lessons import DASHBOARD, NOTEBOOKS, lessons, topic
from prviz.base.memory import configured_limit
from prviz.widgets import assets

_PLOTLY_FILE = f"plotly-{version('plotly')}.js"
_CLASS_MEMORY_GB = 1.0  # what one viewer's arrays may take; a kernel at twice that is ended
_EXTENSIONS = [
    "@jupyter-widgets/jupyterlab-manager",
    "@voila-dashboards/widgets-manager8",
    "anywidget",
    "jupyterlab-plotly",
]


def serve(
    host: str,
    port: int | None,
    token: str | None,
    max_pages: int,
    browser: bool,
    public_url: str | None = None,
) -> None:
    """Serve until Ctrl-C. The arguments are the options of the `prviz` command."""
    configured_limit()  # a bad setting is refused here, and not in a viewer's page
    public = None if public_url is None else network.public_address(public_url)
    pages = network.make_room_for(whole_number("--max-pages", max_pages))
    if pages < max_pages:
        print(f"The system's limit on open files (ulimit -Hn) leaves room for {pages} pages.")
    sockets = network.listen_on(host, port)
    loopback = network.is_loopback(sockets)
    private = loopback and not public
    token = access_token(token, private)
    most_bytes = math.inf
    if token or not private:
        os.environ["PRVIZ_CLASS"] = "1"
        os.environ["PRVIZ_MEMORY_GB"] = os.environ.get("PRVIZ_MEMORY_GB") or str(_CLASS_MEMORY_GB)
        most_bytes = 2 * configured_limit()
    os.environ["PRVIZ_SERVER"] = "1"
    prepare_kernels()
    _start_log()
    compile_templates_once()
    asyncio.set_event_loop(asyncio.SelectorEventLoop())  # ZeroMQ needs this kind on Windows
    server = _Server(config=_configuration(token, loopback, public))
    server.sockets, server.links = sockets, network.links(sockets[0], public, token)
    server.port, server.open_browser = sockets[0].getsockname()[1], browser
    server.admission, server.proxied = Admission(pages, most_bytes), bool(public)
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
    proxied: bool

    def init_handlers(self) -> list:
        """Voila's own routes, with ours in place of its notebook and file routes."""
        routes = super().init_handlers()
        options = next(route[2] for route in routes if route[1] is TornadoVoilaHandler)
        options = options | {"admission": self.admission}
        base = re.escape(self.base_url)
        pages = {"": DASHBOARD} | {file.name: file.name for file in lessons()}
        kept = [r for r in routes if r[1] is not TornadoVoilaHandler and "/files/" not in r[0]]
        # Voila's websocket only hides source code, which is no secret here, and it hangs the whole
        # server on a client that uses Jupyter's older message framing. The first match wins.
        sockets = [(r[0], PageSocket) for r in routes if r[0].endswith("/channels")]
        notebooks = [
            (base + re.escape(url), PageHandler, options | {"notebook_path": file})
            for url, file in pages.items()
        ]
        # A link that names a lesson by an earlier number still opens it.
        renumbered = [
            (
                rf"{base}\d\d-{topic(file)}\.ipynb",
                RedirectHandler,
                {"url": file.name, "permanent": False},
            )
            for file in lessons()
        ]
        return [*sockets, (base + _PLOTLY_FILE, PlotlyScript), *kept, *notebooks, *renumbered]

    def listen(self) -> None:
        loop = IOLoop.current()
        http = HTTPServer(self.app, max_body_size=100_000, xheaders=self.proxied)
        http.add_sockets(self.sockets)
        PeriodicCallback(lambda: self.admission.enforce_limits(self.kernel_manager), 1000).start()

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
            kill_kernels()
            self.stop()


def _start_log() -> None:
    logging.getLogger("tornado").setLevel(logging.ERROR)  # it warns of Jupyter's own defaults
    terminal = logging.StreamHandler()
    terminal.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%H:%M:%S"))
    log = logging.getLogger("prviz.server")
    log.addHandler(terminal)
    log.propagate = False


def _configuration(token: str, loopback: bool, public: SplitResult | None) -> Config:
    settings: dict[str, Any] = {
        # With no token, refusing other host names keeps a web page from reaching in through DNS.
        "allow_remote_access": bool(token) or not loopback,
        "log_function": log_refusal,
        "static_path": DEFAULT_STATIC_FILES_PATH,  # without it, Jupyter's error pages raise
    }
    config = Config()
    if public:
        settings["local_hostnames"] = ["localhost", public.hostname]
        settings["allow_origin"] = f"{public.scheme}://{public.netloc}"
        config.Voila.base_url = public.path
    if token:
        # A viewer's cookie then lasts just as long as the token does, across restarts too.
        config.Voila.cookie_secret = hashlib.sha256(f"prviz cookie {token}".encode()).digest()
    config.Voila.update(
        notebook_path=str(NOTEBOOKS / DASHBOARD),
        config_file_paths=[],  # a stray voila.py in the working directory must not run
        log_level=logging.ERROR,
        token=token,
        tornado_settings=settings,
    )
    config.VoilaConfiguration.update(
        template="prviz",
        allow_template_override="NO",
        allow_theme_override="NO",  # the template switches theme in the page
        strip_sources=False,
        preheat_kernel=True,
        kernel_spec_manager_class=OwnPython,
        extension_allowlist=_EXTENSIONS,
        page_config_hook=_page_config,
    )
    config.VoilaExecutor.iopub_timeout = OUTPUT_TIMEOUT
    config.VoilaKernelManager.fill_delay = 2  # seconds, in which this page loads undisturbed
    config.ZMQChannelsWebsocketConnection.limit_rate = False  # explorers pace themselves
    config.MappingKernelManager.kernel_manager_class = "prviz.app.launching.PageKernel"
    config.MappingKernelManager.transport_encryption = "auto"
    return config


def _page_config(
    page: dict[str, Any], base_url: str, notebook_path: str, **_: Any
) -> dict[str, Any]:
    """Only lessons show static figures, so the dashboard need not load their 5 MB renderer."""
    if notebook_path == DASHBOARD:
        extensions = page["federated_extensions"]
        page["federated_extensions"] = [e for e in extensions if e["name"] != "jupyterlab-plotly"]
    return page | {"prvizPlotly": base_url + _PLOTLY_FILE}
