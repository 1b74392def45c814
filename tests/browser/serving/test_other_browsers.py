"""The dashboard in Firefox and in WebKit, which is Safari's engine, through their WebDrivers."""

import contextlib
import json
import subprocess
from urllib.request import Request, urlopen

import psutil
import pytest

from tests.browser import driving
from tests.browser.serving.visiting import program

ARROW_RIGHT = "\ue014"
FINISHED_FRAME = """
const board = document.querySelector('.pv-board[data-state="done"]');
const curve = board?.querySelector('[data-key="error"] path.js-line');
return curve && [board.dataset.query, curve.getAttribute("d")];"""


def firefox():
    options = {"binary": program("firefox-esr"), "args": ["-headless"]}
    options["prefs"] = {"network.dns.disabled": True}
    return [program("geckodriver")], {"moz:firefoxOptions": options}


def webkit():
    return [program("xvfb-run"), "--auto-servernum", program("WebKitWebDriver")], {}


@contextlib.contextmanager
def session(command, capabilities):
    """Start a driver and its browser. Yield a function that posts one WebDriver command."""
    port = driving.free_port()

    def call(path, method="POST", **arguments):
        body = json.dumps(arguments).encode() if method == "POST" else None
        request = Request(f"http://127.0.0.1:{port}/{path}", body, method=method)
        request.add_header("Content-Type", "application/json")
        with urlopen(request, timeout=120) as reply:
            return json.load(reply)["value"]

    def listens():
        with contextlib.suppress(OSError):
            return call("status", "GET")

    driver = psutil.Popen([*command, f"--port={port}"], stdout=subprocess.DEVNULL)
    try:
        driving.wait_until(listens)
        name = call("session", capabilities={"alwaysMatch": capabilities})["sessionId"]
        yield lambda path, **arguments: call(f"session/{name}/{path}", **arguments)
        call(f"session/{name}", "DELETE")
    finally:
        for process in [*driver.children(recursive=True), driver]:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.terminate()
        driver.wait()


@pytest.mark.parametrize("engine", [firefox, webkit])
def test_a_slider_moves_the_curve(engine, server):
    with session(*engine()) as post:

        def frame():
            return post("execute/sync", script=FINISHED_FRAME, args=[])

        post("url", url=server.url)
        query, curve = driving.wait_until(frame)
        found = post("element", using="css selector", value=".pv-field-step_size .noUi-handle")
        (handle,) = found.values()
        post(f"element/{handle}/value", text=ARROW_RIGHT)

        def moved():
            now = frame()
            return now and now[0] != query and now[1] != curve

        driving.wait_until(moved)
        post("url", url="about:blank")
