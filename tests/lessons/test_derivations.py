"""The lessons' derivations, each against a computation that does not use it.

A formula that an exercise asks for is also tried by that exercise's check.
"""

import math
from itertools import product

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import prviz as pv
from prviz import theory
from prviz.exercises.inputs import derivative, normal_mean

E1 = np.eye(4)[0]
MEAN_SIZE = math.sqrt(2 / math.pi)  # E|s|


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def gradient(A, x):
    """For x♮ = e₁."""
    z = A @ x
    return A.T @ ((z**2 - A[:, 0] ** 2) * z) / len(A)


def hessian(A, x):
    return (A.T * (3 * (A @ x) ** 2 - A[:, 0] ** 2)) @ A / len(A)


def population_loss(x):
    alpha, beta = x[0], np.linalg.norm(x[1:])
    return normal_mean(lambda s, g: ((alpha * s + beta * g) ** 2 - s**2) ** 2) / 4


def population_hessian(x):
    return (3 * x @ x - 1) * np.eye(4) + 6 * np.outer(x, x) - 2 * np.outer(E1, E1)


def with_signs(A, signs):
    return np.column_stack([signs * np.abs(A[:, 0]), A[:, 1:]])


def typical_start(rng, n):
    return np.r_[1, rng.standard_normal(n - 1)] / math.sqrt(n)


def test_the_population_loss_and_its_derivatives(rng):
    x = rng.standard_normal(4)
    q, alpha = x @ x, x[0]
    assert population_loss(x) == approx(3 / 4 * q**2 - q / 2 - alpha**2 + 3 / 4)
    assert derivative(population_loss, x) == approx((3 * q - 1) * x - 2 * alpha * E1)
    second = derivative(lambda point: theory.population_gradient(point, E1), x)
    assert second == approx(population_hessian(x))


@pytest.mark.parametrize(
    ("point", "loss", "curvatures"),
    [
        ([1, 0, 0, 0], 0, [6, 2, 2, 2]),
        ([0, 0, 0, 0], 3 / 4, [-3, -1, -1, -1]),
        ([0, 3**-0.5, 0, 0], 2 / 3, [-2, 2, 0, 0]),
    ],
)
def test_the_table_of_level_points(point, loss, curvatures):
    x = np.array(point, dtype=float)
    assert population_loss(x) == approx(loss)
    assert derivative(population_loss, x) == approx(0, abs=1e-8)
    assert population_hessian(x) == approx(np.diag(curvatures))


def test_the_advantage_and_the_gradient_flow(rng):
    alpha, beta, zeta, rho = rng.uniform(0.1, 0.9, 4)
    path = theory.state_evolution(alpha, beta, 0.1, 1, zeta=zeta, rho=rho)
    assert path.alpha[1] / alpha - path.beta[1] / beta == approx(0.1 * (2 + zeta - rho))
    for length in (0.1, 2):
        flow = theory.state_evolution(0.01 * length, length, 1e-4, 10_000)
        assert flow.alpha[-1] / flow.beta[-1] == approx(0.01 * math.e**2, rel=1e-3)


def test_a_difference_is_carried_by_the_mean_hessian_and_kicked(rng):
    A, (x, other) = rng.standard_normal((30, 4)), rng.standard_normal((2, 4))
    mean = (hessian(A, x) + 4 * hessian(A, (x + other) / 2) + hessian(A, other)) / 6  # exact
    assert gradient(A, x) - gradient(A, other) == approx(mean @ (x - other))
    B = with_signs(A, rng.choice([-1, 1], 30))
    after = x - 0.1 * gradient(A, x) - (other - 0.1 * gradient(B, other))
    kick = 0.1 * (gradient(B, other) - gradient(A, other))
    assert after == approx((np.eye(4) - 0.1 * mean) @ (x - other) + kick)


def test_differences_are_stretched_no_more_than_alpha_and_beta(rng):
    for x in rng.uniform(-0.6, 0.6, (20, 4)):
        of_alpha, of_beta = 1 + 0.05 * np.array(theory.growth_rates(x[0], np.linalg.norm(x[1:])))
        step = np.eye(4) - 0.05 * population_hessian(x)
        assert np.linalg.norm(step, 2) <= of_alpha + 1e-12
        assert np.linalg.norm(step - 0.1 * np.outer(E1, E1), 2) <= of_beta + 1e-12


def test_a_gully_has_the_stated_curvature(rng):
    n, m = 600, 3000
    A = rng.standard_normal((m, n))
    along = A[0] / np.linalg.norm(A[0])
    z = A @ (np.eye(n)[0] + along)
    assert np.mean((3 * z**2 - A[:, 0] ** 2) * (A @ along) ** 2) == approx(3 * n**2 / m, rel=0.3)


def test_the_four_terms_add_up_to_the_perturbation(rng):
    A, x = rng.standard_normal((50, 4)), rng.uniform(0.1, 0.5, 4)
    alpha, beta, s, w = x[0], np.linalg.norm(x[1:]), A[:, 0], A[:, 1:] @ x[1:]
    i1 = (1 - alpha**2) * alpha * (np.mean(s**4) - 3)
    i2 = (1 - 3 * alpha**2) * np.mean(s**3 * w)
    i3 = 3 * alpha * (np.mean(s**2 * w**2) - beta**2)
    i4 = np.mean(s * w**3)
    after = x - 0.1 * gradient(A, x)
    measured = theory.perturbations([alpha, after[0]], [beta, np.linalg.norm(after[1:])], 0.1)
    assert measured.zeta[0] == approx(-(-i1 - i2 + i3 + i4) / alpha)


def test_the_point_that_knows_the_signs(rng):
    n, m = 100, 5000

    def measure():
        s, rest = rng.standard_normal(m), rng.standard_normal((m, n))
        direction = np.sign(s) @ rest
        w = rest @ direction / np.linalg.norm(direction)
        return np.linalg.norm(direction), np.abs(w).max(), np.mean(s**3 * w), np.mean(s * w**3)

    length, largest, i2, i4 = np.mean([measure() for _ in range(40)], axis=0)
    assert length == approx(math.sqrt(m * n), rel=0.05)
    assert largest < math.sqrt(2 * math.log(m))
    assert i4 == approx(3 * MEAN_SIZE * math.sqrt(n / m), rel=0.1)
    assert i2 / i4 == approx(2 / 3, abs=0.06)


@pytest.mark.parametrize(("k", "moment"), [(1, 1), (2, 0), (3, 3)])
def test_which_impostors_bias_i4(k, moment, rng):
    n, m, beta = 200, 40_000, 0.7
    s, rest = rng.standard_normal(m), rng.standard_normal((m, n))
    starts = rng.standard_normal((n, 50))
    starts *= beta / np.linalg.norm(starts, axis=0)
    starts = np.hstack([starts, -starts])  # which cancels the part that is independent of s
    w = rest @ (starts + (s**k @ rest / m)[:, None])
    assert np.mean(s @ w**3) / m == approx(3 * beta**2 * moment * n / m, rel=0.3, abs=0.002)


def test_the_kick_of_one_sample(rng):
    A, x = rng.standard_normal((40, 4)), rng.standard_normal(4)
    without = gradient(A[1:], x) * 39 / 40
    z, s = A[0] @ x, A[0, 0]
    assert -0.1 * (gradient(A, x) - without) == approx(-0.1 / 40 * (z**2 - s**2) * z * A[0])


def test_the_signs_reach_the_rest_only_through_alpha(rng):
    A, x = rng.standard_normal((4000, 200)), typical_start(rng, 200)
    B = with_signs(A, rng.choice([-1, 1], 4000))
    changes = []
    for alpha in (0, 0.01, 0.1):
        x[0] = alpha
        changes.append(np.linalg.norm((gradient(A, x) - gradient(B, x))[1:]))
    assert changes[0] == 0
    assert changes[2] == approx(10 * changes[1], rel=0.05)
    # The weight changes by α(s − s′)(3w² − s²), whose mean square is 2α²·E s²(3w² − s²)².
    constant = math.sqrt(2 * normal_mean(lambda s, w: (s * (3 * w**2 - s**2)) ** 2))
    assert changes[1] == approx(constant * 0.01 * math.sqrt(200 / 4000), rel=0.3)


def test_the_price_of_replacing_the_iterate_has_no_factor_of_n(rng):
    for n in (20, 320):
        s, rest = rng.standard_normal(20 * n), rng.standard_normal((20 * n, n))
        x, d = rng.standard_normal(n) / math.sqrt(n), 0.01 * s @ rest / np.linalg.norm(s @ rest)
        w, other = rest @ x, rest @ (x - d)
        quadratic = w**2 + w * other + other**2
        price = np.mean(s * (w**3 - other**3))
        assert price == approx(np.mean((rest @ d) * s * quadratic))
        roots = math.sqrt(np.mean((rest @ d) ** 2) * np.mean((s * quadratic) ** 2))
        assert abs(price) <= roots < 2 * math.sqrt(27) * np.linalg.norm(d)  # E(3sw²)² = 27


def test_opposite_signs_give_the_mirror_image(rng):
    A, mirror = rng.standard_normal((40, 4)), np.array([-1, 1, 1, 1])
    x = other = np.r_[0, rng.standard_normal(3) / 2]
    for _ in range(20):
        x, other = x - 0.1 * gradient(A, x), other - 0.1 * gradient(A * mirror, other)
    assert other == approx(mirror * x)
    assert abs(x[0]) > 0.01


def test_the_inductive_step_reproduces_its_bound():
    for m in (1e3, 1e9):
        log_m, kick, u = math.log(m), 0.01, 0.0
        for t in range(1, 200):
            u = (1 + 1 / (2 * log_m)) * u + kick
            assert u <= 2 * log_m * kick * (1 + 1 / log_m) ** t <= 2 * log_m * math.exp(t / log_m)


def test_the_tail_bounds(rng):
    weights = rng.standard_normal(12)
    sums = np.array(list(product([-1, 1], repeat=12))) @ weights / np.linalg.norm(weights)
    for tau in np.linspace(0, 4, 20):
        bound = 2 * math.exp(-(tau**2) / 2)
        assert math.erfc(tau / math.sqrt(2)) <= bound
        assert np.mean(np.abs(sums) > tau) <= bound


def test_the_first_step_and_the_bulk_at_a_finite_ratio(rng):
    n, ratio, beta = 400, 10, 0.8
    A = rng.standard_normal((ratio * n, n))
    assert np.linalg.eigvalsh(hessian(A, np.eye(n)[0])[1:, 1:]).std() == approx(1.2**0.5, rel=0.1)
    variance = 15 * beta**6 - 6 * beta**4 + 3 * beta**2
    sideways = np.linalg.norm(gradient(A, beta * np.eye(n)[1])[2:])
    assert sideways**2 == approx(variance / ratio, rel=0.3)
    spread = math.sqrt(12 / 1e4)
    assert 2 - theory.lowest_curvature(1e4) == approx(2 * spread, rel=0.03)


def test_units_and_the_start_near_zero(rng):
    A, x, c = rng.standard_normal((200_000, 4)), rng.standard_normal(4) / 2, 3.0
    y = A[:, 0] ** 2
    unit = pv.solve(pv.Problem(A[:50], y[:50]), pv.GradientDescent(0.05), x, 5, tol=0)
    scaled = pv.Problem(A[:50], c**2 * y[:50])
    assert pv.solve(scaled, pv.GradientDescent(0.05 / c**2), c * x, 5, tol=0).x == approx(
        c * unit.x
    )
    assert y.var() == approx(2, rel=0.05)
    spectral = (A.T * y) @ A / len(A)
    assert spectral == approx(np.eye(4) + 2 * np.outer(E1, E1), abs=0.06)
    assert -gradient(A, 1e-6 * x) == approx(spectral @ (1e-6 * x), rel=1e-6)
    n, length = 1e4, 1e-6
    path = theory.state_evolution(length / n**0.5, length, 1e-3, 3000)
    assert path.beta[np.argmax(path.alpha >= path.beta)] == approx(length * n**0.25, rel=0.02)


def test_the_complex_population(rng):
    s, g = rng.standard_normal((2, 400_000, 2)) @ [1, 1j] / math.sqrt(2)
    alpha, beta = 0.5, 0.9
    q = alpha**2 + beta**2
    loss = np.mean((np.abs(alpha * s + beta * g) ** 2 - np.abs(s) ** 2) ** 2) / 4
    assert loss == approx((q**2 - 2 * alpha**2 - beta**2 + 1) / 2, rel=0.02)
    slope = theory.population_gradient(np.array([alpha, beta + 0j]), np.array([1, 0j]))
    assert slope == approx([(2 * q - 2) * alpha, (2 * q - 1) * beta])


def test_the_population_loss_for_entries_of_one_size(rng):
    A = np.array(list(product([-1, 1], repeat=4)))
    x, x_true = rng.standard_normal((2, 4))
    x_true /= np.linalg.norm(x_true)
    normal = theory.Plane.population().loss(*pv.alpha_beta(x, x_true))
    loss = np.mean(((A @ x) ** 2 - (A @ x_true) ** 2) ** 2) / 4
    assert loss == approx(normal + (1 - 3) / 4 * np.sum((x**2 - x_true**2) ** 2))


@pytest.mark.parametrize(("point", "curvatures"), [(0 * E1, [-1, 0, 0, 0]), (E1, [2, 1, 1, 1])])
def test_the_curvatures_of_rank_one_factorisation(point, curvatures):
    second = derivative(lambda x: (x @ x) * x - x[0] * E1, point)
    assert second == approx(np.diag(curvatures), abs=1e-8)


def test_the_mean_and_the_variance_of_an_online_step(rng):
    model, eta = pv.pls.GaussianModel(), 1e-7
    values = model.rates[:3]
    u, v = (vector / np.linalg.norm(vector) for vector in rng.standard_normal((2, 3)))
    moved = [pv.pls.step(u, v, values * axis, axis, eta) for axis in np.eye(3)]
    du, dv = (np.sum(moved, axis=0) - 3 * np.array([u, v])) / eta  # for Σ = Σᵢ λᵢeᵢeᵢᵀ
    c = u @ (values * v)
    assert np.r_[du, dv] == approx(np.r_[values * v - c * u, values * u - c * v], abs=1e-5)
    h, velocity = np.r_[u + v, u - v] / 2, np.r_[du + dv, du - dv] / 2
    assert h @ h == approx(1)
    assert velocity == approx((np.r_[values, -values] - c) * h, abs=1e-5)

    X, Y = np.hsplit(rng.multivariate_normal(np.zeros(6), model.covariance, 200_000), 2)
    kicks = (X[:, 0] * Y[:, 1] + X[:, 1] * Y[:, 0]) / 2
    new_u, new_v = pv.pls.step(np.eye(3)[1], np.eye(3)[1], X[0], Y[0], eta)
    assert (new_u[0] + new_v[0]) / 2 == approx(eta * kicks[0], rel=1e-4)
    assert (kicks.mean(), kicks.var()) == approx((0, 24), rel=0.03, abs=0.05)

    variance, eta = 0.0, 1e-4
    for _ in range(5000):
        variance = (1 + eta * 2) ** 2 * variance + eta**2 * 24
    assert variance == approx(eta * 24 / (2 * 2) * math.expm1(2 * 2 * 0.5), rel=1e-3)
