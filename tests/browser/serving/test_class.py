"""Serving a class: who gets in, and what a viewer may do."""

import contextlib
import os
import re
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

import pytest
from playwright.sync_api import expect

from prviz.base.lessons import lessons, topic
from tests.browser import driving
from tests.browser.serving.visiting import ended, page_kernel

WEBSOCKET = {
    "Upgrade": "websocket",
    "Connection": "upgrade",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}
RUN_CODE = """async (code) => {
  const { kernelId } = JSON.parse(document.getElementById("jupyter-config-data").textContent);
  const socket = new WebSocket(`ws://${location.host}/api/kernels/${kernelId}/channels`);
  await new Promise((open) => (socket.onopen = open));
  const send = (msg_type, content) => socket.send(JSON.stringify({
    channel: "shell", content, metadata: {}, parent_header: {},
    header: { msg_type, msg_id: msg_type, session: "test", username: "", version: "5.3" },
  }));
  send("execute_request", { code, silent: false });
  send("kernel_info_request", {});
  await new Promise((done) => (socket.onmessage = ({ data }) =>
    data.includes?.("kernel_info_reply") && done()));
}"""


def test_a_class(page, browser, tmp_path):
    options = ("--token", "open-sesame", "--max-pages", "2")
    with driving.dashboard_server(*options, environment={"PRVIZ_MEMORY_GB": "0.25"}) as server:
        assert page.goto(server.url).status == 403
        # With a token, any host name will do, as it must behind a proxy.
        assert page.request.get(server.url, headers={"Host": "lectures.example"}).status == 403
        assert "is not ours" not in server.log
        page.goto(server.link)
        explorer = driving.ExplorerPage(page).settle()

        page.evaluate(RUN_CODE, f"open({str(tmp_path / 'ran')!r}, 'w')")
        assert not (tmp_path / "ran").exists()  # that older-style socket must not hang the server
        for path in (
            "voila/files/dashboard.ipynb",
            "api/contents",
            "voila/tree",
            "dashboard.ipynb",
        ):
            assert page.request.get(f"{server.url}/{path}").status == 404
        explorer.type("m", 200_000)
        explorer.type("n", 200)
        expect(explorer.notice).to_contain_text("the budget is 0.25 GB")

        second, third = driving.new_page(browser), driving.new_page(browser)
        assert second.goto(server.link).status == 200
        driving.ExplorerPage(second).settle()
        assert third.goto(server.link).status == 503
        expect(third.locator("h1")).to_contain_text("every seat is taken")
        kernel = page_kernel(second, server)
        second.goto("about:blank")
        assert ended(kernel)
        driving.wait_until(lambda: third.goto(server.link).status == 200)

        kernels = server.kernels()
        page.goto("about:blank")
        server.process.send_signal(signal.SIGINT if os.name == "posix" else signal.SIGTERM)
        assert server.process.wait(30) == 0 or os.name != "posix"
        assert all(map(ended, kernels))
        assert "Traceback" not in server.log
        assert re.search("Refused '/' from 127.0.0.1: .*needs its token", server.log)
        assert re.search("Refused '/' from 127.0.0.1: .*every seat is taken", server.log)
        assert server.log.count("open-sesame") == 1  # in the link, and in no refusal


def test_reload_works_after_a_restart_with_the_same_token_only(page):
    port = ("--port", driving.free_port())
    with driving.dashboard_server(*port, "--token", "autumn") as server:
        page.goto(f"{server.link}&n=33")
        driving.ExplorerPage(page).settle(n=33)
        expect(page).not_to_have_url(re.compile("token"))
    with driving.dashboard_server(*port, "--token", "autumn"):
        assert page.reload().status == 200
        page.errors.clear()  # the widgets complained of the old server's end
        driving.ExplorerPage(page).settle(n=33)
    with driving.dashboard_server(*port, "--token", "spring"):
        assert page.reload().status == 403
        page.errors.clear()


def test_a_link_with_a_lessons_earlier_number_leads_to_it(page, server):
    file = list(lessons())[-1]
    reply = page.request.get(f"{server.url}/99-{topic(file)}.ipynb?n=33", max_redirects=0)
    assert (reply.status, reply.headers["location"]) == (302, f"{file.name}?n=33")


def limited_python(folder, options):
    """An interpreter that starts under `ulimit OPTIONS`."""
    script = folder / "python"
    script.write_text(f'#!/bin/sh\nulimit {options}\nexec "{sys.executable}" "$@"\n')
    script.chmod(0o755)
    return script


@pytest.mark.skipif(os.name != "posix", reason="Windows has no ulimit.")
def test_twenty_viewers_fit_where_programs_start_with_256_open_files(tmp_path):
    with driving.dashboard_server(python=limited_python(tmp_path, "-Sn 256")) as server:
        with visiting(server, 20) as statuses:
            assert statuses == [101] * 20
            assert 256 < server.process.num_fds() < 20 * 22  # each browser may add six more
        assert "Traceback" not in server.log


@pytest.mark.skipif(os.name != "posix", reason="Windows has no ulimit.")
def test_a_limit_on_open_files_that_cannot_rise_means_fewer_seats(tmp_path):
    with driving.dashboard_server(python=limited_python(tmp_path, "-n 256")) as server:
        seats = int(re.search(r"leaves room for (\d+) pages", server.log)[1])
        with visiting(server, seats + 1) as statuses:
            assert statuses == [101] * seats + [503]


@contextlib.contextmanager
def visiting(server, viewers):
    """Viewers load the page together and connect to their kernels. Yield their last statuses."""
    connections = [HTTPConnection(server.url.removeprefix("http://")) for _ in range(viewers)]

    def visit(connection):
        connection.request("GET", "/")
        reply = connection.getresponse()
        page = reply.read().decode()
        if reply.status == 200:
            assert "widget-view" in page
            kernel = re.search(r'"kernelId": "([\w-]+)"', page)[1]
            connection.request("GET", f"/api/kernels/{kernel}/channels", headers=WEBSOCKET)
            reply = connection.getresponse()
        return reply.status

    with ThreadPoolExecutor(viewers) as pool:
        yield sorted(pool.map(visit, connections))
    for connection in connections:
        connection.close()
