"""A page's kernel lasts as long as the page, and no longer than the server."""

import contextlib
import re
from http.client import HTTPConnection

from playwright.sync_api import expect

from tests.browser import driving
from tests.browser.serving.visiting import ended, page_kernel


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
    assert "the host name 'elsewhere.invalid' is not ours" in server.log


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


def test_kernels_end_when_the_server_is_killed():
    with driving.dashboard_server() as server:
        driving.wait_until(server.kernels)
        family = server.process.children(recursive=True)
        server.process.kill()
        assert all(map(ended, family))
