import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

import prviz as pv
from prviz import theory


@settings(derandomize=True, deadline=None, max_examples=25)
@given(n=st.integers(2, 40), step_size=st.floats(0.01, 0.15), seed=st.integers(0, 999))
def test_state_evolution_is_population_descent_in_n_dimensions(n, step_size, seed):
    x_true, x = np.random.default_rng(seed).standard_normal((2, n))
    x_true, x = x_true / np.linalg.norm(x_true), 1.2 * x / np.linalg.norm(x)
    path = []
    for _ in range(41):
        path.append((x @ x_true, np.linalg.norm(x - (x @ x_true) * x_true)))
        x = x - step_size * ((3 * x @ x - 1) * x - 2 * (x @ x_true) * x_true)
    states = theory.state_evolution(*path[0], step_size, 40)
    assert_allclose(np.c_[states.alpha, states.beta], path, atol=1e-10)


@pytest.mark.parametrize("point", [(1, 0), (-1, 0), (0, 0), (0, theory.SADDLE_BETA)])
def test_fixed_points(point):
    states = theory.state_evolution(*point, steps=20)
    assert_allclose((states.alpha[-1], states.beta[-1]), point, atol=1e-14)


def test_divergence_gives_nan_of_the_full_length():
    states = theory.state_evolution(3, 3, step_size=1, steps=50)
    assert states.alpha.shape == (51,)
    assert np.isnan(states.error[-1])


@pytest.mark.parametrize(("n", "t_gamma"), [(100, 19), (1000, 25), (10**4, 32), (10**6, 44)])
def test_population_stage_one_lengths(n, t_gamma):
    states = theory.state_evolution(n**-0.5, math.sqrt(1 - 1 / n))
    times = theory.stage_times(states.alpha, states.beta, m=10 * n)
    assert times.t_gamma == t_gamma
    assert 0 == times.t0 < times.t11 < times.t1 < times.t2 <= t_gamma


def test_stage_times_on_a_path_worked_by_hand():
    alpha = -np.array([0.001, 0.002, 0.1, 0.3, 0.7, 0.74, 0.9])
    beta = [1.0, 0.8, 0.6, 0.5, 0.3, 0.1, 0.05]
    assert theory.stage_times(alpha, beta, m=20) == theory.StageTimes(6, 1, 2, 1, 4)
    assert theory.stage_times([0.1], [1]) == theory.StageTimes(None, None, None, None, None)
    with pytest.raises(ValueError, match="one length"):
        theory.stage_times([1, 2], [1])


def test_ratio_growth_recovers_a_geometric_rate():
    assert theory.ratio_growth(1e-4 * 1.2 ** np.arange(20), np.ones(20)) == pytest.approx(1.2)
    assert theory.ratio_growth([1], [0]) is None


def test_measured_perturbations_are_the_fluctuation_and_rebuild_the_run():
    problem = pv.Problem.synthetic(40, 400, seed=0)
    record = {"r": theory.fluctuation}
    run = pv.solve(problem, pv.GradientDescent(0.07), max_steps=30, tol=0, seed=0, record=record)
    measured = theory.perturbations(run.alpha, run.beta, 0.07)
    assert_allclose(measured.zeta, (-run.history("r") @ problem.x_true / run.alpha)[:-1])
    rebuilt = theory.state_evolution(
        run.alpha[0], run.beta[0], 0.07, 30, zeta=measured.zeta, rho=measured.rho
    )
    assert_allclose([rebuilt.alpha, rebuilt.beta], [run.alpha, run.beta])


def test_perturbations_are_nan_where_undefined():
    assert np.isnan(theory.perturbations([0, 0.1], [1, 1]).zeta).all()
    with pytest.raises(ValueError, match="zeta must be one number or 5"):
        theory.state_evolution(0.1, 1, steps=5, zeta=[1, 2])


def test_imposed_perturbations_keep_their_size_and_order_the_stage_lengths():
    lengths = []
    for kind in ("favourable", "random", "adverse"):
        path = theory.perturbed_state_evolution(0.01, 1, 0.3, steps=80, kind=kind, seed=0)
        measured = theory.perturbations(path.alpha, path.beta)
        assert np.abs([measured.zeta, measured.rho]).max() == pytest.approx(0.3, abs=0.02)
        lengths.append(theory.stage_times(path.alpha, path.beta).t_gamma)
    assert lengths[0] < lengths[1] < lengths[2]


@pytest.mark.parametrize("n", [2, 3, 12])
def test_fresh_samples_have_the_law_of_really_redrawing(n):
    rng, m, redrawn = np.random.default_rng(0), 40, []
    for _ in range(1000):
        x = np.r_[0.3, 0.7, np.zeros(n - 2)]
        for A in rng.standard_normal((3, m, n)):
            x = x - 0.1 * A.T @ (((A @ x) ** 2 - A[:, 0] ** 2) * (A @ x)) / m
        redrawn.append((x[0], np.linalg.norm(x[1:])))
    paths = [theory.fresh_samples(0.3, 0.7, n, m, steps=3, seed=seed) for seed in range(1000)]
    reduced = [(path.alpha[-1], path.beta[-1]) for path in paths]
    assert stats.ks_2samp(redrawn, reduced).pvalue.min() > 1e-3


def test_theorem_two_bounds_the_population_path():
    states = theory.state_evolution(0.1, math.sqrt(0.99), steps=100)
    upper, lower = theory.distance_bound(100, 19), theory.ratio_bound(100, 100)
    assert np.isnan(upper[:19]).all()
    assert upper[[19, 21]] == pytest.approx([0.5, 0.5 * 0.95**2])
    assert (states.error[19:] <= upper[19:]).all()
    assert lower[2] == pytest.approx(1.01**2 / math.sqrt(100 * math.log(100)))
    assert (theory.signal_ratio(states.alpha, states.beta) >= lower).all()
    assert np.isnan([theory.distance_bound(5, None), theory.distance_bound(5, 9)]).all()


@pytest.mark.parametrize(
    ("alpha", "beta", "holds"),
    [(-0.05, 1, True), (0.04, 1, False), (0.1, 1.23, False), (0.1, 0.75, False), (0.1, 0.8, True)],
)
def test_start_condition_in_any_units(alpha, beta, holds):
    problem = pv.Problem(np.eye(100), 9 * np.eye(100)[0], 3 * np.eye(100)[0])
    x = pv.start(problem, pv.StartAt(alpha, beta), seed=0)
    assert theory.start_condition(problem, x).holds is holds
