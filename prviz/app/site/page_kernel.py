"""Runs in a page's worker: JupyterLite's kernel, wired to the page and not to JupyterLab."""

import json
import os
from collections.abc import Callable
from typing import Any

import pyodide_kernel
from pyodide.ffi import to_js

from prviz.widgets.dashboard import Dashboard
from prviz.widgets.explorer import Explorer


class PageKernel:
    """`post(text, buffers)` takes a widget's message to the page."""

    def __init__(self, post: Callable[[str, Any], None]) -> None:
        os.environ["PRVIZ_SITE_PAGE"] = "1"
        self._post = post
        self._shell, self._kernel = pyodide_kernel.ipython_shell, pyodide_kernel.kernel_instance
        self._shell.send_comm = self._send
        self._kernel._parent_header = {}
        self._parent: str | None = None  # the id of the message that is being handled
        self._explorers: list[Explorer] = []  # that cells have displayed, in order
        self._shell.display_formatter.ipython_display_formatter.for_type(Explorer, self._keep)
        self._shell.ex("import prviz as pv")

    def dashboard(self, lessons: str) -> str:
        """Open the dashboard, with a menu given in JSON, and return its widget's id."""
        return Dashboard(json.loads(lessons)).model_id

    def run(self, code: str) -> Any:
        """Run a cell, and return the widget ids of the explorers that it displays."""
        before = len(self._explorers)
        result = self._shell.run_cell(code)
        result.raise_error()
        return to_js([explorer.model_id for explorer in self._explorers[before:]])

    def wake(self, model_id: str) -> None:
        next(each for each in self._explorers if each.model_id == model_id).wake()

    def receive(self, text: str, buffers: Any) -> None:
        message = json.loads(text) | {"buffers": [buffer.to_memoryview() for buffer in buffers]}
        self._parent = message["header"]["msg_id"]
        try:
            self._kernel.comm_manager.comm_msg(None, None, message)
        finally:
            self._parent = None

    def _keep(self, explorer: Explorer) -> None:
        explorer.rest()  # until the reader asks for this one
        self._explorers.append(explorer)

    def _send(self, kind: str, content: dict, metadata: dict, _: object, buffers: list) -> None:
        message = {
            "kind": kind,
            "content": content,
            "metadata": metadata,
            "parent_header": {"msg_id": self._parent},
        }
        text = json.dumps(message, default=lambda number: number.item())
        self._post(text, to_js(buffers or []))
