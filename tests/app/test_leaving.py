"""A page may leave, and a kernel may end, at any moment."""

import asyncio
from types import SimpleNamespace

import pytest
from tornado.websocket import WebSocketClosedError

from prviz.app.handlers import PageSocket
from prviz.app.lifetime import DisposableKernel, OwnKernel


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
