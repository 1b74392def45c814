"""Closes the explorers that a notebook cell made the last time it ran."""

import gc
from typing import Any

from IPython import get_ipython

_made_by_cell: dict[str, tuple[str, list[Any]]] = {}


def close_on_rerun(widget: Any) -> None:
    """Without this, each run of a cell would leave an explorer, and its data, in the kernel."""
    kernel = getattr(get_ipython(), "kernel", None)
    request = kernel.get_parent() if kernel else {}
    cell = request.get("metadata", {}).get("cellId") or request.get("content", {}).get("code")
    if not cell:
        return
    execution = request["header"]["msg_id"]
    earlier_execution, made = _made_by_cell.get(cell, (execution, []))
    if earlier_execution != execution:
        while made:
            made.pop().close()
        gc.collect()  # widgets form cycles, which would otherwise pile up for dozens of runs
    _made_by_cell[cell] = execution, [*made, widget]
