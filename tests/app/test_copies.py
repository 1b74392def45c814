"""Copying the lessons never costs a student any work."""

import os
import subprocess
import sys

import nbformat
import pytest

from prviz.app.copies import copy_notebooks
from prviz.base.lessons import NOTEBOOKS, lessons

NAMES_IN_0_1 = [
    *("01-random-start", "02-landscape", "03-population", "04-stages", "05-leave-one-out"),
    *("06-solvers", "07-samples", "08-online-pls", "dashboard"),
]
COURSE = {"dashboard.ipynb", *(file.name for file in lessons())}


def notebooks(folder):
    return {file.name: file.read_bytes() for file in folder.glob("*.ipynb")}


def test_copies_never_overwrite(tmp_path):
    mine = tmp_path / next(iter(lessons())).name
    mine.write_text("my work")
    (tmp_path / "02-my-notes.ipynb").write_text("my notes")
    copy_notebooks(tmp_path)
    assert mine.read_text() == "my work"
    assert set(notebooks(tmp_path)) == COURSE | {"02-my-notes.ipynb"}
    diagrams = {file.name for file in NOTEBOOKS.glob("figures/*")}
    assert {file.name for file in tmp_path.glob("figures/*")} == diagrams


def test_a_folder_made_by_0_1_stays_whole_beside_the_new_course(tmp_path, capsys):
    for name in NAMES_IN_0_1:
        (tmp_path / f"{name}.ipynb").write_text(f"my work on {name}")
    work = notebooks(tmp_path)
    copy_notebooks(tmp_path)
    assert "earlier course" in capsys.readouterr().out
    newer = tmp_path / "new-lessons" / next(iter(lessons())).name
    newer.write_text("my newer work")
    copy_notebooks(tmp_path)
    assert notebooks(tmp_path) == work
    assert set(notebooks(tmp_path / "new-lessons")) == COURSE
    assert newer.read_text() == "my newer work"


@pytest.mark.skipif(os.name != "posix", reason="It needs a limit on the size of files.")
def test_a_full_disk_leaves_whole_files_or_none(tmp_path):
    limit = max(file.stat().st_size for file in lessons()) - 100
    code = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, {limit}))\n"
    code += f"from prviz.app.command import main; main(['lab', {str(tmp_path)!r}])"
    result = subprocess.run([sys.executable, "-B", "-c", code], capture_output=True, text=True)
    assert result.stderr.startswith(f"prviz: cannot write {tmp_path}")
    assert set(notebooks(tmp_path)) < COURSE
    assert not list(tmp_path.rglob("*.part"))
    copy_notebooks(tmp_path)
    for file in lessons():
        assert nbformat.read(tmp_path / file.name, 4) == nbformat.read(file, 4)
