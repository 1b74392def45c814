"""Any runs side by side, as the `race` explorer and `pv.figures.run` show them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from prviz.base.arguments import Array
from prviz.core.run import Run
from prviz.explorers.panels.paths import ERROR_AXIS
from prviz.explorers.panels.plane import POPULATION, plane_panel
from prviz.explorers.problems import is_real_gaussian
from prviz.figures import marks, theme
from prviz.figures.frame import Axis, Panel

_STEPS_COMPARED = 5  # two runs that agree this long are taken to draw one curve


@dataclass(frozen=True)
class Entry:
    """A run with its label and colour. `against` is the unit of its work: "steps" or "passes"."""

    label: str
    colour: str
    run: Run
    against: str

    @property
    def work(self) -> Array:
        """The work done by each step."""
        return self.run.passes if self.against == "passes" else np.arange(self.run.steps + 1)


def history_panel(
    entries: Sequence[Entry], quantity: str, time: Axis, t: int | None = None
) -> Panel:
    """Each run's "error" or "residual" against its work."""
    traces = []
    for entry, dash in zip(entries, _dashes(entries), strict=True):
        values, name = getattr(entry.run, quantity), marks.plain(entry.label)
        traces.append(marks.line(entry.work, values, name, entry.colour, dash=dash, keep=True))
    y = replace(ERROR_AXIS, title=quantity)
    return Panel(quantity, f"The {quantity}", time, y, [*traces, marks.upright(t)])


def paths_panel(entries: Sequence[Entry], t: int | None = None) -> Panel:
    """The paths up to the work t. The flow behind them is drawn only for data that it describes."""
    traces = []
    for entry, dash in zip(entries, _dashes(entries), strict=True):
        seen = None if t is None else max(1, np.searchsorted(entry.work, t, "right"))
        alpha, beta = np.abs(entry.run.alpha[:seen]), entry.run.beta[:seen]
        line = marks.line(alpha, beta, marks.plain(entry.label), entry.colour, width=2.5, dash=dash)
        traces += [marks.unlisted(line), marks.dots(alpha[-1], beta[-1], colour=entry.colour)]
    has_flow = all(is_real_gaussian(entry.run.problem) for entry in entries)
    panel = plane_panel([], POPULATION if has_flow else None, extra=traces)
    return replace(panel, title="The paths", note="over the population's flow" if has_flow else "")


def _dashes(entries: Sequence[Entry]) -> list[str]:
    """Solid lines, but for a run that would cover an earlier one, or that shares its colour."""
    dashes = []
    beginnings = [entry.run.residual[: _STEPS_COMPARED + 1].tolist() for entry in entries]
    colours = [entry.colour for entry in entries]
    for index, entry in enumerate(entries):
        twins = beginnings[:index].count(beginnings[index]) + colours[:index].count(entry.colour)
        dashes.append(theme.DASHES[twins % len(theme.DASHES)])
    return dashes
