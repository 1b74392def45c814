"""`pv.figures.run`: a static picture of any runs."""

import itertools
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from prviz.base.arguments import one_of
from prviz.core.run import Run
from prviz.explorers.panels.runs import Entry, history_panel, paths_panel
from prviz.figures import theme
from prviz.figures.frame import Axis, Frame
from prviz.figures.static import to_figure

if TYPE_CHECKING:
    import plotly.graph_objects as go

_SMALLEST_SHOWN = 1e-17  # an exact zero has no place on a log axis


def run(runs: Run | Mapping[str, Run], against: str = "steps") -> "go.Figure":
    """Plot a run on any objective, or a dict of named runs, against "steps" or "passes".

    The residual is always drawn; the error and the path (|α|, β) need x_true.

    >>> import prviz as pv
    >>> problem = pv.Problem.synthetic(20, seed=0)
    >>> figure = run({"descent": pv.solve(problem), "recover": pv.recover(problem)}, "passes")
    """
    one_of("against", against, ("steps", "passes"))
    named = {"run": runs} if isinstance(runs, Run) else runs
    are_runs = isinstance(named, Mapping) and all(isinstance(one, Run) for one in named.values())
    if not (are_runs and named):
        raise ValueError("runs must be a run, or a dict of one or more runs by name.")
    colours = itertools.cycle(theme.SERIES)
    entries = [Entry(label, next(colours), one, against) for label, one in named.items()]
    time = Axis(against, 0, max(1, *(entry.work[-1] for entry in entries)))
    knows_truth = all(one.problem.x_true is not None for one in named.values())
    panels = []
    for quantity in ["error", "residual"] if knows_truth else ["residual"]:
        values = np.concatenate([getattr(one, quantity) for one in named.values()])
        y = Axis.around(quantity, np.maximum(values, _SMALLEST_SHOWN), log=True)
        panels.append(replace(history_panel(entries, quantity, time), y=y))
    message = runs.message if isinstance(runs, Run) else ""
    if knows_truth:
        panels.append(paths_panel(entries))
    else:
        message += " The error and the path need x_true."
    return to_figure(Frame(panels, message))
