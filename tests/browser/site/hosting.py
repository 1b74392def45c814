"""Building and serving a site, and using its pages, for the tests and the benchmark."""

import contextlib
import os
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np

from prviz.explorers import views
from prviz.live.address import Address
from prviz.live.controller import Controller
from prviz.live.scene import scene_of
from prviz.live.state import State
from tests.browser import driving

REPOSITORY = Path(__file__).parents[3]
PREFIX = "/~lecturer/phase%20retrieval/"
PATIENCE = 180_000  # milliseconds, for work that is slow in a browser
KERNEL_IS_IDLE = (
    "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"
)


def install_wheel(folder):
    """Build prviz's wheel, and install it alone into `folder`."""
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile"]
    subprocess.run([*pip, "--target", folder, REPOSITORY], check=True)


def build(installed, *arguments):
    """Run `prviz site` from the copy in the folder `installed`."""
    command = [sys.executable, "-m", "prviz", "site", *arguments]
    environment = os.environ | {"PYTHONPATH": str(installed)}
    subprocess.run(command, cwd=installed, env=environment, check=True)


class _Handler(SimpleHTTPRequestHandler):
    """Python's plain file server, under a prefix. It asks the server's `interfere` first."""

    def do_GET(self):
        self.server.requested.append(self.path)
        with contextlib.suppress(ConnectionError):
            if not self.path.startswith(PREFIX):
                self.send_error(404)
            elif not self.server.interfere(self):
                super().do_GET()

    def translate_path(self, path):
        return super().translate_path("/" + path.removeprefix(PREFIX))

    def log_message(self, *_):
        pass


class _Host(ThreadingHTTPServer):
    request_queue_size = 64


@contextlib.contextmanager
def host(folder):
    """Yield a server of `folder`, with its `url` and the paths that were `requested`."""
    with _Host(("127.0.0.1", 0), partial(_Handler, directory=folder)) as server:
        server.url = f"http://127.0.0.1:{server.server_port}{PREFIX}"
        server.folder, server.requested, server.interfere = Path(folder), [], lambda _: False
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def live_dashboard(page, url):
    page.goto(url)
    driving.expect(page.locator(".pv-cover")).to_have_count(0, timeout=PATIENCE)
    return settled(driving.ExplorerPage(page))


def settled(explorer, query=None):
    if query:
        driving.expect(explorer.board).to_have_attribute("data-query", query, timeout=PATIENCE)
    explorer.board.and_(
        explorer.page.locator('[data-state="done"], [data-state="failed"]')
    ).wait_for(timeout=PATIENCE)
    return explorer


def native_scene(query):
    """What the dashboard shows for a link, computed by this Python."""
    address = Address([Controller(State(view, view.defaults)) for view in views().values()])
    address.open(query, query)
    controller = address.controllers[address.front]
    frame = controller.finish()
    return scene_of(controller.state, frame)


def go_to(page, query):
    """Open a link in a dashboard that is live, as Back and Forward do."""
    page.evaluate(
        "q => { history.pushState(null, '', `?${q}`); dispatchEvent(new Event('popstate')) }", query
    )


def follow(page, query):
    """Go to a link. Return the explorer once it has finished, and the native scene."""
    go_to(page, query)
    scene = native_scene(query)
    return settled(driving.ExplorerPage(page), scene["query"]), scene


def assert_same_numbers(explorer, scene):
    """Without BLAS, sums round differently, so only errors near rounding may differ."""
    assert explorer.panel_keys() == [panel["key"] for panel in scene["panels"]] != []
    for panel in scene["panels"]:
        plot = explorer.panel(panel["key"]).locator(".js-plotly-plot")
        drawn = plot.evaluate(
            """p => p.data.map(t => ["x", "y", "z"].map(
                k => Array.from(t[k] ?? []).flatMap(v => v?.buffer ? [...v] : v)))"""
        )
        assert len(drawn) == len(panel["data"])
        for trace, arrays in zip(panel["data"], drawn, strict=True):
            for axis, array in zip("xyz", arrays, strict=True):
                np.testing.assert_allclose(
                    np.array(array, dtype=float),
                    np.ravel(trace.get(axis, [])),
                    rtol=1e-4,
                    atol=1e-7,
                    err_msg=f"{panel['key']}: {trace.get('name')}: {axis}",
                )


def make_live(figure):
    figure.get_by_text("Make it live").click()
    figure.locator(".pv-made-live:not(.pv-pending), .pv-failed").wait_for(timeout=PATIENCE)
    assert not figure.locator(".pv-failed").count(), figure.locator(".pv-failed").text_content()


def wait_for_kernel(page):
    page.wait_for_function(KERNEL_IS_IDLE, timeout=PATIENCE)


def add_cell(page, code):
    page.evaluate(
        """source => jupyterapp.shell.currentWidget.model.sharedModel.addCell(
            { cell_type: "code", source }) && null""",
        code,
    )


def wait_until_saved(page):
    page.wait_for_function("!jupyterapp.shell.currentWidget.context.model.dirty")


def run_all(page):
    """Run a notebook in JupyterLite, and return all of its outputs."""
    page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells').catch(() => {})")
    cells = page.evaluate("jupyterapp.shell.currentWidget.model.toJSON().cells")
    return [output for cell in cells for output in cell.get("outputs", ())]
