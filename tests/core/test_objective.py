"""Objectives, subclasses and solvers as users write them."""

import gc
import inspect
import weakref
from dataclasses import replace

import numpy as np
import pytest

import prviz as pv

GENERAL = [name for name, solver in pv.SOLVERS.items() if solver.needs == "gradient"]
every_solver = pytest.mark.parametrize("name", pv.SOLVERS)
CLEAN = pv.Problem.synthetic(20, 200, seed=0)


class DoubleWell(pv.Objective):
    """‖x‖⁴/4 − |x₀|²/2: zero at its saddle, and negative at its minimisers."""

    def __init__(self, dtype=float):
        self.n, self.x_true, self.is_complex = 5, np.eye(5, dtype=dtype)[0], dtype is complex

    def loss(self, x):
        return np.vdot(x, x).real ** 2 / 4 - abs(x[0]) ** 2 / 2

    def gradient(self, x):
        return np.vdot(x, x).real * x - x[0] * self.x_true


@every_solver
@pytest.mark.parametrize("dtype", [float, complex])
def test_a_solver_runs_on_any_objective_or_says_why_not(name, dtype):
    if name not in GENERAL:
        with pytest.raises(ValueError, match="only on phase retrieval"):
            pv.solve(DoubleWell(dtype), pv.SOLVERS[name]())
        return
    run = pv.solve(DoubleWell(dtype), pv.SOLVERS[name](), seed=0)
    assert run.status == "converged"
    assert run.error[-1] < 1e-7
    assert run.loss[-1] == pytest.approx(-0.25)
    assert run.passes[-1] >= run.steps


def test_a_saddle_is_no_convergence():
    run = pv.solve(DoubleWell(), init=np.zeros(5))
    assert run.status == "stalled"
    assert "saddle" in run.message
    assert pv.solve(DoubleWell(), init=np.full(5, 1e-10)).error[-1] < 1e-7
    assert pv.solve(DoubleWell(), pv.PerturbedGradientDescent(), np.zeros(5)).error[-1] < 1e-7


class Ridge(pv.Problem):
    calls = 0

    def gradient(self, x):
        self.calls += 1
        return super().gradient(x) + 0.5 * x


@every_solver
def test_an_overridden_gradient_is_honoured_or_refused(name):
    problem = Ridge(CLEAN.A, CLEAN.y)
    if name not in GENERAL:
        with pytest.raises(ValueError, match=r"would ignore.*Ridge"):
            pv.solve(problem, pv.SOLVERS[name]())
        return
    run = pv.solve(problem, pv.SOLVERS[name](), seed=0)
    assert problem.calls == run.steps == run.passes[-1] or name == "perturbed"
    assert np.linalg.norm(problem.gradient(run.x)) < 1e-5
    assert run.status != "converged"


@every_solver
def test_overridden_products_are_honoured_or_refused(name):
    class Reversed(pv.Problem):
        def forward(self, x):
            return super().forward(100 * x[::-1])

        def adjoint(self, r):
            return 100 * super().adjoint(r)[::-1]

    problem = Reversed(CLEAN.A, CLEAN.y, CLEAN.x_true[::-1] / 100)
    solver = pv.SOLVERS[name]()
    if solver.needs == "rows":
        with pytest.raises(ValueError, match="single rows"):
            pv.solve(problem, solver)
    else:
        assert pv.solve(problem, solver, "optimal-spectral", seed=0).error[-1] < 1e-6


def test_an_overridden_loss_is_the_one_recorded():
    class Doubled(pv.Problem):
        def loss(self, x):
            return 2 * super().loss(x)

    run = pv.solve(Doubled(CLEAN.A, CLEAN.y), max_steps=3, seed=0)
    assert run.loss[-1] == pytest.approx(2 * CLEAN.loss(run.x))


@pytest.mark.parametrize("solver", [pv.Recovery(), pv.GradientDescent(0.35)])
def test_wrapping_a_solver_loses_nothing(solver):
    def wrapped(problem, x, rng):
        for iterate in solver(problem, x, rng):
            yield iterate.copy()

    problem = pv.Problem.synthetic(20, 200, noise=0.05, seed=0)
    plain, inside = (pv.solve(problem, each, seed=0) for each in (solver, wrapped))
    assert (inside.status, inside.message) == (plain.status, plain.message)


def test_reading_the_matrix_is_not_free():
    def direct(problem, x, rng):
        A = problem.A
        while True:
            z = A @ x
            x = x - 0.1 * A.T @ ((z * z - problem.y) * z) / problem.m
            yield x

    def reporting(problem, x, rng):
        for iterate in direct(problem, x, rng):
            problem.charge(0.25)
            yield iterate

    np.testing.assert_array_equal(pv.solve(CLEAN, direct, max_steps=5).passes, np.arange(6))
    np.testing.assert_array_equal(pv.solve(CLEAN, reporting, max_steps=4).passes, np.arange(5) / 4)


def test_solvers_declare_themselves():
    assert len({solver.label for solver in pv.SOLVERS.values()}) == len(pv.SOLVERS)
    assert len({solver.colour for solver in pv.SOLVERS.values()}) == len(pv.SOLVERS)
    for solver in pv.SOLVERS.values():
        assert eval(f"pv.{solver()!r}") == solver()
        channels = np.frombuffer(bytes.fromhex(solver.colour[1:]), np.uint8) / 255
        luminance = ((channels + 0.055) / 1.055) ** 2.4 @ [0.2126, 0.7152, 0.0722]
        assert min(1.05 / (luminance + 0.05), (luminance + 0.05) / 0.056) > 3  # white and #111


def test_truncation_can_be_switched_off():
    A, y, x = CLEAN.A, CLEAN.y, pv.start(CLEAN, seed=0)
    z = A @ x
    amplitude = replace(pv.TruncatedAmplitudeFlow(0.5), truncation=None)
    wirtinger = pv.TruncatedWirtingerFlow(0.25, lower=None, upper=np.inf, misfit_limit=None)
    for solver, terms in [(amplitude, z - np.sqrt(y) * np.sign(z)), (wirtinger, z - y / z)]:
        np.testing.assert_allclose(pv.solve(CLEAN, solver, x, 1).x, x - 0.5 * A.T @ terms / 200)


def test_naming_a_design_turns_off_no_check():
    A = CLEAN.A[:, [*range(19), 0]]
    problem = pv.Problem(A, (A @ CLEAN.x_true) ** 2, design="gaussian")
    assert pv.solve(problem, seed=0).status == "not unique"
    amplitudes = pv.Problem(CLEAN.A, CLEAN.amplitudes, noise=0, design="gaussian")
    assert "from_amplitudes" in pv.solve(amplitudes, seed=0).message


def test_a_seed_may_be_a_generator():
    def run(rng):
        return pv.solve(pv.Problem.synthetic(5, seed=rng), pv.Kaczmarz(), max_steps=2, seed=rng).x

    rng = np.random.default_rng(0)
    first, second = run(rng), run(rng)
    np.testing.assert_array_equal(first, run(np.random.default_rng(0)))
    assert not np.allclose(first, second)


@pytest.mark.parametrize("name", ["solve", "iterate", "recover", "start", "align", "Problem"])
def test_help_opens_with_a_short_signature(name):
    assert len(str(inspect.signature(getattr(pv, name)))) < 260


@pytest.mark.parametrize("method", [pv.solve, pv.recover, lambda p: next(pv.iterate(p))])
def test_a_run_that_is_dropped_frees_its_matrix_at_once(method):
    problem = pv.Problem(CLEAN.A.copy(), CLEAN.y + 0.01)
    matrix = weakref.ref(problem.A)
    gc.disable()
    try:
        method(problem)
        del problem
        assert matrix() is None
    finally:
        gc.enable()
