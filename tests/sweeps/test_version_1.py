"""Checkpoints that prviz 0.1.1 wrote, under Python 3.11."""

import runpy
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from prviz.sweeps import CheckpointError, iterate_sweep, sweep

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
FOLDER = Path(__file__).with_name("version-1")
SWEEPS = runpy.run_path(str(FOLDER / "sweeps.py"), run_name="__main__")["SWEEPS"]
# An Enum and a LinearOperator are described by members that later Pythons and SciPys change.
NEED_THEIR_PYTHON = ("plain", "problems")


def copied(name, folder):
    if name in NEED_THEIR_PYTHON and sys.version_info[:2] != (3, 11):
        pytest.skip("Like prviz 0.1.1, we know this sweep only under the Python that wrote it.")
    return Path(shutil.copy(FOLDER / f"{name}.jsonl", folder))


@pytest.mark.parametrize("name", SWEEPS)
def test_a_file_opens_whole_and_takes_longer_axes(name, tmp_path):
    (fn, grid, additions), path = SWEEPS[name], copied(name, tmp_path)
    whole = next(iterate_sweep(fn, grid, 2, checkpoint=path))
    assert whole.finished == whole.values.size
    assert path.read_bytes() == (FOLDER / path.name).read_bytes()

    longer = grid | {axis: [*grid[axis], value] for axis, value in additions.items()}
    first, *_, last = iterate_sweep(fn, longer, 2, checkpoint=path)
    assert first.finished == whole.finished
    np.testing.assert_allclose(last.values, sweep(fn, longer, 2, progress=False).values, rtol=1e-9)
    for each, finished in ((longer, last.finished), (grid, whole.finished)):
        assert next(iterate_sweep(fn, each, 2, checkpoint=path)).finished == finished


@pytest.mark.parametrize("lines", [1, 2, 4])
def test_a_file_cut_short_in_its_first_round_takes_longer_axes(lines, tmp_path):
    (fn, *_), path = SWEEPS["plain"], copied("plain", tmp_path)
    path.write_text("\n".join(path.read_text().splitlines()[:lines]))
    longer = {"k": [1, 2, 3, 4, 5], "name": ["a", "bb", "c"]}
    assert next(iterate_sweep(fn, longer, 2, checkpoint=path)).finished == lines - 1


@pytest.mark.parametrize("axis", [[1, 2], [0, 1, 2, 3], [1, 2, 4, 3]])
def test_other_changes_to_its_grid_are_refused(axis, tmp_path):
    (fn, grid, _), path = SWEEPS["plain"], copied("plain", tmp_path)
    with pytest.raises(CheckpointError, match="the grid has changed"):
        sweep(fn, grid | {"k": axis}, 2, checkpoint=path)


def test_a_header_written_twice_opens_unless_two_sweeps_wrote_it(tmp_path):
    (fn, grid, _), path = SWEEPS["plain"], copied("plain", tmp_path)
    header, records = path.read_text().split("\n", 1)
    path.write_text(f"{header}{header}\n{records}")
    assert next(iterate_sweep(fn, grid, 2, checkpoint=path)).finished == 12
    other = header.replace('"seed": 0', '"seed": 1')
    path.write_text(f"{header}{other}\n{records}")
    with pytest.raises(CheckpointError, match="damaged"):
        sweep(fn, grid, 2, checkpoint=path)


def test_only_prvizs_own_changes_excuse_other_values(tmp_path):
    def with_other_values(name):
        path = copied(name, tmp_path)
        header, *records = path.read_text().splitlines()
        path.write_text("\n".join([header, *(f"{r.rsplit(',', 1)[0]}, 99.0]" for r in records)]))
        return sweep(*SWEEPS[name][:2], 2, checkpoint=path, progress=False)

    with pytest.raises(CheckpointError, match=r"gave 99\.0, and now gives"):
        with_other_values("plain")
    with pytest.warns(UserWarning, match="earlier prviz"):
        assert (with_other_values("solvers").values == 99).all()
