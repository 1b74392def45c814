"""The dashboard and the lessons under servers that are not prviz's own."""

import json
import os
import shutil
import sys

import pytest
from playwright.sync_api import expect

from prviz.base.lessons import NOTEBOOKS, lessons
from tests.browser import driving
from tests.browser.serving.visiting import REPOSITORY, move_a_slider


@pytest.fixture
def clone(tmp_path):
    shutil.copytree(NOTEBOOKS, tmp_path / "notebooks")
    return tmp_path


def follow_the_first_lessons_link(page):
    assert page.locator(".pv-lessons a").count() == len(lessons())
    page.goto(page.locator(".pv-lessons a").first.evaluate("link => link.href"))
    expect(page.locator("h1")).to_contain_text(next(iter(lessons().values())))


def test_binder(page, clone):
    """CI names an interpreter that .ci/binder has built. Elsewhere this one stands in."""
    python = os.environ.get("PRVIZ_BINDER_PYTHON")
    if not python:
        shutil.copy(REPOSITORY / "binder" / "voila.json", clone)
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={driving.free_port()}"]
    options += ["--IdentityProvider.token=binder", "--ServerApp.base_url=/user/someone/"]
    with driving.Server(
        "jupyterlab", *options, python=python or sys.executable, folder=clone
    ) as server:
        path = "user/someone/voila/render/notebooks/dashboard.ipynb"
        page.goto(f"{server.url}/{path}?token=binder&n=20")
        move_a_slider(page, n=20)
        follow_the_first_lessons_link(page)
        assert driving.drawn_lines(driving.ExplorerPage(page).settle().root)
        assert page.evaluate("[...document.images].every(image => image.naturalWidth)")
        page.goto("about:blank")


def stock_voila(clone, target):
    options = ["--no-browser", "--Voila.ip=127.0.0.1", f"--port={driving.free_port()}"]
    return driving.Server("voila", target, "--template=prviz", *options, folder=clone)


def test_voila_on_the_folder_links_to_the_lessons(page, clone):
    with stock_voila(clone, "notebooks") as server:
        page.goto(f"{server.url}/voila/render/dashboard.ipynb")
        driving.ExplorerPage(page).settle()
        follow_the_first_lessons_link(page)
        page.goto("about:blank")


def test_voila_on_one_notebook_offers_no_link_that_it_would_refuse(page, clone):
    with stock_voila(clone, "notebooks/dashboard.ipynb") as server:
        page.goto(server.url)
        move_a_slider(page)
        expect(page.locator(".pv-lessons")).to_contain_text("For the lessons, run prviz")
        assert page.locator(".pv-lessons a").count() == 0
        page.goto("about:blank")


def test_prviz_lab_has_its_own_python_beside_the_users_kernels(page, tmp_path, monkeypatch):
    for name in ("python3", "hers"):
        spec = {"argv": ["another-python"], "display_name": name, "language": "python"}
        (tmp_path / "kernels" / name).mkdir(parents=True)
        (tmp_path / "kernels" / name / "kernel.json").write_text(json.dumps(spec))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    with driving.lab_server(tmp_path / "lessons") as server:
        kernels = page.request.get(f"{server.url}/api/kernelspecs").json()["kernelspecs"]
    assert kernels["python3"]["spec"]["argv"][0] == sys.executable
    assert kernels["hers"]["spec"]["argv"] == ["another-python"]
