"""A state as the Python call that draws the same plots: "Copy as code"."""

from collections.abc import Sequence
from dataclasses import is_dataclass
from typing import Any

from prviz.figures.controls import Named
from prviz.figures.view import Params, View
from prviz.live.state import State


def to_code(state: State, panels: Sequence[str] | None = None) -> str:
    view = state.view
    arguments = _arguments(view, view.changes_to(state.params))
    if state.t is not None and "t" not in state.params:
        arguments.append(f"t={state.t}")
    if state.pins:
        pins = [_arguments(view, view.changes_to(pin, state.params)) for pin in state.pins]
        pin_dicts = [f"dict({', '.join(pin)})" for pin in pins]
        arguments.append(f"pins=[{', '.join(pin_dicts)}]")
    if panels is not None:
        arguments.append(f"panels={list(panels)!r}")
    listed = ", ".join(arguments)
    if _is_ours(view.compute):
        return f"import prviz as pv\n\npv.figures.{view.figure.__name__}({listed})"
    return f"import prviz as pv\n\nview.figure({listed})  # where view is your {view.name!r} View"


def _arguments(view: View, changes: Params) -> list[str]:
    arguments = []
    for name, value in changes.items():
        if isinstance(value, tuple) and any(isinstance(item, Named) for item in value):
            value = _by_label(value, getattr(view.controls[name], "options", {}))
        arguments.append(f"{name}={_source(value, name)}")
    return arguments


def _by_label(items: tuple, labels: dict[str, str]) -> dict[str, Any]:
    """Undo what `Several` does to a dict. Names that were ticked since then join it."""
    named = [item if isinstance(item, Named) else Named(labels[item], item) for item in items]
    return {entry.label: entry.item for entry in named}


def _source(value: Any, parameter: str) -> str:
    """Source text for a value. What only the user's own code can supply goes by its name."""
    if isinstance(value, bool | int | float | str | None):
        return repr(value)
    if isinstance(value, tuple):
        return f"[{', '.join(_source(item, parameter) for item in value)}]"
    if isinstance(value, dict):
        entries = [f"{label!r}: {_source(item, parameter)}" for label, item in value.items()]
        return f"{{{', '.join(entries)}}}"
    if isinstance(value, bytes):
        return "'path/to/your/picture'"
    if is_dataclass(value) and callable(value):
        return f"pv.{value!r}" if _is_ours(type(value)) else repr(value)
    own_name = getattr(value, "__name__", "")
    return own_name if own_name.isidentifier() else parameter


def _is_ours(definition: Any) -> bool:
    return getattr(definition, "__module__", "").startswith("prviz.")
