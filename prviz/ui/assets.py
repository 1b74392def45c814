"""The scripts and styles that pages need."""

from importlib import resources


def text(name: str) -> str:
    return (resources.files("prviz.ui") / "static" / name).read_text(encoding="utf-8")


def plotly_js() -> bytes:
    """The installed Plotly package's own JavaScript, so that no page asks another host for it."""
    from plotly.offline import get_plotlyjs

    return get_plotlyjs().encode()
