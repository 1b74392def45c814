"""Every message between Python and the page. Each travels as JSON, and says its own `type`."""

from typing import Any, Literal, NotRequired, TypedDict

Status = Literal["waiting", "running", "done", "failed"]


class Scene(TypedDict):
    """All that the board shows. `query` is the link of the state that it shows."""

    panels: list[dict[str, Any]]
    message: str
    notice: str
    pins: list[dict[str, Any]]
    present: bool
    query: str
    status: Status
    readouts: dict[str, str]  # each slider's value in words, for screen readers


# From an explorer to its board.


class SceneUpdate(Scene):
    """A scene whose panels hold only what changed. Their arrays follow in one binary buffer."""

    type: Literal["scene"]
    serial: int


class Working(TypedDict):
    """The next scene may take a while. If it does, the page says so."""

    type: Literal["working"]


class Export(TypedDict):
    """Text for the clipboard or for a file. `id` lets a page with two boards act once."""

    type: Literal["copy", "download"]
    id: str
    text: str
    name: NotRequired[str]


class PlotlyScript(TypedDict):
    """Plotly's own code follows, gzipped, for a page that has no other way to get it."""

    type: Literal["plotly"]


ToBoard = SceneUpdate | Working | Export | PlotlyScript


# From a board to its explorer.


class Hello(TypedDict):
    """A new board, or one that missed an update, asks for a whole scene."""

    type: Literal["hello"]
    needsPlotly: NotRequired[bool]


class Drawn(TypedDict):
    type: Literal["drawn"]
    serial: int


class Point(TypedDict):
    """A click in a panel, or a later position of the same drag, in the units of its axes."""

    type: Literal["point"]
    key: str
    x: float
    y: float
    dragged: bool


class PanelButton(TypedDict):
    type: Literal["zoom", "hide"]
    key: str


class Unpin(TypedDict):
    type: Literal["unpin"]
    index: int


class Key(TypedDict):
    type: Literal["escape", "end"]


FromBoard = Hello | Drawn | Point | PanelButton | Unpin | Key


# Between a page's address bar and all the explorers on it.


class Opened(TypedDict):
    """The page has loaded at `query`. After a reload, `home` is the link that was opened first."""

    type: Literal["opened"]
    query: str
    home: str


class Navigated(TypedDict):
    """The user pressed Back or Forward."""

    type: Literal["navigated"]
    query: str


class AddressUpdate(TypedDict):
    """The new address. If Back should undo the change, `previous` is where it then leads."""

    type: Literal["address"]
    query: str
    previous: str | None


class Heartbeat(TypedDict):
    """The page sends one every few seconds, and Python echoes it."""

    type: Literal["heartbeat"]


FromPage = Opened | Navigated | Heartbeat
