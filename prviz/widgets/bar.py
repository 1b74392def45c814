"""The strip under the panels: the time cursor, the buttons, and the sheet that they open."""

import html
from collections.abc import Callable, Sequence
from functools import partial

import ipywidgets as widgets

from prviz.live.controller import Controller
from prviz.widgets.parts import HIDDEN, Post, box, button, make, set_visible
from prviz.widgets.timeline import Timeline

_BUTTONS: dict[str, tuple[str, Callable[[Controller], None]]] = {
    "Stop": ("Stop computing", Controller.stop),
    "Reveal": ("Show the next hidden panel", Controller.reveal),
    "Pin": ("Keep this run on screen, to compare", Controller.pin),
    "Reset": ("Return to the settings that were opened", Controller.reset),
    "Symbols": ("What each symbol means", Controller.toggle_symbols),
    "Copy as code": ("Copy a call that draws this", Controller.copy_code),
    "CSV": ("Save the plotted data", Controller.download_csv),
    "Present": ("Switch presenter mode", Controller.toggle_presenting),
}
_IN_SMALL_FIGURES = ("Stop", "Reveal", "Reset", "Symbols")
_HIDDEN_WHEN_PRESENTING = ("Copy as code", "CSV")


class Bar:
    """With `only`, the few buttons of a small figure, and the time cursor if "t" is among them."""

    def __init__(self, only: Sequence[str] | None, post: Post) -> None:
        self.timeline = Timeline(post) if only is None or "t" in only else None
        self._buttons = {
            text: button(text, tooltip, partial(post, action))
            for text, (tooltip, action) in _BUTTONS.items()
            if only is None or text in _IN_SMALL_FIGURES
        }
        for text in ("Stop", "Reveal"):
            set_visible(self._buttons[text], False)
        buttons = box(self._buttons.values(), "pv-actions")
        timeline = [self.timeline.row] if self.timeline else []
        self.row = box([*timeline, buttons], "pv-bar")
        self._sheet_text = make(widgets.HTML)
        close = button("Close", "Close this sheet", partial(post, Controller.close_sheet))
        self.sheet = box([self._sheet_text, close], "pv-sheet", HIDDEN)

    def show(self, controller: Controller) -> None:
        present = controller.state.present
        if self.timeline:
            self.timeline.show(controller)
        set_visible(self._buttons["Stop"], controller.status in ("waiting", "running"))
        set_visible(self._buttons["Reveal"], bool(controller.hidden_panels))
        if "Present" in self._buttons:
            self._buttons["Present"].description = "Leave" if present else "Present"
            for text in _HIDDEN_WHEN_PRESENTING:
                set_visible(self._buttons[text], not present)
        self._sheet_text.value = _sheet_markup(controller)
        set_visible(self.sheet, bool(controller.sheet))


def _sheet_markup(controller: Controller) -> str:
    if controller.sheet == "code":
        return f"<pre>{html.escape(controller.code)}</pre>"
    if controller.sheet == "symbols":
        entries = [
            f"<dt>{html.escape(symbol)}</dt><dd>{html.escape(meaning)}</dd>"
            for symbol, meaning in controller.view.symbols.items()
        ]
        return f"<dl>{''.join(entries)}</dl>"
    return ""
