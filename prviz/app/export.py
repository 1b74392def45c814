"""`prviz export`: a course as HTML that needs no Python and no network."""

import asyncio
import html
import os
import tempfile
from collections.abc import Callable
from importlib import resources
from pathlib import Path
from urllib.parse import quote

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError
from nbconvert.filters.markdown_mistune import InvalidNotebook
from pygments.formatters import HtmlFormatter
from tqdm import tqdm

from prviz.app.copies import write_whole
from prviz.app.launching import OUTPUT_TIMEOUT, PageKernel, kill_kernels, prepare_kernels
from prviz.app.rendering import notebook_html
from prviz.base.lessons import DASHBOARD, lessons, title
from prviz.widgets import assets

Renderer = Callable[[list[nbformat.NotebookNode], Path], str]

_MOST_KERNELS = 4  # at once, since each may take a gigabyte
ASSETS = "prviz-assets"
_SIGNATURE = '<meta name="generator" content="prviz">'
_FREEZE = "import prviz.app.frozen; prviz.app.frozen.freeze_explorers()"
_PAGE = f"""<!doctype html>
<html lang="en"><meta charset="utf-8">{_SIGNATURE}
<meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">
<title>{{title}}</title>
<link rel="stylesheet" href="{ASSETS}/course.css">
<script defer src="{ASSETS}/plotly.js"></script><script defer src="{ASSETS}/course.js"></script>
<body><nav><a href="index.html">prviz: all lessons</a></nav>
<main>{{body}}</main></body></html>
"""
_OWN_INTRODUCTION = """<h1>Why a random start works</h1>
<p>A short course on gradient descent for phase retrieval, with online partial least squares as a
companion.</p>"""
_ABOUT_THIS_COPY = """<p>This copy needs no network, and each explorer in it has one precomputed
slider. For the other controls, and to work the exercises, install prviz and open the notebooks
with <code>prviz lab</code>.</p>"""


def export_course(folder: Path, source: Path | None = None) -> None:
    """Run the notebooks in `source`, or else our lessons, and write their pages into `folder`.

    No page is written unless they all run. A notebook named index.ipynb replaces the contents page.
    """
    titles = lesson_titles(source)
    for name in ["index.html", *map(page_name, titles)]:
        if (folder / name).exists() and _SIGNATURE.encode() not in (folder / name).read_bytes():
            raise FileExistsError(f"{folder / name} is not an earlier export. Name another folder.")
    for name, content in asset_files().items():
        write_whole(folder / ASSETS / name, content)
    bodies = run_and_render(list(titles), notebook_html)
    front = introduction(source) + _ABOUT_THIS_COPY + contents(titles)
    _write_page(folder / "index.html", "prviz", front)
    for file, body in zip(titles, bodies, strict=True):
        _write_page(folder / page_name(file), titles[file], body)
    print(f"Open {(folder / 'index.html').resolve()}")


def lesson_titles(source: Path | None) -> dict[Path, str]:
    """Each notebook in `source`, or else each of our lessons, with its title."""
    if source is None:
        return lessons()
    titles = {}
    for file in sorted(source.glob("[!.]*.ipynb")):
        try:
            if file.name != DASHBOARD:
                titles[file] = title(file)
        except (ValueError, KeyError, TypeError):
            raise ValueError(f"{file} is damaged, or is not a notebook.") from None
    if not titles:
        raise FileNotFoundError(f"{source} is not a folder with notebooks in it.")
    return titles


def run_and_render(files: list[Path], to_html: Renderer) -> list[str]:
    """Run the notebooks, several at once, and give each one's cells and folder to `to_html`."""
    prepare_kernels("prviz.app.frozen", "nbformat")  # Plotly needs nbformat to show a figure
    try:
        # ZeroMQ needs this kind of loop on Windows.
        with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
            return runner.run(_render_all(files, to_html))
    finally:
        kill_kernels()


async def _render_all(files: list[Path], to_html: Renderer) -> list[str]:
    queue = asyncio.Semaphore(min(os.cpu_count() or 1, _MOST_KERNELS))

    async def render(file: Path) -> str:
        async with queue:
            try:
                body = to_html(await _run(file), file.parent)
            except (ValueError, InvalidNotebook) as error:
                raise ValueError(f"{file.name}: {error}") from None
        progress.update()
        return body

    with tqdm(total=len(files), unit="lesson", disable=None) as progress:
        return await asyncio.gather(*map(render, files))


async def _run(file: Path) -> list[nbformat.NotebookNode]:
    """The notebook's cells, run afresh in its folder and with this Python."""
    notebook = nbformat.read(file, as_version=4)
    notebook.cells.insert(0, nbformat.v4.new_code_cell(_FREEZE))
    with tempfile.TemporaryDirectory() as scratch:
        kernel = PageKernel(connection_file=str(Path(scratch, "kernel.json")), autorestart=False)
        client = NotebookClient(
            notebook, km=kernel, coalesce_streams=True, iopub_timeout=OUTPUT_TIMEOUT
        )
        await kernel.start_kernel(cwd=str(file.parent.resolve()))
        client.kc = kernel.client()
        try:
            client.kc.start_channels()
            await client.kc.wait_for_ready()
            client.kc.allow_stdin = False
            client.reset_execution_trackers()
            for number, cell in enumerate(notebook.cells):
                await client.async_execute_cell(cell, number)
        except CellExecutionError as error:
            raise ValueError(f"cell {number} raised {error.ename}: {error.evalue}") from None
        except DeadKernelError:
            if asyncio.current_task().cancelling():  # type: ignore[union-attr]
                raise asyncio.CancelledError from None  # which nbclient takes for a dead kernel
            raise ValueError(f"Python died in cell {number}, maybe for lack of memory") from None
        finally:
            client.kc.stop_channels()
            await kernel.shutdown_kernel()
    return notebook.cells[1:]


def page_name(file: Path) -> str:
    return f"{file.stem}.html"


def introduction(source: Path | None) -> str:
    return _OWN_INTRODUCTION if source is None else "<h1>Lessons</h1>"


def contents(titles: dict[Path, str]) -> str:
    items = [
        f'<li><a href="{quote(page_name(file))}">{html.escape(name)}</a></li>'
        for file, name in titles.items()
    ]
    return f'<ul class="contents">{"".join(items)}</ul>'


def asset_files() -> dict[str, bytes]:
    """The scripts, styles and font that pages share, by name."""
    own = resources.files("prviz.app") / "offline"
    code_colours = HtmlFormatter(style="default").get_token_style_defs(".highlight")
    dark_colours = HtmlFormatter(style="github-dark").get_token_style_defs(".highlight")
    texts = {
        "course.js": [assets.board_script(), (own / "course.js").read_text(encoding="utf-8")],
        "course.css": [
            assets.text("board.css"),
            (own / "course.css").read_text(encoding="utf-8"),
            *["@media (prefers-color-scheme: light) {", *code_colours, "}"],
            *["@media (prefers-color-scheme: dark) {", *dark_colours, "}"],
        ],
    }
    files = {name: "\n".join(parts).encode() for name, parts in texts.items()}
    for name in ("latin-modern-math.woff2", "latin-modern-math.txt"):
        files[name] = (own / name).read_bytes()
    return files | {"plotly.js": assets.plotly_js()}


def _write_page(path: Path, heading: str, body: str) -> None:
    write_whole(path, _PAGE.format(title=html.escape(heading), body=body).encode())
