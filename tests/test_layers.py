"""The rules of docs/architecture.md, on what may import what."""

import ast
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

import prviz as pv

PACKAGE = Path(pv.__file__).parent
ENGINES = {"core", "figures", "live", "sweeps"}
TOPICS = {"retrieval", "theory", "pls"}
# Each package may import `base`, itself and these.
MAY_IMPORT = {
    "base": set(),
    "core": set(),
    "figures": set(),
    "live": {"figures"},
    "sweeps": {"figures"},
    "retrieval": {"core"},
    "theory": {"core", "retrieval"},
    "pls": set(),
    "explorers": ENGINES - {"live"} | TOPICS,
    "exercises": {"core"} | TOPICS,
    "claims": {"core", "sweeps"} | TOPICS,
    "widgets": {"figures", "live", "explorers"},
    "app": {"figures", "live", "sweeps", "claims", "widgets"},
}
ONLY_IN = {
    "plotly": {"figures", "sweeps", "explorers", "widgets", "app"},
    "ipywidgets": {"widgets", "app"},
    "anywidget": {"widgets", "app"},
    "IPython": {"widgets", "app"},
    "voila": {"app"},
    "asyncio": {"widgets", "app"},
}
INPUT_AND_OUTPUT = {"threading", "multiprocessing", "os", "pathlib", "socket", "subprocess", "sys"}


def imports(package):
    for file in (PACKAGE / package).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((file, alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{file} has a relative import"
                yield from ((file, f"{node.module}.{a.name}".split(".")) for a in node.names)


def test_the_rules_cover_every_package_and_keep_engines_and_topics_apart():
    assert set(MAY_IMPORT) == {file.parent.name for file in PACKAGE.glob("*/__init__.py")}
    assert all(MAY_IMPORT[engine] <= ENGINES for engine in ENGINES)
    assert all(MAY_IMPORT[topic] <= TOPICS | {"core"} for topic in TOPICS)


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_imports_follow_the_rules(package):
    for file, (root, *rest) in imports(package):
        if root == "prviz":
            assert rest[0] in {"base", package} | MAY_IMPORT[package], (file, rest)
        assert package in ONLY_IN.get(root, {package}), (file, root)


def test_explorers_run_without_threads_and_the_controller_without_input_or_output():
    assert not INPUT_AND_OUTPUT & {root for _, (root, *_) in imports("live")}
    assert "threading" not in {root for _, (root, *_) in imports("widgets")}


def test_all_that_we_import_is_declared():
    def plain(name):
        return re.match(r"[\w.-]+", name)[0].lower().replace("_", "-")

    project = tomllib.loads((PACKAGE.parent / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"]
    declared = set(map(plain, [*project["dependencies"], *extras["dask"], *extras.get("site", ())]))
    roots = {root for _, (root, *_) in imports("")} - sys.stdlib_module_names - {"prviz"}
    roots -= {"pyodide", "pyodide_kernel"}  # a site brings these to the browser
    providers = packages_distributions()
    assert [r for r in roots if not declared & set(map(plain, providers.get(r, [r])))] == []


def test_importing_loads_nothing_heavy():
    script = "import prviz, sys; print(*{name.split('.')[0] for name in sys.modules})"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"plotly", "ipywidgets", "scipy", "joblib", "PIL", "IPython"} & set(loaded)
