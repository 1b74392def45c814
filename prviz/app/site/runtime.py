"""Python for the browser: Pyodide and the packages, pruned, compiled, and named by their content.

A browser would take longer to compile the modules than to download their bytecode. Only Pyodide's
own Python can write that bytecode, so it runs once at build time, under Node.js.
"""

import hashlib
import io
import json
import re
import shutil
import tarfile
import tempfile
import zipfile
from importlib.metadata import version
from pathlib import Path
from typing import Any

from jupyter_core.paths import jupyter_path
from jupyterlite_pyodide_kernel.constants import PYODIDE_KERNEL_NPM_NAME

from prviz.app.copies import write_whole
from prviz.app.site.downloads import GROUPS, PINS, find_program, name_of, run_program

STATIC = Path(__file__).with_name("static")

# Files that no browser uses. `numpy.testing` is public, and stays.
_UNUSED = re.compile(
    r"""
      [^/]+\.data/ | .*/(tests|labextension|nbextension)/ | [^/]+\.dist-info/RECORD
    | numpy/(f2py|_core/include|random/_examples)/ | numpy/.*(\.(pyi|a|pxd)$|_tests\.cpython)
    | pygments/lexers/(?!__init__|_mapping|python\.|special\.)
    | plotly/package_data/(widgetbundle\.js|datasets/)
    | jedi/third_party/(typeshed/stubs|django-stubs)/
    | prviz/(_notebooks/|app/(?!__init__|site/(__init__|page_kernel)\.py)) | .*__pycache__/
    """,
    re.VERBOSE,
)
# The wheels that come with JupyterLite's kernel.
_KERNEL_WHEELS = {"pyodide-kernel": "explorers", "ipykernel": "editor", "piplite": "editor"}

Files = dict[str, bytes]  # by path


def kernel_extension() -> Path:
    """The folder of JupyterLite's Pyodide kernel, as a JupyterLab extension."""
    folders = map(Path, jupyter_path("labextensions", PYODIDE_KERNEL_NPM_NAME))
    return next(filter(Path.is_dir, folders))


def write_runtime(folder: Path, pyodide_archive: Path, wheels: dict[str, Path]) -> None:
    """Write every file under a name that changes with it, and manifest.json, which lists them."""
    groups = {name_of(pin): group for group in GROUPS for pin in PINS[group]}
    groups |= _KERNEL_WHEELS | {"prviz": "explorers"}
    wheels = wheels | {name: _kernel_wheel(name) for name in _KERNEL_WHEELS}
    packages = {file.name: _used(_unzipped(file.read_bytes())) for file in wheels.values()}
    own_wheel = f"prviz-{version('prviz')}-py3-none-any.whl"
    packages[own_wheel] = _used(_own_files())
    pyodide = npm_files(pyodide_archive)
    bytecode, library_bytecode = _compile(pyodide, packages)

    def publish(name: str, content: bytes) -> dict[str, Any]:
        sha = hashlib.sha256(content).hexdigest()
        write_whole(folder / sha[:12] / name, content)
        return {"file_name": f"{sha[:12]}/{name}", "sha256": sha, "size": len(content)}

    lock = {"info": json.loads(pyodide["pyodide-lock.json"])["info"], "packages": {}}
    for wheel, files in packages.items():
        distribution, release = wheel.split("-")[:2]
        name = distribution.replace("_", "-").lower()
        compiled = {path: code for path, code in bytecode.items() if _source_of(path) in files}
        lock["packages"][name] = publish(wheel, _zipped(files | compiled)) | {
            "name": name,
            "version": release,
            "group": GROUPS.index(groups[name]),
            "package_type": "package",
            "install_dir": "site",
            "depends": [],
            "imports": [],
        }
    library = _unzipped(pyodide["python_stdlib.zip"]) | library_bytecode
    manifest = {
        "lock": lock,
        "groups": GROUPS,
        "stdlib": publish("python_stdlib.zip", _zipped(library)),
        "wasm": publish("pyodide.asm.wasm", pyodide["pyodide.asm.wasm"]),
        # Some hosts give .mjs files a type that browsers refuse to run.
        "loader": publish("pyodide.js", pyodide["pyodide.mjs"]),
        "module": publish("pyodide.asm.js", pyodide["pyodide.asm.mjs"]),
    }
    write_whole(folder / "manifest.json", json.dumps(manifest).encode())
    shutil.copyfile(STATIC / "python.js", folder / "python.js")


def npm_files(archive: Path) -> Files:
    with tarfile.open(archive) as tar:
        readers = ((member.name, tar.extractfile(member)) for member in tar)
        return {name.removeprefix("package/"): file.read() for name, file in readers if file}


def _kernel_wheel(name: str) -> Path:
    return next(kernel_extension().glob(f"static/*/{name.replace('-', '_')}-*.whl"))


def _own_files() -> Files:
    """This very copy of prviz, as a wheel would hold it."""
    package, release = Path(__file__).parents[2], version("prviz")
    paths = filter(Path.is_file, package.rglob("*"))
    files = {path.relative_to(package.parent).as_posix(): path.read_bytes() for path in paths}
    metadata = f"Metadata-Version: 2.1\nName: prviz\nVersion: {release}\n"
    return files | {f"prviz-{release}.dist-info/METADATA": metadata.encode()}


def _used(files: Files) -> Files:
    return {path: content for path, content in files.items() if not _UNUSED.match(path)}


def _compile(pyodide: Files, packages: dict[str, Files]) -> tuple[Files, Files]:
    """The bytecode of the modules that get imported: the packages', and the standard library's."""
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        trees = [("pyodide", pyodide), *(("packages", files) for files in packages.values())]
        for tree, files in trees:
            for path, content in files.items():
                (scratch / tree / path).parent.mkdir(parents=True, exist_ok=True)
                (scratch / tree / path).write_bytes(content)
        command = [find_program("node"), str(STATIC / "compile.mjs")]
        run_program("import prviz in Pyodide, under Node.js", command, scratch)
        return (
            _unzipped((scratch / "packages.zip").read_bytes()),
            _unzipped((scratch / "library.zip").read_bytes()),
        )


def _source_of(bytecode_path: str) -> str:
    return re.sub(r"__pycache__/(.+)\.[^.]+\.pyc", r"\1.py", bytecode_path)


def _unzipped(archive: bytes) -> Files:
    with zipfile.ZipFile(io.BytesIO(archive)) as entries:
        return {
            entry.filename: entries.read(entry)
            for entry in entries.infolist()
            if not entry.is_dir()
        }


def _zipped(files: Files) -> bytes:
    """The same files give the same bytes, so a browser keeps what a new build has not changed."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path in sorted(files):
            archive.writestr(zipfile.ZipInfo(path), files[path], zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
