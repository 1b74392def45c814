"""The declaration of an explorer, from which its controls, links, code and figures derive."""

import inspect
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from prviz.base.arguments import one_of, whole_number
from prviz.figures import theme
from prviz.figures.controls import Control, Upload
from prviz.figures.frame import Frame
from prviz.figures.static import to_figure

if TYPE_CHECKING:
    import plotly.graph_objects as go

Params = dict[str, Any]
MOST_PINS = len(theme.PINS)
# A view yields this once the picture stands, if all further work only adds to it. The page then
# draws at once, and the rest waits until the controls are still.
BACKGROUND = object()
_OPTIONS = {
    "t": "the time cursor; None for the end of the run",
    "pins": f"up to {MOST_PINS} runs to compare with, each a dict of changes to the parameters",
    "panels": "the keys of the only panels to draw; None for all",
}


@dataclass(frozen=True, eq=False)
class View:
    """An explorer: a generator of snapshots, and a pure function that draws one.

    Attributes
    ----------
    compute : ``compute(**params)`` yields ever more complete snapshots, a few milliseconds apart.
        It yields None while it has nothing new to show, and may yield `BACKGROUND` once.
        Its annotated signature declares the parameters. One with no control is Python-only.
    draw : ``draw(snapshot, t)`` returns the frame with the time cursor at t, or at the end if None.
    order : the place in the dashboard's navigation
    symbols : what each symbol on the page means
    presets : the stories that a lecturer tells, as keywords for `figure`
    couple : ``couple(params, changes)`` returns the further changes that those imply
    pointers : for a panel's key, ``pointer(params, x, y)`` returns the changes that a click makes
    unused : ``unused(params)`` names the parameters that have no effect at these settings
    most : ``most(params)`` maps sliders to the largest value that the other settings allow
    selectors : ``selectors(params)`` names the parameters that only choose what to look at.
        After Stop, changing them does not resume the work that follows `BACKGROUND`.
    offline : the parameter, and its values, that an HTML export precomputes
    """

    name: str
    title: str
    compute: Callable[..., Iterator[Any]]
    draw: Callable[[Any, int | None], Frame]
    order: int = 100
    symbols: Mapping[str, str] = field(default_factory=dict)
    presets: Mapping[str, Params] = field(default_factory=dict)
    couple: Callable[[Params, Params], Params] = lambda params, changes: {}
    pointers: Mapping[str, Callable[[Params, float, float], Params]] = field(default_factory=dict)
    offline: tuple[str, Sequence[Any]] | None = None
    unused: Callable[[Params], Collection[str]] = lambda params: ()
    most: Callable[[Params], Mapping[str, float]] = lambda params: {}
    selectors: Callable[[Params], Collection[str]] = lambda params: ()

    @cached_property
    def _parameters(self) -> Mapping[str, inspect.Parameter]:
        return inspect.signature(self.compute, eval_str=True).parameters

    @cached_property
    def controls(self) -> dict[str, Control]:
        return {
            name: extra
            for name, parameter in self._parameters.items()
            for extra in getattr(parameter.annotation, "__metadata__", ())
            if isinstance(extra, Control)
        }

    @cached_property
    def linkable(self) -> dict[str, Control]:
        """The controls whose values a link can carry."""
        return {k: c for k, c in self.controls.items() if not isinstance(c, Upload)}

    @property
    def defaults(self) -> Params:
        return {name: parameter.default for name, parameter in self._parameters.items()}

    def resolve(self, changes: Mapping[str, Any], base: Params | None = None) -> Params:
        """Check `changes` and apply them, with what they imply, to `base` or to the defaults."""
        base = self.defaults if base is None else base
        checked = self._checked(changes)
        return base | self._checked(self.couple(base, checked)) | checked

    def require_allowed(self, params: Params, names: Collection[str]) -> None:
        """Refuse a value of one of `names` that lies past what the other settings allow."""
        for name, most in self.most(params).items():
            if name in names and params[name] > most:
                raise ValueError(f"With the other settings, {name} can be at most {most:,.10g}.")

    def own_values(self, params: Params) -> Params:
        """The values that no link can carry: uploads, and what came from Python."""
        return {
            name: value
            for name, value in differences(params, self.defaults).items()
            if name not in self.controls or self.controls[name].is_own(value)
        }

    def take_option(self, keywords: Params, name: str) -> Any:
        """Remove and return a keyword such as `t`, unless the view has a parameter of that name."""
        return None if name in self._parameters else keywords.pop(name, None)

    def settings(self, /, **keywords: Any) -> tuple[Params, int | None, tuple[Params, ...]]:
        """The parameters, the cursor and each pin's parameters, from the keywords of `figure`."""
        t, pins = self.take_option(keywords, "t"), self.take_option(keywords, "pins") or ()
        params = self.resolve(keywords)
        t = None if t is None else whole_number("t", t, least=0)
        are_dicts = isinstance(pins, Collection) and all(isinstance(pin, Mapping) for pin in pins)
        if not are_dicts or len(pins) > MOST_PINS:
            raise ValueError(f"pins must be a list of at most {MOST_PINS} dicts of parameters.")
        return params, t, tuple(self.resolve(pin, params) for pin in pins)

    def changes_to(self, params: Params, base: Params | None = None) -> Params:
        """The changes that `resolve` turns into `params`, leaving out what `base` already has."""
        base = self.defaults if base is None else base
        changes = differences(params, base)
        return changes | differences(params, self.resolve(changes, base))

    def pin_label(self, pin: Params, params: Params) -> str:
        """What sets a pinned run apart from the current one."""
        distinct = {*differences(pin, params), *self.unused(params)} - {*self.unused(pin)}
        described = [
            self.linkable[name].describe(value) if name in self.linkable else f"another {name}"
            for name, value in pin.items()
            if name in distinct
        ]
        return ", ".join(described) or "these settings"

    def frame(self, params: Params, t: int | None = None, pins: Sequence[Params] = ()) -> Frame:
        """Compute to the end, and draw."""
        latest = None
        for snapshot in self.compute(**params):
            if snapshot is not None and snapshot is not BACKGROUND:
                latest = snapshot
        frame = self.draw(latest, t)
        return frame.with_pins([(self.pin_label(pin, params), self.frame(pin)) for pin in pins])

    @cached_property
    def figure(self) -> Callable[..., "go.Figure"]:
        """The function that draws this explorer as a static figure, with its own `help()`."""

        def figure(**keywords: Any) -> "go.Figure":
            panels = self.take_option(keywords, "panels")
            return to_figure(select_panels(self.frame(*self.settings(**keywords)), panels))

        keywords = {"t": None, "pins": (), "panels": None}
        keywords = self.defaults | {k: v for k, v in keywords.items() if k not in self._parameters}
        only = inspect.Parameter.KEYWORD_ONLY
        parameters = [inspect.Parameter(name, only, default=v) for name, v in keywords.items()]
        figure.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        figure.__name__ = figure.__qualname__ = self.name.replace("-", "_")
        figure.__doc__ = self._help(keywords)
        return figure

    def _help(self, names: Collection[str]) -> str:
        lines = [f"The {self.title!r} explorer, as a static Plotly figure."]
        lines += ["", "Parameters", "----------"]
        for name in names:
            if name in self.controls:
                control = self.controls[name]
                lines += [f"{name} : {control.accepts}", f"    {control.label}"]
            else:
                lines += [name, f"    {_OPTIONS.get(name, 'your own, from Python')}"]
        return "\n".join(lines)

    def _checked(self, changes: Mapping[str, Any]) -> Params:
        for name in changes:
            one_of(f"A parameter of {self.name!r}", name, self._parameters)
        return {
            name: self.controls[name].check(name, value) if name in self.controls else value
            for name, value in changes.items()
        }


def select_panels(frame: Frame, keys: Sequence[str] | None) -> Frame:
    """The frame with only these panels, in this order; with all of them if `keys` is None."""
    if keys is None or not frame.panels:
        return frame
    panels = {panel.key: panel for panel in frame.panels}
    keys = [keys] if isinstance(keys, str) else keys
    return replace(frame, panels=[panels[one_of("A panel", key, panels)] for key in keys])


def differences(params: Params, other: Params) -> Params:
    """The entries of `params` that `other` lacks. Arrays and problems compare by identity."""
    plain = (bool, int, float, str, tuple)
    return {
        name: value
        for name, value in params.items()
        if value is not other[name]
        and not (
            isinstance(value, plain) and isinstance(other[name], plain) and value == other[name]
        )
    }
