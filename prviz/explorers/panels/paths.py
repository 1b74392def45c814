"""A path (αₜ, βₜ) with its style, and the panels that draw paths against time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from prviz import theory
from prviz.base.arguments import Array
from prviz.core.run import Run
from prviz.figures import marks, theme
from prviz.figures.frame import Axis, Panel
from prviz.figures.marks import Trace

ERROR_AXIS = Axis("error", 3e-6, 4, log=True)
RATIO_AXIS = Axis("|α| / β", 1e-3, 1e5, log=True)


@dataclass(frozen=True, eq=False, repr=False)
class Path(theory.States):
    """The sizes `alpha` and `beta` at each step, shape (steps + 1,), and how to draw them.

    A path with `keep` is the subject of its picture: a pin keeps it, and in the plane it has
    arrows, and a dot at the time cursor.
    """

    name: str
    colour: str = theme.RUN
    dash: str = "solid"
    width: float = 3
    keep: bool = False

    @classmethod
    def of_run(cls, run: Run | theory.States, name: str = marks.THIS_RUN) -> Self:
        """What a run did, in the style of all that is measured."""
        return cls(run.alpha, run.beta, name, keep=True)

    @classmethod
    def of_theory(cls, states: theory.States, name: str = "population") -> Self:
        """What a limit predicts, in the style of all such predictions."""
        return cls(states.alpha, states.beta, name, theme.THEORY, "dash")

    def line(self, x: Array | None, y: Array) -> Trace:
        """A curve with this path's name and style, against the step if x is None."""
        return marks.line(
            x, y, self.name, self.colour, width=self.width, dash=self.dash, keep=self.keep
        )


def time_axis(steps: int) -> Axis:
    """The steps from 0 to `steps`."""
    return Axis("step t", 0, steps)


def ratio_panel(
    paths: Sequence[Path], steps: int, t: int | None = None, extra: Sequence[Trace] = ()
) -> Panel:
    """The panel "ratio": each path's |α|/β up to `steps`, then `extra`, and a cursor at t."""
    lines = [path.line(None, theory.signal_ratio(path.alpha, path.beta)) for path in paths]
    traces = [*lines, *extra, marks.upright(t)]
    return Panel("ratio", "The signal ratio", time_axis(steps), RATIO_AXIS, traces)


def error_panel(
    paths: Sequence[Path], steps: int, t: int | None = None, extra: Sequence[Trace] = ()
) -> Panel:
    """The panel "error": each path's distance to ±x♮ up to `steps`, `extra`, and a cursor at t."""
    lines = [path.line(None, path.error) for path in paths]
    return Panel(
        "error", "The error", time_axis(steps), ERROR_AXIS, [*lines, *extra, marks.upright(t)]
    )


def stage_one_span(path: theory.States, t_gamma: int | None) -> Trace:
    """The shading of Stage 1, which covers the whole path if it does not end."""
    end = len(path.alpha) - 1 if t_gamma is None else t_gamma
    return marks.span(0, end, theme.STAGES[0], "Stage 1")
