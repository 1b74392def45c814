import contextlib
import json
import linecache
import logging
import math
import os
import runpy
import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
import pytest

from prviz.sweeps import CheckpointError, FailedTrialsWarning, iterate_sweep, sweep

GRID = {"k": [1, 2]}
HERE = Path(__file__).parent


@pytest.fixture
def path(tmp_path):
    return tmp_path / "sweep.jsonl"


def run(fn, path, grid=GRID, trials=3, **options):
    return sweep(fn, grid, trials, checkpoint=path, progress=False, **options)


def resumed(fn, path, grid=GRID, trials=3):
    """The result that the checkpoint alone gives."""
    with contextlib.closing(
        iterate_sweep(fn, grid, trials, checkpoint=path, replays=0)
    ) as snapshots:
        return next(snapshots)


def define(text, folder):
    """Run `text` as a fresh __main__ in a new file, as a restarted notebook does."""
    file = folder / f"cell{len(list(folder.iterdir()))}.py"
    file.write_text(text, encoding="utf-8")
    return runpy.run_path(str(file), run_name="__main__")["fn"]


def seventh(k, seed):
    return k * seed / 7


def test_only_missing_trials_run(path):
    calls = []

    def counted(k, seed):
        calls.append(seed)
        return k * seed / 7

    for trials, total in [(3, 6), (3, 6), (5, 10), (2, 10)]:
        result = run(counted, path, trials=trials, replays=0)
        assert len(calls) == total
        np.testing.assert_array_equal(result.values, run(seventh, None, trials=trials).values)


def test_a_file_cut_at_any_byte_keeps_every_whole_record(path):
    expected = run(seventh, path, trials=2).values
    whole = path.read_bytes()
    header = whole.index(b"\n")
    ends = [i for i in range(header + 1, len(whole) + 1) if whole[i : i + 1] in (b"\n", b"")]
    for cut in [0, 1, header // 2, *range(header - 1, ends[1] + 2), len(whole) - 1]:
        path.write_bytes(whole[:cut])
        assert resumed(seventh, path, trials=2).finished == sum(end <= cut for end in ends)
        run(seventh, path, trials=2, replays=0)
        np.testing.assert_array_equal(resumed(seventh, path, trials=2).values, expected)


KILLED = """
import sys, time
from pathlib import Path
from prviz.sweeps import sweep

def fn(k, seed):
    time.sleep(0.05)
    with Path(sys.argv[0]).with_name("ended").open("a") as file:
        file.write(".")
    return k * seed / 7
"""


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_kills_at_random_moments_lose_no_finished_trial(tmp_path, path, n_jobs):
    trials, ended, script = 10 * n_jobs, tmp_path / "ended", tmp_path / "script.py"
    call = f"sweep(fn, {GRID}, {trials}, 0, {n_jobs}, {str(path)!r}, progress=False, replays=0)"
    script.write_text(KILLED + call, encoding="utf-8")
    fn, rng, kept = define(KILLED, tmp_path), np.random.default_rng(n_jobs), 0
    for _ in range(2):
        ended.write_bytes(b"")
        with psutil.Popen([sys.executable, script], stderr=subprocess.DEVNULL) as child:
            while ended.stat().st_size < 3 * n_jobs:
                assert child.poll() is None
                time.sleep(0.002)
            time.sleep(rng.uniform(0, 0.1))
            workers, returned = child.children(recursive=True), ended.stat().st_size
            child.kill()
            for worker in workers:
                with contextlib.suppress(psutil.NoSuchProcess):
                    worker.kill()
        gained = resumed(fn, path, trials=trials).finished - kept
        assert gained >= returned - n_jobs  # each worker may have been handing one over
        kept += gained
    assert 0 < kept < 2 * trials
    subprocess.run([sys.executable, script], check=True)
    expected = run(seventh, None, trials=trials).values
    np.testing.assert_array_equal(resumed(fn, path, trials=trials).values, expected)


def test_errors_are_retried_and_odd_values_are_kept(path, tmp_path):
    def reading(k, seed):
        return float((tmp_path / "late").read_text()) if k == 0 else k

    grid = {"k": [0, math.nan, -math.inf]}
    with pytest.warns(FailedTrialsWarning, match="2 of 3"):
        run(reading, path, grid, 1)
    assert resumed(reading, path, grid, 1).finished == 2
    (tmp_path / "late").write_text("5")
    with pytest.warns(FailedTrialsWarning, match="1 of 3.*NaN"):
        assert run(reading, path, grid, 1).values[[0, 2], 0].tolist() == [5, -math.inf]


def assert_refused(path, message, fn=seventh, **options):
    before = path.read_bytes()
    with pytest.raises(CheckpointError, match=message):
        run(fn, path, **options)
    assert path.read_bytes() == before


@pytest.mark.parametrize("content", [b"a,b\n1,2\n", b'{"a": 1}', b"[]", b"\x93NUMPY\xff", b"\nx"])
def test_other_files_are_never_overwritten(path, content):
    path.write_bytes(content)
    assert_refused(path, "not a sweep checkpoint")


def test_a_later_format_is_refused(path):
    path.write_text(json.dumps({"format": "prviz sweep checkpoint", "version": 3}))
    assert_refused(path, "version 3")


def test_another_grid_or_seed_is_refused(path):
    run(seventh, path)
    assert_refused(path, "seed=0", seed=1)
    assert_refused(path, r"share_seeds=\[\]", share_seeds="k")
    for axis in ([2, 1], [1, 3], [0, 1, 2], [1], ["1", "2"]):
        assert_refused(path, "the grid has changed", grid={"k": axis})
    assert resumed(seventh, path, {"k": np.arange(1, 3)}).finished == 6


NOTEBOOK = """
import dataclasses, functools
import numpy as np
from scipy import sparse
import prviz as pv

SIZE = 3
UNUSED = 1
WEIGHTS = np.arange(2000.0)
MATRIX = sparse.eye_array(4).tocsr()
OPTIONS = {"names": {"a", "b", "c"}}
SOLVER = pv.GradientDescent(step_size=0.1)

@dataclasses.dataclass
class Scale:
    factor: float = 1.5
    def __call__(self, x):
        return self.factor * x
    @functools.cached_property
    def twice(self):
        return 2 * self.factor

SCALE = Scale(2.5)

@functools.cache
def helper(depth, step=4):
    return step + helper(depth - 1) if depth else len(f"{depth:>{step}}")

def build(offset):
    def trial(k, seed, bonus):
        '''One trial.'''
        total = sum(WEIGHTS[i] for i in range(SIZE)) + MATRIX.sum() + len(OPTIONS["names"])
        return SCALE(total) + SCALE.twice + helper(k) + offset + bonus + SOLVER.step_size + seed % 5
    return trial

fn = functools.partial(build(10), bonus=20)
"""


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("+ offset", "- offset", "code of trial"),
        ("SIZE = 3", "SIZE = 4", "value of SIZE"),
        ("2000.0)", "2000.0); WEIGHTS[1000] = 0", "value of WEIGHTS"),
        ("eye_array(4)", "eye_array(4, k=1)", "value of MATRIX"),
        ('"c"}', '"d"}', "value of OPTIONS"),
        ("step_size=0.1", "step_size=0.2", "value of SOLVER"),
        ("Scale(2.5)", "Scale(3.5)", "value of SCALE"),
        ("self.factor * x", "self.factor + x", "code of __call__"),
        ("2 * self", "3 * self", "code of twice"),
        ("depth - 1", "depth // 2", "code of helper"),
        ("build(10)", "build(11)", "value of offset"),
        ("bonus=20", "bonus=21", "argument bound"),
    ],
)
def test_an_edited_function_is_refused(tmp_path, path, old, new, message):
    run(define(NOTEBOOK, tmp_path), path)
    assert_refused(path, message, define(NOTEBOOK.replace(old, new), tmp_path))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("UNUSED = 1", "UNUSED = 2\n\n\n"),
        ("'''One trial.'''", "# No docstring now.\n"),
        ("range(SIZE))", "range(\n SIZE\n))"),
        ("SIZE = 3", "SIZE = np.int64(3)"),
    ],
)
def test_the_same_function_is_accepted(tmp_path, path, old, new):
    fn = define(NOTEBOOK, tmp_path)
    run(fn, path)
    assert resumed(fn, path).finished == 6  # its caches have filled since
    assert resumed(define(NOTEBOOK.replace(old, new), tmp_path), path).finished == 6


def test_a_version_1_file_from_another_python_release_is_accepted(tmp_path, path):
    shutil.copy(HERE / "version-1" / "notebook.jsonl", path)
    fn = define(NOTEBOOK, tmp_path)
    assert resumed(fn, path).finished == 4
    np.testing.assert_array_equal(run(fn, path).values, run(fn, None).values)


def test_a_file_edited_after_import_does_not_vouch_for_the_old_code(tmp_path, path):
    old = define("def fn(k, seed):\n    return k + seed", tmp_path)
    edited = "def fn(k, seed):\n    return k - seed"
    Path(old.__code__.co_filename).write_text(edited)
    linecache.clearcache()
    run(old, path)
    assert_refused(path, "code of fn", define(edited, tmp_path))


def test_functions_with_no_source_of_their_own_are_told_apart(path):
    plus, minus = (lambda k, seed: k + seed), (lambda k, seed: k - seed)
    run(plus, path)
    assert_refused(path, "code of <lambda>", minus)
    assert_refused(path, "code of <lambda>", eval("lambda k, seed: k * seed"))
    assert resumed(eval("lambda k, seed: k + seed"), path).finished == 6


def test_logging_does_not_make_a_sweep_different(path):
    log = logging.getLogger("trials")

    def noisy(k, seed):
        log.debug("trial %s", seed)
        return k

    run(noisy, path)
    logging.getLogger("trials.later")
    assert resumed(noisy, path).finished == 6


def test_settings_in_the_users_own_module_count(tmp_path, path, monkeypatch):
    (tmp_path / "sweep_settings.py").write_text("size = 1\nother = 1")
    monkeypatch.syspath_prepend(tmp_path)
    fn = define("import sweep_settings as s\nfn = lambda k, seed: s.size", tmp_path)
    settings = sys.modules["sweep_settings"]
    run(fn, path)
    settings.other = 2
    assert resumed(fn, path).finished == 6
    settings.size = 2
    assert_refused(path, "sweep_settings.size", fn)


def test_a_notebook_function_runs_on_workers_and_resumes_in_a_new_kernel(tmp_path, path):
    import nbclient
    import nbformat

    def execute(*cells):
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(c) for c in cells])
        nbclient.execute(notebook, cwd=tmp_path, shutdown_kernel="immediate")
        return notebook.cells[-1].outputs[-1].data["text/plain"]

    # joblib cannot send a notebook's cached functions to workers.
    plain = NOTEBOOK.replace("@functools.cached_property", "@property").replace(
        "@functools.cache", ""
    )
    setup = "from prviz.sweeps import *\n%precision 3\n" + plain
    arguments = f"fn, {GRID}, 3, checkpoint={path.name!r}"
    first = execute(setup, f"sweep({arguments}, n_jobs=2, progress=False).values.tolist()")
    commented = setup.replace("'''One trial.'''", "# A comment.")
    assert execute("1", commented, f"next(iterate_sweep({arguments})).values.tolist()") == first
    assert resumed(define(plain, tmp_path), path).finished == 6


def test_longer_axes_run_only_the_new_cells_and_a_few_replays(path):
    calls = []

    def counted(a, b, seed):
        calls.append((a, b))
        return a * b + seed % 7

    small, large = {"a": [1, 2], "b": [1]}, {"a": [1, 2, 3], "b": [1, 5]}
    run(counted, path, small, 10)
    calls.clear()
    result = run(counted, path, large, 10)
    assert len(calls) == 4 * 10 + 5
    np.testing.assert_array_equal(result.values, run(counted, None, large, 10).values)
    assert resumed(counted, path, small, 10).finished == 20  # a notebook run again from the top
    assert resumed(counted, path, large, 10).finished == 60
    assert_refused(path, "the grid has changed", counted, grid=large | {"a": [1, 2, 4]})


INDIRECT = """
import collections, dataclasses, enum, typing
import numpy as np
from scipy.sparse.linalg import LinearOperator
import indirect_settings

OPERATOR = LinearOperator((1, 1), lambda x: 2 * x, dtype=float)
TABLE = collections.defaultdict(lambda: 6)

@dataclasses.dataclass
class Options:
    sizes: list = dataclasses.field(default_factory=lambda: [3])

class Pair(typing.NamedTuple):
    a: int
    def scaled(self):
        return 4 * self.a

class Kind(enum.Flag):
    A = 1
    B = 8

PAIR = Pair(1)

def size_in(settings):
    return settings.size

def fn(k, seed):
    total = (OPERATOR @ np.ones(1))[0] + Options().sizes[0] + PAIR.scaled() + TABLE.copy()[k]
    return total + size_in(indirect_settings) + (Kind.A | Kind.B).value > 0
"""


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("2 * x", "3 * x"),
        ("[3]", "[4]"),
        ("4 * self", "5 * self"),
        ("lambda: 6", "lambda: 7"),
        ("B = 8", "B = 16"),
        ("PAIR = ", "indirect_settings.size = 2; PAIR = "),
    ],
)
def test_code_reached_through_other_objects_counts_whatever_the_values(
    tmp_path, path, monkeypatch, old, new
):
    (tmp_path / "indirect_settings.py").write_text("size = 1")
    monkeypatch.syspath_prepend(tmp_path)
    sys.modules.pop("indirect_settings", None)
    fn = define(INDIRECT, tmp_path)
    run(fn, path)
    for same in (fn, define(INDIRECT, tmp_path)):
        assert resumed(same, path).finished == 6
    assert_refused(path, "has changed", define(INDIRECT.replace(old, new), tmp_path))


@pytest.mark.parametrize("unit", [1, 1e-30])
def test_replays_catch_what_no_fingerprint_sees(path, monkeypatch, unit):
    def fn(k, seed):
        return {"seconds": time.perf_counter(), "x": unit * float(os.environ["SIZE"]) ** (k == 2)}

    monkeypatch.setenv("SIZE", "3")
    run(fn, path, trials=30)
    assert run(fn, path, trials=30).finished == 60  # though the times differ
    monkeypatch.setenv("SIZE", "4")
    assert_refused(path, "now gives.*replays=0", fn, grid={"k": [1, 2, 3]})
    assert run(fn, path, replays=0)["x"].values.max() == 3 * unit
    monkeypatch.delenv("SIZE")
    assert_refused(path, "now gives KeyError", fn)


def test_replays_allow_for_another_processors_rounding(path, monkeypatch):
    def fn(k, seed):
        return (k - 1) + float(os.environ["ROUNDING"])

    for rounding in ("2e-16", "7e-16"):
        monkeypatch.setenv("ROUNDING", rounding)
        assert run(fn, path).values[0, 0] == 2e-16


@pytest.mark.parametrize("is_new", [True, False])
@pytest.mark.parametrize("other", [3, 4])
def test_two_sweeps_that_claim_a_file_at_once_leave_it_good(path, monkeypatch, other, is_new):
    if not is_new:
        run(seventh, path)
    opening, together, waited = Path.open, threading.Barrier(2, timeout=20), set()

    def open_together(file, mode="r", *options, **keywords):
        if mode == "ab" and threading.get_ident() not in waited:
            waited.add(threading.get_ident())
            together.wait()
        return opening(file, mode, *options, **keywords)

    grids = [{"k": [1, 2, 3]}, {"k": [1, 2, other]}]
    with monkeypatch.context() as patch, ThreadPoolExecutor(2) as pool:
        patch.setattr(Path, "open", open_together)
        first = pool.submit(run, seventh, path, grids[0])
        while not (together.n_waiting or first.done()):  # Python 3.11 cannot parse in two threads
            time.sleep(0.001)
        second = pool.submit(run, seventh, path, grids[1])
        errors = [first.exception(), second.exception()]
    assert sum(isinstance(error, CheckpointError) for error in errors) == (other != 3)
    winner = grids[errors.index(None)]
    np.testing.assert_array_equal(
        run(seventh, path, winner).values, run(seventh, None, winner).values
    )
