"""What the kernel knows about the cell that is running, and about who runs it."""

import gc
import os
from collections.abc import Callable
from typing import Any

from IPython import get_ipython

_closers_by_cell: dict[str, tuple[str, list[Callable[[], None]]]] = {}


def is_served() -> bool:
    """Whether this kernel works for a page with no editor: one of Voila's, or one of a site's."""
    return "VOILA_PREHEAT" in os.environ or "PRVIZ_SITE_PAGE" in os.environ


def is_one_of_a_class() -> bool:
    """Whether this kernel shares its machine with those of many other viewers."""
    return "PRVIZ_CLASS" in os.environ


def is_batch_run() -> bool:
    """Whether nobody is watching, as under nbconvert, which also could not answer `input()`."""
    return not is_served() and _request().get("content", {}).get("allow_stdin") is False


def on_rerun(close: Callable[[], None]) -> None:
    """Call `close` when this cell next runs, or each run would leave an explorer in the kernel."""
    request = _request()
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


def _request() -> dict[str, Any]:
    kernel = getattr(get_ipython(), "kernel", None)
    return kernel.get_parent() if kernel else {}
