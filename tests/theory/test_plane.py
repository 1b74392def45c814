import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import prviz as pv
from prviz.theory import DIVERGED, SADDLE_BETA, UNSETTLED, Plane, fluctuation

quick = settings(derandomize=True, deadline=None, max_examples=40)


def setting(m, seed, noise=0.0):
    problem = pv.Problem.synthetic(2, m, noise=noise, seed=seed)
    cos, sin = problem.x_true
    return problem, Plane.from_problem(problem), np.array([[cos, -sin], [sin, cos]])


@quick
@given(m=st.integers(1, 200), seed=st.integers(0, 999), noise=st.sampled_from([0, 0.1]))
def test_moments_give_the_problems_loss_and_derivatives(m, seed, noise):
    problem, plane, turn = setting(m, seed, noise)
    point = np.random.default_rng(seed).uniform(-1.5, 1.5, 2)
    x, A = turn @ point, problem.A @ turn
    hessian = A.T * (3 * (A @ point) ** 2 - problem.y) @ A / m
    assert plane.loss(*point) == pytest.approx(problem.loss(x), abs=1e-11)
    assert_allclose(plane.gradient(*point), problem.gradient(x) @ turn, atol=1e-11)
    assert_allclose(plane.hessian(*point), hessian, atol=1e-11)
    if not noise:
        r1 = fluctuation(problem, x) @ problem.x_true
        assert plane.region.signal_fluctuation(*point) == pytest.approx(r1)


def test_population_critical_points():
    points = Plane.population().critical_points()
    assert [p.kind for p in points] == 2 * ["global minimum"] + 2 * ["saddle"] + ["maximum"]
    assert_allclose(
        [(p.alpha, abs(p.beta), *p.curvatures) for p in points],
        [(1, 0, 2, 6), (-1, 0, 2, 6), *2 * [(0, SADDLE_BETA, -2, 2)], (0, 0, -3, -1)],
        atol=1e-12,
    )


@quick
@given(m=st.sampled_from([2, 3, 5, 20, 2000]), seed=st.integers(0, 999))
def test_critical_points_are_stationary_and_complete(m, seed):
    problem, plane, turn = setting(m, seed)
    points = plane.critical_points()
    for point in points:
        x = turn @ [point.alpha, point.beta]
        assert np.linalg.norm(problem.gradient(x)) < 1e-7 * (1 + x @ x) ** 1.5
    # The indices of a coercive function's critical points sum to 1.
    assert sum(-1 if point.kind == "saddle" else 1 for point in points) == 1
    assert (points[0].alpha, points[0].beta) == pytest.approx((1, 0), abs=1e-6)
    assert sum(point.kind == "global minimum" for point in points) == (4 if m == 2 else 2)


def test_basins_and_paths_agree_with_the_solver():
    problem, plane, turn = setting(20, seed=0)
    axis, points = np.linspace(-1.4, 1.4, 6), plane.critical_points()
    fates = plane.basins(axis, axis[:, None])
    assert {points[fate].kind for fate in fates.ravel()} == {"global minimum", "local minimum"}
    for (row, column), fate in np.ndenumerate(fates):
        x0 = axis[[column, row]]
        run = pv.solve(problem, pv.GradientDescent(0.1), turn @ x0, max_steps=300, tol=0)
        assert_allclose(run.x @ turn, (points[fate].alpha, points[fate].beta), atol=1e-3)
        assert_allclose(plane.path(*x0, steps=300).alpha, run.alpha, atol=1e-9)


def test_runs_that_reach_no_minimum_are_marked():
    plane = Plane.population()
    assert plane.basins([0.5, -0.5, 0, 9], [0.5, 0.5, 0, 9]).tolist() == [0, 1, UNSETTLED, DIVERGED]
    assert plane.basins(0.999, 0, step_size=0.35) == UNSETTLED


def test_unsuitable_problems_are_named():
    with pytest.raises(ValueError, match="n = 2"):
        Plane.from_problem(pv.Problem.synthetic(3, seed=0))
    with pytest.raises(ValueError, match="two different directions"):
        setting(1, 0)[1].critical_points()


def test_sublevel_outlines_lie_on_the_level():
    plane = Plane.from_problem(pv.Problem.synthetic(2, 9, seed=0))
    alpha, beta = plane.sublevel_outline(plane.constant)
    outer = np.hypot(alpha, beta) > 0
    assert_allclose(plane.loss(alpha, beta)[outer], plane.constant)
