"""`pv.explore`: an explorer in a notebook's cell."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from prviz.base.arguments import one_of
from prviz.explorers import find_view
from prviz.figures.view import View
from prviz.live.address import Address
from prviz.live.controller import Controller
from prviz.live.state import State
from prviz.widgets.explorer import Explorer
from prviz.widgets.kernel import is_served, on_rerun
from prviz.widgets.page import Page

_served: list[Explorer] = []  # the explorers of the page that this kernel serves


def explore(view: str | View = "trajectory", /, **settings: Any) -> Explorer:
    """Open a live explorer. Show it by leaving it as a cell's last value.

    Parameters
    ----------
    view : str or View
        A name from ``pv.figures.views()``, or your own view.
    t : int, optional
        The time cursor; by default it follows the end of the run.
    pins : list of dict, optional
        Runs to compare with, each as changes to the parameters.
    panels, controls : list of str, optional
        For a small figure, the only panels and controls to show. "t" is the time cursor.
    **settings
        The view's parameters, which ``help(pv.figures.trajectory)`` and its like list.

    Examples
    --------
    >>> pv.explore("trajectory", n=300, panels=["path"], controls=["step_size", "t"])
    """
    view = view if isinstance(view, View) else find_view(view)
    panels = view.take_option(settings, "panels")
    controls = _checked_controls(view, view.take_option(settings, "controls"))
    controller = Controller(State(view, *view.settings(**settings)), panels)
    if not is_served():
        explorer = Explorer(controller, controls)
        on_rerun(explorer.discard)
        return explorer
    page = _page()
    page.address.controllers.append(controller)
    explorer = Explorer(controller, controls, page.write_address)
    explorer.children += (page,)
    _served.append(explorer)
    return explorer


def _checked_controls(view: View, names: Sequence[str] | None) -> list[str] | None:
    if names is None:
        return None
    names = [names] if isinstance(names, str) else names
    return [one_of("A control", name, [*view.controls, "t"]) for name in names]


@cache
def _page() -> Page:
    """All the explorers of a served notebook share one address."""

    def wake_all() -> None:
        for explorer in reversed(_served):  # so that the top of the page has the first turn
            if explorer.comm is not None:
                explorer.wake()

    return Page(Address(), wake_all)
