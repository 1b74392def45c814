"""The memory budget, checked before any large allocation."""

import os

_ALWAYS_FITS = 32e6  # bytes; below this, asking the system costs more than it protects


class TooLargeError(MemoryError, ValueError):
    """A request that would not fit in the memory budget."""


def require_memory(size: float, what: str, alternative: str, held: float = 0) -> None:
    """Refuse a job of `size` bytes that exceeds the budget; `held` of them are allocated already.

    The budget is ``PRVIZ_MEMORY_GB`` if that is set, and otherwise 80% of the free memory.
    """
    if size <= _ALWAYS_FITS:
        return
    if limit := os.environ.get("PRVIZ_MEMORY_GB"):
        budget = float(limit) * 1e9
    else:
        import psutil

        budget = 0.8 * psutil.virtual_memory().available + held
    if size > budget:
        raise TooLargeError(
            f"{what} would need {size / 1e9:,.2f} GB, and the budget is {budget / 1e9:,.2f} GB. "
            f"{alternative}"
        )
