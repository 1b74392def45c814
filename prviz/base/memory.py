"""The memory budget, checked before any large allocation, and arrays that are quick to read."""

import contextlib
import math
import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from prviz.base.browser import IN_BROWSER

_CACHE_LINE = 64  # bytes
_ALWAYS_FITS = 32e6  # bytes; below this, asking the system costs more than it protects
_SHARE = 0.8  # of the free memory that one job may take
_ROOM_IN_BROWSER = 1e9  # bytes; a page cannot ask, and WebAssembly has 2 to 4 GB in all
_OWN_CGROUPS, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# By controller, for cgroups v2 and v1: the file with the cap, and the statistic of what is in use.
_CGROUP_NAMES = {"": ("memory.max", "anon"), "memory": ("memory.limit_in_bytes", "total_rss")}


class TooLargeError(MemoryError, ValueError):
    """A request that would not fit in the memory budget."""


def require_memory(size: float, what: str, alternative: str, held: float = 0) -> None:
    """Refuse a job of `size` bytes that exceeds the budget; `held` of them are allocated already.

    The budget is 80% of the memory that this process may still take, or ``PRVIZ_MEMORY_GB`` if that
    is lower. In a browser it is 0.8 GB.
    """
    if size <= _ALWAYS_FITS:
        return
    limit = configured_limit()
    if IN_BROWSER:
        budget = min(limit, _SHARE * _ROOM_IN_BROWSER)
    else:
        room = min([*_room_for_process(), *_room_in_cgroups()])
        budget = min(limit, _SHARE * max(room, 0) + held)
    if size > budget:
        raise TooLargeError(
            f"{what} would need {size / 1e9:,.2f} GB, and the budget is {budget / 1e9:,.2f} GB. "
            f"{alternative}"
        )


def aligned_empty(shape: tuple[int, ...], dtype: DTypeLike = float) -> NDArray[Any]:
    """Like `np.empty`, but beginning on a cache line. Products with it are a quarter faster."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    block = np.empty(size + _CACHE_LINE, np.uint8)
    first = -block.__array_interface__["data"][0] % _CACHE_LINE
    return block[first : first + size].view(dtype).reshape(shape)


def configured_limit() -> float:
    """The bytes that ``PRVIZ_MEMORY_GB`` allows, which are infinite if it is not set."""
    setting = os.environ.get("PRVIZ_MEMORY_GB") or "inf"
    with contextlib.suppress(ValueError):
        if float(setting) >= 0:
            return 1e9 * float(setting)
    raise ValueError(f"PRVIZ_MEMORY_GB must be a number of gigabytes, such as 2, not {setting!r}.")


def _room_for_process() -> Iterator[int]:
    import psutil

    yield psutil.virtual_memory().available
    if hasattr(psutil, "RLIMIT_AS"):  # what `ulimit -v` sets
        process = psutil.Process()
        cap, _ = process.rlimit(psutil.RLIMIT_AS)
        if cap != psutil.RLIM_INFINITY:
            yield cap - process.memory_info().vms


def _room_in_cgroups() -> Iterator[int]:
    """Containers and batch jobs see the host's free memory, but are killed at their own cap."""
    for line in _OWN_CGROUPS.read_text("utf-8").splitlines() if _OWN_CGROUPS.exists() else ():
        _, controller, group = line.split(":", 2)
        if controller not in _CGROUP_NAMES:
            continue
        cap, used = _CGROUP_NAMES[controller]
        innermost = PurePosixPath(group.lstrip("/"))
        for level in (innermost, *innermost.parents):
            folder = _CGROUPS / controller / level
            with contextlib.suppress(OSError, ValueError):  # out of sight, or capped at "max"
                words = (folder / "memory.stat").read_text("ascii").split()
                yield int((folder / cap).read_text("ascii")) - int(words[words.index(used) + 1])
