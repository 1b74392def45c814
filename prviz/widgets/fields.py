"""The ipywidgets that stand for each kind of control."""

import html
import secrets
from collections.abc import Callable
from typing import Any

import anywidget
import ipywidgets as widgets
import traitlets

from prviz.figures import controls
from prviz.widgets import assets

Choose = Callable[[Any], None]


class Field:
    """One labelled row. The user's moves call `choose(value)`; `show(value)` calls nothing."""

    def __init__(self, control: Any, choose: Choose, refuse: Callable[[str], None]) -> None:
        self.control, self._choose, self._refuse = control, choose, refuse
        self.value: Any = None
        label = f"<b>{html.escape(control.symbol)}</b> {html.escape(control.meaning)}"
        self.row = widgets.Box([widgets.HTML(label), *self._build()])
        self.row.add_class("pv-field")

    def _build(self) -> list[widgets.Widget]:
        raise NotImplementedError

    def show(self, value: Any) -> None:
        self.value = value
        self._display(value)

    def _display(self, value: Any) -> None:
        pass

    def _input(self, widget: widgets.Widget, read: Callable[[Any], Any] = lambda v: v) -> Any:
        """Route the widget's changes to `choose`, except those that `_put` makes."""

        def changed(change: Any) -> None:
            if change.new != getattr(widget, "put", None):
                widget.put = change.new
                self._choose(read(change.new))

        widget.observe(changed, "value")
        return widget

    @staticmethod
    def _put(widget: widgets.Widget, value: Any) -> None:
        widget.put = value
        widget.value = value


class NumberField(Field):
    """A box for any exact value, which Python checks instead of clamping."""

    def _build(self) -> list[widgets.Widget]:
        box = widgets.Text(description=self.control.label, continuous_update=False)
        self._box = self._input(box, self.control.parse)
        return [self._box]

    def _display(self, value: Any) -> None:
        self._put(self._box, self.control.format(value))


class SliderField(NumberField):
    def _build(self) -> list[widgets.Widget]:
        stops = self.control.stops
        slider = widgets.IntSlider(max=len(stops) - 1, readout=False, tooltip=self.control.label)
        self._slider = self._input(slider, lambda i: stops[min(max(i, 0), len(stops) - 1)])
        return [*super()._build(), self._slider]

    def _display(self, value: Any) -> None:
        super()._display(value)
        distances = [abs(stop - value) for stop in self.control.stops]
        self._put(self._slider, distances.index(min(distances)))


class SeedField(NumberField):
    def _build(self) -> list[widgets.Widget]:
        def draw() -> None:
            self._choose((self.value + 1 + secrets.randbelow(9999)) % 10_000)

        return [*super()._build(), button("New draw", "Draw new data and a new start", draw)]


class ChoiceField(Field):
    def _build(self) -> list[widgets.Widget]:
        options = [(label, name) for name, label in self.control.options.items()]
        self._menu = self._input(widgets.Dropdown(options=options, description=self.control.label))
        return [self._menu]

    def _display(self, value: Any) -> None:
        self._put(self._menu, value)


class SwitchField(Field):
    def _build(self) -> list[widgets.Widget]:
        self._box = self._input(widgets.Checkbox(tooltip=self.control.label, indent=False))
        return [self._box]

    def _display(self, value: Any) -> None:
        self._put(self._box, value)


class SeveralField(Field):
    def _build(self) -> list[widgets.Widget]:
        self._boxes = {
            name: self._input(widgets.Checkbox(description=label, indent=False), self._ticked)
            for name, label in self.control.options.items()
        }
        return [styled(widgets.Box(list(self._boxes.values())), "pv-several")]

    def _ticked(self, _: bool) -> list:
        own = [item for item in self.value if not isinstance(item, str)]
        return [name for name, box in self._boxes.items() if box.value] + own

    def _display(self, value: Any) -> None:
        for name, box in self._boxes.items():
            self._put(box, name in value)


class _FilePicker(anywidget.AnyWidget):
    _esm = assets.text("upload.js")
    label = traitlets.Unicode().tag(sync=True)
    most_bytes = traitlets.Int().tag(sync=True)


class UploadField(Field):
    def _build(self) -> list[widgets.Widget]:
        self._received = b""
        picker = _FilePicker(label=self.control.label, most_bytes=self.control.most_bytes)
        picker.on_msg(self._receive)
        return [styled(picker, "pv-upload")]

    def _receive(self, _: object, message: dict[str, int], buffers: list) -> None:
        self._received = self._received[: message.get("at", 0)] + b"".join(buffers)
        size, most = max(message["size"], len(self._received)), self.control.most_bytes
        if size > most:
            self._received = b""
            self._refuse(f"That file has {size / 1e6:.1f} MB, and the limit is {most / 1e6:g} MB.")
        elif len(self._received) == size:
            whole, self._received = self._received, b""
            self._choose(whole)


FIELDS: dict[type, type[Field]] = {
    controls.Slider: SliderField,
    controls.SeedBox: SeedField,
    controls.Choice: ChoiceField,
    controls.Switch: SwitchField,
    controls.Several: SeveralField,
    controls.Upload: UploadField,
}


def button(text: str, tooltip: str, action: Callable[[], object], icon: str = "") -> widgets.Button:
    widget = widgets.Button(description=text, tooltip=tooltip, icon=icon)
    widget.on_click(lambda _: action())
    return widget


def styled(widget: Any, *classes: str) -> Any:
    for name in classes:
        widget.add_class(name)
    return widget


def set_class(widget: widgets.DOMWidget, name: str, present: bool) -> None:
    (widget.add_class if present else widget.remove_class)(name)


def set_visible(widget: widgets.Widget, visible: bool) -> None:
    widget.layout.display = None if visible else "none"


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
