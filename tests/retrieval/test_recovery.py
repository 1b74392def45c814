import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.linalg import aslinearoperator

import prviz as pv

every_form = pytest.mark.parametrize("wrap", [np.asarray, sparse.csr_array, aslinearoperator])


@pytest.mark.parametrize(("design", "m"), [("gaussian", 160), ("complex-gaussian", 260)])
def test_few_samples_suffice(design, m):
    for seed in range(5):
        run = pv.recover(pv.Problem.synthetic(100, m, design, seed=seed))
        assert run.status == "converged"
        assert run.error[-1] < 1e-5


@pytest.mark.parametrize("tol", [1e-5, 1e-13])
@pytest.mark.parametrize("unit", [1e-12, 1, 1e12])
def test_single_precision_products_leave_a_true_residual(tol, unit):
    drawn = pv.Problem.synthetic(250, 2500, seed=0)
    problem = pv.Problem(unit * drawn.A, unit**2 * drawn.y, drawn.x_true)
    run = pv.recover(problem, tol)
    true = np.linalg.norm(problem.misfit(run.x)) / np.linalg.norm(problem.y)
    assert run.status == "converged"
    assert run.residual[-1] == pytest.approx(true, rel=1e-9, abs=0)
    assert true <= tol
    assert run.error[-1] < 10 * tol


@every_form
@pytest.mark.parametrize("design", ["gaussian", "complex-gaussian"])
@pytest.mark.parametrize(("row_decades", "column_decades"), [(4, 0), (0, 6), (4, 4)])
def test_rows_and_columns_in_different_units(wrap, design, row_decades, column_decades):
    drawn, rng = pv.Problem.synthetic(30, 240, design, seed=0), np.random.default_rng(0)
    rows = 10 ** rng.uniform(-row_decades, row_decades, 240)
    columns = 10 ** rng.uniform(-column_decades, column_decades, 30)
    run = pv.recover(pv.Problem(wrap(rows[:, None] * drawn.A * columns), rows**2 * drawn.y))
    assert run.status == "converged"
    assert pv.distance(run.x * columns, drawn.x_true) < 1e-6


def test_a_few_large_rows_cannot_fake_convergence():
    drawn = pv.Problem.synthetic(30, 300, seed=0)
    rows = np.where(np.arange(300) < 3, 1e6, 1)
    problem = pv.Problem(rows[:, None] * drawn.A, rows**2 * drawn.y, drawn.x_true)
    assert pv.recover(problem).error[-1] < 1e-6
    run = pv.solve(problem, seed=0)
    assert run.residual[-1] < 1e-8
    assert run.status not in ("converged", "noise floor")


def test_correlated_columns():
    drawn = pv.Problem.synthetic(40, 400, seed=0)
    A = drawn.A * np.logspace(0, -3, 40) @ np.linalg.qr(drawn.A[:40])[0]
    run = pv.recover(pv.Problem(A, (A @ drawn.x_true) ** 2, drawn.x_true), tol=1e-11)
    assert run.status == "converged"
    assert run.error[-1] < 1e-6


@pytest.mark.parametrize(("model", "bound"), [("gaussian", 1.05), ("poisson", 0.8)])
def test_noisy_fits_match_or_beat_least_squares(model, bound):
    ours, least_squares = [], []
    for seed in range(5):
        problem = pv.Problem.synthetic(50, noise=0.1, seed=seed, noise_model=model)
        run = pv.recover(problem)
        assert run.status == "noise floor"
        ours.append(run.error[-1])
        least_squares.append(pv.solve(problem, init=problem.x_true).error[-1])
    assert np.mean(ours) < bound * np.mean(least_squares)


@pytest.mark.parametrize("n", [1, 2, 3])
@pytest.mark.parametrize("design", ["gaussian", "complex-gaussian"])
def test_tiny_problems(n, design):
    for seed in range(10):
        drawn = pv.Problem.synthetic(n, design=design, seed=seed)
        run = pv.recover(pv.Problem(drawn.A, drawn.y, drawn.x_true))
        assert run.status == "converged"
        assert run.error[-1] < 1e-6


def test_a_part_of_the_rows_that_misleads_costs_only_time():
    drawn = pv.Problem.synthetic(250, 2500, seed=0)
    A = drawn.A.copy()
    A[::2] = A[:200:2][np.arange(1250) % 100]
    run = pv.recover(pv.Problem(A, (A @ drawn.x_true) ** 2, drawn.x_true))
    assert run.error[1] > 0.1
    assert run.status == "converged"
    assert run.error[-1] < 1e-6


def test_a_large_noisy_problem_is_fitted_on_all_its_rows():
    problem = pv.Problem.synthetic(250, 2500, noise=0.05, seed=0)
    run = pv.recover(problem)
    assert run.status == "noise floor"
    assert pv.distance(run.x, pv.solve(problem, init=problem.x_true).x) < 1e-4


def test_single_precision_does_not_disturb_an_exact_start():
    problem = pv.Problem.synthetic(250, 2500, seed=0)
    run = pv.solve(problem, pv.SOLVERS["recover"](), problem.x_true, max_steps=5, tol=0)
    assert run.error.max() < 1e-13
