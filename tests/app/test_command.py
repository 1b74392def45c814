import socket

import pytest

from prviz.app import check
from prviz.app.command import main
from prviz.app.copies import copy_notebooks
from prviz.base.lessons import lessons
from prviz.claims.claim import Claim


def exit_of(*arguments):
    with pytest.raises(SystemExit) as stop:
        main(list(map(str, arguments)))
    return stop.value.code


def test_copies_never_overwrite(tmp_path):
    mine = tmp_path / next(iter(lessons())).name
    mine.write_text("my work")
    copy_notebooks(tmp_path)
    assert mine.read_text() == "my work"
    assert len(list(tmp_path.glob("*.ipynb"))) == len(lessons()) + 1


def test_a_handout_has_exercises_and_no_solutions(tmp_path):
    assert exit_of("handout", tmp_path / "new") == 0
    for file in lessons():
        text = (tmp_path / "new" / file.name).read_text(encoding="utf-8")
        assert "exercises.check" in text
        assert "<details>" not in text
    copy_notebooks(tmp_path / "old")
    assert "Name a new folder" in exit_of("handout", tmp_path / "old")


def test_an_export_leaves_a_strangers_page_alone(tmp_path):
    (tmp_path / "index.html").write_text("my site")
    assert "not an earlier export" in exit_of("export", tmp_path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["my site"]


def test_a_busy_port_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port} is in use" in exit_of("--port", port, "--no-browser")


@pytest.mark.parametrize(("measured", "code", "verdict"), [(1.5, 0, "holds"), (3, 1, "DEPARTS")])
def test_check_exits_by_its_verdicts(measured, code, verdict, monkeypatch, capsys):
    claim = Claim("A claim", measured, 1, 2, "Only as a median.")
    monkeypatch.setattr(check, "_TOPICS", {"Topic": lambda seed: [claim]})
    assert exit_of("check") == code
    report = " ".join(capsys.readouterr().out.split())
    assert f"A claim 1 to 2 {measured} {verdict} Note: Only as a median." in report
