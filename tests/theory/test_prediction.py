"""The mean-field solver, against its equations solved directly and against real runs."""

import math

import numpy as np
import pytest
from scipy import stats

import prviz as pv
from prviz import theory
from prviz.claims.trials import path_gap
from prviz.theory.dynamics import descend
from prviz.theory.particles import gaussian_particles


def solved_directly(alpha0, beta0, ratio, eta, steps):
    """The equations of docs/theory.md, with the covariance C and the response R in full."""
    normals = stats.norm.ppf(stats.qmc.Sobol(steps + 1, seed=1).random_base2(15)).T
    normals[0] *= 1.5  # more of the large z, weighted down
    z, normals = normals[0], normals[1:]
    weights = np.exp(-(z**2) * (1 - 1.5**-2) / 2) * (np.abs(z) < 5)
    z, weights = z * (np.abs(z) < 5), weights / weights.sum()
    alpha, P = [alpha0], np.eye(steps + 1)[0]
    R = np.zeros((steps + 1, steps))
    g = np.zeros((steps, len(z)))
    dg = np.zeros((steps, steps, len(z)))  # ∂g_t/∂ξ_s

    def covariance():
        return beta0**2 * np.outer(P, P) + eta**2 / ratio * R @ (g * weights) @ g.T @ R.T

    for t in range(steps):
        root = np.linalg.cholesky(covariance()[: t + 1, : t + 1] + 1e-12 * np.eye(t + 1))
        h = alpha[t] * z + root[t] @ normals[: t + 1] - eta / ratio * R[t] @ g
        dh = np.eye(steps)[t, :, None] - eta / ratio * np.tensordot(R[t], dg, 1)
        g[t], dg[t] = (h * h - z * z) * h, (3 * h * h - z * z) * dh
        response = dg[t] @ weights
        alpha.append(alpha[t] - eta * weights @ (z * g[t]))
        P[t + 1] = P[t] - eta * response @ P[:-1]
        R[t + 1] = R[t] - eta * response @ R[:-1]
        R[t + 1, t] = 1
    return np.array(alpha), np.sqrt(np.diag(covariance()))


@pytest.mark.parametrize("setting", [(0.2, 1.0, 10, 0.1), (0.45, 0.6, 7, 0.13)])
def test_the_solver_agrees_with_the_equations_solved_directly(setting):
    alpha, beta = solved_directly(*setting, steps=10)
    points = descend(gaussian_particles(32_768), *setting)
    fine = np.array([next(points) for _ in range(11)])
    assert np.abs(fine - np.c_[alpha, beta]).max() < 1e-3
    assert path_gap(theory.mean_field(*setting, steps=10), theory.States(alpha, beta)) < 5e-3


@pytest.mark.parametrize(("alpha0", "beta0", "ratio"), [(0.2, 1, 10), (0.7, 0.3, 6), (0.5, 0, 8)])
def test_the_first_step_has_its_closed_form(alpha0, beta0, ratio):
    q = alpha0**2 + beta0**2
    noise = 15 * q**3 - 6 * q**2 + 3 * q + 12 * alpha0**2 * (1 - 2 * q)
    population = theory.state_evolution(alpha0, beta0, 0.1, 1)
    path = theory.mean_field(alpha0, beta0, ratio, 0.1, 1)
    assert path.alpha[1] == pytest.approx(population.alpha[1], abs=5e-4)
    beta = math.hypot(population.beta[1], 0.1 * math.sqrt(noise / ratio))
    assert path.beta[1] == pytest.approx(beta, abs=1e-3)


@pytest.mark.parametrize(
    ("ratio", "alpha", "beta", "late_beta"),
    [
        (6, [0.3233, 0.5085, 0.7800, 0.9675], [0.7246, 0.6694, 0.4484, 0.1254], [1.55e-2, 7e-4]),
        (10, [0.3268, 0.5639, 0.8871, 0.9911], [0.6848, 0.601, 0.2902, 0.0485], [2.54e-3, 2.6e-5]),
        (20, [0.3282, 0.6072, 0.9456, 0.9981], [0.6483, 0.5395, 0.1855, 0.0157], [2.37e-4, 2.7e-7]),
        (50, [0.3284, 0.6330, 0.9745, 0.9997], [0.6225, 0.4943, 0.1243, 0.0049], [1.66e-5, 1.4e-9]),
    ],
)
def test_the_typical_path_has_its_reference_values(ratio, alpha, beta, late_beta):
    path = theory.mean_field(0.2, 1, ratio, steps=150)
    assert path.alpha[[5, 10, 20, 40]] == pytest.approx(alpha, abs=0.012)
    assert path.beta[[5, 10, 20, 40]] == pytest.approx(beta, abs=0.012)
    assert np.abs(np.log(path.beta[[80, 150]] / late_beta)).max() < math.log(1.4)


def test_the_typical_path_keeps_the_problems_symmetries():
    path, mirrored = (theory.mean_field(alpha0, 1, 10, steps=60) for alpha0 in (0.1, -0.1))
    assert np.allclose(path.alpha, -mirrored.alpha, atol=1e-12)
    assert np.allclose(path.beta, mirrored.beta, atol=1e-12)
    assert theory.mean_field(1, 0, 10, steps=30).error.max() < 1e-12
    assert theory.mean_field(0, 0, 10, steps=30).beta.max() == 0
    assert not theory.mean_field(0, 1, 1000, steps=300).alpha.any()
    assert theory.mean_field(0.5, 0, 10, steps=20).beta[-1] == pytest.approx(0.029, abs=0.003)


def test_endless_samples_give_the_population():
    assert path_gap(theory.mean_field(0.2, 1, 1e12), theory.state_evolution(0.2, 1)) < 0.005


def test_a_blow_up_is_nan_from_there_on():
    path = theory.mean_field(1.5, 1.5, 10, steps=20)
    assert path.alpha.shape == path.beta.shape == (21,)
    assert path.alpha[0] == 1.5
    assert np.isnan(path.error[6:]).all()


def run_and_prediction(n, m, init, seed, steps=100):
    problem = pv.Problem.synthetic(n, m, pv.fastest_gaussian(n, m), seed=seed)
    x0 = pv.start(problem, init, seed)
    run = pv.solve(problem, pv.GradientDescent(0.1), x0, steps, tol=0)
    *pauses, prediction = theory.iterate_prediction(run, x0, 0.1, steps)
    assert pauses.count(None) == len(pauses) > steps
    return run, prediction


@pytest.mark.parametrize(
    ("n", "m", "init", "label", "most"),
    [
        (100, 2000, "random", "forecast", 0.05),
        (300, 3000, "spectral", "forecast", 0.05),
        (1000, 10_000, "random", "mean field, fitted", 0.04),
        (500, 25_000, pv.StartAt(-0.6, 0.8), "mean field", 0.01),
    ],
)
def test_predictions_lie_on_real_runs(n, m, init, label, most):
    pairs = [run_and_prediction(n, m, init, seed) for seed in range(5)]
    assert [prediction.label for _, prediction in pairs].count(label) >= 4
    assert np.median([path_gap(*pair) for pair in pairs]) < most


def test_the_forecast_knows_the_first_step_and_is_repeatable():
    problem = pv.Problem.synthetic(100, 1000, seed=1)
    x0 = pv.start(problem, seed=1)
    run = pv.solve(problem, pv.GradientDescent(0.1), x0, 3)
    first, second = (theory.forecast(problem, x0, steps=20) for _ in range(2))
    assert first.alpha[:3] == pytest.approx(run.alpha[:3], abs=1e-12)
    assert first.beta[:2] == pytest.approx(run.beta[:2], abs=1e-12)
    assert abs(first.alpha[3] - run.alpha[3]) > 1e-6  # from here on it predicts
    assert np.array_equal(first.beta, second.beta)


def test_the_forecast_starts_from_special_points():
    problem = pv.Problem.synthetic(100, 2000, seed=2)
    assert theory.forecast(problem, np.zeros(100), steps=20).beta.max() == 0
    assert theory.forecast(problem, -problem.x_true, steps=20).error.max() < 1e-12
    for init in ("saddle", pv.StartAt(0.3, 0)):
        x0 = pv.start(problem, init, seed=2)
        run = pv.solve(problem, pv.GradientDescent(0.1), x0, 10, tol=0)
        assert path_gap(run, theory.forecast(problem, x0, steps=10)) < 0.03


def test_a_fit_recovers_a_typical_path_with_its_sign():
    path = theory.mean_field(-0.07, 0.9, 12, steps=80)
    fitted = theory.fitted_mean_field(path.alpha, path.beta, 12, steps=80)
    assert fitted.alpha[0] == pytest.approx(-0.07, rel=0.03)
    assert "fitted" in fitted.label
    assert "fitted to this run" in fitted.description


@pytest.mark.parametrize(
    ("options", "step_size", "reason"),
    [
        ({"design": "complex-gaussian"}, 0.1, "complex"),
        ({"design": "rademacher"}, 0.1, "Gaussian design"),
        ({"noise": 0.1}, 0.1, "without noise"),
        ({"n": 2}, 0.1, "n ≥ 10"),
        ({"m": 400}, 0.1, "m/n ≥ 6, not 4"),
        ({}, 0.3, "η below 0.259"),
    ],
)
def test_a_prediction_outside_its_range_is_refused_at_the_call(options, step_size, reason):
    problem = pv.Problem.synthetic(**options, seed=0)
    run = pv.solve(problem, max_steps=2, seed=0)
    with pytest.raises(ValueError, match=reason):
        theory.iterate_prediction(run, run.x, step_size)
    with pytest.raises(ValueError, match=reason):
        theory.forecast(problem, run.x, step_size)


@pytest.mark.parametrize(("ratio", "step_size"), [(5, 0.1), (10, 0.27), (10, 0), (np.nan, 0.1)])
def test_typical_paths_refuse_a_small_ratio_or_a_bad_step(ratio, step_size):
    with pytest.raises(ValueError, match=r"m/n ≥ 6|η below|must be"):
        theory.mean_field(0.1, 1, ratio, step_size)
    with pytest.raises(ValueError, match=r"m/n ≥ 6|η below|must be"):
        theory.iterate_stage_one(ratio, step_size)


@pytest.mark.parametrize(
    ("ratio", "expected"),
    [
        (10, [[26, 32, 44], [41, 53, 76], [57, 74, 107], [80, 103, 154]]),
        (20, [[21, 25, 31], [30, 35, 42], [36, 42, 50], [43, 49, 58]]),
    ],
)
def test_stage_one_has_its_reference_quartiles(ratio, expected):
    quartiles = theory.stage_one_quartiles([100, 1000, 4000, 16_000], ratio)
    assert quartiles == pytest.approx(np.array(expected), rel=0.04)


def test_stage_one_tends_to_the_populations_length():
    path = theory.state_evolution(stats.norm.ppf(0.75) / 100, 1, 0.1)
    expected = theory.stage_times(path.alpha, path.beta).t_gamma
    assert theory.stage_one_quartiles(10_000, 1e9)[1] == pytest.approx(expected, abs=1)


def test_stage_one_is_left_out_where_it_is_not_accurate():
    law = theory.stage_one_law(10)
    assert list(theory.iterate_stage_one(10)) == [law]
    assert np.isfinite(law.quartiles([10, law.largest_n])).all()
    assert np.isnan(law.quartiles(1.01 * law.largest_n)).tolist() == [False, False, True]
    assert np.isnan(law.quartiles([-1, 0, 9, 2e6])).all()


def test_a_forecast_that_would_not_fit_in_memory_is_refused(monkeypatch):
    problem = pv.Problem.synthetic(10, 50_000, seed=0)
    monkeypatch.setenv("PRVIZ_MEMORY_GB", "0.1")
    with pytest.raises(MemoryError, match="fitted_mean_field"):
        theory.forecast(problem, pv.start(problem, seed=0))
