"""See why gradient descent from a random start solves phase retrieval."""

import importlib
from typing import Any

from prviz import theory
from prviz.core.descent import GradientDescent, Momentum, PerturbedGradientDescent
from prviz.core.driver import iterate, solve
from prviz.core.geometry import align, alpha_beta, distance
from prviz.core.objective import Objective
from prviz.core.run import Run
from prviz.core.solver import NamedSolver
from prviz.core.starts import StartAt, start
from prviz.retrieval.images import load_image
from prviz.retrieval.operators.designs import fastest_gaussian
from prviz.retrieval.problem import Problem
from prviz.retrieval.recover.recovery import Recovery, recover
from prviz.retrieval.solvers.conjugate import ConjugateGradient
from prviz.retrieval.solvers.projections import AlternatingMinimisation
from prviz.retrieval.solvers.registry import SOLVERS
from prviz.retrieval.solvers.stochastic import Kaczmarz, StochasticGradientDescent
from prviz.retrieval.solvers.truncated import TruncatedAmplitudeFlow, TruncatedWirtingerFlow

# Loaded on first use, so that `import prviz` costs little more than NumPy does.
_LAZY_MODULES = ("exercises", "figures", "pls", "sweeps")
_LAZY_NAMES = {
    "dashboard": "prviz.widgets.dashboard",
    "explore": "prviz.widgets.notebook",
    "sweep": "prviz.sweeps",
}

__all__ = [
    "SOLVERS",
    "AlternatingMinimisation",
    "ConjugateGradient",
    "GradientDescent",
    "Kaczmarz",
    "Momentum",
    "NamedSolver",
    "Objective",
    "PerturbedGradientDescent",
    "Problem",
    "Recovery",
    "Run",
    "StartAt",
    "StochasticGradientDescent",
    "TruncatedAmplitudeFlow",
    "TruncatedWirtingerFlow",
    "align",
    "alpha_beta",
    "distance",
    "fastest_gaussian",
    "iterate",
    "load_image",
    "recover",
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
    if name == "__version__":
        return importlib.import_module("importlib.metadata").version("prviz")
    raise AttributeError(f"module 'prviz' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
