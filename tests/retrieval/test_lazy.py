import pickle
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.sparse.linalg import aslinearoperator, lsqr

import prviz as pv
from prviz.base.memory import TooLargeError
from prviz.retrieval.operators.designs import fastest_gaussian
from prviz.retrieval.operators.lazy import LazyGaussian


def lazy(m, n, seed=0):
    return LazyGaussian(np.random.default_rng(seed), m, n)


def reveal(A):
    return A @ np.eye(A.shape[1])


def descend(problem, steps, step_size=0.1, **options):
    return pv.solve(problem, pv.GradientDescent(step_size), max_steps=steps, tol=0, **options)


def test_a_run_replays_on_the_revealed_matrix():
    problem = pv.Problem.synthetic(300, 3000, "gaussian-lazy", seed=0)
    x0 = pv.start(problem, seed=1)
    run = descend(problem, 200, init=x0)
    assert problem.A.rank < 300  # so neither side was simply revealed in full
    stored = pv.Problem(reveal(problem.A), problem.y, problem.x_true)
    replay = descend(stored, 200, init=x0)
    assert_allclose((stored.A @ problem.x_true) ** 2, problem.y, atol=1e-11)
    assert_allclose(replay.alpha, run.alpha, atol=1e-9)
    assert_allclose(replay.x, run.x, atol=1e-9)


@settings(derandomize=True, deadline=None, max_examples=80)
@given(
    m=st.integers(1, 25),
    n=st.integers(1, 25),
    queries=st.lists(
        st.tuples(st.booleans(), st.integers(0, 6), st.sampled_from([-250, -30, 0, 12, 250])),
        max_size=25,
    ),
)
def test_any_queries_see_one_matrix(m, n, queries):
    A, rng, seen = lazy(m, n), np.random.default_rng(1), []
    for transposed, columns, exponent in queries:
        side = A.T if transposed else A
        x = rng.standard_normal((side.shape[1], columns) if columns else side.shape[1])
        if columns > 2:
            x[:, 2] = x[:, 0] + 1e-7 * x[:, 1]
        seen.append((transposed, x, side @ (x * 10.0**exponent) / 10.0**exponent))
    full = reveal(A)
    for transposed, x, product in seen:
        assert_allclose(product, (full.T if transposed else full) @ x, atol=1e-8)


def test_entries_are_independent_normals_after_adaptive_queries():
    def entries(seed):
        A = lazy(5, 4, seed)
        x = A.T @ (A @ np.ones(4)) ** 3
        A.T @ np.abs(A @ np.column_stack([x, np.sign(x)]))
        return reveal(A).ravel()

    draws = np.array([entries(seed) for seed in range(1500)])
    assert np.abs(draws.T @ draws / 1500 - np.eye(20)).max() < 5 * np.sqrt(2 / 1500)
    assert stats.kstest(draws.ravel(), "norm").pvalue > 1e-3


def test_runs_have_the_law_of_stored_runs():
    def ends(design, seeds):
        runs = (descend(pv.Problem.synthetic(40, 320, design, seed=s), 15, seed=s) for s in seeds)
        return np.array([(abs(run.alpha[-1]), run.beta[-1], run.loss[-1]) for run in runs])

    test = stats.ks_2samp(ends("gaussian", range(300)), ends("gaussian-lazy", range(300, 600)))
    assert test.pvalue.min() > 1e-3


def test_the_same_seed_and_queries_give_the_same_run():
    first, second = (pv.Problem.synthetic(50, 500, "gaussian-lazy", seed=3) for _ in range(2))
    second = pickle.loads(pickle.dumps(second))
    assert_array_equal(descend(first, 20, seed=0).x, descend(second, 20, seed=0).x)


def test_rank_levels_off_however_long_the_run():
    problem = pv.Problem.synthetic(400, 8000, "gaussian-lazy", seed=0)
    run = descend(problem, 800, seed=0)
    assert run.error[-1] < 1e-9
    assert problem.A.rank < 250


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_non_finite_queries_give_nan_and_change_nothing(bad):
    A, twin, x = lazy(30, 10), lazy(30, 10), np.arange(10.0)
    spoiled = np.where(x == 3, bad, x)
    assert np.isnan(A @ spoiled).all()
    assert A.rank == 0
    assert_array_equal(A @ x, twin @ x)
    mixed = A @ np.column_stack([spoiled, x, 0 * x])
    assert np.isnan(mixed[:, 0]).all()
    assert_allclose(mixed[:, 1:], np.outer(twin @ x, [1, 0]), atol=1e-12)


def test_a_diverged_run_leaves_the_matrix_accurate():
    problem = pv.Problem.synthetic(200, 2000, "gaussian-lazy", seed=0)
    assert descend(problem, 50, step_size=5.0, seed=0).status == "diverged"
    run = descend(problem, 150, seed=0)
    replay = descend(pv.Problem(reveal(problem.A), problem.y), 150, init=pv.start(problem, seed=0))
    assert_allclose(run.x, replay.x, atol=1e-8)


def test_a_slow_descent_from_huge_queries_leaves_no_trace():
    A, rng = lazy(400, 300), np.random.default_rng(0)
    for exponent in range(80, -1, -1):
        x = 2.0**exponent * rng.standard_normal(300)
        product = A @ x
    assert_allclose(product, reveal(A) @ x, atol=1e-10)


def test_scipy_accepts_it():
    A, x = lazy(60, 12), np.arange(12.0)
    operator = aslinearoperator(A)
    assert_allclose(lsqr(operator, A @ x, atol=1e-12, btol=1e-12)[0], x, atol=1e-7)
    assert_allclose(operator @ (1j * np.eye(12)), 1j * reveal(A), atol=1e-9)


def test_wrong_shapes_are_named():
    with pytest.raises(ValueError, match=r"\(6, 4\) cannot multiply shape \(6,\)"):
        lazy(6, 4) @ np.ones(6)


def test_growth_past_the_budget_is_refused_and_harmless(monkeypatch):
    monkeypatch.setenv("PRVIZ_MEMORY_GB", "0.15")
    with pytest.raises(TooLargeError):
        lazy(10**7, 10**6)
    A, rng = lazy(100_000, 500), np.random.default_rng(0)
    x = rng.standard_normal(500)
    product = A @ x
    with pytest.raises(TooLargeError, match="lazy"):
        [A @ rng.standard_normal(500) for _ in range(400)]
    assert 8 * 100_500 * A.rank < 0.15e9
    assert_allclose(A @ x, product, atol=1e-9)


def test_growth_copies_nothing():
    A, rng = lazy(5000, 600), np.random.default_rng(0)
    tracemalloc.start()
    for _ in range(300):
        A @ rng.standard_normal(600)
    held, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 1.1 * held < 1.5 * 8 * 5600 * A.rank


def test_small_problems_are_stored_and_large_ones_lazy():
    assert {fastest_gaussian(*size) for size in [(2, 10**6), (100, 1000), (10, 5)]} == {"gaussian"}
    assert fastest_gaussian(1000, 10_000) == fastest_gaussian(100, 10**5) == "gaussian-lazy"
