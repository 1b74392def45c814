"""Closes the explorers that a notebook cell made the last time it ran."""

import gc
from collections.abc import Callable

from IPython import get_ipython

_closers_by_cell: dict[str, tuple[str, list[Callable[[], None]]]] = {}


def on_rerun(close: Callable[[], None]) -> None:
    """Without this, each run of a cell would leave an explorer, and its data, in the kernel."""
    kernel = getattr(get_ipython(), "kernel", None)
    request = kernel.get_parent() if kernel else {}
    cell = request.get("metadata", {}).get("cellId") or request.get("content", {}).get("code")
    if not cell:
        return
    execution = request["header"]["msg_id"]
    earlier_execution, closers = _closers_by_cell.get(cell, (execution, []))
    if earlier_execution != execution:
        while closers:
            closers.pop()()
        gc.collect()  # widgets form cycles, which would otherwise pile up for dozens of runs
    _closers_by_cell[cell] = execution, [*closers, close]
