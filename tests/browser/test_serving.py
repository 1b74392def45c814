"""The servers' guards and lifetimes, and the two other ways to deliver the course."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from http.client import HTTPConnection
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect

from prviz.app.server import access_token
from prviz.base.lessons import NOTEBOOKS, lessons
from tests.browser import driving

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


def page_kernel(page, server):
    settings = json.loads(page.locator("#jupyter-config-data").text_content())
    (kernel,) = [k for k in server.kernels() if settings["kernelId"] in " ".join(k.cmdline())]
    return kernel


def ended(process):
    return not psutil.wait_procs([process], timeout=30)[1]


def test_only_loopback_goes_without_a_token():
    assert access_token(None, private=True) == ""
    assert len(access_token(None, private=False)) >= 16
    assert access_token(None, private=False) != access_token(None, private=False)


def test_closing_a_tab_frees_its_kernel(dashboard, server):
    other = dashboard.page.context.new_page()
    other.goto(server.url)
    driving.ExplorerPage(other).settle()
    kernel = page_kernel(other, server)
    other.close(run_before_unload=True)
    dashboard.page.wait_for_timeout(500)
    assert ended(kernel)
    foreign = dashboard.page.request.get(server.url, headers={"Host": "elsewhere.invalid"})
    assert foreign.status == 403


def test_plotly_comes_from_the_kernel_if_its_file_is_lost(page, server):
    lost = []
    page.route("**/plotly-*.js", lambda route: (lost.append(route), route.abort()))
    page.goto(server.url)
    assert driving.drawn_lines(driving.ExplorerPage(page).settle().panel("error"))
    assert len(lost) == 1


def test_a_dead_kernel_is_announced_and_a_reload_restores_the_state(dashboard, server):
    page = dashboard.page
    dashboard.type("n", 33)
    expect(page).to_have_url(re.compile("n=33"))
    page_kernel(page, server).kill()
    expect(page.locator(".pv-lost")).to_contain_text("connection to Python is lost")
    page.errors.clear()  # the widgets complain about their lost kernel too
    page.locator(".pv-lost button").click()
    expect(page.locator(".pv-lost")).to_be_hidden()
    dashboard.settle(n=33)


def test_a_class(page, browser, tmp_path):
    options = ("--token", "open-sesame", "--max-pages", "2")
    with driving.dashboard_server(*options, environment={"PRVIZ_MEMORY_GB": "0.25"}) as server:
        assert page.goto(server.url).status == 403
        page.goto(server.link)
        explorer = driving.ExplorerPage(page).settle()
        assert page_kernel(page, server).environ()["OPENBLAS_NUM_THREADS"] == "1"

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


def test_stopping_while_a_page_waits_for_its_kernel_prints_nothing():
    with driving.dashboard_server() as server:
        with contextlib.closing(HTTPConnection(server.url.removeprefix("http://"))) as page:
            page.request("GET", "/")
            assert page.getresponse().status == 200
            kernels = driving.wait_until(server.kernels)
            before = server.log
            server.process.terminate()
            server.process.wait(30)
        assert all(map(ended, kernels))
        assert server.log == before


def test_voila_as_binder_runs_it(page, tmp_path):
    shutil.copytree(NOTEBOOKS, tmp_path / "notebooks")
    shutil.copy(Path(__file__).parents[2] / "binder" / "voila.json", tmp_path)
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={driving.free_port()}"]
    options += ["--IdentityProvider.token=binder", "--ServerApp.base_url=/user/someone/"]
    with driving.Server("jupyterlab", *options, folder=tmp_path) as server:
        page.goto(
            f"{server.url}/user/someone/voila/render/notebooks/dashboard.ipynb?token=binder&n=20"
        )
        explorer = driving.ExplorerPage(page).settle(n=20)
        with explorer.changing():
            explorer.nudge("step_size")
        page.goto(page.locator(".pv-lessons a").first.evaluate("link => link.href"))
        expect(driving.ExplorerPage(page).settle().message).to_contain_text("Converged")
        page.goto("about:blank")


@pytest.fixture
def course(browser, tmp_path):
    subprocess.run([sys.executable, "-m", "prviz", "export", tmp_path / "my course"], check=True)
    return tmp_path / "my course"


def test_the_export_works_offline(page, course):
    page.context.set_offline(True)
    for file, title in lessons().items():
        page.goto((course / "index.html").as_uri())
        page.get_by_role("link", name=title).click()
        expect(page.locator("math[display=block]").first).to_be_visible()
        assert not re.search(r"[$\\]", page.locator("main").inner_text())
        explorers = page.locator(".pv-explorer")
        expect(explorers).to_have_count(file.read_text("utf-8").count("pv.explore("))
        for explorer in explorers.all():
            expect(explorer.locator("path.js-line").first).to_be_attached()
            explorer.locator("input").press("Home")
            before = driving.drawn_lines(explorer)
            explorer.locator("input").press("End")
            assert driving.drawn_lines(explorer) != before
