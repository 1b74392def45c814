"""Small helpers for building, styling and closing ipywidgets."""

from collections.abc import Callable, Iterable
from typing import Any

import ipywidgets as widgets

# ``post(Controller.method, *arguments)`` has the explorer's controller do that.
Post = Callable[..., None]

HIDDEN = "pv-hidden"
_blanks: dict[type, widgets.Widget] = {}  # a layout, and a style of each kind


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


def make(kind: Any, *classes: str, **traits: Any) -> Any:
    """A widget with these CSS classes, which do all of its styling.

    So it can share a blank layout and style. Those are widgets too, and if each control had its
    own, a page would have nearly three times as many to make and send.
    """
    for part in ("layout", "style"):
        if hasattr(kind, part):
            traits[part] = _blank(getattr(kind, part).klass)
    return kind(_dom_classes=classes, **traits)


def _blank(kind: type) -> widgets.Widget:
    if kind not in _blanks or _blanks[kind].comm is None:  # as after `Widget.close_all()`
        _blanks[kind] = kind()
    return _blanks[kind]


def box(children: Iterable[widgets.Widget], *classes: str) -> widgets.Box:
    return make(widgets.Box, *classes, children=tuple(children))


def button(
    text: str, tooltip: str, action: Callable[[], object], *classes: str, icon: str = ""
) -> widgets.Button:
    widget = make(widgets.Button, *classes, description=text, tooltip=tooltip, icon=icon)
    widget.on_click(lambda _: action())
    return widget


def set_class(widget: widgets.DOMWidget, name: str, present: bool) -> None:
    (widget.add_class if present else widget.remove_class)(name)


def set_visible(widget: widgets.Widget, visible: bool) -> None:
    set_class(widget, HIDDEN, not visible)


def is_visible(widget: widgets.Widget) -> bool:
    return HIDDEN not in widget._dom_classes


def close_tree(widget: widgets.Widget) -> None:
    """Close what a widget holds. ipywidgets keeps every open widget alive, layouts included."""
    for child in getattr(widget, "children", ()):
        close_tree(child)
        child.close()
    if isinstance(widget, widgets.Box):
        widget.children = ()
    for part in ("layout", "style"):
        if hasattr(widget, part) and getattr(widget, part) not in _blanks.values():
            getattr(widget, part).close()
