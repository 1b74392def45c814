"""An explorer's last picture, as an output that survives in a saved or converted notebook."""

import base64
import html
import time
from collections.abc import Callable

import ipywidgets as widgets
from IPython.display import DisplayHandle, display

from prviz.figures.still import to_svg
from prviz.live.controller import Controller
from prviz.live.scene import visible_panels
from prviz.widgets.kernel import is_batch_run, is_served
from prviz.widgets.scheduler import scheduler

_DELAY = 0.4  # seconds without a change, so that a drag is not slowed by pictures that nobody sees
# The picture follows the widget. A live widget hides the picture, and the picture hides a dead one.
_STYLE = """<style>
.jp-OutputArea-child:has(.pv-live) + .jp-OutputArea-child:has(.pv-saved),
.jp-OutputArea-child:not(:has(.pv-live)):has(+ .jp-OutputArea-child .pv-saved) { display: none; }
</style>"""
_CAPTION = "A saved picture. To make it live, run this cell in Jupyter, after the cells above it."


class SavedPicture:
    """A widget dies with its kernel, so a second output beside it keeps what it last showed."""

    def __init__(self, controller: Callable[[], Controller]) -> None:
        self._controller = controller
        self._outputs: list[DisplayHandle] = []
        self._changed_at = 0.0

    def display_with(self, widget: widgets.Widget) -> None:
        display(widget._repr_mimebundle_(), raw=True)
        if is_served():
            return
        if is_batch_run():  # such a run would not wait for an update
            self._controller().finish()
            display(self._bundle(), raw=True)
            return
        output = display({"text/html": ""}, raw=True, display_id=True)
        self._outputs += [output] if output else []
        self.refresh()

    def refresh(self) -> None:
        if self._outputs:
            self._changed_at = time.monotonic()
            scheduler.wake(self._update)

    def close(self) -> None:
        scheduler.cancel(self._update)
        self._outputs = []
        del self._controller

    def _update(self) -> float | None:
        controller = self._controller()
        remaining = self._changed_at + _DELAY - time.monotonic()
        if remaining > 0 or controller.is_dragged:
            return max(remaining, _DELAY / 4)
        bundle = self._bundle()
        for output in self._outputs:
            output.update(bundle, raw=True)
        return None

    def _bundle(self) -> dict[str, str]:
        controller = self._controller()
        frame = controller.frame
        svg = to_svg(visible_panels(controller.state, frame), frame.message)
        source = f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"
        description = html.escape(f"{controller.view.title}. {frame.message}")
        picture = f'<img src="{source}" alt="{description}" style="max-width: 100%">'
        return {"text/html": f'<div class="pv-saved">{_STYLE}{picture}<p>{_CAPTION}</p></div>'}
