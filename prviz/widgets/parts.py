"""Small helpers for building, styling and closing ipywidgets."""

from collections.abc import Callable
from typing import Any

import ipywidgets as widgets

# ``post(Controller.method, *arguments)`` has the explorer's controller do that.
Post = Callable[..., None]


class Input:
    """A widget whose value the user changes, and Python too. Only the user's changes are heard."""

    def __init__(self, widget: Any, hear: Callable[[Any], None]) -> None:
        self.widget, self._hear = widget, hear
        self._expected = widget.value
        widget.observe(self._changed, "value")

    def put(self, value: Any, most: int | None = None) -> None:
        """Set the value, and for a slider its upper end, in the order that clamps nothing."""
        if most is not None and most > self.widget.max:
            self.widget.max = most
        self._expected = value
        self.widget.value = value
        if most is not None:
            self.widget.max = most

    def _changed(self, change: Any) -> None:
        if change.new != self._expected:
            self._expected = change.new
            self._hear(change.new)


def button(text: str, tooltip: str, action: Callable[[], object], icon: str = "") -> widgets.Button:
    widget = widgets.Button(description=text, tooltip=tooltip, icon=icon)
    widget.on_click(lambda _: action())
    return widget


def styled(widget: Any, name: str) -> Any:
    widget.add_class(name)
    return widget


def set_class(widget: widgets.DOMWidget, name: str, present: bool) -> None:
    (widget.add_class if present else widget.remove_class)(name)


def set_visible(widget: widgets.Widget, visible: bool) -> None:
    widget.layout.display = None if visible else "none"


def is_visible(widget: widgets.Widget) -> bool:
    return widget.layout.display != "none"


def close_tree(widget: widgets.Widget) -> None:
    """Close what a widget holds. ipywidgets keeps every open widget alive, layouts included."""
    for child in getattr(widget, "children", ()):
        close_tree(child)
        child.close()
    if isinstance(widget, widgets.Box):
        widget.children = ()
    for part in ("layout", "style"):
        if hasattr(widget, part):
            getattr(widget, part).close()
