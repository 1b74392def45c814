"""A stack of problems must give each the run that it would have alone."""

import numpy as np
import pytest

import prviz as pv
from prviz.base.pauses import finish
from prviz.retrieval.batch import descend_together
from prviz.retrieval.operators.operator import DenseStack


@pytest.mark.parametrize("design", ["gaussian", "complex-gaussian"])
def test_a_batch_ends_each_run_as_solve_does(design):
    statuses = set()
    for m, step_size in [(6, 0.1), (24, 0.2), (80, 0.3), (80, 0.5), (80, 2)]:
        problems = [pv.Problem.synthetic(8, m, design, seed=seed) for seed in range(6)]
        starts = [pv.start(problem, seed=seed) for seed, problem in enumerate(problems)]
        starts[0] = problems[0].x_true  # this one ends before its first step
        runs = finish(descend_together(problems, starts, step_size, 305, 1e-5))
        for problem, x, run in zip(problems, starts, runs, strict=True):
            alone = pv.solve(problem, pv.GradientDescent(step_size), x, 305, 1e-5)
            assert (run.status, run.message) == (alone.status, alone.message)
            for name in ("x", "residual", "loss", "passes", "alpha", "beta"):
                np.testing.assert_array_equal(getattr(run, name), getattr(alone, name))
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
