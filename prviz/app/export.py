"""`prviz export`: the course as HTML that needs no Python and no network."""

import html
import re
from importlib import resources
from pathlib import Path

import nbformat
from latex2mathml.converter import convert as to_mathml
from nbclient import NotebookClient
from nbconvert.filters.highlight import Highlight2HTML
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from pygments.formatters import HtmlFormatter
from tqdm import tqdm

from prviz.app.frozen import embed
from prviz.base.lessons import lessons
from prviz.widgets import assets

_ASSETS = "prviz-assets"
_SIGNATURE = '<meta name="generator" content="prviz">'
_FREEZE = "import prviz.app.frozen; prviz.app.frozen.freeze_explorers()"
_PAGE = f"""<!doctype html>
<html lang="en"><meta charset="utf-8">{_SIGNATURE}
<meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">
<title>{{title}}</title>
<link rel="stylesheet" href="{_ASSETS}/course.css">
<script defer src="{_ASSETS}/plotly.js"></script><script defer src="{_ASSETS}/course.js"></script>
<body><nav><a href="index.html">prviz: all lessons</a></nav>
<main>{{body}}</main></body></html>
"""
_INTRODUCTION = """# Why a random start works

A short course on gradient descent for phase retrieval, with online partial least squares as a
companion. This copy needs no network. Each explorer has one precomputed slider; to move the others
and to work the exercises, install prviz and run `prviz lab`.

"""


def export_course(folder: Path) -> None:
    """Run every lesson and write it, with an index, into `folder`."""
    titles = {f"{file.stem}.html": title for file, title in lessons().items()}
    for name in ["index.html", *titles]:
        if (folder / name).exists() and _SIGNATURE.encode() not in (folder / name).read_bytes():
            raise FileExistsError(f"{folder / name} is not an earlier export. Name another folder.")
    _write_assets(folder / _ASSETS)
    contents = "\n".join(f"- [{title}]({name})" for name, title in titles.items())
    _write_page(folder / "index.html", "prviz", _markdown(_INTRODUCTION + contents))
    for file, title in tqdm(lessons().items(), unit="lesson", disable=None):
        _write_page(folder / f"{file.stem}.html", title, _lesson(file))
    print(f"Open {(folder / 'index.html').resolve()}")


def _write_assets(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    own = resources.files("prviz.app") / "offline"
    code_colours = HtmlFormatter(style="default").get_token_style_defs(".highlight")
    dark_colours = HtmlFormatter(style="github-dark").get_token_style_defs(".highlight")
    files = {
        "course.js": [assets.board_script(), (own / "course.js").read_text(encoding="utf-8")],
        "course.css": [
            assets.text("board.css"),
            (own / "course.css").read_text(encoding="utf-8"),
            *["@media (prefers-color-scheme: light) {", *code_colours, "}"],
            *["@media (prefers-color-scheme: dark) {", *dark_colours, "}"],
        ],
    }
    for name, parts in files.items():
        (folder / name).write_text("\n".join(parts), encoding="utf-8")
    (folder / "plotly.js").write_bytes(assets.plotly_js())


def _write_page(path: Path, title: str, body: str) -> None:
    path.write_text(_PAGE.format(title=html.escape(title), body=body), encoding="utf-8")


def _lesson(file: Path) -> str:
    notebook = nbformat.read(file, as_version=4)
    notebook.cells.insert(0, nbformat.v4.new_code_cell(_FREEZE))
    quiet = ["--IPKernelApp.log_level=ERROR"]
    NotebookClient(notebook, store_widget_state=False, extra_arguments=quiet).execute()
    parts = []
    for cell in notebook.cells[1:]:
        if cell.cell_type == "markdown":
            parts.append(_markdown(cell.source))
        else:
            parts += [Highlight2HTML()(cell.source, "python"), *map(_output, cell.outputs)]
    return "\n".join(parts)


def _output(output: nbformat.NotebookNode) -> str:
    data = output.get("data", {})
    if figure := data.get("application/vnd.plotly.v1+json"):
        return embed("figure", figure)
    text = output.get("text") or data.get("text/plain", "")
    return data.get("text/html") or f'<pre class="output">{html.escape(text)}</pre>'


class _Renderer(IPythonRenderer):
    """Formulas become MathML, which browsers set without any script or font to fetch."""

    def block_math(self, body: str) -> str:
        return to_mathml(body, display="block")

    def inline_math(self, body: str) -> str:
        return to_mathml(body)


def _markdown(source: str) -> str:
    source = re.sub(r"\]\((\d\d-[\w-]+)\.ipynb\)", r"](\1.html)", source)
    return MarkdownWithMath(_Renderer(escape=False, exclude_anchor_links=True)).render(source)
