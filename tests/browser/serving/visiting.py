"""What the tests of the ways in share."""

import json
import os
import shutil
import tempfile
from pathlib import Path

import psutil
import pytest

from tests.browser import driving

REPOSITORY = Path(__file__).parents[3]


def program(name):
    """The path of a program. Without it the test is skipped, except in CI."""
    path = shutil.which(name) or shutil.which(name, path="/usr/sbin")
    if not path:
        reason = f"No {name} on the path."
        pytest.fail(reason) if os.environ.get("CI") else pytest.skip(reason)
    return path


def page_kernel(page, server):
    """The process that listens where the connection file of the page's kernel says."""
    name = json.loads(page.locator("#jupyter-config-data").text_content())["kernelId"]
    (file,) = Path(tempfile.gettempdir()).glob(f"voila_*/kernel-{name}.json")
    connection = json.loads(file.read_bytes())
    address = connection["shell_port"]
    if connection["transport"] == "ipc":
        address = f"{connection['ip']}-{address}"
    return next(kernel for kernel in server.kernels() if address in driving.addresses(kernel))


def ended(process):
    return not psutil.wait_procs([process], timeout=30)[1]


def move_a_slider(page, **settings):
    """Wait for the explorer to show these settings; then move η, and see the curve follow."""
    explorer = driving.ExplorerPage(page).settle(**settings)
    before = driving.drawn_lines(explorer.panel("error"))
    with explorer.changing():
        explorer.nudge("step_size")
    assert driving.drawn_lines(explorer.panel("error")) not in ([], before)
