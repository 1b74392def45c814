"""A frame, arranged as the state asks, in the form that the page's board draws."""

from typing import Any

from prviz.figures import theme
from prviz.figures.frame import Frame, cursor_at
from prviz.figures.render import render
from prviz.figures.state import State


def scene_of(state: State, frame: Frame) -> dict[str, Any]:
    view = state.view
    enlarged = [panel for panel in frame.panels if panel.key == state.zoom]
    visible = enlarged or [panel for panel in frame.panels if panel.key not in state.hide]
    scale, message = 1.0, frame.message
    if state.present:
        scale = theme.PRESENTER_SCALE if len(visible) <= 2 else theme.CROWDED_PRESENTER_SCALE
        if not visible or cursor_at(state.t, frame.last) < frame.last:
            message = ""  # it would give the ending away
    return {
        "panels": [render(p, scale) | {"pointer": p.key in view.pointers} for p in visible],
        "message": message,
        "pins": [
            {"label": view.pin_label(pin, state.params), "line": {"color": colour, "dash": dash}}
            for pin, (colour, dash) in zip(state.pins, theme.PINS, strict=False)
        ],
        "query": state.to_query(),
    }
