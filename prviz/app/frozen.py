"""An explorer as precomputed scenes behind one slider, for a page with no kernel."""

import base64
import json
from dataclasses import replace
from typing import Any

import plotly.io
from IPython import get_ipython

from prviz.base.arguments import Array
from prviz.live.scene import scene_of
from prviz.live.state import State
from prviz.widgets.explorer import Explorer


def freeze_explorers() -> None:
    """Make this kernel display every explorer as HTML."""

    def as_html(explorer: Explorer) -> dict[str, str]:
        explorer.rest()
        return {"text/html": embed("explorer", _frozen(explorer.state))}

    plotly.io.renderers.default = "plotly_mimetype"
    shell: Any = get_ipython()
    shell.display_formatter.mimebundle_formatter.for_type(Explorer, as_html)


def embed(kind: str, content: object) -> str:
    """An element from which the page's script draws `content`."""
    text = json.dumps(content, default=_typed_array).replace("<", "\\u003c")
    return f'<div class="pv-{kind}"><script type="application/json">{text}</script></div>'


def _frozen(state: State) -> dict[str, Any]:
    view = state.view
    name, values = view.offline or ("t", [state.t])
    current: Any = state.t if name == "t" else state.params[name]
    values = [*sorted({*values, current} - {None}), *[None] * (current is None)]
    scenes = []
    for value in values:
        if name == "t":
            shown = replace(state, t=value)
        else:
            shown = replace(state, params=view.resolve({name: value}, state.params))
        frame = view.frame(shown.params, shown.t, shown.pins)
        label = frame.moment if name == "t" else f"{view.controls[name].label} = {value:,g}"
        scenes.append(scene_of(shown, frame) | {"label": label})
    symbols = dict(view.symbols)
    return {
        "scenes": scenes,
        "first": values.index(current),
        "symbols": symbols,
    }


def _typed_array(array: Array) -> dict[str, str]:
    """Plotly's own encoding. Single precision is finer than any pixel."""
    data = base64.b64encode(array.astype("<f4").tobytes()).decode()
    return {"dtype": "f4", "bdata": data, "shape": ",".join(map(str, array.shape))}
