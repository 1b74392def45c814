"""An explorer's column of controls."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import ipywidgets as widgets

from prviz.figures.controls import Several
from prviz.figures.view import View
from prviz.live.controller import Controller
from prviz.widgets.fields import SeveralField, SliderField, UploadField, field_class
from prviz.widgets.parts import Input, Post, box, button, is_visible, make, set_class, set_visible

_KEPT_BY_DEFAULT = 2  # controls, in presenter mode


class Sidebar:
    """The presets, a field for each parameter, and presenter mode's choice among them.

    With `only`, just the fields of those names.
    """

    def __init__(self, view: View, only: Sequence[str] | None, post: Post) -> None:
        self._view, self._post = view, post
        self._refuse = partial(post, Controller.notify)
        names = view.controls if only is None else [name for name in only if name in view.controls]
        self._fields = {}
        for name in names:
            control, choose = view.controls[name], partial(self._choose, name)
            field = field_class(control)(control, choose, self._refuse, f"pv-field-{name}")
            self._fields[name] = field
        rows = [field.row for field in self._fields.values()]
        self._kept: tuple[str, ...] = ()
        self._presets: Input | None = None
        self._chooser: SeveralField | None = None
        if only is None:
            options = [("Presets…", ""), *((name, name) for name in view.presets)]
            menu = make(widgets.Dropdown, "pv-presets", options=options, description="Presets")
            set_visible(menu, bool(view.presets))
            self._presets = Input(menu, self._choose_preset)
            tooltip = "Pick what presenter mode shows"
            toggle = button("Choose controls", tooltip, self._toggle_chooser, "pv-chooser")
            rows = [menu, *rows, toggle]
        self.box = box(rows, "pv-sidebar")

    def show(self, controller: Controller) -> None:
        state, frame = controller.state, controller.frame
        values = state.params | dict(frame.implied)
        most, unused = self._view.most(state.params), self._view.unused(state.params)
        self._kept = (
            (*self._fields,)[:_KEPT_BY_DEFAULT] if state.controls is None else state.controls
        )
        for name, field in self._fields.items():
            set_visible(field.row, not state.present or name in self._kept)
            takes_over = name in frame.implied or isinstance(field, UploadField)  # when it is used
            set_class(field.row, "pv-unused", name in unused and not takes_over)
            if isinstance(field, SliderField):
                field.most = most.get(name, math.inf)
            field.show(values[name])
            if isinstance(field, SliderField) and not controller.is_dragged:
                field.show_landmark(frame.landmarks.get(name))
        if self._chooser:
            self._chooser.show(self._kept)
        if self._presets:
            self._presets.put(controller.preset)

    def _choose(self, name: str, value: Any) -> None:
        self._post(Controller.choose, {name: value})

    def _choose_preset(self, name: str) -> None:
        if name:
            self._post(Controller.apply_preset, name)

    def _toggle_chooser(self) -> None:
        if self._chooser:
            set_visible(self._chooser.row, not is_visible(self._chooser.row))
            return

        def keep(names: list[str]) -> None:
            self._post(Controller.change, controls=tuple(names))

        labels = {name: control.label for name, control in self._view.controls.items()}
        self._chooser = SeveralField(Several("", "", labels), keep, self._refuse, "pv-chooser")
        self._chooser.show(self._kept)
        self.box.children += (self._chooser.row,)
