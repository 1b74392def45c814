import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.sparse.linalg import aslinearoperator

import prviz as pv
from prviz import theory
from prviz.base.memory import TooLargeError
from prviz.base.randomness import stream


def setting(n=12, m=150, design="gaussian", seed=0):
    problem = pv.Problem.synthetic(n, m, design, seed=seed)
    return problem, pv.start(problem, seed=seed)


def literal_descent(A, y, x, m, steps=25):
    path = [x]
    for _ in range(steps):
        path.append(x := x - 0.04 * A.T @ (((A @ x) ** 2 - y) * (A @ x)) / m)
    return np.array(path)


@pytest.mark.parametrize("sphere_start", [False, True])
def test_the_batch_is_algorithms_one_to_three_in_any_basis(sphere_start):
    rng, m = np.random.default_rng(0), 80
    A, u = rng.standard_normal((m, 6)), rng.standard_normal(6)
    y, u = (1.3 * A[:, 0]) ** 2, u / np.linalg.norm(u)
    signed = np.c_[stream(4, "random signs").choice([-1.0, 1.0], m) * abs(A[:, 0]), A[:, 1:]]
    x0 = np.sqrt(y.mean()) * u
    x, x_signed = (literal_descent(design, y, x0, m) for design in (A, signed))
    turn = np.linalg.qr(rng.standard_normal((6, 6)))[0]
    problem = pv.Problem(A @ turn.T, y, 1.3 * turn[:, 0])
    gaps = theory.auxiliary_sequences(
        problem, turn @ x0, [7, 0], 0.04, 25, seed=4, sphere_start=sphere_start
    )
    assert_allclose(gaps.alpha, x[:, 0] / 1.3)
    assert_allclose(gaps.beta, np.linalg.norm(x[:, 1:], axis=1) / 1.3)
    assert_allclose(gaps.random_sign, np.linalg.norm(x - x_signed, axis=1), atol=1e-12)
    for column, left_out in enumerate([7, 0]):
        kept = np.arange(m) != left_out
        first = np.sqrt(y[kept].sum() / m) * u if sphere_start else x0
        loo, both = (literal_descent(design[kept], y[kept], first, m) for design in (A, signed))
        for found, difference in [
            (gaps.leave_one_out, x - loo),
            (gaps.leave_one_out_signal, (x - loo)[:, :1]),
            (gaps.combined, x - x_signed - loo + both),
        ]:
            assert_allclose(found[:, column], np.linalg.norm(difference, axis=1), atol=1e-12)


@pytest.mark.parametrize("wrap", [np.asarray, sparse.csr_array, aslinearoperator])
def test_lazy_stored_sparse_and_operator_designs_agree(wrap):
    problem, x0 = setting(150, 1500, "gaussian-lazy")
    lazy = theory.auxiliary_sequences(problem, x0, [3], 0.1, 20, seed=0)
    other = pv.Problem(wrap(problem.A @ np.eye(150)), problem.y, problem.x_true)
    for name, values in theory.auxiliary_sequences(other, x0, [3], 0.1, 20, seed=0).maxima.items():
        assert_allclose(lazy.maxima[name], values, atol=1e-8)


def test_small_problems_leave_out_every_sample_and_large_ones_say_that_they_do_not():
    gaps = theory.auxiliary_sequences(*setting(), steps=5, seed=0)
    assert not gaps.is_sample
    assert gaps.combined.shape == (6, 150)
    assert_array_equal(gaps.maxima["40a"], gaps.leave_one_out.max(axis=1))
    assert_array_equal(gaps.maxima["40b"], gaps.leave_one_out_signal.max(axis=1))
    assert_array_equal(gaps.maxima["40d"], gaps.combined.max(axis=1))
    large = theory.auxiliary_sequences(*setting(100, 1000), steps=1, seed=0)
    assert large.is_sample
    assert "8 of 1000" in repr(large)


def test_the_influential_sample_holds_the_largest_early_gap():
    problem, x0 = setting(30, 300)
    first_step = theory.auxiliary_sequences(problem, x0, steps=1, seed=0).leave_one_out[1]
    assert first_step.argmax() in theory.influential_samples(problem, x0)


def test_the_random_sign_gap_tends_to_zero_or_two():
    endings = set()
    for seed in range(16):
        gaps = theory.auxiliary_sequences(*setting(20, 600, seed=seed), [0], 0.1, 250, seed)
        assert gaps.random_sign[-1] == pytest.approx(2 * gaps.opposite_sign, abs=1e-3)
        endings.add(gaps.opposite_sign)
    assert endings == {False, True}


def test_snapshots_keep_their_own_length():
    snapshots = list(theory.iterate_auxiliary(*setting(), [1], steps=3, seed=0))
    assert [len(gaps.maxima["40c"]) for gaps in snapshots] == [1, 2, 3, 4]


def test_divergence_ends_the_histories():
    gaps = theory.auxiliary_sequences(*setting(), [0], step_size=5, seed=0)
    assert gaps.diverged
    assert len(gaps.alpha) == gaps.steps + 1 < 20
    assert np.isfinite(gaps.combined).all()


@pytest.mark.parametrize("leave_out", [[150], [-1], [0.5], [], [True]])
def test_bad_indices_are_refused(leave_out):
    with pytest.raises(ValueError, match="leave_out"):
        theory.auxiliary_sequences(*setting(), leave_out)


def test_a_batch_past_the_budget_is_refused(monkeypatch):
    monkeypatch.setenv("PRVIZ_MEMORY_GB", "0.1")
    with pytest.raises(TooLargeError, match="fewer samples"):
        theory.auxiliary_sequences(*setting(2, 5000), range(5000))


def test_blocks_of_a_stored_matrix_give_what_one_product_gives():
    stored = pv.Problem.synthetic(100, 6000, seed=0)
    whole = pv.Problem(aslinearoperator(stored.A), stored.y, stored.x_true)
    settings = pv.start(stored, seed=0), [0, 2499, 2500, 5999], 0.1, 5, 0
    *earlier, blocked = theory.iterate_auxiliary(stored, *settings, pauses=True)
    assert earlier.count(None) == 3 * 5
    np.testing.assert_allclose(
        blocked.combined, theory.auxiliary_sequences(whole, *settings).combined, atol=1e-13
    )
