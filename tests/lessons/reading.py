"""The parts of a lesson that the tests read."""

import re

import nbformat

CHECK = re.compile(r'pv\.exercises\.check\("([\w-]+)", \w+\)')
_PYTHON = re.compile(r"```python\n(.*?)```", re.S)


def read(file):
    return nbformat.read(file, as_version=4)


def source(file):
    return "\n".join(cell.source for cell in read(file).cells)


def prose(file):
    """The text without its code, one paragraph a line."""
    text = "\n\n".join(cell.source for cell in read(file).cells if cell.cell_type == "markdown")
    paragraphs = re.split(r"\n\n|\n(?=\d\. |\|)", _PYTHON.sub("", text))
    return "\n".join(" ".join(paragraph.split()) for paragraph in paragraphs)


def is_solution(cell):
    return "solution" in cell.metadata.get("tags", ())


def solution_code(cell):
    return "\n".join(_PYTHON.findall(cell.source))


def exercises(notebook):
    """Each exercise's name, the call that checks it, and its solution's code."""
    for question, answer in zip(notebook.cells, notebook.cells[1:], strict=False):
        if question.cell_type == "code" and (check := CHECK.search(question.source)):
            assert is_solution(answer)
            yield check[1], check[0], solution_code(answer)
