"""Seats, tokens and ports, and the log of who was turned away."""

import asyncio
import contextlib
import errno
import re
from http.client import HTTPConnection

import pytest

from prviz.app import network
from prviz.app.admission import Admission, NoSeatError
from prviz.app.server import access_token
from prviz.base.lessons import lessons
from tests.browser import driving


def open_pages(admission, browser, count):
    for _ in range(count):
        asyncio.run(admission.admit(browser, {}))


def test_one_browser_can_open_the_dashboard_and_every_lesson():
    admission = Admission(most_pages=40, most_bytes=1)
    open_pages(admission, "lecturer", 1 + len(lessons()))
    with pytest.raises(NoSeatError, match="This browser has 20 prviz pages open"):
        open_pages(admission, "lecturer", 40)


def test_the_last_seats_are_shared_and_each_refusal_gives_its_own_reason():
    admission = Admission(most_pages=40, most_bytes=1)
    for student in range(30):
        open_pages(admission, str(student), 1)
    open_pages(admission, "keen", 6)
    with pytest.raises(NoSeatError, match="This browser has 6 prviz pages open"):
        open_pages(admission, "keen", 1)
    open_pages(admission, "late", 4)
    with pytest.raises(NoSeatError, match="every seat is taken"):
        open_pages(admission, "later", 1)


def test_only_loopback_goes_without_a_token():
    assert access_token(None, private=True) == ""
    assert len(access_token(None, private=False)) >= 16
    assert access_token(None, private=False) != access_token(None, private=False)


@pytest.mark.parametrize(
    ("reserved", "chosen"), [(range(8860, 8870), 8870), (range(8850, 8950), 0)]
)
def test_the_search_passes_over_ports_that_windows_has_reserved(reserved, chosen, monkeypatch):
    def bind(port, host):
        if port in reserved:
            raise PermissionError(errno.EACCES, "forbidden by its access permissions")
        return [port]

    monkeypatch.setattr(network, "bind_sockets", bind)
    assert network.listen_on("127.0.0.1", None) == [chosen]
    with pytest.raises(OSError, match="port 8866 is in use or reserved"):
        network.listen_on("127.0.0.1", 8866)


def test_a_public_url_is_read_as_a_browser_would_write_it():
    address = network.public_address("https://Lectures.example:443/maths/prviz")
    assert address.geturl() == "https://lectures.example/maths/prviz/"


def test_each_mistake_in_setting_up_a_proxy_is_named_in_the_log():
    options = ("--no-token", "--public-url", "https://lectures.example/prviz/")
    with driving.dashboard_server(*options) as server:

        def get(path, **headers):
            with contextlib.closing(HTTPConnection(server.url.removeprefix("http://"))) as client:
                client.request("GET", path, headers=headers)
                reply = client.getresponse()
                return reply.status, reply.read().decode()

        kernel = re.search(r'"kernelId": "([\w-]+)"', get("/prviz/", Host="lectures.example")[1])[1]
        socket = f"/prviz/api/kernels/{kernel}/channels"
        upgrade = {"Upgrade": "websocket", "Connection": "upgrade"}
        assert get("/")[0] == 404
        assert get(socket)[0] == 400
        assert get("/prviz/", Host="other.example")[0] == 403
        assert get(socket, **upgrade, Origin="https://other.example")[0] == 403
        assert (
            get("/prviz/api/kernels/1-2-3-4-5/channels")[0] == 404
        )  # a page from before a restart
        outside, no_upgrade, host, origin = server.log.partition("to stop.\n")[2].splitlines()
    assert "it is outside /prviz/" in outside
    assert "must pass on Upgrade and Connection" in no_upgrade
    assert "host name 'other.example' is not ours" in host
    assert "a page of 'https://other.example'" in origin
