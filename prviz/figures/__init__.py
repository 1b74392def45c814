"""Static Plotly figures: `paper(k)`, `run(run)`, and each explorer under its own name."""

from typing import Any

from prviz.figures.paper_figures import paper
from prviz.figures.run_panels import run
from prviz.figures.view import View, views

__all__ = ["View", "paper", "run", "views"]


def __getattr__(name: str) -> Any:
    if not name.startswith("_") and (view := views().get(name.replace("_", "-"))):
        return view.figure
    raise AttributeError(f"module 'prviz.figures' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *(name.replace("-", "_") for name in views())]
