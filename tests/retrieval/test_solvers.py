import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse.linalg import aslinearoperator

import prviz as pv
from prviz.retrieval.operators.designs import DESIGNS
from prviz.retrieval.solvers.conjugate import _cubic_roots
from prviz.retrieval.starts import STARTS

every_solver = pytest.mark.parametrize("name", pv.SOLVERS)
both_fields = pytest.mark.parametrize("design", ["gaussian", "complex-gaussian"])
NEED_ROWS = ("kaczmarz", "stochastic")


@every_solver
@pytest.mark.parametrize("design", DESIGNS)
def test_every_solver_start_and_design(name, design):
    problem = pv.Problem.synthetic(12, 240, design, seed=0)
    if design == "gaussian-lazy" and name in NEED_ROWS:
        with pytest.raises(ValueError, match="operator"):
            pv.solve(problem, pv.SOLVERS[name]())
        return
    for init in STARTS:
        run = pv.solve(problem, pv.SOLVERS[name](), init, 400, 1e-6, seed=0)
        assert np.isfinite(run.x).all()
        assert (np.diff(run.passes) >= 0).all()
        assert run.status != "converged" or run.error[-1] < 1e-4
        assert run.status == "converged" or init != "optimal-spectral"


@every_solver
@both_fields
def test_the_signal_is_a_fixed_point_and_zero_gives_no_nan(name, design):
    problem = pv.Problem.synthetic(20, design=design, seed=0)
    run = pv.solve(problem, pv.SOLVERS[name](), problem.x_true, 15, 0, seed=0)
    assert run.error.max() < 1e-13
    assert run.status == "converged"
    run = pv.solve(problem, pv.SOLVERS[name](), np.zeros(20), seed=0)
    if name in ("perturbed", "recover"):
        assert run.status == "converged"
    else:
        assert run.status == "stalled"
        assert "x = 0" in run.message


@every_solver
@settings(max_examples=5, derandomize=True, deadline=None)
@given(st.integers(-12, 12), st.integers(-12, 12), st.floats(0, 6.28), st.booleans())
def test_units_rotation_and_phase_change_nothing(name, a_power, x_power, angle, is_complex):
    plain = pv.Problem.synthetic(10, 150, "complex-gaussian" if is_complex else "gaussian", seed=3)
    Q = np.linalg.qr(plain.A[:10])[0]
    a, s, phase = 10.0**a_power, 10.0**x_power, np.exp(1j * angle) if is_complex else -1
    moved = pv.Problem(a * plain.A @ Q.conj().T, (a * s) ** 2 * plain.y, s * Q @ plain.x_true)
    x0 = pv.start(plain, pv.StartAt(0.7, 0.5), seed=0)
    first = pv.solve(plain, pv.SOLVERS[name](), x0, 6, 0, seed=0)
    second = pv.solve(moved, pv.SOLVERS[name](), phase * s * Q @ x0, 6, 0, seed=0)
    np.testing.assert_allclose(second.error, first.error, atol=1e-9)


@every_solver
@both_fields
@pytest.mark.parametrize("wrap", [sparse.coo_matrix, aslinearoperator])
def test_sparse_matrices_and_operators(name, design, wrap):
    dense = pv.Problem.synthetic(15, 225, design, seed=0)
    A = dense.A * (np.random.default_rng(0).random(dense.A.shape) < 0.7)
    problem = pv.Problem(wrap(A), abs(A @ dense.x_true) ** 2, dense.x_true)
    if wrap is aslinearoperator and name in NEED_ROWS:
        with pytest.raises(ValueError, match="operator"):
            pv.solve(problem, pv.SOLVERS[name]())
    else:
        run = pv.solve(problem, pv.SOLVERS[name](), "optimal-spectral", seed=0)
        assert run.status == "converged"
        assert run.error[-1] < 1e-6


@both_fields
def test_first_steps_follow_the_published_rules(design):
    problem = pv.Problem.synthetic(8, 80, design, seed=0)
    A, y, x = problem.A, problem.y, pv.start(problem, seed=0)
    z, b = A @ x, np.sqrt(y)

    def after(solver, steps=1):
        return pytest.approx(pv.solve(problem, solver, x, steps, 0, seed=0).x, abs=1e-11)

    K = np.mean(abs(y - abs(z) ** 2))
    wirtinger, amplitude = x.copy(), x.copy()
    for a, zi, yi, bi in zip(A, z, y, b, strict=True):
        q = abs(zi) / np.linalg.norm(x) / np.sqrt(np.mean(abs(A) ** 2))
        if 0.3 <= q <= 5 and abs(yi - abs(zi) ** 2) <= 5 * K * q:
            wirtinger -= 0.2 * 2 / 80 * (abs(zi) ** 2 - yi) / zi.conjugate() * a.conj()
        if abs(zi) >= bi / 1.7:
            amplitude -= 0.6 / 80 * (zi - bi * zi / abs(zi)) * a.conj()
    assert wirtinger == after(pv.TruncatedWirtingerFlow(0.2))
    assert amplitude == after(pv.TruncatedAmplitudeFlow(0.6))
    assert np.linalg.lstsq(A, b * z / abs(z))[0] == after(pv.AlternatingMinimisation())
    x1 = x - 0.05 * problem.gradient(x)
    assert x1 == after(pv.StochasticGradientDescent(0.05, batch_size=80))
    assert x1 - 0.05 * problem.gradient(x1) + 0.3 * (x1 - x) == after(pv.Momentum(0.05, 0.3), 2)


@both_fields
def test_the_line_search_is_exact(design):
    problem = pv.Problem.synthetic(8, 80, design, seed=0)
    x = pv.start(problem, seed=0)
    run = pv.solve(problem, pv.ConjugateGradient(), x, 1)
    along = [problem.loss(x - t * problem.gradient(x)) for t in np.linspace(-2, 2, 801)]
    assert run.loss[1] == pytest.approx(problem.loss(run.x))
    assert run.loss[1] <= min(along)


def test_perturbation_leaves_a_saddle_that_holds_gradient_descent():
    rows = np.random.default_rng(0).standard_normal((100, 2))
    A = np.vstack([rows, rows * [-1, 1]])  # mirrored rows keep x₁ = 0 invariant
    problem = pv.Problem(A, A[:, 0] ** 2, [1, 0])
    assert pv.solve(problem, init=[0, 0.5], max_steps=100).error[-1] > 1
    assert pv.solve(problem, pv.PerturbedGradientDescent(), [0, 0.5], 100, seed=0).error[-1] < 0.01


@both_fields
def test_spectral_starts_are_leading_eigenvectors(design):
    problem = pv.Problem.synthetic(30, 240, design, seed=0)
    y = problem.y / problem.y.mean()
    root = np.sqrt(8 if problem.is_complex else 16)
    weights = {"": y, "truncated-": y * (y <= 9), "optimal-": (y - 1) / (y + root - 1)}
    for prefix, w in weights.items():
        expected = np.linalg.eigh(problem.A.conj().T * w @ problem.A)[1][:, -1]
        x = pv.start(problem, f"{prefix}spectral", seed=0)
        assert pv.distance(x / np.linalg.norm(x), expected) < 1e-4


def test_starts_at_a_chosen_point():
    problem = pv.Problem.synthetic(20, seed=0)
    for init, point in [(pv.StartAt(-0.3, 0.8), (-0.3, 0.8)), ("saddle", (0, 3**-0.5))]:
        run = pv.solve(problem, init=init, max_steps=0)
        assert (run.alpha[0], run.beta[0]) == pytest.approx(point)


@pytest.mark.parametrize(
    "roots", [(-2, -1, 1e-13), (-3, 0.5, 4), (1e-12, 1 + 2j, 1 - 2j), (-7, 1j, -1j), (0, 0, 0)]
)
def test_the_line_search_finds_every_real_root_to_full_precision(roots):
    found = _cubic_roots(*np.poly(roots)[1:].real)
    expected = sorted({root for root in roots if not root.imag})
    np.testing.assert_allclose(sorted(found), expected, rtol=1e-12)
