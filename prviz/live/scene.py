"""A frame, arranged as the state asks, in the form that the page's board draws."""

from typing import Any

import numpy as np

from prviz.figures import theme
from prviz.figures.frame import Frame, Panel, cursor_at
from prviz.figures.render import render
from prviz.live.state import State

_NOWHERE = dict.fromkeys("xy", np.array([np.nan]))


def scene_of(state: State, frame: Frame) -> dict[str, Any]:
    view = state.view
    enlarged = [panel for panel in frame.panels if panel.key == state.zoom]
    visible = enlarged or [panel for panel in frame.panels if panel.key not in state.hide]
    scale, message = 1.0, frame.message
    if state.present:
        scale = theme.PRESENTER_SCALE if len(visible) <= 2 else theme.CROWDED_PRESENTER_SCALE
        if not visible or cursor_at(state.t, frame.last) < frame.last:
            message = ""  # it would give the ending away
    scene = {
        "panels": [
            _live(panel, scale) | {"pointer": panel.key in view.pointers} for panel in visible
        ],
        "message": message,
        "present": state.present,
        "pins": [
            {"label": view.pin_label(pin, state.params), "line": {"color": colour, "dash": dash}}
            for pin, (colour, dash) in zip(state.pins, theme.PINS, strict=False)
        ],
        "query": state.to_query(),
    }
    return _with_both_themes(scene)


def _with_both_themes(value: Any) -> Any:
    if isinstance(value, theme.Colour):
        return {"light": str(value), "dark": value.dark}
    if isinstance(value, dict):
        return {key: _with_both_themes(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_with_both_themes(inner) for inner in value]
    return value


def _live(panel: Panel, scale: float) -> dict[str, Any]:
    drawn = render(panel, scale)
    for axis in (drawn["layout"]["xaxis"], drawn["layout"]["yaxis"]):
        # Spares Plotly its handles for zooming, and measuring labels that it has spaced itself.
        axis |= {"fixedrange": True, "tickangle": "auto" if "tickvals" in axis else 0}
    # An empty trace gets one missing point, since only a full redraw would take it off the screen.
    data = [t | _NOWHERE if "x" in t and not len(t["x"]) else t for t in drawn["data"]]
    return drawn | {"data": data}
