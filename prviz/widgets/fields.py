"""The ipywidgets that stand for each kind of control."""

import bisect
import html
import math
import secrets
from collections.abc import Callable
from typing import Any

import anywidget
import ipywidgets as widgets
import numpy as np
import traitlets

from prviz.base.browser import IN_BROWSER
from prviz.figures import controls
from prviz.widgets import assets
from prviz.widgets.parts import Input, box, button, make, set_visible

_SEEDS = 10_000  # that New draw picks from, so that a seed is short enough to read out


class Field:
    """One labelled row, with the CSS class `style`.

    The user's moves call `choose(value)`; `show(value)` calls nothing.
    """

    def __init__(
        self, control: Any, choose: Callable[[Any], None], refuse: Callable[[str], None], style: str
    ) -> None:
        self.control, self._choose, self._refuse = control, choose, refuse
        self.value: Any = None
        label = f"<b>{html.escape(control.symbol)}</b> {html.escape(control.meaning)}"
        self.row = box([make(widgets.HTML, value=label), *self._build()], "pv-field", style)

    def show(self, value: Any) -> None:
        self.value = value
        self._display(value)

    def _build(self) -> list[widgets.Widget]:
        raise NotImplementedError

    def _display(self, value: Any) -> None:
        pass


class TextField(Field):
    """A box for any exact value, which Python checks instead of clamping."""

    def _build(self) -> list[widgets.Widget]:
        entry = make(widgets.Text, description=self.control.label, continuous_update=False)
        self._box = Input(entry, lambda text: self._choose(self.control.parse(text)))
        return [entry]

    def _display(self, value: Any) -> None:
        self._box.put(self.control.format(value))


class SliderField(TextField):
    """The slider's own value is the index of a stop. Its track ends at the last stop to `most`."""

    def _build(self) -> list[widgets.Widget]:
        self.most = math.inf
        last = len(self.control.stops) - 1
        slider = make(widgets.IntSlider, max=last, readout=False, tooltip=self.control.label)
        self._slider = Input(slider, self._slid)
        self._landmark: widgets.HTML | None = None
        return [*super()._build(), slider]

    def show_landmark(self, landmark: tuple[float, str] | None) -> None:
        """Mark a value on the track."""
        if landmark and not self._landmark:
            self._landmark = make(widgets.HTML, "pv-landmark")
            self.row.children += (self._landmark,)
        if self._landmark:
            set_visible(self._landmark, bool(landmark))
        if self._landmark and landmark:
            value, label = landmark
            stops = self.control.stops[: self._slider.widget.max + 1]
            share = np.interp(value, stops, np.linspace(0, 1, len(stops)))
            side = "pv-before" if share > 0.7 else "pv-after"
            mark = f'<span class="{side}" style="left: {share:.1%}">{html.escape(label)}</span>'
            self._landmark.value = mark

    def _slid(self, index: int) -> None:
        stops = self.control.stops
        self._choose(stops[min(max(index, 0), len(stops) - 1)])  # a viewer can rewrite the bounds

    def _display(self, value: Any) -> None:
        super()._display(value)
        stops = self.control.stops
        last = max(bisect.bisect_right(stops, self.most) - 1, 0)
        nearest = min(range(last + 1), key=lambda index: abs(stops[index] - value))
        self._slider.put(nearest, last)


class SeedField(TextField):
    def _build(self) -> list[widgets.Widget]:
        def draw_another() -> None:
            self._choose((self.value + 1 + secrets.randbelow(_SEEDS - 1)) % _SEEDS)

        return [
            *super()._build(),
            button("New draw", "Draw new data and a new start", draw_another),
        ]


class ChoiceField(Field):
    """The menu's values are indices, so that a user's own function can join the names."""

    def _build(self) -> list[widgets.Widget]:
        self._values = list(self.control.options)
        options = [(label, i) for i, label in enumerate(self.control.options.values())]
        menu = make(widgets.Dropdown, options=options, description=self.control.label)
        self._menu = Input(menu, lambda index: self._choose(self._values[index]))
        return [menu]

    def _display(self, value: Any) -> None:
        if value not in self._values:
            self._menu.put(0)  # where new options would leave it
            self._menu.widget.options += ((self.control.format(value), len(self._values)),)
            self._values.append(value)
        self._menu.put(self._values.index(value))


class SwitchField(Field):
    def _build(self) -> list[widgets.Widget]:
        checkbox = make(widgets.Checkbox, tooltip=self.control.label, indent=False)
        self._box = Input(checkbox, self._choose)
        return [checkbox]

    def _display(self, value: Any) -> None:
        self._box.put(value)


class SeveralField(Field):
    def _build(self) -> list[widgets.Widget]:
        self._boxes = {
            name: Input(make(widgets.Checkbox, description=label, indent=False), self._ticked)
            for name, label in self.control.options.items()
        }
        return [box([checkbox.widget for checkbox in self._boxes.values()], "pv-several")]

    def _ticked(self, _: bool) -> None:
        own = [item for item in self.value if not isinstance(item, str)]
        self._choose([name for name, each in self._boxes.items() if each.widget.value] + own)

    def _display(self, value: Any) -> None:
        for name, checkbox in self._boxes.items():
            checkbox.put(name in value)


class _FilePicker(anywidget.AnyWidget):
    _esm = assets.text("upload.js")
    label = traitlets.Unicode().tag(sync=True)
    most_bytes = traitlets.Int().tag(sync=True)
    needs_pixels = traitlets.Bool(IN_BROWSER).tag(sync=True)


class UploadField(Field):
    def _build(self) -> list[widgets.Widget]:
        self._received = b""
        label, most_bytes = self.control.label, self.control.most_bytes
        picker = make(_FilePicker, "pv-upload", label=label, most_bytes=most_bytes)
        picker.on_msg(self._receive)
        return [picker]

    def _receive(self, _: object, message: dict[str, int], buffers: list) -> None:
        self._received = self._received[: message.get("at", 0)] + b"".join(buffers)
        size, most = max(message["size"], len(self._received)), self.control.most_bytes
        if size > most:
            self._received = b""
            self._refuse(f"That file has {size / 1e6:.1f} MB, and the limit is {most / 1e6:g} MB.")
        elif len(self._received) == size:
            whole, self._received = self._received, b""
            self._choose(whole)


_FIELDS: dict[type, type[Field]] = {
    controls.Control: TextField,
    controls.Slider: SliderField,
    controls.SeedBox: SeedField,
    controls.Choice: ChoiceField,
    controls.Switch: SwitchField,
    controls.Several: SeveralField,
    controls.Upload: UploadField,
}


def field_class(control: controls.Control) -> type[Field]:
    """The field for a control; for a subclass, that of its nearest ancestor."""
    return next(_FIELDS[kind] for kind in type(control).__mro__ if kind in _FIELDS)
