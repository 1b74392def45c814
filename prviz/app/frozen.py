"""An explorer as precomputed scenes behind one slider, for a page with no kernel."""

import base64
import bisect
import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.io
from IPython import get_ipython
from IPython.display import display

from prviz.base.arguments import Array
from prviz.figures.controls import SeedBox, Slider
from prviz.live.controller import Controller
from prviz.live.scene import scene_of
from prviz.widgets.explorer import Explorer

_MOST_STOPS = 10


def freeze_explorers() -> None:
    """Make this kernel display every explorer as HTML."""

    def show(explorer: Explorer) -> None:
        explorer.rest()
        display({"text/html": embed("frozen", _frozen(explorer))}, raw=True)

    plotly.io.renderers.default = "plotly_mimetype"
    shell: Any = get_ipython()
    shell.display_formatter.ipython_display_formatter.for_type(Explorer, show)


def embed(kind: str, content: object) -> str:
    """An element from which the page's script draws `content`."""
    text = json.dumps(content, default=_typed_array).replace("<", "\\u003c")
    return f'<div class="pv-{kind}"><script type="application/json">{text}</script></div>'


def _frozen(explorer: Explorer) -> dict[str, Any]:
    state, view = explorer.state, explorer.state.view
    controller = Controller(state, explorer.controller.panels)
    name, values = _slider(explorer, controller)
    current: Any = state.t if name == "t" else state.params[name]
    values = sorted({*values, current} - {None}) + [None] * (current is None)
    scenes = []
    for value in values:
        if name == "t":
            controller.change(t=value)
        else:
            controller.change(params=view.resolve({name: value}, state.params))
        frame = controller.finish()
        if controller.status == "failed" and value == current:
            raise ValueError(frame.message)
        if controller.status == "done":
            label = frame.moment if name == "t" else f"{view.controls[name].label} = {value:,g}"
            scene = scene_of(controller.state, frame)
            scenes.append({**scene, "label": label, "is_first": value == current})
    first = next(index for index, scene in enumerate(scenes) if scene["is_first"])
    return {"scenes": scenes, "first": first, "symbols": dict(view.symbols)}


def _slider(explorer: Explorer, controller: Controller) -> tuple[str, Sequence[Any]]:
    """The one control to keep, and its values: the view's choice, unless the figure lacks that."""
    view, shown = controller.view, explorer.controls
    if view.offline and (shown is None or view.offline[0] in shown):
        return view.offline
    for name in shown or ():
        control = view.controls.get(name)
        if name == "t":
            return name, np.linspace(0, controller.finish().last, _MOST_STOPS).astype(int).tolist()
        if isinstance(control, SeedBox):
            return name, range(_MOST_STOPS // 2)
        if isinstance(control, Slider):
            here = bisect.bisect_left(control.stops, controller.state.params[name])
            nearby = control.stops[max(here - _MOST_STOPS, 0) : here + _MOST_STOPS // 2]
            return name, nearby[::2]
    return "t", []


def _typed_array(array: Array) -> dict[str, str]:
    """Plotly's own encoding. Single precision is finer than any pixel."""
    data = base64.b64encode(array.astype("<f4").tobytes()).decode()
    return {"dtype": "f4", "bdata": data, "shape": ",".join(map(str, array.shape))}
