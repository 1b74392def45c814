"""No success without evidence, and no advice without a cause. x♮ is never given to the run."""

from functools import partial

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.linalg import aslinearoperator
from scipy.special import i0e, i1e

import prviz as pv
from benchmarks import zoo
from prviz.core.geometry import gaussian_vector
from prviz.retrieval.recover.fitting import Fitter
from prviz.retrieval.recover.message_passing import _confidence
from prviz.retrieval.recover.sensitivity import Sensitivity

SUCCESSES = ("converged", "noise floor")
by_conjugate_gradients = partial(pv.solve, solver=pv.ConjugateGradient(), seed=0)
both_ways = pytest.mark.parametrize("method", [pv.recover, by_conjugate_gradients])
both_fields = pytest.mark.parametrize("is_complex", [False, True])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def measure(rng, A, x=None, noise=0.0):
    x = gaussian_vector(rng, A.shape[1], A.dtype.kind == "c") if x is None else x
    y = np.abs(A @ x) ** 2
    return x, y + noise * y.mean() * rng.standard_normal(len(y))


def error(run, x):
    return pv.distance(run.x, x) / np.linalg.norm(x)


def test_a_part_of_the_zoo():
    noises = [*zoo.NOISES]
    outcomes = [
        zoo.attempt(family, noises[(index + shift) % 5], seed=0)
        for index, family in enumerate(zoo.FAMILIES)
        for shift in ((0, 2, 4) if family in zoo.WELL_POSED else (0,))
    ]
    assert not [each for each in outcomes if each.is_success and each.error > 0.3]
    good = [each for each in outcomes if each.family in zoo.WELL_POSED and each.error < 0.05]
    assert len(good) >= 36
    assert np.mean([each.is_success for each in good]) >= 0.97
    noisy = [each for each in good if each.run.status == "noise floor"]
    assert np.mean([1 / 3 < each.run.uncertainty / each.error < 3 for each in noisy]) >= 0.9


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: sparse.csr_array(zoo.spectrogram(64, 16, 4, 32)),
        lambda rng: sparse.csr_array(zoo.banded(rng, 600, 60, 5)),
        lambda rng: np.repeat(zoo.gaussian(rng, 75, 50), 10, axis=0),
    ],
    ids=["spectrogram", "banded", "repeated"],
)
def test_local_and_repeated_rows_are_recovered(rng, draw):
    A = draw(rng)
    x, y = measure(rng, A)
    run = pv.recover(pv.Problem(A, y))
    assert run.status == "converged"
    assert error(run, x) < 1e-5


AMBIGUOUS = {
    "Fourier": lambda rng: (zoo.fourier(32, 8), None),
    "blocks in a random basis": lambda rng: (zoo.rotated(rng, zoo.two_blocks(rng)), None),
    "signs and a coordinate": lambda rng: (rng.choice([-1.0, 1], (100, 10)), np.eye(10)[3]),
    "real rows of complex type": lambda rng: (zoo.gaussian(rng, 120, 12).astype(complex), None),
}


@both_ways
@pytest.mark.parametrize("noise", [0, 1e-7, 0.01])
@pytest.mark.parametrize("kind", AMBIGUOUS)
def test_a_symmetry_is_no_success_at_any_noise_level(rng, kind, noise, method):
    A, x = AMBIGUOUS[kind](rng)
    assert method(pv.Problem(A, measure(rng, A, x, noise)[1])).status not in SUCCESSES


def test_data_that_do_not_determine_the_signal(rng):
    blurred, low_rank = zoo.blurred(rng, 240, 24, 1e4), rng.random((320, 20)) @ rng.random((20, 32))
    for problem in [
        pv.Problem(blurred, measure(rng, blurred, noise=0.01)[1]),
        pv.Problem(low_rank.round(4), measure(rng, low_rank)[1].round(4)),
        pv.Problem.coded_diffraction("camera", masks=2, size=8, noise=0.02),
        pv.Problem.coded_diffraction("camera", masks=1, size=32, noise=0.02),
    ]:
        run = pv.recover(problem)
        assert run.status == "not unique"
        assert run.uncertainty > 0.2


@both_fields
def test_repeating_rows_adds_no_equations(rng, is_complex):
    def run_with(rows):
        counts = np.r_[100, np.ones(rows - 1, int)]
        A = np.repeat(zoo.gaussian(rng, rows, 6, is_complex), counts, axis=0)
        A *= rng.uniform(0.5, 2, (len(A), 1))
        return pv.recover(pv.Problem(A, measure(rng, A)[1]))

    unknowns = 11 if is_complex else 6
    assert f"with {unknowns} distinct rows" in run_with(unknowns).message
    assert run_with(5 * unknowns).status == "converged"


def test_a_falling_residual_is_no_progress_with_one_mask():
    run = pv.solve(pv.Problem.coded_diffraction("camera", masks=1, size=8), max_steps=10, seed=0)
    assert "says nothing of x" in run.message


def test_a_trap_below_the_stated_noise_is_no_success():
    run = by_conjugate_gradients(pv.Problem.synthetic(100, 200, noise=0.2, seed=0))
    assert run.error[-1] > 0.5
    assert run.status == "stalled"


@both_fields
@pytest.mark.parametrize("count", [1, 30])
@pytest.mark.parametrize("kind", ["hot", "dead", "random"])
def test_bad_samples_are_named_and_do_no_harm(rng, kind, count, is_complex):
    A = zoo.gaussian(rng, 300, 30, is_complex)
    x, y = measure(rng, A)
    bad = np.sort(rng.choice(300, count, replace=False))
    y[bad] = y.mean() * {"hot": 30, "dead": 0, "random": rng.uniform(0, 5, count)}[kind]
    run = pv.recover(pv.Problem(A, y))
    assert run.status == "converged"
    assert error(run, x) < 1e-12
    np.testing.assert_array_equal(run.outliers, bad)
    assert f"y[{bad[0]}]" in run.message


def test_solve_names_the_sample_that_holds_it_back():
    problem = pv.Problem.synthetic(20, seed=0)
    run = by_conjugate_gradients(pv.Problem(problem.A, np.r_[30, problem.y[1:]]))
    assert run.status == "stalled"
    assert "y[0]" in run.message
    assert "amplitudes" not in run.message


@pytest.mark.parametrize("gains", [np.geomspace(0.1, 10, 400), np.r_[1e-4, np.ones(399)]])
def test_additive_noise_on_uneven_rows(rng, gains):
    A = gains[:, None] * zoo.gaussian(rng, 400, 20)
    x, y = measure(rng, A, noise=0.01)
    run, plain = pv.recover(pv.Problem(A, y)), by_conjugate_gradients(pv.Problem(A, y), init=x)
    assert run.status == "noise floor"
    assert error(run, x) < 1.05 * error(plain, x)


def test_advice_fits_the_cause(rng):
    A = zoo.gaussian(rng, 200, 20)
    x, y = measure(rng, A)
    causes = {
        "from_amplitudes": pv.Problem(A, np.sqrt(y)),
        "Problem(A, b)": pv.Problem.from_amplitudes(A, y),
        "complex signal": pv.Problem(A, measure(rng, A, x + 0.3j * x[::-1])[1]),
        "is dark": pv.Problem(A, y + y.mean()),
        "stated size": pv.Problem(A, measure(rng, A, x, 0.1)[1], noise=0.001),
    }
    for cause, problem in causes.items():
        run = pv.recover(problem)
        assert run.status == "stalled"
        assert [words for words in causes if words in run.message] == [cause]


@both_fields
@pytest.mark.parametrize("wrap", [np.asarray, aslinearoperator])
def test_the_error_bar_is_the_linearised_one(rng, wrap, is_complex):
    A = zoo.gaussian(rng, 480, 30, is_complex)
    x, y = measure(rng, A, noise=0.02)
    run = pv.recover(pv.Problem(wrap(A), y))
    J = 2 * (A @ x).conj()[:, None] * A
    sizes = np.linalg.svd(np.hstack([J.real, J.imag]), compute_uv=False)[: 29 + 30 * is_complex]
    expected = 0.02 * y.mean() * np.linalg.norm(1 / sizes) / np.linalg.norm(x)
    assert run.uncertainty == pytest.approx(expected, rel=0.3)
    assert f"{run.uncertainty:.2g}" in run.message
    assert not run.outliers.size


@both_fields
def test_a_certificate_is_found_only_where_the_signal_is_unique(rng, is_complex):
    def is_certified(A):
        x, y = measure(rng, A)
        fitter = Fitter(pv.Problem(A, y))
        problem, fit = fitter.problem, fitter.fit_at(x)
        return Sensitivity(problem, fit, fitter.precondition, problem).has_certificate()

    for _ in range(10):
        assert is_certified(zoo.gaussian(rng, 480, 30, is_complex))
        assert not is_certified(zoo.rotated(rng, zoo.two_blocks(rng, (28, 2), is_complex)))
        assert not is_certified(zoo.gaussian(rng, 480, 29, is_complex) @ rng.random((29, 30)))


@pytest.mark.parametrize("unit", [1e-45, 1e45])
def test_extreme_units(rng, unit):
    A = zoo.gaussian(rng, 100, 10)
    x, y = measure(rng, A, noise=0.01)
    run = pv.recover(pv.Problem(unit * A, y))
    assert run.status == "noise floor"
    assert error(run, x / unit) < 0.01
    with pytest.raises(ValueError, match="Change its units"):
        pv.recover(pv.Problem(unit**2 * A, y))


def test_a_lazy_run_claims_no_more_than_its_matrix_confirms():
    problem = pv.Problem.synthetic(200, design="gaussian-lazy", seed=0)
    run = pv.solve(problem, tol=1e-13, seed=0)
    assert run.status == "noise floor"
    assert pv.Problem(problem.A @ np.eye(200), problem.y).residual(run.x) < 2 * run.residual[-1]


def test_the_confidence_in_a_phase_is_a_ratio_of_bessel_functions():
    k = np.geomspace(1e-3, 1e5, 200)
    np.testing.assert_allclose(1 - _confidence(k / 2, True), 1 - i1e(k) / i0e(k), rtol=5e-3)
