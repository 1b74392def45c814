"""Each lesson runs unanswered; then its solutions, typical mistakes and numbers are tried."""

import re

import nbformat
import pytest
from nbclient import NotebookClient

import prviz as pv
from prviz.base.lessons import NOTEBOOKS, lessons
from prviz.exercises.feedback import CHECKS

# For each exercise: an edit that spoils the solution, and part of the hint that it should earn.
MISTAKES = {
    "gradient": (" / len(y)", "", "m times too large"),
    "descend": ("range(steps)", "range(1, steps)", "one step too few"),
    "components": ("x - alpha * x_true", "x - x_true", "Subtract α·x♮"),
    "population-loss": (" / 4", "", "4 times too large"),
    "saddle": ("np.sqrt", "", "That is β²"),
    "hessian": ("3 * ", "", "3z² − y"),
    "state-evolution": ("(3 - 3 * r2)", "(1 - 3 * r2)", "also gains"),
    "escape-rate": ("2 *", "3 *", "at the origin"),
    "step-limit": ("1 / 3", "1 / 6", "as far as −1"),
    "stage-one": ("np.abs(alpha)", "alpha", "use |α|"),
    "log-law": ("np.log", "np.log10", "natural logarithm"),
    "steps-per-digit": ("np.log(0.1)", "-1", "divides the error by e"),
    "leave-one-out": ("m = len(y)", "m = len(y) - 1", "m − 1"),
    "random-signs": ("np.abs(A[:, 0])", "A[:, 0]", "old sign"),
    "incoherence": ("np.abs", "", "modulus"),
    "rescale": ("y / np.mean(y)", "y / np.mean(A**2)", "scale y too"),
    "heavy-ball": ("0.5 * velocity", "0", "plain descent"),
    "spectral-start": ("[:, -1]", "[:, 0]", "lowest eigenvector"),
    "trial": ("seed=seed", "seed=0", "Is the seed used"),
    "threshold": ("return ", "return ratios[i]  # ", "first grid point"),
    "global-phase": ("vdot(x, x_true)", "vdot(x_true, x)", "wrong way"),
    "online-step": ("(x @ u)", "(x @ (new_u / np.linalg.norm(new_u)))", "old u"),
    "traverse": ("np.log(9)", "np.log(3)", "That is half"),
    "noise-floor": ("-2 * drift", "-drift", "twice too large"),
}
# A phrase of the prose, and a condition on the notebook's variables that bears it out.
NUMBERS = {
    "first 31 steps": "pv.theory.stage_times(run.alpha, run.beta).t_gamma == 31",
    "ten times less costs only 13": (
        "np.diff([pv.theory.stage_times(*vars(pv.theory.state_evolution(a, 1)).values()).t_gamma"
        " for a in (0.1, 0.01)]) == 13"
    ),
    "This is the same run": "run.message == pv.explore('trajectory').wait().message",
    "6 samples has a pair": "'leave 2 false' in pv.explore('landscape', m=6).wait().message",
    "$m = 100$, none has a trap": "trapped[100] == 0 < trapped[3]",
    "needs 19 steps": "lengths[100] == 19",
    "25 more steps: 44 in place of 19": "lengths[10**6] == 44 == lengths[100] + 25",
    "at size 1 they cancel it": (
        "np.allclose((s := pv.theory.perturbed_state_evolution(0.1, 1, 1, kind='adverse')).alpha,"
        " 0.1 * s.beta)"
    ),
    "it grows faster": "np.diff(medians[10])[1] > 1.5 * np.diff(medians[20])[1]",
    "about 2.7": "abs(np.polyfit(np.log(sizes), times, 1)[0] - 2.7) < 0.05",
    "10 steps for the population and 45": (
        "[round(steps_per_digit(factor)) for factor in (0.8, 0.95)] == [10, 45]"
    ),
    "about 4, and the row about 10": (
        "abs(incoherence(problem.A, x0) - 4) < 0.5"
        " and abs(incoherence(problem.A, problem.A[0]) - 10) < 1"
    ),
    "most samples matter far less": "np.median(peaks) < peaks.max() / 10",
    "up to 11 percentage points": "round(100 * np.sqrt(0.25 / result.values.shape[-1])) == 11",
    "most runs at $m = 1.5n$": "result.mean[1, 1] > 0.5",
    "lies between 4 and 6": "4 < threshold(grid['ratio'], result.mean[:, 0]) < 6",
    "5,493 steps": "round(predicted.traverse) == round(traverse_steps(2e-4, 2)) == 5493",
    "726 handwritten": "len(pv.pls.digit_halves()[0]) == 726",
    "accurate at the steps used": "abs(np.median(runs.traverse) / predicted.traverse - 1) < 0.05",
}
CHECK = re.compile(r'pv\.exercises\.check\("([\w-]+)", \w+\)')


def read(file):
    return nbformat.read(file, as_version=4)


def source(file):
    return "\n".join(cell.source for cell in read(file).cells)


def exercises(notebook):
    for question, answer in zip(notebook.cells, notebook.cells[1:], strict=False):
        if check := CHECK.search(question.source):
            assert answer.metadata.tags == ["solution"]
            yield check[1], check[0], re.search(r"```python\n(.*?)```", answer.source, re.S)[1]


@pytest.mark.parametrize("file", lessons(), ids=lambda file: file.stem)
def test_lesson(file):
    notebook = read(file)
    written, found = len(notebook.cells), list(exercises(notebook))
    assert len(found) >= 3
    trials = []
    for name, check, solution in found:
        old, new, hint = MISTAKES[name]
        assert old in solution
        trials.append(f"{solution.replace(old, new)}\nassert {hint!r} in (f := {check}).message, f")
        trials.append(f"{solution}\nassert (f := {check}), f")
    trials += [f"assert {holds}" for phrase, holds in NUMBERS.items() if phrase in source(file)]
    notebook.cells += map(nbformat.v4.new_code_cell, trials)
    NotebookClient(notebook, store_widget_state=False).execute()
    outputs = [output for cell in notebook.cells[:written] for output in cell.get("outputs", ())]
    assert not [output for output in outputs if output.get("name") == "stderr"]
    assert sum("Not answered yet" in str(output) for output in outputs) == len(found)


def test_the_course_covers_every_explorer_check_and_number():
    course = "\n".join(map(source, lessons()))
    assert set(re.findall(r'pv\.explore\(\s*"([\w-]+)"', course)) == set(pv.figures.views())
    assert set(CHECK.findall(course)) == set(CHECKS) == set(MISTAKES)
    assert [phrase for phrase in NUMBERS if phrase not in course] == []
    presets = {name for view in pv.figures.views().values() for name in view.presets}
    named = re.findall(r"(?:presets?|Choose)\s+\*([^*]+)\*", course)
    assert {" ".join(name.split()) for name in named} <= presets


@pytest.mark.parametrize("file", sorted(NOTEBOOKS.glob("*.ipynb")), ids=lambda file: file.stem)
def test_notebooks_are_stored_bare(file):
    notebook = read(file)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)
    assert "widgets" not in notebook.metadata


def test_a_check_reports_instead_of_raising():
    assert "ZeroDivisionError" in pv.exercises.check("gradient", lambda A, y, x: 1 / 0).message
    assert "return statement" in pv.exercises.check("gradient", lambda A, y, x: None).message
    assert "shape (40,)" in pv.exercises.check("gradient", lambda A, y, x: y).message
    assert "&lt;b&gt;" in pv.exercises.check("gradient", lambda *_: {}["<b>"])._repr_html_()
