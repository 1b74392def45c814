"""The strip under the panels: the time cursor, the buttons, and the sheet that they open."""

import html
from collections.abc import Callable, Mapping

import ipywidgets as widgets

from prviz.figures.frame import Frame
from prviz.live.state import State
from prviz.widgets.fields import button, set_visible, styled
from prviz.widgets.timeline import Timeline

_TOOLTIPS = {
    "Stop": "Stop computing",
    "Reveal": "Show the next hidden panel",
    "Pin": "Keep this run on screen, to compare",
    "Reset": "Return to the first settings",
    "Symbols": "What each symbol means",
    "Copy as code": "Copy a call that draws this",
    "CSV": "Save the plotted data",
    "Present": "Switch presenter mode",
}


class Bar:
    """`actions` says what each button does, and `move` hears the time cursor."""

    def __init__(
        self, actions: Mapping[str, Callable[[], object]], move: Callable[[int | None], None]
    ) -> None:
        self.timeline = Timeline(move)
        self._buttons = {text: button(text, tip, actions[text]) for text, tip in _TOOLTIPS.items()}
        for text in ("Stop", "Reveal"):
            set_visible(self._buttons[text], False)
        for text in ("Copy as code", "CSV"):
            self._buttons[text].add_class("pv-desk")
        buttons = styled(widgets.Box([*self._buttons.values()]), "pv-actions")
        self.row = styled(widgets.Box([self.timeline.row, buttons]), "pv-bar")
        self._sheet_text = widgets.HTML()
        close = button("Close", "Close this sheet", self.close_sheet)
        self.sheet = styled(widgets.Box([self._sheet_text, close]), "pv-sheet")
        self.close_sheet()

    def show(self, state: State, frame: Frame, running: bool) -> None:
        self.timeline.show(frame, state.t)
        set_visible(self._buttons["Stop"], running)
        set_visible(self._buttons["Reveal"], any(panel.key in state.hide for panel in frame.panels))

    def show_presenting(self, present: bool) -> None:
        self._buttons["Present"].description = "Leave" if present else "Present"

    def toggle_symbols(self, symbols: Mapping[str, str]) -> None:
        entries = [
            f"<dt>{html.escape(symbol)}</dt><dd>{html.escape(meaning)}</dd>"
            for symbol, meaning in symbols.items()
        ]
        markup = f"<dl>{''.join(entries)}</dl>"
        self._fill_sheet("" if markup == self._sheet_text.value else markup)

    def show_code(self, code: str) -> None:
        self._fill_sheet(f"<pre>{html.escape(code)}</pre>")

    def close_sheet(self) -> None:
        self._fill_sheet("")

    def _fill_sheet(self, markup: str) -> None:
        self._sheet_text.value = markup
        set_visible(self.sheet, bool(markup))
