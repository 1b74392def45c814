"""Each lesson runs unanswered. Then its solutions run, and its numbers are computed again."""

import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import prviz as pv
from prviz.base.lessons import NOTEBOOKS, lessons
from prviz.exercises.feedback import CHECKS
from tests.lessons import reading

ROOT = Path(__file__).parents[2]
RUNNABLE = [file for file in lessons() if "import prviz" in reading.source(file)]
KEEP_EXPLORERS = """
import prviz

_explorers, _explore = [], prviz.explore


def _keep(*arguments, **settings):
    _explorers.append(_explore(*arguments, **settings))
    return _explorers[-1]


prviz.explore = _keep
"""


@pytest.mark.parametrize("file", RUNNABLE, ids=lambda file: file.stem)
def test_lesson(file):
    notebook = reading.read(file)
    exercises = list(reading.exercises(notebook))
    trials = [reading.solution_code(cell) for cell in notebook.cells if reading.is_solution(cell)]
    trials += [f"assert (feedback := {check}), feedback" for _, check, _ in exercises]
    trials.append("assert all(explorer.wait().panels for explorer in _explorers)")
    trials.append(f"from tests.lessons.quoted import verify; verify({str(file)!r}, globals())")
    code = nbformat.v4.new_code_cell
    notebook.cells = [code(KEEP_EXPLORERS), *notebook.cells, *map(code, filter(None, trials))]
    NotebookClient(
        notebook, store_widget_state=False, resources={"metadata": {"path": ROOT}}
    ).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert not [output for output in outputs if output.get("name") == "stderr"]
    assert sum("pv-unanswered" in str(output) for output in outputs) == len(exercises)


def test_the_course_covers_every_explorer_and_check():
    course = "\n".join(map(reading.source, lessons()))
    assert set(re.findall(r'pv\.explore\(\s*"([\w-]+)"', course)) == set(pv.figures.views())
    assert sorted(reading.CHECK.findall(course)) == sorted(CHECKS)


@pytest.mark.parametrize("file", lessons(), ids=lambda file: file.stem)
def test_what_a_lesson_names_exists(file):
    text, views = reading.prose(file), pv.figures.views()
    opened = re.findall(r'pv\.explore\(\s*"([\w-]+)"', reading.source(file))
    presets = {name for view in opened for name in views[view].presets}
    named = re.findall(r"(?:presets?|[Cc]hoose) \*([^*]+)\*(?: and \*([^*]+)\*)?", text)
    assert {name for pair in named for name in pair if name} <= presets
    assert all((NOTEBOOKS / link).is_file() for link in re.findall(r"\]\(([^)]+)\)", text))


def test_the_problem_set_has_a_solution_to_everything():
    cells = reading.read(NOTEBOOKS / "14-problem-set.ipynb").cells
    asked = [i for i, cell in enumerate(cells) if re.search("^### ", cell.source, re.M)]
    assert len(asked) == 10 + 4
    assert all(reading.is_solution(cells[i + 1]) for i in asked)


@pytest.mark.parametrize("file", sorted(NOTEBOOKS.glob("*.ipynb")), ids=lambda file: file.stem)
def test_notebooks_are_stored_bare(file):
    notebook = reading.read(file)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)
    assert "widgets" not in notebook.metadata
    assert all(reading.is_solution(cell) == ("<details>" in cell.source) for cell in notebook.cells)
