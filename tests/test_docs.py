import re
from pathlib import Path

import pytest

import prviz as pv

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


@pytest.mark.parametrize("page", [*filter(blocks, PAGES)], ids=lambda page: page.name)
def test_code_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    script = tmp_path / "page.py"
    script.write_text("\n".join(blocks(page)), encoding="utf-8")
    namespace = {"__name__": "__main__"}
    exec(compile(script.read_bytes(), script, "exec"), namespace)
    assert {"pv", "pls"} & namespace.keys()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_every_public_name_exists_and_is_in_the_reference():
    listed = re.findall(r"`(\w+)`", (ROOT / "docs" / "api.md").read_text(encoding="utf-8"))
    assert set(pv.__all__) <= set(listed)
    assert all(getattr(pv, name) is not None for name in pv.__all__)
    assert re.match(r"\d+\.\d+", pv.__version__)


def test_the_rank_one_example_follows_its_state_evolution():
    namespace = {"__name__": "__main__"}
    exec("\n".join(blocks(ROOT / "docs" / "extending.md")[:2]), namespace)
    assert "Converged" in namespace["explorer"].wait().message
    *_, (run, predicted) = namespace["factorise"](n=30, step_size=0.2, seed=1)
    assert run.steps > 40
    assert run.alpha == pytest.approx(predicted.alpha[: run.steps + 1], abs=1e-13)
    assert run.beta == pytest.approx(predicted.beta[: run.steps + 1], abs=1e-13)
