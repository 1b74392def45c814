"""The checkpoint file: JSON lines, only ever appended to.

Line 1 identifies the sweep. Each later line is ``[index, value]`` for one finished trial. A line
that a kill cut short is not valid JSON, so it is skipped and its trial runs again.
"""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from prviz.sweeps.fingerprint import difference, fingerprint
from prviz.sweeps.result import Index

FORMAT = "prviz sweep checkpoint"
VERSION = 1

_LONGEST_HEADER = 2**24  # bytes; spares reading all of a large file that was named by mistake


class CheckpointError(ValueError):
    """The file belongs to another sweep or is no checkpoint. It has been left as it was."""


class Checkpoint:
    """An open checkpoint of this sweep. The number of trials may differ from earlier calls."""

    def __init__(
        self,
        path: str | os.PathLike,
        fn: Callable[..., Any],
        grid: Mapping[str, tuple],
        seed: int,
    ) -> None:
        self._path = Path(path).expanduser()
        parts = fingerprint(fn, grid)
        header = {"format": FORMAT, "version": VERSION, "seed": seed, "fingerprint": parts}
        line, found = json.dumps(header).encode(), b""
        if self._path.exists():
            with self._path.open("rb") as file:
                found = file.readline(_LONGEST_HEADER)
        unfinished = line.startswith(found)  # a new file, or a kill while this line was written
        if not unfinished and (reason := _objection(found, header)):
            raise CheckpointError(
                f"{self._path} {reason}. It is unchanged; name another file as the checkpoint."
            )
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._file = self._path.open("ab")
        if unfinished:
            self._append(line[len(found) :])

    def finished(self, shape: Index) -> Iterator[tuple[Index, float]]:
        """The recorded trials that lie within `shape`."""
        with self._path.open("rb") as file:
            for line in file:
                match _parsed(line):
                    case [list(index), float(value)] if _within(index, shape):
                        yield tuple(index), value

    def record(self, index: Index, value: float) -> None:
        # The newline comes first, so that a record never continues a torn line.
        self._append(b"\n" + json.dumps([index, value]).encode())

    def close(self) -> None:
        self._file.close()

    def _append(self, data: bytes) -> None:
        self._file.write(data)
        self._file.flush()


def _objection(line: bytes, header: dict) -> str | None:
    """Why a file that begins with `line` cannot serve the sweep that `header` identifies."""
    found = _parsed(line)
    if not isinstance(found, dict) or found.get("format") != FORMAT:
        return "is not a sweep checkpoint"
    if found.get("version") != VERSION:
        return f"has format version {found.get('version')}, but this prviz reads version {VERSION}"
    if found.keys() != header.keys():
        return "has a damaged first line"
    if found["seed"] != header["seed"]:
        return f"belongs to a different sweep, with seed={found['seed']}"
    changed = difference(found["fingerprint"], header["fingerprint"])
    return changed and f"belongs to a different sweep: {changed} has changed"


def _parsed(line: bytes) -> Any:
    try:
        return json.loads(line)
    except ValueError:
        return None


def _within(index: list, shape: Index) -> bool:
    pairs = zip(index, shape, strict=True)
    return len(index) == len(shape) and all(type(i) is int and 0 <= i < size for i, size in pairs)
