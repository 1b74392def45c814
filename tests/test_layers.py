import ast
import subprocess
import sys
from pathlib import Path

import pytest

import prviz as pv

PACKAGE = Path(pv.__file__).parent
LAYERS = {
    "base": 0,
    "core": 1,
    "retrieval": 1,
    "theory": 2,
    "pls": 2,
    "claims": 3,
    "sweeps": 3,
    "exercises": 3,
    "figures": 3,
    "explorers": 3,
    "live": 4,
    "widgets": 4,
    "app": 5,
}
LOWEST_LAYER_FOR = {"plotly": 3, "ipywidgets": 4, "anywidget": 4, "voila": 5}


def imports(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{file} has a relative import"
            yield from (f"{node.module}.{alias.name}".split(".") for alias in node.names)


@pytest.mark.parametrize("package", sorted(p.parent.name for p in PACKAGE.glob("*/__init__.py")))
def test_imports_point_down(package):
    for file in (PACKAGE / package).rglob("*.py"):
        for root, *rest in imports(file):
            needed = LAYERS[rest[0]] if root == "prviz" else LOWEST_LAYER_FOR.get(root, 0)
            assert needed <= LAYERS[package], (file, root, rest)
            if package == "pls" and root == "prviz":
                assert rest[0] in ("base", "pls"), file


def test_importing_loads_nothing_heavy():
    script = "import prviz, sys; print(*{name.split('.')[0] for name in sys.modules})"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"plotly", "ipywidgets", "scipy", "joblib", "PIL", "IPython"} & set(loaded)


def test_every_public_name_exists_and_is_in_the_reference():
    reference = (PACKAGE.parent / "docs" / "api.md").read_text(encoding="utf-8")
    for name in pv.__all__:
        assert getattr(pv, name) is not None
        assert name in reference
