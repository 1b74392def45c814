"""What a lesson needs in order to run in a browser: which cells, and which files."""

import ast
import re
from pathlib import Path
from typing import TypedDict

import nbformat

_USUAL_IMPORTS = {"import numpy as np", "import prviz as pv"}


class Cell(TypedDict):
    """A code cell, for lesson.js."""

    code: str
    standsAlone: bool  # it only opens explorers, and needs no other cell
    imports: str | None  # all that later cells need of it, or None if they may need all of it


def describe(code: str) -> Cell:
    try:
        statements = ast.parse(code).body
    except SyntaxError:  # it has one of IPython's magics
        return Cell(code=code, standsAlone=False, imports=None)
    imports = [each for each in statements if ast.unparse(each) in _USUAL_IMPORTS]
    calls = [_call_of_prviz(each) for each in statements if each not in imports]
    only_shows = all(call.startswith(("pv.explore(", "pv.figures.")) for call in calls)
    return Cell(
        code=code,
        standsAlone=all(call.startswith("pv.explore(") for call in calls),
        imports="\n".join(map(ast.unparse, imports)) if only_shows else None,
    )


def _call_of_prviz(statement: ast.stmt) -> str:
    """The statement's text if it is an expression that names nothing but `pv`, and else ""."""
    names = {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
    return ast.unparse(statement) if isinstance(statement, ast.Expr) and names == {"pv"} else ""


def files_used(text: str, folder: Path) -> list[str]:
    """The files in and below `folder` that `text` names or imports, and those that its modules do.

    Only these are published, since a lecturer's folder may also hold marks or an exam.
    """
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    unused = {path for path in paths if path.suffix != ".ipynb" and not _is_hidden(path)}
    used: list[Path] = []
    texts = [text]
    while texts:
        naming = texts.pop()
        found = [path for path in unused if re.search(_mention(path), naming, re.MULTILINE)]
        unused.difference_update(found)
        used += found
        texts += [(folder / path).read_text("utf-8") for path in found if path.suffix == ".py"]
    return sorted(path.as_posix() for path in used)


def text_of(notebook: Path) -> str:
    cells = nbformat.read(notebook, as_version=4).cells
    return "\n".join(cell.source for cell in cells)


def _is_hidden(path: Path) -> bool:
    return any(part.startswith(".") or part == "__pycache__" for part in path.parts)


def _mention(path: Path) -> str:
    """A pattern for the path in quotes or in a link, or for an import of its module or package."""
    named = rf"""(["']|\]\()(\./)?{re.escape(path.as_posix())}["') ]"""
    if path.suffix != ".py":
        return named
    module = re.escape(path.parts[0].removesuffix(".py"))
    return rf"{named}|^\s*(from +|import +([\w. ]+, *)*){module}\b"
