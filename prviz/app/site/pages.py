"""The site's pages: the export's, with what makes them live, and the dashboard's."""

import hashlib
import html
import re
import tempfile
import zipfile
from pathlib import Path
from urllib.parse import quote

import nbformat
from jupyterlab.commands import get_app_dir
from nbformat import NotebookNode

from prviz.app import export
from prviz.app.frozen import embed
from prviz.app.rendering import notebook_html
from prviz.app.site import cells
from prviz.app.site.runtime import STATIC, Files, npm_files
from prviz.figures import views
from prviz.live.controller import Controller
from prviz.live.scene import scene_of
from prviz.live.state import State
from prviz.widgets import assets

LITE = "jupyter"

_HEAD = """<!doctype html>
<html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">
<title>{title}</title>
"""
_LESSON = """<link rel="stylesheet" href="{assets}/course.css?{build}">
<script defer src="{assets}/plotly.js?{build}"></script>
<script defer src="{assets}/course.js?{build}"></script>
<script defer src="{assets}/lesson.js?{build}"></script>
<body><nav class="pv-site"><a href="index.html">prviz: all lessons</a>
<a href="dashboard/">Dashboard</a><a href="{editor}">{editor_label}</a></nav>
<main>{body}</main></body></html>
"""
_TO_THE_NOTEBOOK = """<p class="pv-ways"><a href="{editor}">Work on this lesson</a>
It opens as a notebook, and your work is saved in this browser.</p>
"""
_DASHBOARD = """<link rel="stylesheet" href="../{assets}/dashboard.css?{build}">
<script defer src="../{assets}/dashboard.js?{build}"></script>
<script async src="../{assets}/plotly.js?{build}"></script>
<body data-voila="site" class="{kind}"><main></main>
<div class="pv-cover"><header><a href="../index.html">prviz</a></header>
<div class="pv-status"><noscript>The dashboard needs JavaScript.</noscript></div></div>
{data}</body></html>
"""
_ABOUT = """<p>There is nothing to install, since Python runs in your browser. Every figure with a
slider can be made live, and every lesson opens as a notebook, where you can work the exercises.</p>
<p class="pv-ways"><a href="{first}">Start reading</a>
<a href="dashboard/">Open the dashboard</a></p>
"""
_FRONT_FIGURE = 'pv.explore("trajectory", panels=["path", "error"], controls=["step_size"])'
_WIDGET_MODULES = tuple(
    f'define("@jupyter-widgets/{name}"' for name in ("base", "controls", "html-manager")
)
_FROZEN = '<div class="pv-frozen"'


def site_pages(source: Path | None, widget_manager: Path, anywidget: Path) -> Files:
    """Run the lessons, and return every page with the scripts and styles that they share."""
    shared = _shared_files(widget_manager, anywidget)
    build = hashlib.sha256(b"".join(shared.values())).hexdigest()[:12]

    def page(template: str, title: str, **parts: str) -> bytes:
        whole = _HEAD + template
        return whole.format(
            title=html.escape(title), assets=export.ASSETS, build=build, **parts
        ).encode()

    titles = export.lesson_titles(source)
    with tempfile.TemporaryDirectory() as scratch:
        figure, *bodies = export.run_and_render(
            [_front_notebook(Path(scratch)), *titles], _live_html
        )
    about = _ABOUT.format(first=quote(export.page_name(next(iter(titles)))))
    front = export.introduction(source) + about + figure + export.contents(titles)
    files = {f"{export.ASSETS}/{name}": content for name, content in shared.items()}
    files["index.html"] = page(
        _LESSON, "prviz", body=front, editor=f"{LITE}/tree/", editor_label="Notebooks"
    )
    for (file, title), body in zip(titles.items(), bodies, strict=True):
        editor = f"{LITE}/notebooks/?path={quote(file.name)}"
        body += _TO_THE_NOTEBOOK.format(editor=editor)
        files[export.page_name(file)] = page(
            _LESSON, title, body=body, editor=editor, editor_label="Open as a notebook"
        )
    data = _dashboard_data(titles)
    files["dashboard/index.html"] = page(_DASHBOARD, "prviz", kind="", data=data)
    files["embed/index.html"] = page(_DASHBOARD, "prviz", kind="pv-embedded", data=data)
    return files


def _front_notebook(folder: Path) -> Path:
    code = f"import prviz as pv\n{_FRONT_FIGURE}"
    cell = nbformat.v4.new_code_cell(code, metadata={"tags": ["hide-input"]})
    nbformat.write(nbformat.v4.new_notebook(cells=[cell]), folder / "front.ipynb")
    return folder / "front.ipynb"


def _live_html(notebook: list[NotebookNode], folder: Path) -> str:
    """A lesson's body, in which each explorer knows its cell and its place among that cell's."""
    code_cells = [
        cell
        for cell in notebook
        if cell.cell_type == "code" and "raises-exception" not in cell.metadata.get("tags", ())
    ]
    for index, cell in enumerate(code_cells):
        shown = [output.get("data", {}) for output in cell.outputs]
        explorers = [data for data in shown if data.get("text/html", "").startswith(_FROZEN)]
        for place, data in enumerate(explorers):
            data["text/html"] = (
                f'<div data-cell="{index}" data-place="{place}">{data["text/html"]}</div>'
            )
    used = cells.files_used("\n".join(cell.source for cell in code_cells), folder)
    needs = {
        "cells": [cells.describe(cell.source) for cell in code_cells],
        "files": {path: f"../{LITE}/files/{quote(path)}" for path in used},
    }
    return notebook_html(notebook, folder, on_site=True) + embed("page", needs)


def _dashboard_data(titles: dict[Path, str]) -> str:
    """The menu of lessons, and the picture that shows while Python loads."""
    view = next(iter(views().values()))
    controller = Controller(State(view, view.defaults))
    frame = controller.finish()
    menu = {f"../{quote(export.page_name(file))}": title for file, title in titles.items()}
    return embed(
        "page", {"lessons": menu, "view": view.name, "scene": scene_of(controller.state, frame)}
    )


def _shared_files(widget_manager: Path, anywidget: Path) -> Files:
    def joined(*parts: str | bytes) -> bytes:
        return b"\n".join(part.encode() if isinstance(part, str) else part for part in parts)

    own = {path.name: path.read_bytes() for path in STATIC.iterdir()}
    files = export.asset_files()
    files["course.css"] = joined(files["course.css"], own["status.css"], own["lesson.css"])
    files["lesson.js"] = joined(own["live.js"], own["lesson.js"])
    files["dashboard.css"] = joined(
        assets.text("board.css"), own["status.css"], own["dashboard.css"]
    )
    theme = (STATIC.parents[1] / "template" / "theme.js").read_bytes()
    files["dashboard.js"] = joined(
        assets.board_script(), own["live.js"], theme, own["dashboard.js"]
    )
    files["worker.js"] = own["worker.js"]
    for shade in ("light", "dark"):
        path = f"themes/@jupyterlab/theme-{shade}-extension/index.css"
        files[f"api/{path}"] = Path(get_app_dir(), path).read_bytes()

    manager = npm_files(widget_manager)
    files |= {Path(path).name: font for path, font in manager.items() if path.endswith(".woff2")}
    with zipfile.ZipFile(anywidget) as wheel:
        anywidget_script = wheel.read("anywidget/nbextension/index.js")
    modules = re.split(r'^(?=define\(")', manager["dist/libembed-amd.js"].decode(), flags=re.M)
    # Each script calls `define`, which here only lists the module for live.js.
    files["widgets.js"] = joined(
        "window.prvizModules = {};",
        "((define) => {",
        *[module for module in modules if module.startswith(_WIDGET_MODULES)],
        "})((name, ...module) => (prvizModules[name] = module));",
        "((define) => {",
        anywidget_script,
        "})((...module) => (prvizModules.anywidget = module));",
    )
    return files
