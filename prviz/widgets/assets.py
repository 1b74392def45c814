"""The scripts and styles that pages need."""

import gzip
from functools import cache
from importlib import resources


def text(name: str) -> str:
    return (resources.files("prviz.widgets") / "static" / name).read_text(encoding="utf-8")


def board_script() -> str:
    """All that draws a scene, given Plotly."""
    return "".join(map(text, ["elements.js", "sketch.js", "plot.js", "board.js"]))


def plotly_js() -> bytes:
    """The installed Plotly package's own JavaScript, so that no page asks another host for it."""
    from plotly.offline import get_plotlyjs

    # The hint has Chromium compile it in the background, which halves the time that a page blocks.
    return f"//# allFunctionsCalledOnLoad\n{get_plotlyjs()}".encode()


@cache
def plotly_gzipped() -> bytes:
    return gzip.compress(plotly_js(), compresslevel=1)
