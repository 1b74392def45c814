import csv
import io
import itertools
import math
import os
import subprocess
import sys
import types
import warnings

import joblib
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from threadpoolctl import threadpool_info, threadpool_limits

import prviz as pv
from prviz.base.memory import TooLargeError
from prviz.sweeps import FailedTrialsWarning, iterate_sweep, sweep, wilson_interval

GRID = {"shift": [0, 10, 20], "scale": [1.0, 2.0]}


def draw(shift, scale, seed):
    return shift + scale * np.random.default_rng(seed).standard_normal()


def run(fn, grid, trials=4, **options):
    return sweep(fn, grid, trials, progress=False, **options)


def test_each_value_is_replayed_by_its_arguments():
    result = run(draw, GRID)
    assert result.values.shape == (3, 2, 4)
    for index, value in np.ndenumerate(result.values):
        assert draw(**result.arguments(*index)) == value
    assert result.arguments(-1, 0, -1) == result.arguments(2, 0, 3)
    assert result.arguments(2, 0, 3)["shift"] == 20
    with pytest.raises(IndexError):
        result.arguments(3, 0, 0)


def test_seeds_are_distinct_ints_that_survive_a_larger_sweep():
    def seeds(axis, trials, seed):
        return run(
            lambda k, seed: seed * (type(seed) is int), {"k": axis}, trials, seed=seed
        ).values

    small, large, other = seeds([1, 2], 5, 0), seeds([1, 2, 3], 50, 0), seeds([1, 2, 3], 50, 1)
    np.testing.assert_array_equal(small, large[:2, :5])
    assert len(np.unique([large, other])) == 300


def test_a_sweep_with_no_seed_reports_the_one_it_drew():
    first = run(draw, GRID, seed=None)
    np.testing.assert_array_equal(first.values, run(draw, GRID, seed=first.seed).values)


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_neither_workers_nor_blas_threads_change_a_bit(backend):
    def long_product(size, seed):
        a, b = np.random.default_rng(seed).standard_normal((2, size))
        threads = [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]
        return a @ b if max(threads, default=1) == 1 else None

    with threadpool_limits(1):
        expected = run(long_product, {"size": [50_000, 100_000]}).values
    with threadpool_limits(2, "blas"), joblib.parallel_config(backend):
        before = threadpool_info()
        for n_jobs in (1, 2):
            result = run(long_product, {"size": [50_000, 100_000]}, n_jobs=n_jobs)
            np.testing.assert_array_equal(result.values, expected)
        assert threadpool_info() == before


def test_a_dask_cluster_gives_the_same_values_and_never_hangs(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    dask, here = pytest.importorskip("dask"), os.getpid()

    def remote(shift, scale, seed):
        assert distributed.get_worker()
        assert os.getpid() != here
        return shift + scale * np.random.default_rng(seed).standard_normal()

    only_here = types.ModuleType("only_here")
    monkeypatch.setitem(sys.modules, "only_here", only_here)
    exec("def fn(seed): return 1", vars(only_here))
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with (
        # On a busy machine, a worker restarts more slowly than a LocalCluster expects.
        dask.config.set({"distributed.deploy.lost-worker-timeout": "120s"}),
        distributed.LocalCluster(n_workers=2, local_directory=tmp_path, **options) as cluster,
        distributed.Client(cluster),
        joblib.parallel_config(backend="dask"),
    ):
        results = [run(remote, GRID)]
        results += [run(remote, GRID, checkpoint=tmp_path / "dask.jsonl") for _ in range(2)]
        with pytest.raises(ModuleNotFoundError, match="only_here"):
            run(only_here.fn, {})
        with pytest.warns(FailedTrialsWarning, match="1 of 5 trials failed.*crashed"):
            crashed = run(lambda k, seed: os._exit(1) if k == 2 else k, {"k": range(5)}, 1)
    np.testing.assert_array_equal(crashed.values[:, 0], [0, 1, np.nan, 3, 4])
    for result in results:
        np.testing.assert_array_equal(result.values, run(draw, GRID).values)


def test_snapshots_cover_the_grid_in_rounds_and_never_change():
    snapshots = list(iterate_sweep(draw, GRID, trials=3))
    assert [snapshot.finished for snapshot in snapshots] == list(range(19))
    assert all(np.ptp(snapshot.counts) <= 1 for snapshot in snapshots)
    assert np.isnan(snapshots[0].mean).all()
    assert np.isnan(snapshots[0].interval()).all()
    assert "finished=5 of 18" in repr(snapshots[5])
    np.testing.assert_array_equal(snapshots[-1].values, run(draw, GRID, 3).values)


def test_a_large_sweep_yields_less_often_but_ends_complete():
    snapshots = list(iterate_sweep(lambda seed: 1, {}, trials=5003))
    assert len(snapshots) < 3000
    assert snapshots[-1].finished == 5003


def test_an_abandoned_generator_does_no_more_work_and_never_loads_joblib():
    script = """
import sys
from prviz.sweeps import iterate_sweep
calls = []
for result in iterate_sweep(lambda k, seed: calls.append(k) or 1, {"k": range(9)}):
    if result.finished == 3:
        break
print(calls, "joblib" in sys.modules)
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output.strip() == "[0, 1, 2] False"


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_failing_trials_are_recorded_and_reported(n_jobs):
    def fragile(kind, seed):
        if kind == "exit":
            sys.exit(3)
        return 1 / 0 if kind == "raise" else {"fine": True, "nan": math.nan, "text": "1"}[kind]

    kinds = ["fine", "raise", "nan", "text", "exit"]
    with pytest.warns(FailedTrialsWarning, match="8 of 10 trials failed.*ZeroDivisionError"):
        result = run(fragile, {"kind": kinds}, 2, n_jobs=n_jobs)
    assert result.failed.tolist() == [0, 2, 2, 2, 2]
    np.testing.assert_array_equal(result.mean, [1] + [np.nan] * 4)
    assert "in fragile" in result.failures[0].traceback
    assert "failed=8" in repr(result)
    assert "must return one real number" in result.to_csv()


def test_a_trial_that_ends_its_worker_fails_alone():
    def crashing(k, seed):
        return os._exit(1) if k == 2 else k

    with pytest.warns(FailedTrialsWarning, match="1 of 9 trials failed.*crashed"):
        result = run(crashing, {"k": range(9)}, 1, n_jobs=2)
    np.testing.assert_array_equal(result.values[:, 0], [0, 1, np.nan, 3, 4, 5, 6, 7, 8])


def test_the_progress_bar_counts_trials(capsys):
    sweep(draw, GRID, trials=2)
    assert "12/12" in capsys.readouterr().err
    run(draw, GRID)
    assert capsys.readouterr() == ("", "")


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(1, 60), st.floats(0, 1), st.sampled_from([0.8, 0.95]))
def test_wilson_agrees_with_scipy(count, share, level):
    successes = round(share * count)
    expected = stats.binomtest(successes, count).proportion_ci(level, method="wilson")
    np.testing.assert_allclose(wilson_interval(successes, count, level), expected, atol=1e-12)


def test_intervals_suit_the_values():
    coins = run(lambda k, seed: np.int64(seed) % k == 0, {"k": [1, 3]}, 12)
    np.testing.assert_allclose(coins.interval(), wilson_interval(coins.values.sum(axis=1), 12))
    result = run(draw, GRID, 6)
    expected = stats.ttest_1samp(result.values, 0, axis=-1).confidence_interval(0.9)
    np.testing.assert_allclose(result.interval(0.9), expected)
    assert np.isnan(run(draw, GRID, 1).interval()).all()
    assert np.isnan(run(lambda seed: math.inf, {}).interval()).all()


def test_csv_keeps_numbers_exact_and_text_inert(tmp_path):
    result = run(lambda value, seed: -seed / 7, {"value": ["=1+1", "η, small"]}, 2)
    result.to_csv(tmp_path / "trials.csv")
    with (tmp_path / "trials.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["value"] for row in rows] == ["'=1+1"] * 2 + ["η, small"] * 2
    assert [float(row["sweep value"]) for row in rows] == result.values.ravel().tolist()
    assert [-int(row["seed"]) / 7 for row in rows] == result.values.ravel().tolist()
    cells = list(csv.DictReader(io.StringIO(result.to_csv(summary=True))))
    assert [float(cell["low"]) for cell in cells] == result.interval()[0].tolist()
    assert [cell["count"] for cell in cells] == ["2", "2"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"grid": [1, 2]}, "grid must map"),
        ({"grid": {"shift": 1, "scale": [1]}}, "must be a list"),
        ({"grid": {"shift": "ab", "scale": [1]}}, "must be a list"),
        ({"grid": {"shift": [], "scale": [1]}}, "is empty"),
        ({"grid": {"seed": [1]}}, "cannot contain 'seed'"),
        ({"grid": {"shift": [1]}}, "scale"),
        ({"fn": lambda shift, scale: 0}, "seed"),
        ({"trials": 0}, "trials"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"n_jobs": "all"}, "n_jobs"),
        ({"seed": None, "checkpoint": "unused.jsonl"}, "needs a seed"),
    ],
)
def test_bad_requests_name_the_cause(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        sweep(**{"fn": draw, "grid": GRID} | options)


@pytest.mark.parametrize(
    ("axis", "trials"),
    [([1], 10**13), (range(10**9), 1), (range(10**30), 1), (itertools.count(), 1)],
)
def test_a_sweep_too_large_for_memory_is_refused(axis, trials, monkeypatch):
    monkeypatch.setenv("PRVIZ_MEMORY_GB", "0.6")
    with pytest.raises(TooLargeError):
        run(lambda k, seed: 0, {"k": axis}, trials)


@pytest.mark.parametrize("masked", [np.ma.masked, np.ma.array([7], mask=True)])
def test_a_masked_value_is_a_failed_trial(masked):
    with pytest.warns(FailedTrialsWarning, match="4 of 4"):
        assert np.isnan(run(lambda seed: masked, {}).mean)


@pytest.mark.parametrize("call", [pv.sweep, lambda *arguments: list(iterate_sweep(*arguments))])
def test_every_sweep_with_failures_warns_at_the_callers_line(call):
    with warnings.catch_warnings(record=True, action="default") as caught:
        for _ in range(2):
            call(lambda seed: math.nan, {}, 1)
    assert [w.filename for w in caught if w.category is FailedTrialsWarning] == [__file__] * 2


def trials_that_share():
    lazy, rng = pv.Problem.synthetic(50, design="gaussian-lazy", seed=0), np.random.default_rng(0)
    nested = {"arrays": [np.zeros(10**6)]}

    class Decaying:
        step = 1.0

    def decay(x, seed):
        x.step /= 2
        return x.step

    return {
        "lazy": (lambda x, seed: lazy.loss(pv.start(lazy, seed=seed)), 0),
        "rng": (lambda x, seed: rng.random(), 0),
        "nested": (lambda x, seed: np.add(nested["arrays"][0], 1, out=nested["arrays"][0])[0], 0),
        "the grid's x, an array": (lambda x, seed: x.put(seed % 9, 1) or x.sum(), np.zeros(9)),
        "the grid's x, a list": (lambda x, seed: x.pop(), list(range(9))),
        "the grid's x, an object": (decay, Decaying()),
    }


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize("case", trials_that_share())
def test_a_trial_that_changes_what_others_use_is_refused(case, n_jobs):
    fn, x = trials_that_share()[case]
    with pytest.raises(ValueError, match=f"A trial changed {case.split(',')[0]}"):
        run(fn, {"x": [x]}, 1, n_jobs=n_jobs)


def test_caches_counters_and_stored_problems_may_be_shared():
    cache, problem = {}, pv.Problem.coded_diffraction(np.eye(4), masks=8)

    class Counting:
        calls = 0

    def fn(counter, seed):
        counter.calls += 1
        return cache.setdefault(seed, np.ones(1))[0] * (pv.recover(problem).error[-1] < 1e-6)

    assert run(fn, {"counter": [Counting()]}, 2).mean == [1]


def test_a_generator_serves_as_the_seed():
    first, second = (run(draw, GRID, seed=np.random.default_rng(1)) for _ in range(2))
    np.testing.assert_array_equal(first.values, second.values)
