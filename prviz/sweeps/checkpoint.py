"""The checkpoint file: JSON lines, only ever appended to.

Line 1 identifies the sweep. A later line is ``[index, value]`` for one finished trial, or a dict
that identifies a longer grid. A line that a kill cut short is not valid JSON, so it is skipped.

Processes share a file without a lock. Each appends what it wants the file to say, and then reads
it back: the first claim counts, and later ones are ignored.
"""

import itertools
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from prviz.sweeps.fingerprint import Fingerprint, difference, fingerprint, grid_digest
from prviz.sweeps.grid import Plan
from prviz.sweeps.trial import Index, Value

FORMAT = "prviz sweep checkpoint"
VERSION = 2

_KEYS = {
    1: {"format", "version", "seed", "fingerprint"},
    2: {"format", "version", "seed", "share_seeds", "lengths", "fingerprint"},
}
_LONGEST_HEADER = 2**24  # bytes; spares reading all of a large file that was named by mistake
_DECODER = json.JSONDecoder()


class CheckpointError(ValueError):
    """The file belongs to another sweep or is no checkpoint. It has been left as it was."""


class Checkpoint:
    """An open checkpoint of this sweep, or of one with other `trials` or shorter axes.

    Attributes
    ----------
    recorded : dict
        The value of each finished trial of this sweep, by its index.
    predates_prviz : bool
        Whether the trials call prviz, and an earlier release of it began the file.
    """

    def __init__(self, path: str | os.PathLike, fn: Callable[..., Any], plan: Plan) -> None:
        self.path = Path(path).expanduser()
        self._fn, self._plan, self._lengths = fn, plan, plan.shape[:-1]
        self._file: IO[bytes] | None = None
        self._fingerprints: dict[Index, Fingerprint] = {}
        self._identity = {"lengths": self._lengths, "fingerprint": self._parts(self._lengths)}
        self._write_header()
        self._read()

    def record_grid(self) -> None:
        """If axes have grown, record that, so that no other values can take the new places."""
        while self._extends:
            self._append_line({"extends": self._extends, **self._identity})
            self._read()

    def record(self, index: Index, value: Value) -> None:
        self._append_line([index, value])

    def refusal(self, reason: str, advice: str = "") -> CheckpointError:
        text = f"{self.path} {reason}. It is unchanged; name another file as the checkpoint."
        return CheckpointError(f"{text} {advice}".strip())

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _write_header(self) -> None:
        """Begin a new file, or finish a first line that a kill cut short."""
        seeds = {"seed": self._plan.seed, "share_seeds": self._plan.share_seeds}
        line = json.dumps(
            {"format": FORMAT, "version": VERSION, **seeds, **self._identity}
        ).encode()
        self.path.parent.mkdir(parents=True, exist_ok=True)
        found = b""
        if self.path.exists():
            with self.path.open("rb") as file:
                found = file.readline(_LONGEST_HEADER)
        if line.startswith(found):
            with self.path.open("ab") as file:
                file.write(line[len(found) :])

    def _read(self) -> None:
        recorded: dict[Index, Value] = {}
        with self.path.open("rb") as file:
            grids = [self._checked_header(file.readline(_LONGEST_HEADER))]
            for line in file:
                match _parsed(line):
                    case [list(index), float() | dict() as value] if self._is_in_sweep(index):
                        recorded.setdefault(tuple(index), value)
                    case {"extends": count, "lengths": _, "fingerprint": _} as grid:
                        if count == len(grids):
                            grids.append(grid)
        self.recorded = recorded
        is_known = any(not self._change_from(grid, self._lengths) for grid in grids)
        if not is_known:
            changed = self._change_from(grids[-1], self._lengths_of(grids[-1]))
            if changed:
                hint = "An axis may only gain values at its end." if changed == "the grid" else ""
                raise self.refusal(f"belongs to a different sweep: {changed} has changed", hint)
        self._extends = 0 if is_known else len(grids)
        uses_prviz = self._fingerprints[self._lengths].uses_prviz
        self.predates_prviz = grids[0]["version"] == 1 and uses_prviz

    def _checked_header(self, line: bytes) -> dict:
        header = _parsed(line)
        if not isinstance(header, dict) or header.get("format") != FORMAT:
            raise self.refusal("is not a sweep checkpoint")
        version = header.get("version")
        if version not in tuple(_KEYS):
            raise self.refusal(
                f"has format version {version}, but this prviz reads up to {VERSION}"
            )
        # In version 1, two different sweeps that began the file together both wrote to it.
        is_mixed = version == 1 and line.replace(json.dumps(header).encode(), b"").count(b"{")
        if header.keys() != _KEYS[version] or is_mixed:
            raise self.refusal("has a damaged first line")
        if header["seed"] != self._plan.seed:
            raise self.refusal(f"belongs to a different sweep, with seed={header['seed']}")
        shared = header.get("share_seeds", [])
        if tuple(shared) != self._plan.share_seeds:
            raise self.refusal(f"belongs to a different sweep, with share_seeds={shared}")
        return header

    def _change_from(self, grid: dict, lengths: Index) -> str | None:
        """What differs between a grid in the file and this sweep cut to these axis lengths."""
        return difference(grid["fingerprint"], self._parts(lengths, grid.get("version", VERSION)))

    def _lengths_of(self, grid: dict) -> Index:
        """The axis lengths of a grid in the file. Version 1 has only a digest, so search."""
        if "lengths" in grid:
            return tuple(grid["lengths"]) if len(grid["lengths"]) == len(self._lengths) else ()
        digests = {part[1] for part in grid["fingerprint"] if part[0] == "the grid"}
        choices = [
            range(1 + max((index[axis] for index in self.recorded), default=0), 1 + length)
            for axis, length in enumerate(self._lengths)
        ]
        for lengths in itertools.chain([self._lengths], itertools.product(*choices)):
            if grid_digest(self._fn, self._cut_to(lengths)) in digests:
                return lengths
        return self._lengths

    def _parts(self, lengths: Index, version: int = VERSION) -> list:
        if lengths not in self._fingerprints:
            self._fingerprints[lengths] = fingerprint(self._fn, self._cut_to(lengths))
        found = self._fingerprints[lengths]
        return found.parts if version == 1 else found.parts + found.indirect_parts

    def _cut_to(self, lengths: Index) -> dict[str, tuple]:
        axes = itertools.zip_longest(self._plan.grid.items(), lengths)
        return {name: values[:length] for (name, values), length in axes}

    def _is_in_sweep(self, index: list) -> bool:
        shape = self._plan.shape
        pairs = zip(index, shape, strict=True)
        return len(index) == len(shape) and all(type(i) is int and 0 <= i < n for i, n in pairs)

    def _append_line(self, content: Any) -> None:
        self._file = self._file or self.path.open("ab")
        # The newline comes first, so that a record never continues a torn line.
        self._file.write(b"\n" + json.dumps(content).encode())
        self._file.flush()


def _parsed(line: bytes) -> Any:
    """The JSON value that begins a line. A second process's header may follow it."""
    try:
        return _DECODER.raw_decode(line.decode())[0]
    except ValueError:
        return None
