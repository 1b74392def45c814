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


def test_a_handout_has_exercises_and_no_solutions(tmp_path):
    assert exit_of("handout", tmp_path / "new") == 0
    for file in lessons():
        text = (tmp_path / "new" / file.name).read_text(encoding="utf-8")
        assert text.count("exercises.check") == file.read_text("utf-8").count("exercises.check")
        assert "<summary>Solution" not in text
    copy_notebooks(tmp_path / "old")
    assert "Name a new folder" in exit_of("handout", tmp_path / "old")


def test_a_busy_port_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port} is in use" in exit_of("--port", port, "--no-browser")


def test_a_bad_memory_limit_is_named(monkeypatch):
    monkeypatch.setenv("PRVIZ_MEMORY_GB", "2GB")
    assert "must be a number of gigabytes" in exit_of("--port", 0, "--no-browser")


@pytest.mark.parametrize("url", ["example.org/prviz", "/prviz/", "https://example.org/?token=a"])
def test_a_public_url_must_be_one(url):
    assert "--public-url must look like" in exit_of("--public-url", url)


@pytest.mark.parametrize(("measured", "code", "verdict"), [(1.5, 0, "holds"), (3, 1, "DEPARTS")])
def test_check_exits_by_its_verdicts(measured, code, verdict, monkeypatch, capsys):
    claim = Claim("A claim", measured, 1, 2, "Only as a median.")
    monkeypatch.setattr(check, "_TOPICS", {"Topic": lambda seed: [claim]})
    assert exit_of("check") == code
    report = " ".join(capsys.readouterr().out.split())
    assert f"A claim 1 to 2 {measured} {verdict} Note: Only as a median." in report
