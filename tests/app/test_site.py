"""The parts of `prviz site` that need no browser and no network."""

import hashlib
import subprocess
from pathlib import Path

import pytest

from prviz.app.command import main
from prviz.app.site import build, cells, downloads
from tests.browser.serving.visiting import program


@pytest.mark.parametrize(
    ("code", "stands_alone", "imports"),
    [
        ('pv.explore("race", solvers=["kaczmarz"])', True, ""),
        ("import prviz as pv\npv.explore(init=pv.StartAt(0.1, 1))", True, "import prviz as pv"),
        ("pv.figures.stages(trials=50)", False, ""),
        ("pv.explore(n=n)", False, None),
        ("explorer = pv.explore()", False, None),
        ("import helper\npv.explore()", False, None),
        ("pv.SOLVERS.clear()\npv.explore()", False, None),
        ("%time pv.explore()", False, None),
    ],
)
def test_which_cells_a_figure_needs(code, stands_alone, imports):
    assert cells.describe(code) == {"code": code, "standsAlone": stands_alone, "imports": imports}


def test_only_named_files_are_published(tmp_path):
    named = ["a b.csv", "data/x.npy", "figures/f.svg", "helper.py", "kit/__init__.py", "kit/b.py"]
    private = ["b.csv", "x.npy", "help.py", "marks.csv", ".env", "exam.ipynb"]
    for path in named + private:
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text("from kit.b import c" if path == "helper.py" else "")
    text = """import os, helper
    open('a b.csv'), np.load("./data/x.npy"), open(".env")
    ![A figure](figures/f.svg) [No](exam.ipynb) Your marks go into marks.csv, with some help."""
    assert cells.files_used(text, tmp_path) == named


def test_a_download_is_verified_and_cached_and_a_damaged_copy_is_replaced(tmp_path, monkeypatch):
    monkeypatch.setenv("PRVIZ_CACHE", str(tmp_path))
    pins, asked = {"@a/b@1.0": hashlib.sha256(b"right").hexdigest()}, []

    def fetch(content):
        def download(missing, folder):
            asked.append(missing)
            (folder / "b.tgz").write_bytes(content)

        return downloads._fetch(pins, download)["@a/b"]

    with pytest.raises(OSError, match=r"@a/b@1\.0 does not have its pinned SHA-256"):
        fetch(b"wrong")
    assert not list(tmp_path.iterdir())
    fetch(b"right")
    fetch(b"not asked for").write_bytes(b"damaged")
    assert fetch(b"right").read_bytes() == b"right"
    assert asked == [pins] * 3


def test_a_missing_tool_is_named_before_anything_is_written(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(SystemExit, match=r"needs Node\.js .* `node` is not on the PATH"):
        main(["site", str(tmp_path / "site")])
    monkeypatch.setattr(build, "_EXTRA", ["a_package_that_is_not_installed"])
    with pytest.raises(SystemExit, match=r'pip install "\.\[site\]"'):
        main(["site", str(tmp_path / "site")])
    assert not list(tmp_path.iterdir())


def test_a_new_build_replaces_the_old_one_and_nothing_else(tmp_path):
    def listing():
        return {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("[!.]*")}

    (tmp_path / "CNAME").write_text("hers")
    build._put_in_place(tmp_path, {"index.html": b"1", "python/old/a.whl": b"", "exam.html": b""})
    build._put_in_place(tmp_path, {"index.html": b"2", "python/b.whl": b""})
    assert listing() == {"CNAME", "index.html", "python", "python/b.whl"}
    with pytest.raises(FileExistsError, match="CNAME is not an earlier site's"):
        build._put_in_place(tmp_path, {"index.html": b"3", "CNAME": b"ours"})
    assert [(tmp_path / name).read_text() for name in ("CNAME", "index.html")] == ["hers", "2"]


def test_the_pages_workflow():
    workflow = Path(__file__).parents[2] / ".github/workflows/pages.yml"
    subprocess.run([program("actionlint"), workflow], check=True)
