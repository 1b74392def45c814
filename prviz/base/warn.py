"""Warnings that point at the user's code."""

import inspect
import warnings


def warn_caller(message: str, category: type[Warning]) -> None:
    """Warn at the first line outside prviz, every time.

    `warnings.warn` shows a message once for each line number, and a notebook's cells share theirs.
    """
    frame = inspect.currentframe()
    assert frame is not None
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] == "prviz":
        frame = frame.f_back
    module = frame.f_globals.get("__name__", "")
    warnings.warn_explicit(message, category, frame.f_code.co_filename, frame.f_lineno, module)
