"""Fetches what pins.toml lists, with pip and npm, into a cache. Every file is verified."""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Callable, Sequence
from importlib import resources
from pathlib import Path

import platformdirs

from prviz.app.copies import write_whole

PINS = tomllib.loads((resources.files(__package__) / "pins.toml").read_text(encoding="utf-8"))
# From the least that a page needs to the most. Each group adds to those before it.
GROUPS = ("explorers", "cells", "editor")

_QUOTED_LINES = 6  # of a program's output, when it fails


def cache_folder() -> Path:
    return Path(os.environ.get("PRVIZ_CACHE") or platformdirs.user_cache_path("prviz"))


def name_of(pin: str) -> str:
    """ "numpy" for "numpy==2.6.0", and "pyodide" for "pyodide@314.0.8"."""
    return pin.rpartition("==" if "==" in pin else "@")[0]


def fetch_wheels() -> dict[str, Path]:
    """The file of each pinned wheel, by the package's name."""
    return _fetch({pin: sha for group in GROUPS for pin, sha in PINS[group].items()}, _pip_download)


def fetch_npm_packages() -> dict[str, Path]:
    """The archive of each pinned npm package, by its name."""
    return _fetch(PINS["npm"], _npm_pack)


def find_program(name: str) -> str:
    path = shutil.which(name)
    if path is None:
        raise FileNotFoundError(
            f"building a site needs Node.js 20 or later, with npm, and `{name}` is not on the PATH."
        )
    return path


def run_program(purpose: str, command: Sequence[str | Path], folder: Path) -> None:
    """Run a program quietly in `folder`. If it fails, say that we could not do `purpose`."""
    done = subprocess.run(
        command,
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    if done.returncode:
        lines = done.stdout.decode(errors="replace").strip().splitlines()[-_QUOTED_LINES:]
        raise OSError("\n  ".join([f"could not {purpose}:", *(line[:300] for line in lines)]))


def _fetch(
    pins: dict[str, str], download: Callable[[dict[str, str], Path], None]
) -> dict[str, Path]:
    found = {pin: _cached(sha) for pin, sha in pins.items()}
    missing = {pin: pins[pin] for pin, file in found.items() if file is None}
    if missing:
        with tempfile.TemporaryDirectory() as scratch:
            download(missing, Path(scratch))
            for file in Path(scratch).iterdir():
                if _sha256(file) in missing.values():
                    write_whole(cache_folder() / _sha256(file) / file.name, file.read_bytes())
    files = {}
    for pin, sha in pins.items():
        verified = found[pin] or _cached(sha)
        if verified is None:
            raise OSError(f"the download of {pin} does not have its pinned SHA-256, {sha}.")
        files[name_of(pin)] = verified
    return files


def _cached(sha: str) -> Path | None:
    files = (cache_folder() / sha).glob("[!.]*")
    return next((file for file in files if _sha256(file) == sha), None)


def _sha256(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def _pip_download(pins: dict[str, str], folder: Path) -> None:
    lines = [f"{pin} --hash=sha256:{sha}\n" for pin, sha in pins.items()]
    (folder / "wanted.txt").write_text("".join(lines), encoding="utf-8")
    command = [sys.executable, "-m", "pip", "download", "--requirement", "wanted.txt", "--no-deps"]
    command += ["--platform", PINS["platform"], "--python-version", PINS["python"]]
    command += ["--only-binary", ":all:", "--quiet", "--disable-pip-version-check"]
    run_program("download the browser's Python packages with pip", command, folder)


def _npm_pack(pins: dict[str, str], folder: Path) -> None:
    command = [find_program("npm"), "pack", "--ignore-scripts", "--loglevel=error", *pins]
    run_program(f"download {' and '.join(pins)} with npm", command, folder)
