import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.sparse.linalg import LinearOperator

import prviz as pv
from prviz import theory

quick = settings(derandomize=True, deadline=None, max_examples=25)


def problem_and_point(n, m, seed, length=1.0):
    rng = np.random.default_rng(seed)
    A, (x_true, x) = rng.standard_normal((m, n)), rng.standard_normal((2, n)) / np.sqrt(n)
    x_true /= np.linalg.norm(x_true)
    return pv.Problem(A, (A @ x_true * length) ** 2, x_true * length), x * length


@pytest.mark.parametrize("design", ["gaussian", "complex-gaussian"])
def test_the_fluctuation_vanishes_with_many_samples(design):
    problem = pv.Problem.synthetic(3, 300_000, design, seed=0)
    x = pv.start(problem, pv.StartAt(0.4, 0.5), seed=0)
    assert np.linalg.norm(theory.fluctuation(problem, x)) < 0.03
    assert np.linalg.norm(problem.gradient(x)) > 0.3


@quick
@given(n=st.integers(2, 20), seed=st.integers(0, 999), length=st.floats(0.1, 10))
def test_terms_and_region_match_the_brute_force_fluctuation(n, seed, length):
    problem, x = problem_and_point(n, 10 * n, seed, length)
    unit = problem.x_true / length
    r1 = theory.fluctuation(problem, x) @ unit / length**3
    alpha, beta = x @ unit / length, np.linalg.norm(x - (x @ unit) * unit) / length
    region = theory.near_independence_region(problem, x)
    assert theory.fluctuation_terms(problem, x).r1 == pytest.approx(r1, abs=1e-11)
    assert region.signal_fluctuation(alpha, beta) == pytest.approx(r1, abs=1e-9)
    assert region.contains(alpha, beta) == (abs(r1) <= abs(alpha) / 5)


def test_each_term_is_that_of_equation_27():
    A, x = np.random.default_rng(0).standard_normal((30, 4)), np.array([0.3, 0.5, -0.2, 0.1])
    s, w = A[:, 0], A[:, 1:] @ x[1:]
    expected = [
        (1 - 0.09) * 0.3 * (np.mean(s**4) - 3),
        (1 - 0.27) * np.mean(s**3 * w),
        0.9 * (np.mean(w**2 * s**2) - 0.3),
        np.mean(w**3 * s),
    ]
    assert_allclose(theory.fluctuation_terms(pv.Problem(A, s**2, np.eye(4)[0]), x), expected)


@pytest.mark.parametrize("seed", range(4))
def test_the_outline_encloses_exactly_the_region(seed):
    problem, _ = problem_and_point(2, 20, seed)
    region = theory.near_independence_region(problem, problem.x_true)
    xs, ys = region.outline(rays=2000)
    a, b = np.random.default_rng(seed).uniform(-1.5, 1.5, (2, 1000, 1))
    next_xs, next_ys = np.roll(xs, -1), np.roll(ys, -1)
    side = (next_xs - xs) * (b - ys) - (next_ys - ys) * (a - xs)
    crossings = ((ys > b) != (next_ys > b)) & (side * (next_ys - ys) > 0)
    inside = region.contains(a, b).ravel()
    assert inside.sum() > 20
    assert np.count_nonzero(crossings.sum(axis=1) % 2 != inside) <= 2


def test_incoherence_is_small_at_random_and_large_on_a_sample():
    problem, x = problem_and_point(400, 4000, 0)
    level = np.sqrt(2 * np.log(4000))
    assert theory.incoherence(problem, 7 * x) == pytest.approx(level, rel=0.25)
    assert theory.incoherence(problem, problem.A[5]) == pytest.approx(20, rel=0.1)
    across = x - (x @ problem.x_true) * problem.x_true
    expected = theory.incoherence(problem, across)
    assert theory.orthogonal_incoherence(problem, x) == pytest.approx(expected)
    assert np.isnan(theory.orthogonal_incoherence(problem, problem.x_true))
    assert np.isnan(theory.incoherence(problem, 0 * x))


@quick
@given(n=st.integers(1, 120), ratio=st.sampled_from([0.5, 4, 20]), seed=st.integers(0, 999))
def test_curvature_matches_the_dense_hessian(n, ratio, seed):
    problem, x = problem_and_point(n, 1 + int(ratio * n), seed)
    A = problem.A
    values, vectors = np.linalg.eigh(A.T * (3 * (A @ x) ** 2 - problem.y) @ A / problem.m)
    scale = np.abs(values).max()
    for matrix in (A, sparse.csr_array(A)):  # the second always takes Lanczos iteration
        found = theory.curvature(pv.Problem(matrix, problem.y, problem.x_true), x)
        assert_allclose([found.lowest, found.highest], values[[0, -1]], atol=2e-4 * scale)
        if n == 1 or values[1] - values[0] > 0.01 * scale:
            assert found.overlap == pytest.approx(abs(vectors[:, 0] @ problem.x_true), abs=0.01)


def test_curvature_near_the_population_saddle_on_the_lazy_design():
    problem = pv.Problem.synthetic(10, 50_000, "gaussian-lazy", seed=0)
    found = theory.curvature(problem, pv.start(problem, "saddle", seed=0))
    assert_allclose(found, [-2, 2, 1], atol=0.2)


def test_recording_changes_neither_the_run_nor_its_cost():
    problem, x = problem_and_point(20, 200, 0)
    probes = [theory.fluctuation_terms, theory.incoherence, theory.curvature]
    record = {probe.__name__: probe for probe in probes}
    plain, recorded = (pv.solve(problem, init=x, max_steps=5, record=r) for r in ({}, record))
    assert_array_equal(recorded.x, plain.x)
    assert_array_equal(recorded.passes, plain.passes)
    assert recorded.history("fluctuation_terms").shape == (6, 4)
    assert_allclose(recorded.history("curvature")[0], theory.curvature(problem, x))


@pytest.mark.parametrize("probe", [theory.fluctuation_terms, theory.curvature])
def test_unsuitable_problems_are_named(probe):
    with pytest.raises(ValueError, match="needs x_true"):
        probe(pv.Problem(np.eye(3), np.ones(3)), np.ones(3))
    with pytest.raises(ValueError, match="needs real data"):
        probe(pv.Problem.synthetic(3, design="complex-gaussian", seed=0), np.ones(3))


def test_probes_reuse_the_runs_products():
    stored, x = problem_and_point(20, 200, 0)
    calls = []

    def forward(v):
        calls.append(v)
        return stored.A @ v

    operator = LinearOperator(stored.A.shape, forward, stored.A.T.dot, dtype=float)
    problem = pv.Problem(operator, stored.y, stored.x_true)
    record = {"terms": theory.fluctuation_terms, "region": theory.near_independence_region}
    counts = []
    for probes in ({}, {}, record):  # the first run also measures the operator's scale
        calls.clear()
        pv.solve(problem, pv.GradientDescent(0.1), x, max_steps=10, tol=0, record=probes)
        counts.append(len(calls))
    assert counts[2] == counts[1] + 1
