"""An explorer's column of controls."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import ipywidgets as widgets

from prviz.figures.controls import Several
from prviz.figures.view import Params, View, differences
from prviz.live.state import State
from prviz.widgets.fields import FIELDS, SeveralField, button, set_visible, styled


class Sidebar:
    """The presets, a field for each parameter, and presenter mode's choice among them."""

    def __init__(
        self,
        view: View,
        choose: Callable[[Params], None],
        preset: Callable[[str], object],
        update: Callable[..., None],
        refuse: Callable[[str], None],
    ) -> None:
        def set_one(name: str, value: Any) -> None:
            choose({name: value})

        self._view, self._update, self._refuse = view, update, refuse
        self._fields = {
            name: FIELDS[type(control)](control, partial(set_one, name), refuse)
            for name, control in view.controls.items()
        }
        for name, field in self._fields.items():
            field.row.add_class(f"pv-field-{name}")
        options = [("Presets…", ""), *((name, name) for name in view.presets)]
        self._presets = widgets.Dropdown(options=options, description="Presets")
        self._presets.observe(lambda change: change.new and preset(change.new), "value")
        self._chooser: SeveralField | None = None
        self._kept: tuple[str, ...] = ()
        self._implied: Mapping[str, Any] = {}
        choose_controls = button("Choose controls", "Pick what presenter mode shows", self._toggle)
        rows = [field.row for field in self._fields.values()]
        rows = [styled(self._presets, "pv-presets"), *rows, styled(choose_controls, "pv-chooser")]
        self.box = styled(widgets.Box(rows), "pv-sidebar")

    def imply(self, implied: Mapping[str, Any], params: Params) -> None:
        """Display the values that a frame has worked out, in place of the parameters' own."""
        for name in {*implied, *self._implied}:
            if (value := implied.get(name, params[name])) != self._fields[name].value:
                self._fields[name].show(value)
        self._implied = implied

    def show(self, state: State) -> None:
        """Display the state. Called from the runner's thread, it could undo a move in flight."""
        self._kept = (*self._fields,)[:2] if state.controls is None else state.controls
        for name, field in self._fields.items():
            set_visible(field.row, not state.present or name in self._kept)
            if name not in self._implied:
                field.show(state.params[name])
        if self._chooser:
            self._chooser.show(self._kept)
        story = self._view.presets.get(self._presets.value)
        if story is not None and differences(self._view.settings(**story)[0], state.params):
            self._presets.value = ""

    def _toggle(self) -> None:
        if self._chooser is not None:
            set_visible(self._chooser.row, self._chooser.row.layout.display == "none")
            return
        labels = {name: control.label for name, control in self._view.controls.items()}
        self._chooser = SeveralField(
            Several("", "", labels), lambda kept: self._update(controls=tuple(kept)), self._refuse
        )
        self._chooser.show(self._kept)
        self.box.children += (styled(self._chooser.row, "pv-chooser"),)
