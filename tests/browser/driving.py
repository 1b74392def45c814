"""Servers and pages, for the browser tests and the browser benchmarks."""

import contextlib
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import nbformat
import numpy as np
import psutil
from playwright.sync_api import expect, sync_playwright

CHROMIUM = os.environ.get("PRVIZ_CHROMIUM") or next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome", "chrome"])),
    None,
)
TIMEOUT = 60_000  # milliseconds
# Blocked in the browser, since Playwright's routes slow every request and disable the cache.
_NO_NETWORK = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
expect.set_options(timeout=TIMEOUT)


@contextlib.contextmanager
def chromium(*options):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=[*_NO_NETWORK, *options])


def new_page(browser, **device):
    """A projector-sized page that records its errors, and its requests to other hosts."""
    context = browser.new_context(**{"viewport": {"width": 1280, "height": 720}} | device)
    context.set_default_timeout(TIMEOUT)
    page = context.new_page()
    page.errors, page.outside = [], []
    page.on("pageerror", lambda error: page.errors.append(error.stack or str(error)))

    def note(request):
        if re.match(r"https?://(?!127\.0\.0\.1[:/])", request.url):
            page.outside.append(request.url)

    context.on("request", note)
    return page


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "The condition never came true."
        time.sleep(0.1)
    return result


def addresses(process):
    """The ports or named sockets of a kernel. The processes that start kernels have none."""
    try:
        sockets = process.net_connections("all")
    except psutil.Error:
        return set()
    ports = {each.laddr.port for each in sockets if isinstance(each.laddr, tuple)}
    return ports | {each.laddr for each in sockets if str(each.laddr).startswith("@prviz")}


class Server:
    """`python -m ARGUMENTS` in a scratch folder, with scratch Jupyter settings, until exit."""

    def __init__(self, *arguments, python=sys.executable, folder=None, environment=None):
        self._scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        scratch = Path(self._scratch.name)
        self._log = scratch / "log.txt"
        settings = {
            f"JUPYTER{name}_DIR": str(scratch / name)
            for name in ("_CONFIG", "_RUNTIME", "LAB_SETTINGS", "LAB_WORKSPACES")
        }
        with self._log.open("wb") as log:
            self.process = psutil.Popen(
                [python, "-m", *map(str, arguments)],
                cwd=folder or scratch,
                env=os.environ | settings | (environment or {}),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        found = wait_until(
            lambda: (
                re.search(r"(http://127\.0\.0\.1:[1-9]\d*)\S*\s", self.log)
                or self.process.poll() is not None
            )
        )
        assert found is not True, self.log
        self.link, self.url = found[0].strip(), found[1]
        wait_until(self._listens)  # Jupyter prints its address a moment before that works

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", int(self.url.rpartition(":")[2]))) == 0

    @property
    def log(self):
        return self._log.read_text(encoding="utf-8", errors="replace")

    def kernels(self):
        return [child for child in self.process.children(recursive=True) if addresses(child)]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            children = self.process.children(recursive=True)
            self.process.terminate()
            psutil.wait_procs([self.process], timeout=10)
            for survivor in (self.process, *children):
                with contextlib.suppress(psutil.NoSuchProcess):
                    survivor.kill()
        self._scratch.cleanup()


def dashboard_server(*options, **settings):
    return Server("prviz", "--no-browser", "--port", "0", *options, **settings)


def lab_server(folder):
    options = [
        "--allow-root",
        "--ip=127.0.0.1",
        "--IdentityProvider.token=",
        "--expose-app-in-browser",
    ]
    return Server("prviz", "lab", folder, "--no-browser", "--port", free_port(), *options)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def write_notebook(path, *sources):
    """A notebook of code cells. It names its kernel, or JupyterLab would ask for one."""
    cells = list(map(nbformat.v4.new_code_cell, sources))
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), path)


def lab_command(page, command, **arguments):
    page.evaluate("([c, a]) => { jupyterapp.commands.execute(c, a) }", [command, arguments])


def run_in_lab(page, server, notebook):
    """Open a notebook in JupyterLab and run all of it."""
    page.goto(f"{server.url}/lab/tree/{notebook}?reset")
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"
    )
    lab_command(page, "notebook:run-all-cells")


def drawn_lines(scope):
    """The SVG paths of the curves inside a locator."""
    return scope.locator("path.js-line").evaluate_all("ps => ps.map(p => p.getAttribute('d'))")


class ExplorerPage:
    """The visible explorer on a page, as a user handles it."""

    def __init__(self, page, index=0):
        self.page = page
        self.root = page.locator(".pv-explorer:visible").nth(index)
        self.board = self.root.locator(".pv-board")
        self.message = self.root.locator(".pv-message")
        self.notice = self.root.locator(".pv-notice")

    def settle(self, **values):
        """Wait for a finished frame whose link has these values."""
        for key, value in values.items():
            pattern = rf"(^|&){key}={re.escape(str(value))}(&|$)"
            expect(self.board).to_have_attribute("data-query", re.compile(pattern))
        expect(self.board).to_have_attribute("data-state", re.compile("done|failed"))
        self.page.evaluate("new Promise(r => requestAnimationFrame(() => setTimeout(r, 30)))")
        return self

    @contextlib.contextmanager
    def changing(self):
        """Wait, after the block, for a finished frame of another state."""
        before = self.query
        yield
        expect(self.board).not_to_have_attribute("data-query", before)
        self.settle()

    @property
    def query(self):
        return self.board.get_attribute("data-query")

    def field(self, name):
        return self.root.locator(f".pv-field-{name}")

    def type(self, name, text):
        self.field(name).locator("input").fill(str(text))
        self.field(name).locator("input").press("Enter")

    def nudge(self, name, key="ArrowRight"):
        self.field(name).locator(".noUi-handle").press(key)

    def scrub(self, key):
        handle = self.root.locator(".pv-timeline .noUi-handle")
        expect(handle).not_to_have_attribute("aria-valuemax", "0.0")
        handle.press(key)

    def select(self, name, label):
        self.field(name).locator("select").select_option(value=label)

    def preset(self, name):
        self.root.locator(".pv-presets select").select_option(value=name)

    def press(self, text):
        self.root.locator(f'button:text-is("{text}"), button[title="{text}"]').first.click()

    def panel(self, key):
        return self.root.locator(f'.pv-panel[data-key="{key}"]')

    def panel_keys(self):
        return self.root.locator(".pv-panel").evaluate_all("ps => ps.map(p => p.dataset.key)")

    def traces(self, key):
        """The name, x and y of each trace, as Plotly holds them."""
        drawn = (
            self.panel(key)
            .locator(".js-plotly-plot")
            .evaluate(
                "p => p.data.map(t => [t.name ?? '', Array.from(t.x ?? []), Array.from(t.y ?? [])])"
            )
        )
        return [(name, np.array(x, dtype=float), np.array(y, dtype=float)) for name, x, y in drawn]

    def trace(self, key, name):
        return next((x, y) for found, x, y in self.traces(key) if found.startswith(name))

    def position(self, key, x, y):
        """Where on the screen a panel with linear axes shows the point (x, y)."""
        plot = self.panel(key).locator(".js-plotly-plot")
        (left, right), (bottom, top) = plot.evaluate(
            "p => [p.layout.xaxis.range, p.layout.yaxis.range]"
        )
        box = plot.locator(".nsewdrag").bounding_box()
        return (
            box["x"] + box["width"] * (x - left) / (right - left),
            box["y"] + box["height"] * (top - y) / (top - bottom),
        )
