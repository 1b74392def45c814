"""Static Plotly figures: `paper(k)`, `run(run)`, and each explorer under its own name.

The modules of this package draw any view, and know none. These names are looked up in
`prviz.explorers` on first use.
"""

import importlib.util
from typing import Any

from prviz.figures.view import View

_MODULE_OF = {
    "paper": "prviz.explorers.paper_figures",
    "run": "prviz.explorers.run_figure",
    "views": "prviz.explorers",
}
__all__ = ["View", *_MODULE_OF]


def __getattr__(name: str) -> Any:
    if name in _MODULE_OF:
        return getattr(importlib.import_module(_MODULE_OF[name]), name)
    # Importing a submodule asks for it here first, and must not load the explorers.
    if not name.startswith("_") and not importlib.util.find_spec(f"{__name__}.{name}"):
        view = __getattr__("views")().get(name.replace("_", "-"))
        if view:
            return view.figure
    raise AttributeError(f"module 'prviz.figures' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *(name.replace("-", "_") for name in __getattr__("views")())]
