"""A page may leave, and a kernel may end, at any moment."""

import asyncio
import subprocess
import sys
from types import SimpleNamespace

import pytest
from tornado.websocket import WebSocketClosedError

from prviz.app.handlers import PageSocket
from prviz.app.lifetime import DisposableKernel, OwnKernel

EXIT_IN_MID_STEP = """
import atexit, threading, time

@atexit.register  # where a kernel closes its sockets
def watch():
    sent.clear()
    print("in a step:", stepping.is_set(), "sent:", sent.wait(1))

from prviz.figures import View
from prviz.figures.frame import Frame
from prviz.live.state import State
from prviz.widgets.runner import Runner

def compute():
    while True:
        stepping.set()
        time.sleep(0.3)
        stepping.clear()
        yield 0

sent, stepping = threading.Event(), threading.Event()
view = View("endless", "Endless", compute, lambda snapshot, t: Frame([]))
Runner(*[lambda *news: sent.set()] * 4).request(State(view, {}))
print("in a step:", stepping.wait(60), "sent:", sent.wait(60))
"""


def test_a_run_has_wound_down_by_the_time_that_sockets_close():
    result = subprocess.run(
        [sys.executable, "-c", EXIT_IN_MID_STEP], capture_output=True, text=True
    )
    before, after = result.stdout.splitlines()
    assert before == "in a step: True sent: True"
    assert after == "in a step: False sent: False"
    assert (result.returncode, result.stderr) == (0, "")


def test_a_viewers_kernel_runs_nothing_on_its_way_out(tmp_path):
    mark = tmp_path / "ran"
    code = f"import atexit; atexit.register(open, {str(mark)!r}, 'w')"

    async def visit():
        kernel = DisposableKernel(
            kernel_spec_manager=OwnKernel(), connection_file=str(tmp_path / "kernel.json")
        )
        await kernel.start_kernel()
        client = kernel.client()
        client.start_channels()
        try:
            await client.wait_for_ready(60)
            reply = await client.execute(code, reply=True, timeout=60)
        finally:
            client.stop_channels()
            await kernel.shutdown_kernel(now=False)
        return reply["content"]["status"], await kernel.is_alive()

    assert asyncio.run(visit()) == ("ok", False)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("known_closed", [True, False])
def test_messages_for_a_page_that_has_left_are_dropped(known_closed):
    async def fail(message, binary):
        raise WebSocketClosedError

    async def write():
        socket = object.__new__(PageSocket)
        socket.ws_connection = SimpleNamespace(is_closing=lambda: known_closed, write_message=fail)
        return await socket.write_message(b"frame", binary=True)

    assert len(asyncio.run(write())) == (0 if known_closed else 1)
