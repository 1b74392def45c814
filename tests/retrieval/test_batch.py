"""Working ahead, alone or in a stack, must give the run that single steps give."""

import itertools

import numpy as np
import pytest

import prviz as pv
from prviz.base.pauses import finish
from prviz.retrieval.batch import descend_together
from prviz.retrieval.operators.operator import DenseStack


def assert_is_the_stepwise_run(run, *arguments):
    *_, stepwise = pv.iterate(run.problem, *arguments)
    assert (run.status, run.message) == (stepwise.status, stepwise.message)
    for name in ("x", "residual", "loss", "passes", "alpha", "beta"):
        np.testing.assert_array_equal(getattr(run, name), getattr(stepwise, name))


@pytest.mark.parametrize("design", ["gaussian", "complex-gaussian"])
@pytest.mark.parametrize(("n", "m"), [(1, 3), (8, 80), (40, 400)])
def test_solve_works_ahead_to_the_same_run(design, n, m):
    problem = pv.Problem.synthetic(n, m, design, seed=n)
    limits = [(0, 0), (1, 0), (9, 1e-5), (10, 0), (41, 0.3), (133, 0), (305, 1e-5)]
    for step_size, (steps, tol) in itertools.product([0.15, 0.33, 2, 1e300], limits):
        solver = pv.GradientDescent(step_size)
        assert problem.monitor(tol).stretches(solver, problem.x_true) is not None
        for init in ("random", "spectral"):  # the second costs passes of its own
            arguments = solver, init, steps, tol, 5
            assert_is_the_stepwise_run(pv.solve(problem, *arguments), *arguments)


def test_a_step_that_leaves_x_as_it_is_still_costs_a_pass():
    problem = pv.Problem.synthetic(8, seed=0)
    for solver in (pv.GradientDescent(0.1), pv.GradientDescent()):
        *_, run = pv.iterate(problem, solver, problem.x_true, max_steps=5, tol=0)
        assert run.passes.tolist() == [0, 1, 2, 3, 4, 5]


def test_solve_never_works_ahead_of_a_users_code():
    calls = []

    class Watched(pv.Problem):
        def gradient(self, x):
            calls.append("gradient")
            return super().gradient(x)

    class Lazy(pv.GradientDescent):
        def iterates(self, problem, x, rng):
            while True:
                calls.append("step")
                yield x

    problem = pv.Problem.synthetic(8, seed=0)
    pv.solve(Watched(problem.A, problem.y), pv.GradientDescent(0.1), max_steps=3, seed=0)
    pv.solve(problem, Lazy(0.1), max_steps=2, seed=0)
    assert calls == 3 * ["gradient"] + 2 * ["step"]


@pytest.mark.parametrize("design", ["gaussian", "complex-gaussian"])
def test_a_batch_ends_each_run_as_it_would_alone(design):
    statuses = set()
    for m, step_size in [(6, 0.1), (24, 0.2), (80, 0.3), (80, 0.5), (80, 2)]:
        problems = [pv.Problem.synthetic(8, m, design, seed=seed) for seed in range(6)]
        starts = [pv.start(problem, seed=seed) for seed, problem in enumerate(problems)]
        starts[0] = problems[0].x_true  # this one ends before its first step
        runs = finish(descend_together(problems, starts, step_size, 305, 1e-5))
        for x, run in zip(starts, runs, strict=True):
            assert_is_the_stepwise_run(run, pv.GradientDescent(step_size), x, 305, 1e-5)
            statuses.add(run.status)
    assert statuses >= {"converged", "not unique", "oscillating", "diverged", "out of steps"}


@pytest.mark.parametrize("design", ["gaussian", "complex-gaussian"])
def test_a_stack_multiplies_rightly_in_a_browser(design, monkeypatch):
    problems = [pv.Problem.synthetic(5, 12, design, seed=seed) for seed in range(3)]
    stack = DenseStack([problem.A for problem in problems])
    x = np.array([problem.x_true for problem in problems])
    z, back = stack.forward(x), stack.adjoint(stack.forward(x))
    monkeypatch.setattr("prviz.retrieval.operators.operator.IN_BROWSER", True)
    np.testing.assert_allclose(stack.forward(x), z)
    np.testing.assert_allclose(stack.adjoint(z), back)
