"""A notebook that has been run, as the HTML of a page with no kernel."""

import html
import re
from pathlib import Path
from typing import Any

from math_core import LatexError
from nbconvert.filters.ansi import strip_ansi
from nbconvert.filters.highlight import Highlight2HTML
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from nbformat import NotebookNode

from prviz.app.formulas import formula
from prviz.app.frozen import embed

# As classes in a sentence, course.css hides the same two names.
_NOT_ON_THIS_PAGE = {"needs-editor", "needs-controls"}
# A browser would otherwise start a line with the full stop that follows a formula.
_FORMULA_WITH_PUNCTUATION = re.compile(r"\(?<math>(?:(?!</math>).)*</math>[.,;:?)]+")
_LOCAL_NOTEBOOK = re.compile(r"(?:\./)?([^/:#?]+)\.ipynb([#?].*)?")


def notebook_html(cells: list[NotebookNode], folder: Path, on_site: bool = False) -> str:
    """The cells' text, code and outputs. Pictures are read from `folder` and embedded.

    A page `on_site` can have all of its figures' controls, and has the dashboard beside it.
    """
    left_out = {"needs-editor"} if on_site else _NOT_ON_THIS_PAGE
    parts = []
    for cell in cells:
        tags = set(cell.metadata.get("tags", ()))
        if tags & left_out or not cell.source.strip():
            continue
        if cell.cell_type == "markdown":
            parts.append(markdown_html(cell.source, folder, cell.get("attachments"), on_site))
        elif cell.cell_type == "code":
            if "hide-input" not in tags:
                parts.append(Highlight2HTML()(cell.source, "python"))
            parts += [_output_html(output, folder) for output in cell.outputs]
    return "\n".join(parts)


def markdown_html(source: str, folder: Path, attachments: Any = None, on_site: bool = False) -> str:
    renderer = _Renderer(
        escape=False,
        embed_images=True,
        path=str(folder),
        attachments=attachments,
    )
    renderer.has_dashboard = on_site
    text = MarkdownWithMath(renderer).render(source)
    return _FORMULA_WITH_PUNCTUATION.sub(r'<span class="unbroken">\g<0></span>', text)


def _output_html(output: NotebookNode, folder: Path) -> str:
    """The richest form of an output that needs no kernel."""
    data = output.get("data", {})
    if "application/vnd.plotly.v1+json" in data:
        return embed("figure", data["application/vnd.plotly.v1+json"])
    if "pv-unanswered" in data.get("text/html", ""):
        return ""
    if "text/html" in data:
        return f'<div class="output">{data["text/html"]}</div>'
    if "image/svg+xml" in data:
        return f'<div class="output picture">{data["image/svg+xml"]}</div>'
    for kind in ("image/png", "image/jpeg"):
        if kind in data:
            return f'<p><img alt="A figure" src="data:{kind};base64,{data[kind]}"></p>'
    for kind in ("text/markdown", "text/latex"):
        if kind in data:
            return markdown_html(data[kind], folder)
    if "application/vnd.jupyter.widget-view+json" in data:
        return "<p><em>The notebook has a control here, which needs Python.</em></p>"
    if output.output_type == "error":
        text = f"{output.ename}: {output.evalue}"
    else:
        text = output.get("text") or data.get("text/plain", "")
    return f'<pre class="output">{html.escape(strip_ansi(text))}</pre>'


class _Renderer(IPythonRenderer):
    """Sets formulas, and points links to other notebooks at their pages."""

    has_dashboard = False

    def block_math(self, body: str) -> str:
        return _formula(body, display=True)

    def inline_math(self, body: str) -> str:
        return _formula(body, display=False)

    def latex_environment(self, name: str, body: str) -> str:
        return _formula(rf"\begin{{{name}}}{body}\end{{{name}}}", display=True)

    def link(self, text: str, url: str, title: str | None = None) -> str:
        notebook = _LOCAL_NOTEBOOK.fullmatch(url)
        if notebook and notebook[1] == "dashboard":
            address = f"dashboard/{notebook[2] or ''}"
            return super().link(text, address, title) if self.has_dashboard else text
        return super().link(
            text, f"{notebook[1]}.html{notebook[2] or ''}" if notebook else url, title
        )

    def _html_embed_images(self, html: str) -> str:
        """Only where there are any: nbconvert would close a lone <span> or <details> at once."""
        return re.sub(
            r"<img\b[^>]*>", lambda tag: IPythonRenderer._html_embed_images(self, tag[0]), html
        )


def _formula(latex: str, display: bool) -> str:
    try:
        return formula(latex, display)
    except LatexError as error:
        raise ValueError(f"cannot set the formula ${latex.strip()}$ ({error})") from None
