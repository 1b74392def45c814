"""A page may leave, and a kernel may end, at any moment."""

import asyncio
from types import SimpleNamespace

import pytest
from tornado.websocket import WebSocketClosedError

from prviz.app.handlers import PageSocket


@pytest.mark.parametrize("known_closed", [True, False])
def test_messages_for_a_page_that_has_left_are_dropped(known_closed):
    async def fail(message, binary):
        raise WebSocketClosedError

    async def write():
        socket = object.__new__(PageSocket)
        socket.ws_connection = SimpleNamespace(is_closing=lambda: known_closed, write_message=fail)
        return await socket.write_message(b"frame", binary=True)

    assert len(asyncio.run(write())) == (0 if known_closed else 1)
