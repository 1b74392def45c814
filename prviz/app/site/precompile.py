"""Runs in Pyodide, at build time: saves the bytecode of what a page or a notebook imports."""

import importlib
import importlib.util
import marshal
import sys
import zipfile
from pathlib import Path

_BUILD = Path("/build")
_PACKAGES = _BUILD / "packages"
_IMPORTED_ON_USE = [
    *["numpy.fft", "numpy.random", "plotly.io._renderers", "plotly.offline", "tqdm.auto"],
    *["piplite", "prviz.exercises", "prviz.sweeps", "prviz.widgets.notebook"],
]
# A header that tells Python not to compare the bytecode with its source, whose date is lost.
_UNCHECKED = importlib.util.MAGIC_NUMBER + (1).to_bytes(4, "little") + bytes(8)


def _use_prviz() -> None:
    sys.path.insert(0, str(_PACKAGES))
    importlib.import_module("pyodide_kernel")
    # That import took these over, and would hide why a build failed.
    sys.stdout, sys.stderr, sys.excepthook = sys.__stdout__, sys.__stderr__, sys.__excepthook__
    for name in _IMPORTED_ON_USE:
        importlib.import_module(name)
    kernel = importlib.import_module("prviz.app.site.page_kernel").PageKernel(lambda *_: None)
    kernel.run("pv.explore().figure().to_json()")


def _save_bytecode() -> None:
    files = {getattr(module, "__file__", None) or "" for module in list(sys.modules.values())}
    sources = {Path(file) for file in files if file.endswith(".py")}
    sources |= set(_PACKAGES.glob("prviz/**/*.py"))
    library_path = next(path for path in sys.path if path.endswith(".zip"))
    with (
        zipfile.ZipFile(library_path) as library_sources,
        zipfile.ZipFile(_BUILD / "library.zip", "w") as library,
        zipfile.ZipFile(_BUILD / "packages.zip", "w") as packages,
    ):
        for source in sorted(sources):
            if source.is_relative_to(_PACKAGES):
                name = importlib.util.cache_from_source(source.relative_to(_PACKAGES))
                packages.writestr(name, _bytecode(source.read_bytes(), source))
            elif source.is_relative_to(library_path):
                name = str(source.relative_to(library_path))
                library.writestr(f"{name}c", _bytecode(library_sources.read(name), source))


def _bytecode(text: bytes, source: Path) -> bytes:
    return _UNCHECKED + marshal.dumps(compile(text, source, "exec", dont_inherit=True))


if __name__ == "__main__":
    _use_prviz()
    _save_bytecode()
