import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, aslinearoperator

import prviz as pv
from prviz.base.randomness import stream
from prviz.core.geometry import gaussian_vector
from prviz.retrieval.operators.designs import DESIGNS


def sparse_rows(rng, m, n):
    return sparse.csr_array(rng.standard_normal((m, n)) * (rng.random((m, n)) < 0.5))


def complex_operator(rng, m, n):
    return aslinearoperator(gaussian_vector(rng, m * n, True).reshape(m, n))


@pytest.fixture(params=[*DESIGNS, sparse_rows, complex_operator, "diffraction"])
def problem(request):
    if request.param == "diffraction":
        return pv.Problem.coded_diffraction(np.arange(15).reshape(3, 5) / 30, masks=4)
    return pv.Problem.synthetic(15, 60, request.param, seed=0)


def test_adjoint(problem):
    rng = np.random.default_rng(0)
    x, r = (gaussian_vector(rng, size, problem.is_complex) for size in (15, 60))
    assert np.vdot(r, problem.forward(x)) == pytest.approx(np.vdot(problem.adjoint(r), x))
    matrix = problem.forward(np.eye(15))
    np.testing.assert_allclose(problem.adjoint(np.eye(60)), matrix.conj().T, atol=1e-9)
    assert problem.gain == pytest.approx(np.mean(abs(matrix) ** 2), rel=0.15)


def test_gradient_against_finite_differences(problem):
    x, direction = pv.start(problem, seed=0), pv.start(problem, seed=1)
    slope = (problem.loss(x + 1e-4 * direction) - problem.loss(x - 1e-4 * direction)) / 2e-4
    assert np.vdot(problem.gradient(x), direction).real == pytest.approx(slope, rel=1e-5)


@pytest.mark.parametrize("model", ["gaussian", "poisson"])
@pytest.mark.parametrize("level", [1e-10, 0.2])
def test_noise_has_the_stated_size(model, level):
    clean = pv.Problem.synthetic(5, 20_000, seed=0)
    noisy = pv.Problem.synthetic(5, 20_000, noise=level, seed=0, noise_model=model)
    size = np.linalg.norm(noisy.y - clean.y) / np.linalg.norm(clean.y)
    assert size == pytest.approx(level, rel=0.05)


def test_poisson_noise_counts_photons():
    y = pv.Problem.synthetic(5, 500, noise=0.3, seed=0, noise_model="poisson").y
    counts = y / y[y > 0].min()
    np.testing.assert_allclose(counts, counts.round(), atol=1e-9)


def test_a_faulty_operator_is_explained():
    problem = pv.Problem.synthetic(5, design="complex-gaussian", seed=0)
    A = problem.A
    for options, words in [
        ({"dtype": complex}, "no rmatvec"),
        ({"dtype": complex, "rmatvec": A.T.dot}, "not the adjoint"),
        ({"dtype": float, "rmatvec": A.conj().T.dot}, "dtype=complex"),
    ]:
        with pytest.raises(ValueError, match=words):
            pv.Problem(LinearOperator(A.shape, A.dot, **options), problem.y)


def test_a_sampler_must_return_the_size_asked_for():
    with pytest.raises(ValueError, match=r"\(5, 50\), not"):
        pv.Problem.synthetic(5, design=lambda rng, m, n: rng.random((n, m)))


@pytest.mark.parametrize("design", ["gaussian", "rademacher", "complex-gaussian"])
def test_drawing_in_blocks_gives_the_matrix_of_a_single_draw(design):
    rng = stream(4, "design")
    if design == "rademacher":
        expected = np.sign(rng.random((3000, 200)) - 0.5)
    else:
        expected = gaussian_vector(rng, 600_000, design != "gaussian").reshape(3000, 200)
    np.testing.assert_allclose(pv.Problem.synthetic(200, 3000, design, seed=4).A, expected, 1e-15)
    assert len(list(pv.Problem.synthetic_in_blocks(200, 3000, design))) >= 2


@pytest.mark.parametrize("phase", [-1, np.exp(2j)])
def test_alpha_and_beta_are_relative_to_the_signal(phase):
    x_true, across = phase * np.array([3.0, 4, 0]), np.array([0, 0, 5.0])
    x = 0.3 * phase * x_true + 0.7 * across
    expected = (-0.3 if phase == -1 else 0.3, 0.7)
    assert pv.alpha_beta(x, x_true) == pytest.approx(expected)
    stacked = pv.alpha_beta(np.array([x, 2 * x]), x_true)
    np.testing.assert_allclose(stacked, np.outer(expected, [1, 2]))
