"""See why gradient descent from a random start solves phase retrieval."""

import importlib
from typing import Any

from prviz import theory
from prviz.core.descent import GradientDescent
from prviz.core.driver import iterate, solve
from prviz.core.geometry import align, distance
from prviz.core.problem import Problem
from prviz.core.run import Run
from prviz.core.starts import StartAt, start

# Loaded on first use, so that `import prviz` costs little more than NumPy does.
_LAZY_MODULES = ("exercises", "figures", "pls")
_LAZY_NAMES = {
    "dashboard": "prviz.ui.dashboard",
    "explore": "prviz.ui.explorer",
    "sweep": "prviz.figures.sweep_plot",
}

__all__ = [
    "GradientDescent",
    "Problem",
    "Run",
    "StartAt",
    "align",
    "distance",
    "iterate",
    "solve",
    "start",
    "theory",
]
__all__ += [*_LAZY_MODULES, *_LAZY_NAMES]


def __getattr__(name: str) -> Any:
    if name in _LAZY_MODULES:
        return importlib.import_module(f"prviz.{name}")
    if name in _LAZY_NAMES:
        return getattr(importlib.import_module(_LAZY_NAMES[name]), name)
    raise AttributeError(f"module 'prviz' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
