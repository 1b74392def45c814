"""Data as people really have it."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, aslinearoperator

import prviz as pv
from prviz.retrieval.starts import STARTS

CLEAN = pv.Problem.synthetic(50, 500, seed=0)
A, Y, X = CLEAN.A, CLEAN.y, CLEAN.x_true
both_ways = pytest.mark.parametrize("method", [partial(pv.solve, seed=0), pv.recover])
every_solver = pytest.mark.parametrize("name", pv.SOLVERS)


def run_of(name, problem, init="optimal-spectral", **options):
    return pv.solve(problem, pv.SOLVERS[name](), init, seed=0, **options)


@both_ways
@pytest.mark.parametrize(
    ("a", "s"), [(500**-0.5, 1), (1, 10), (1000, 1), (1e-12, 1), (1e-12, 1e-12), (1e12, 1e12)]
)
def test_units(method, a, s):
    run = method(pv.Problem(a * A, (a * s) ** 2 * Y, s * X))
    assert run.status == "converged"
    assert run.error[-1] == pytest.approx(method(CLEAN).error[-1], rel=0.01)


@pytest.mark.parametrize("init", STARTS)
def test_starts_follow_the_units(init):
    tiny = pv.start(pv.Problem(1e-12 * A, 1e-48 * Y, 1e-12 * X), init, seed=0)
    np.testing.assert_allclose(1e12 * tiny, pv.start(CLEAN, init, seed=0), atol=1e-6)


@pytest.mark.parametrize("y", [Y[:, None], Y[None], list(Y), pd.Series(Y), Y.astype(complex)])
def test_shapes_of_y(y):
    np.testing.assert_array_equal(pv.Problem(A, y).y, Y, strict=True)


@both_ways
def test_integer_counts(method):
    counts = (2000 * Y).round().astype(np.uint16)
    run = method(pv.Problem(A, counts))
    assert run.status == "noise floor"
    np.testing.assert_array_equal(run.x, method(pv.Problem(A, counts.astype(float))).x)


@every_solver
def test_a_slightly_negative_intensity(name):
    blind = A.copy()
    blind[0] -= (A[0] @ X) * X
    problem = pv.Problem(blind, np.r_[-1e-6, Y[1:]], X)
    assert run_of(name, problem).error[-1] < 1e-4
    for init in STARTS:
        assert np.isfinite(run_of(name, problem, init, max_steps=3).x).all()


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_entries_that_are_not_finite(bad):
    y, matrix = Y.copy(), A.copy()
    y[3] = matrix[3, 4] = bad
    with pytest.raises(ValueError, match=r"y\[3\].*keep ="):
        pv.Problem(A, y)
    with pytest.raises(ValueError, match=r"A\[3, 4\]"):
        pv.Problem(matrix, Y)
    with pytest.raises(ValueError, match=r"A\.data"):
        pv.Problem(sparse.csr_array(matrix), Y)


@pytest.mark.parametrize(
    "wrap", [np.asarray, list, pd.Series, np.atleast_2d, np.ma.masked_invalid, np.vstack]
)
def test_the_advice_on_a_missing_sample_works_when_pasted(wrap):
    session = {"np": np, "A": A, "y": wrap(np.where(np.arange(500) == 3, np.nan, Y))}
    with pytest.raises(ValueError, match=r"y\[3\]") as refusal:
        pv.Problem(A, session["y"])
    exec(str(refusal.value).split("samples: ")[1], session)
    np.testing.assert_array_equal(pv.Problem(session["A"], session["y"]).y, np.delete(Y, 3))


def test_integers_that_would_not_fit_as_floats_are_refused(monkeypatch):
    monkeypatch.setenv("PRVIZ_MEMORY_GB", "0.6")
    with pytest.raises(MemoryError, match=r"A in double precision would need 0\.96 GB"):
        pv.Problem(np.broadcast_to(np.int8(1), (120_000, 1000)), np.ones(120_000))


def test_a_transposed():
    with pytest.raises(ValueError, match=r"\(50, 500\).*\(500,\).*A\.T"):
        pv.Problem(A.T, Y)


@every_solver
@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_amplitudes_passed_as_intensities(name, scale):
    run = run_of(name, pv.Problem(A[:200, :20], scale * abs(A[:200, :20] @ X[:20])), max_steps=300)
    assert run.status not in ("converged", "noise floor")
    assert "from_amplitudes" in run.message
    assert f"{run.residual[-1]:.2g}" in run.message


@every_solver
@pytest.mark.parametrize("stated", [None, 0.05])
def test_noise(name, stated):
    y = pv.Problem.synthetic(50, 500, noise=0.05, seed=0).y
    run = run_of(name, pv.Problem(A, y, X, noise=stated))
    assert run.status == "noise floor"
    assert run.steps < 2000
    assert run.error[-1] < 0.1


AMBIGUOUS = {
    "few rows": A[:30],
    "repeated rows": np.tile(A[:40], (10, 1)),
    "n distinct rows": np.vstack([A[:50] * k for k in (1, -2, 1.5)]),
    "a zero column": A * (np.arange(50) != 7),
    "a repeated column": A[:, [*range(49), 0]],
    "a dependent column": np.column_stack([A[:, :49], A[:, :49].mean(axis=1) * 7]),
}


@both_ways
@pytest.mark.parametrize("wrap", [np.asarray, sparse.csr_array, aslinearoperator])
@pytest.mark.parametrize("kind", AMBIGUOUS)
def test_many_signals_fit(method, wrap, kind):
    matrix = AMBIGUOUS[kind]
    run = method(pv.Problem(wrap(matrix), (matrix @ X) ** 2))
    assert run.status not in ("converged", "noise floor")
    assert run.status == "not unique" or run.residual[-1] > 1e-8


@both_ways
def test_ambiguity_is_reported_under_noise_and_for_a_real_matrix_of_complex_type(method):
    matrix = AMBIGUOUS["a zero column"]
    assert method(pv.Problem(matrix, ((matrix @ X) ** 2).round(2))).status == "not unique"
    run = method(pv.Problem(A.astype(complex), abs(A @ (X + 1j * X[::-1])) ** 2))
    assert run.status == "not unique"


@every_solver
def test_float32_data_reach_their_own_precision(name):
    single = A.astype(np.float32)
    run = run_of(name, pv.Problem(single, (single @ X.astype(np.float32)) ** 2, X, noise=0))
    assert run.status == "noise floor"
    assert "rounding" in run.message
    assert run.error[-1] < 1e-6


@both_ways
def test_an_operator_that_computes_in_float32(method):
    def product(matrix):
        return lambda vector: matrix.astype(np.float32) @ vector.astype(np.float32)

    run = method(pv.Problem(LinearOperator(A.shape, product(A), product(A.T), dtype="f4"), Y, X))
    assert run.status == "noise floor"
    assert run.error[-1] < 1e-5


@every_solver
def test_tol_zero_ends_at_rounding_level(name):
    run = run_of(name, pv.Problem.synthetic(10, 200, seed=0), tol=0, max_steps=400)
    assert run.status == "converged"
    assert run.error[-1] < 1e-13


def test_the_same_seed_gives_an_independent_start():
    for seed in range(10):
        problem = pv.Problem.synthetic(400, 2, seed=seed)
        x = pv.start(problem, seed=seed)
        for other in (problem.x_true, problem.A[0]):
            assert abs(np.corrcoef(x, other)[0, 1]) < 0.25


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (partial(pv.Problem.synthetic, n=0), "n must be a whole number"),
        (partial(pv.Problem.synthetic, n=2.5), "n must be a whole number"),
        (partial(pv.Problem.synthetic, design="Gausian"), "design must be.*mean 'gaussian'"),
        (partial(pv.Problem.synthetic, noise_model="shot"), "noise_model must be"),
        (partial(pv.Problem.synthetic, n=10**6), "GB.*gaussian-lazy"),
        (partial(pv.Problem.coded_diffraction, "cell", masks=10**8), "GB.*fewer masks"),
        (partial(pv.GradientDescent, -1), "step_size must be a positive"),
        (partial(pv.Momentum, np.nan), "step_size must be a positive"),
        (partial(pv.Momentum, momentum=2), "momentum must be"),
        (partial(pv.StochasticGradientDescent, batch_size=0), "batch_size must be"),
        (partial(pv.recover, CLEAN, tol=-1), "tol must be"),
        (partial(pv.recover, pv.Problem(0 * A, Y)), "not all zero"),
        (partial(pv.solve, CLEAN, init="spectrl"), "init must be.*mean 'spectral'"),
    ],
)
def test_bad_arguments_are_named(call, words):
    with pytest.raises(ValueError, match=words):
        call()
