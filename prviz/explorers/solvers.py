"""How the explorers name and run solvers, built in or a user's own."""

import dataclasses
from functools import partial
from typing import Any

from prviz.core.driver import Solver
from prviz.retrieval.solvers.registry import SOLVERS

LABELS = {name: solver.label for name, solver in SOLVERS.items()}
SYMBOLS = {
    "descent": "plain gradient descent; conjugate, perturbed and stochastic are its variants",
    "TWF, TAF": "truncated Wirtinger flow and truncated amplitude flow, made for a spectral start",
    "alternating": "alternating minimisation: guess the signs, solve least squares, repeat",
    "recover": "the best method in prviz: weighted conjugate gradients, then message passing",
}


def as_solver(choice: str | Solver) -> Solver:
    """The built-in solver with this name, or the user's own."""
    return SOLVERS[choice]() if isinstance(choice, str) else choice


def label_of(solver: Solver) -> str:
    """A solver's name, with the settings that are not its defaults: "descent, η = 0.05"."""
    settings: dict[str, Any] = {}
    if isinstance(solver, partial):
        settings = solver.keywords
        solver = solver.func
    elif dataclasses.is_dataclass(solver):
        values = {field: getattr(solver, field.name) for field in dataclasses.fields(solver)}
        settings = {
            field.name: value
            for field, value in values.items()
            if isinstance(value, int | float | str | None) and value != field.default
        }
    parts = [getattr(solver, "label", None) or getattr(solver, "__name__", type(solver).__name__)]
    for name, value in settings.items():
        text = f"{value:g}" if isinstance(value, float) else f"{value!s:.20}"
        parts.append(f"{'η' if name == 'step_size' else name} = {text}")
    return ", ".join(parts)
