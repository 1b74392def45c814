"""The memory budget, checked before any large allocation."""

import os

_ALWAYS_FITS = 32e6  # bytes; below this, asking the system costs more than it protects


class TooLargeError(MemoryError, ValueError):
    """A request that would not fit in the memory budget."""


def require_memory(size: float, what: str, alternative: str, held: float = 0) -> None:
    """Refuse a job of `size` bytes that exceeds the budget; `held` of them are allocated already.

    The budget is 80% of the free memory, or ``PRVIZ_MEMORY_GB`` if that is lower.
    """
    if size <= _ALWAYS_FITS:
        return
    import psutil

    limit = 1e9 * float(os.environ.get("PRVIZ_MEMORY_GB", "inf"))
    budget = min(limit, 0.8 * psutil.virtual_memory().available + held)
    if size > budget:
        raise TooLargeError(
            f"{what} would need {size / 1e9:,.2f} GB, and the budget is {budget / 1e9:,.2f} GB. "
            f"{alternative}"
        )
