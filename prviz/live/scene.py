"""A frame, arranged as the state asks, in the form that the page's board draws."""

from typing import Any

from prviz.figures import theme
from prviz.figures.controls import Slider
from prviz.figures.frame import Frame, Panel, cursor_at
from prviz.figures.render import render
from prviz.live.messages import Scene, Status
from prviz.live.state import State


def visible_panels(state: State, frame: Frame) -> list[Panel]:
    enlarged = [panel for panel in frame.panels if panel.key == state.zoom]
    return enlarged or [panel for panel in frame.panels if panel.key not in state.hide]


def scene_of(state: State, frame: Frame, status: Status = "done", notice: str = "") -> Scene:
    view, panels = state.view, visible_panels(state, frame)
    scale, message = 1.0, frame.message
    if state.present:
        scale = theme.PRESENTER_SCALE if len(panels) <= 2 else theme.CROWDED_PRESENTER_SCALE
        if not panels or cursor_at(state.t, frame.last) < frame.last:
            message = ""  # it would give the ending away
    pins = [
        {"label": view.pin_label(pin, state.params), "line": {"color": colour, "dash": dash}}
        for pin, (colour, dash) in zip(state.pins, theme.PINS, strict=False)
    ]
    values = state.params | dict(frame.implied)
    readouts = {
        name: control.format(values[name])
        for name, control in view.controls.items()
        if isinstance(control, Slider)
    }
    drawn = [render(panel, scale) | {"pointer": panel.key in view.pointers} for panel in panels]
    return {
        "panels": _for_both_themes(drawn),
        "message": message,
        "notice": notice,
        "pins": _for_both_themes(pins),
        "present": state.present,
        "query": state.to_query(),
        "status": status,
        "readouts": readouts | {"": frame.moment},
    }


def _for_both_themes(value: Any) -> Any:
    """Spell out each `Colour`, so that the page can change theme without asking Python."""
    kind = type(value)
    if kind is theme.Colour:
        return {"light": str(value), "dark": value.dark}
    if kind is dict:
        return {key: _for_both_themes(inner) for key, inner in value.items()}
    if kind is list:
        return [_for_both_themes(inner) for inner in value]
    return value
