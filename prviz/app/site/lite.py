"""The lessons as notebooks in JupyterLite."""

import contextlib
import json
import sys
import tempfile
import zipfile
from pathlib import Path

import nbformat
from nbconvert.preprocessors import ClearOutputPreprocessor

from prviz.app.copies import write_whole
from prviz.app.site.downloads import run_program
from prviz.app.site.runtime import kernel_extension

_EXTENSIONS = ("jupyterlab-widgets", "anywidget", "plotly")
_APPS = ("notebooks", "tree", "edit")
_KERNEL = {"name": "python", "display_name": "Python (Pyodide)", "language": "python"}
_SETTINGS = {
    "appName": "prviz",
    "appUrl": "./tree",
    "faviconUrl": "./tree/favicon.ico",
    "exposeAppInBrowser": True,
    # This one asks for icons that JupyterLite does not have, whenever a cell runs.
    "disabledExtensions": ["@jupyter-notebook/notebook-extension:tab-icon"],
    "litePluginSettings": {
        "@jupyterlite/pyodide-kernel-extension:kernel": {
            "pyodideUrl": "./../python/python.js",
            "disablePyPIFallback": True,
            # python.js loads these with the rest, so the kernel need not install them.
            "loadPyodideOptions": {
                "packages": [
                    *["comm", "ipykernel", "ipython", "jedi"],
                    *["micropip", "piplite", "pyodide-kernel"],
                ]
            },
        }
    },
    "settingsOverrides": {
        "@jupyterlab/apputils-extension:themes": {"adaptive-theme": True},
        # In seconds. If a save takes longer than this, the next one reports a conflict with it.
        "@jupyterlab/docmanager-extension:plugin": {"autosaveInterval": 5},
    },
}


def for_lite(file: Path) -> bytes:
    """A notebook, or a file that one uses, in the form that JupyterLite needs."""
    if file.suffix == ".ipynb":
        return _fresh_notebook(file)
    content = file.read_bytes()
    if file.suffix.lower() == ".svg":  # JupyterLite shows none that holds, say, a Greek letter
        with contextlib.suppress(UnicodeDecodeError):
            return content.decode("utf-8-sig").encode("ascii", "xmlcharrefreplace")
    return content


def _fresh_notebook(file: Path) -> bytes:
    """It has no outputs, and it names the browser's kernel, which then starts unasked."""
    notebook = nbformat.read(file, as_version=4)
    notebook, _ = ClearOutputPreprocessor().preprocess(notebook, {})
    notebook.metadata.pop("widgets", None)
    notebook.metadata.kernelspec = _KERNEL
    return nbformat.writes(notebook).encode()


def write_lite(folder: Path, contents: dict[str, bytes], wheels: dict[str, Path]) -> None:
    """Build JupyterLite in `folder`. The widgets' front ends come from the browser's own wheels."""
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        for path, content in contents.items():
            write_whole(scratch / "files" / path, content)
        for package in _EXTENSIONS:
            with zipfile.ZipFile(wheels[package]) as wheel:
                members = [path for path in wheel.namelist() if "/labextensions/" in path]
                wheel.extractall(scratch / "wheels", members)
        found = [
            *scratch.glob("wheels/**/labextensions/*/package.json"),
            *scratch.glob("wheels/**/labextensions/@*/*/package.json"),
        ]
        build = {
            "apps": _APPS,
            "federated_extensions": [str(kernel_extension()), *(str(f.parent) for f in found)],
            "ignore_sys_prefix": True,
            "no_sourcemaps": True,
            "no_unused_shared_packages": True,
            "output_dir": str(folder),
        }
        configurations = {
            "jupyter_lite_config.json": {"LiteBuildConfig": build},
            "jupyter-lite.json": {
                "jupyter-lite-schema-version": 0,
                "jupyter-config-data": _SETTINGS,
            },
        }
        for path, configuration in configurations.items():
            write_whole(scratch / path, json.dumps(configuration).encode())
        run_program(
            "build JupyterLite", [sys.executable, "-m", "jupyterlite_core", "build"], scratch
        )
