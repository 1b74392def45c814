"""The limiting spectra, against values from closed forms and against sampled matrices."""

import numpy as np
import pytest
from scipy import optimize, special

import prviz as pv
from prviz import theory


def hessian_eigenvalues(problem):
    return np.linalg.eigvalsh((problem.A.T * 2 * problem.y) @ problem.A / problem.m)


@pytest.mark.parametrize(
    ("ratio", "expected"),
    {2: 0.04036, 4: 0.21125, 6: 0.35904, 8: 0.47553, 10: 0.56909, 20: 0.85810, 50: 1.19442}.items(),
)
def test_lowest_curvature_has_its_reference_values(ratio, expected):
    assert theory.lowest_curvature(ratio) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("ratio", [1.5, 3.3, 100, 1000, 10_000])
def test_lowest_curvature_is_the_maximum_of_the_closed_form(ratio):
    def eigenvalue(log_s):
        k = np.sqrt(ratio / 4 / np.exp(log_s))
        return (ratio * (1 - np.sqrt(np.pi) * k * special.erfcx(k)) - 1) / np.exp(log_s)

    best = optimize.minimize_scalar(lambda log_s: -eigenvalue(log_s), bounds=(-3, 16))
    assert theory.lowest_curvature(ratio) == pytest.approx(-best.fun, rel=1e-5)


@pytest.mark.parametrize(
    ("ratio", "expected"),
    [
        (6, [0.4195, 0.3042, 0.2275, 0.1348, 0.0809, 0.0206]),
        (10, [0.4980, 0.3906, 0.2946, 0.1656, 0.0849, 0.0011]),
        (20, [0.4856, 0.5351, 0.4160, 0.2065, 0.0433, 0]),
    ],
)
def test_the_density_has_its_reference_values(ratio, expected):
    density = theory.hessian_density([1, 1.5, 2, 3, 4, 6], ratio)
    assert density == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("ratio", [1.5, 3, 10, 100, 5000])
def test_the_density_has_the_moments_of_the_matrix(ratio):
    x = np.linspace(0, 60, 200_001)
    density = theory.hessian_density(x, ratio)
    moments = [np.trapezoid(density * x**power, x) for power in range(3)]
    assert moments == pytest.approx([1, 2, 4 + 12 / ratio], rel=2e-3)
    assert x[density > 0][0] == pytest.approx(theory.lowest_curvature(ratio), abs=1e-3)


def test_the_density_is_that_of_sampled_hessians():
    # Pooled, since one problem's whole spectrum scales with its mean of y.
    problems = [pv.Problem.synthetic(200, 1400, seed=seed) for seed in range(20)]
    eigenvalues = np.sort([hessian_eigenvalues(problem) for problem in problems], axis=None)
    x = np.linspace(0, 15, 3001)
    predicted = np.cumsum(theory.hessian_density(x, 7)) * x[1]
    assert np.abs(predicted - eigenvalues.searchsorted(x) / len(eigenvalues)).max() < 0.012


@pytest.mark.parametrize(
    ("n", "expected"),
    [
        (100, [9.607, 8.362, 7.391, 6.682, 6.267]),
        (1000, [10.422, 8.724, 7.556, 6.756, 6.298]),
        (10_000, [11.917, 9.041, 7.599, 6.769, 6.302]),
    ],
)
def test_the_typical_step_limit_has_its_reference_values(n, expected):
    highest = [2 / theory.typical_step_limit(n, ratio * n) for ratio in (4, 6, 10, 20, 50)]
    assert highest == pytest.approx(expected, abs=2e-3)


def test_the_typical_step_limit_tends_to_the_populations():
    assert theory.typical_step_limit(100, 10**12) == pytest.approx(1 / 3, rel=1e-3)


def test_the_step_limit_follows_each_problems_own_eigenvalue():
    problems = [pv.Problem.synthetic(100, 1000, seed=seed) for seed in range(30)]
    exact = np.array([2 / hessian_eigenvalues(problem)[-1] for problem in problems])
    errors = np.array([theory.step_limit(problem) for problem in problems]) / exact - 1
    assert abs(errors.mean()) < 0.02
    assert errors.std() < 0.045 < exact.std() / exact.mean()


@pytest.mark.parametrize(
    ("init", "expected"),
    [
        ("optimal-spectral", [0, 0.206, 0.486, 0.705, 0.790, 0.863, 0.923]),
        ("truncated-spectral", [0, 0, 0.091, 0.397, 0.544, 0.692, 0.829]),
    ],
)
def test_spectral_overlaps_match_the_reference_and_the_starts(init, expected):
    overlaps = [theory.spectral_overlap(ratio, init) for ratio in (0.45, 1, 2, 4, 6, 10, 20)]
    assert overlaps == pytest.approx(expected, abs=1e-3)
    problems = [pv.Problem.synthetic(200, 1600, seed=seed) for seed in range(10)]
    points = [pv.alpha_beta(pv.start(problem, init, 0), problem.x_true) for problem in problems]
    measured = np.mean([alpha**2 / (alpha**2 + beta**2) for alpha, beta in points])
    assert measured == pytest.approx(theory.spectral_overlap(8, init), abs=0.04)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"design": "complex-gaussian"}, "complex"),
        ({"design": "rademacher"}, "Gaussian design"),
        ({"noise": 0.1}, "without noise"),
        ({"n": 5}, "n ≥ 10"),
        ({"n": 50, "m": 60}, "m/n ≥ 2"),
    ],
)
def test_the_step_limit_refuses_other_data_with_the_reason(options, reason):
    with pytest.raises(ValueError, match=reason):
        theory.step_limit(pv.Problem.synthetic(**options, seed=0))


def test_a_label_does_not_make_data_gaussian():
    drawn = pv.Problem.synthetic(seed=0)
    with pytest.raises(ValueError, match="has drawn"):
        theory.step_limit(pv.Problem(3 * drawn.A, 9 * drawn.y, drawn.x_true, design="gaussian"))


@pytest.mark.parametrize("ratio", [1, 0, -3, np.nan, np.inf, "10"])
def test_the_spectrum_refuses_a_bad_ratio(ratio):
    with pytest.raises(ValueError, match=r"ratio|m/n"):
        theory.lowest_curvature(ratio)
