import itertools

import numpy as np
import pytest
from scipy.sparse.linalg import LinearOperator

import prviz as pv


@pytest.fixture
def problem():
    return pv.Problem.synthetic(50, 500, seed=0)


@pytest.mark.parametrize("design", ["gaussian", "rademacher", "complex-gaussian"])
def test_iterates_and_histories_equal_a_plain_loop(design):
    problem = pv.Problem.synthetic(50, 500, design, seed=1)
    A, y, truth, x = problem.A, problem.y, problem.x_true, pv.start(problem, seed=2)
    run = pv.solve(problem, pv.GradientDescent(0.1), x, 200, 0, record={"x": lambda _, x: x})
    for t in range(201):
        z, overlap = A @ x, truth.conj() @ x
        assert np.abs(run.history("x")[t] - x).max() < 1e-11
        assert run.loss[t] == pytest.approx(np.sum((abs(z) ** 2 - y) ** 2) / 2000, abs=1e-11)
        assert abs(run.alpha[t]) == pytest.approx(abs(overlap), abs=1e-11)
        error = np.linalg.norm(x - np.sign(overlap) * truth)
        assert run.error[t] == pytest.approx(error, abs=1e-11)
        x = x - 0.1 * A.conj().T @ ((abs(z) ** 2 - y) * z) / 500


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        ({}, "converged", "residual"),
        ({"max_steps": 5}, "out of steps", "after 5"),
        ({"solver": pv.GradientDescent(0.35)}, "oscillating", "step size"),
        ({"solver": pv.GradientDescent(5)}, "diverged", "step size"),
        ({"init": np.zeros(50)}, "stalled", "stationary point"),
        ({"tol": 0, "max_steps": 1500}, "converged", "1,500 steps"),
    ],
)
def test_statuses(problem, options, status, words):
    run = pv.solve(problem, seed=0, **options)
    assert run.status == status
    assert words in run.message
    assert np.isfinite(run.x).all()
    assert len(run.loss) == len(run.error) == len(run.passes) == run.steps + 1


def test_an_oscillation_reports_its_whole_swing():
    run = pv.solve(pv.Problem.synthetic(100, seed=3), pv.GradientDescent(0.35), seed=3)
    latest = run.residual[-50:]
    assert latest.max() > 2 * latest.min()
    assert f"between {latest.min():.2g} and {latest.max():.2g}" in run.message


def test_only_a_real_cycle_stops_a_solver_without_a_step_size(problem):
    def cycle(problem, x, rng):
        yield from itertools.cycle([x, 2 * x, x[::-1]])

    def wander(problem, x, rng):
        return (rng.standard_normal(50) / 7 for _ in itertools.count())

    run = pv.solve(problem, cycle, seed=0)
    assert run.status == "oscillating"
    assert "step size" not in run.message
    assert pv.solve(problem, wander, max_steps=500, seed=0).steps == 500
    assert pv.solve(pv.Problem.synthetic(100, 300, seed=6), pv.Kaczmarz(), seed=6).error[-1] < 1e-6


def test_a_trap_is_a_stall_and_noise_is_a_floor():
    runs = [pv.solve(pv.Problem.synthetic(50, 125, seed=s), seed=s) for s in range(8)]
    stalls = [run for run in runs if run.status == "stalled"]
    assert stalls
    assert all(run.error[-1] > 0.3 for run in stalls)
    assert all(run.error[-1] < 1e-5 for run in runs if run.status == "converged")
    assert pv.solve(pv.Problem.synthetic(50, noise=0.05, seed=0), seed=0).status == "noise floor"


def test_snapshots_keep_their_own_length(problem):
    runs = list(pv.iterate(problem, max_steps=3, seed=0))
    assert [run.status for run in runs] == ["running"] * 3 + ["out of steps"]
    assert [len(run.loss) for run in runs] == [1, 2, 3, 4]


def test_a_solver_may_update_in_place(problem):
    def in_place(problem, x, rng):
        while True:
            x -= 0.1 * problem.gradient(x)
            yield x

    x0 = pv.start(problem, seed=0)
    kept = x0.copy()
    ours = list(pv.iterate(problem, in_place, x0, 20))
    theirs = list(pv.iterate(problem, pv.GradientDescent(0.1), x0, 20))
    np.testing.assert_array_equal([run.x for run in ours], [run.x for run in theirs])
    np.testing.assert_array_equal(x0, kept)


def test_a_solver_that_ends_early_ends_the_run(problem):
    run = pv.solve(problem, lambda problem, x, rng: iter([x / 2]), seed=0)
    assert (run.status, run.steps) == ("out of steps", 1)


def test_a_solver_cannot_claim_a_false_fit(problem):
    def mistaken(problem, x, rng):
        problem.remember(2 * x, problem.amplitudes)
        yield 2 * x

    assert pv.solve(problem, mistaken, seed=0).residual[-1] > 0.1


@pytest.mark.parametrize(
    ("solver", "words"),
    [
        (pv.GradientDescent, "brackets"),
        (lambda problem, x, rng: x, "yields"),
        (lambda problem, x, rng: iter([x[:, None]]), "shape"),
    ],
)
def test_malformed_solvers_are_explained(problem, solver, words):
    with pytest.raises((TypeError, ValueError), match=words):
        pv.solve(problem, solver)


@pytest.mark.parametrize(
    "solver", [pv.GradientDescent(0.1), pv.Momentum(0.05), pv.TruncatedAmplitudeFlow()]
)
def test_recording_costs_no_second_product(problem, solver):
    products = []

    def counted(matrix):
        return lambda vector: products.append(1) or matrix @ vector

    A = LinearOperator((500, 50), counted(problem.A), counted(problem.A.T), dtype=float)
    counting = pv.Problem(A, problem.y, problem.x_true)
    x0 = pv.start(counting, seed=0)
    products.clear()
    run = pv.solve(counting, solver, x0, 10, 0, record={"f": lambda p, x: p.loss(x)})
    assert len(products) == 21
    np.testing.assert_array_equal(run.passes, np.arange(11))


def test_stopping_never_reads_the_truth(problem):
    known, blind = pv.solve(problem, seed=0), pv.solve(pv.Problem(problem.A, problem.y), seed=0)
    np.testing.assert_array_equal(known.x, blind.x)
    assert "converged" in repr(blind)
    for name in ("alpha", "beta", "error"):
        with pytest.raises(ValueError, match="needs x_true"):
            getattr(blind, name)


def test_histories_do_not_depend_on_when_they_are_read(problem):
    errors = [run.error[-1] for run in pv.iterate(problem, max_steps=450, tol=0, seed=0)]
    run = pv.solve(problem, max_steps=450, tol=0, seed=0)
    run.x[:] = 0
    np.testing.assert_array_equal(run.error, errors)
