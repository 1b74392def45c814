import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

from prviz import pls

UNEQUAL = pls.GaussianModel([2, 1], [[3, 1], [1, 3]], np.eye(4) * 3 + 0.5)


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.integers(1, 5), st.integers(1, 5), st.integers(0, 99))
def test_the_closed_form_solves_the_flow_of_u_and_v(p, q, seed):
    rng = np.random.default_rng(seed)
    X, Y = rng.standard_normal((9, p)), rng.standard_normal((9, q))
    model, S = pls.DataModel(X, Y), np.cov(X.T, Y.T, bias=True)[:p, p:]

    def field(t, w):
        u, v = w[:p], w[p:]
        return np.r_[S @ v, S.T @ u] - (u @ S @ v) * w

    times, start = np.linspace(0, 2, 5), model.state(rng.normal(size=p), rng.normal(size=q))
    path = solve_ivp(field, (0, 2), start, t_eval=times, rtol=1e-11, atol=1e-12).y.T
    h = model.coordinates(path[:, :p], path[:, p:])
    np.testing.assert_allclose(pls.flow(h[0], times, model), h, atol=1e-8)
    np.testing.assert_allclose(
        pls.velocity(h[0], model), field(0, start) @ model.P / 2**0.5, atol=1e-12
    )


def test_the_flow_survives_any_time():
    ends = pls.flow([[0, 1, 0, 0, 0, 0], [-1e-200, 1, 0, 0, 0, 0]], 1e6)
    np.testing.assert_array_equal(ends[:, :2], [[0, 1], [-1, 0]])


@pytest.mark.parametrize("model", [pls.GaussianModel(), pls.GaussianModel(noise=0.5), UNEQUAL])
@pytest.mark.parametrize("around", [1, 2, 3, 4])
def test_beta_squared_is_the_variance_of_one_small_step(model, around):
    eta, point = 1e-6, model.P[:, around - 1]
    start = point[: model.p], point[model.p :]
    runs = pls.simulate(eta, 1, 60_000, 0, model=model, start=start)
    measured = np.var(runs.h[1] - runs.h[0], axis=0) / eta**2
    np.testing.assert_allclose(model.beta_squared(around), measured, rtol=0.06, atol=1e-6)


def test_beta_squared_from_data_ignores_rotations():
    rng = np.random.default_rng(0)
    pairs = UNEQUAL.draw(rng, 1, 200_000)[0].T
    left, right = (np.linalg.qr(rng.normal(size=(d, d)))[0] for d in (2, 4))
    model = pls.DataModel(pairs[:, :2] @ left + 7, pairs[:, 2:] @ right)
    assert pls.noise_floor(model) == pytest.approx(pls.noise_floor(UNEQUAL), rel=0.04)


def test_a_data_model_corrects_for_missing_entries():
    rng = np.random.default_rng(0)
    pairs = pls.GaussianModel().draw(rng, 1, 200_000)[0].T
    pairs[rng.random(pairs.shape) < [0.5, 0.1, 0.3, 0.2, 0.4, 0]] = np.nan
    model = pls.DataModel(pairs[:, :3], pairs[:, 3:])
    np.testing.assert_allclose(model.singular_values, [4, 2, 0.5], atol=0.1)


def test_the_cloud_at_the_saddle_spreads_as_the_diffusion_says():
    runs = pls.simulate(1e-4, 3000, 1500, 0, frames=1)
    predicted = pls.diffusion(around=2).variance(0.3)
    np.testing.assert_allclose(runs.h[-1].var(axis=0) / 1e-4, predicted, rtol=0.15, atol=0.1)


def test_the_escape_law_and_the_traverse_curve_agree_with_the_phases():
    for failure in (0.1, 0.5, 0.9):
        phases = pls.phases(failure=failure)
        assert phases.escape_cdf(phases.escape) == pytest.approx(1 - failure)
    steps = np.linspace(-9_000, 40_000, 9)
    ode = pls.flow([0.1**0.5, 0.9**0.5, 0, 0, 0, 0], 5e-5 * steps)[:, 0] ** 2
    np.testing.assert_allclose(phases.traverse_curve(steps), ode)


def test_a_step_above_the_limit_has_no_guarantee():
    limit = 0.01 / (4 * pls.noise_floor())
    assert pls.phases(0.99 * limit).settle_bound > 0
    assert pls.phases(1.01 * limit).settle_bound is None
    assert "no guarantee" in repr(pls.phases(1.01 * limit))


def test_the_plan_keeps_its_promise():
    plan = pls.plan(epsilon=0.05)
    runs = pls.simulate(plan.step_size, plan.steps, 100, 0)
    assert np.mean(1 - runs.overlap[-1] <= 0.05) >= 2 / 3
    assert 10 < pls.plan(epsilon=0.005).steps / plan.steps < 20  # ln(1/ε)/ε
    with pytest.raises(ValueError, match="no noise"):
        pls.plan(pls.GaussianModel(noise=0))


def test_a_number_in_the_place_of_the_model_is_named():
    with pytest.raises(TypeError, match="model must be"):
        pls.plan(0.05)


def test_lemma_a1_needs_the_negative_exponent():
    x = np.linspace(-5 / 9, 5 / 9, 1000)
    assert np.max(np.abs((1 + x) ** -0.5 - 1 + x / 2) / x**2) == pytest.approx(0.72)
    assert abs(1.1**0.5 - 1 + 0.05) > 3 * 0.1**2


def test_the_remainder_of_a_step_keeps_its_bound():
    rng, eta = np.random.default_rng(0), 0.25
    points = rng.standard_normal((2000, 4, 2))
    for u, v, x, y in points / np.linalg.norm(points, axis=-1, keepdims=True):  # so Bd = 1
        remainder = pls.step(u, v, x, y, eta)[0] - u - eta * (y @ v) * (x - (x @ u) * u)
        assert np.abs(remainder).max() < eta**2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"singular_values": (2, 2, 1)}, "no spectral gap"),
        ({"singular_values": (1, 2, 3)}, "falling order"),
        ({"singular_values": (9, 2, 1)}, "too large"),
        ({"x_covariance": np.tri(3)}, "symmetric"),
        ({"noise": -1}, "noise"),
    ],
)
def test_impossible_models_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        pls.GaussianModel(**options)
