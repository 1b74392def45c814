"""A user's own solvers, designs and objectives reach the explorers and the shared panels."""

from functools import partial

import numpy as np
import pytest

import prviz as pv
from prviz.explorers.panels import Flow, Path, error_panel, plane_panel, ratio_panel
from prviz.figures.frame import Frame
from tests.explorers.choices import SMALL
from tests.explorers.frames import frame_of, legend, panel_of, trace

GRID = SMALL["phase-transition"]


def descent(problem, x, rng, eta=0.1):
    while True:
        x = x - eta * problem.gradient(x)
        yield x


def uniform(rng, m, n):
    return rng.uniform(-(3**0.5), 3**0.5, (m, n))


def complex_phases(rng, m, n):
    return np.exp(2j * np.pi * rng.random((m, n)))


def test_the_phase_transition_runs_your_solver():
    ours, theirs = (
        frame_of("phase-transition", **GRID, solver=s) for s in (descent, "gradient-descent")
    )
    np.testing.assert_allclose(*(trace(f, "replay", "the cell")["y"] for f in (ours, theirs)))
    assert ours.message == theirs.message


def test_the_grid_of_a_solver_that_has_changed_is_not_reused():
    settings = {"eta": 0.1}

    def tunable(problem, x, rng):
        return descent(problem, x, rng, **settings)

    assert "110 diverged" not in frame_of("phase-transition", **GRID, solver=tunable).message
    settings["eta"] = 100
    assert "110 diverged" in frame_of("phase-transition", **GRID, solver=tunable).message


def test_the_phase_transition_draws_your_design_without_gaussian_limits():
    shapes = set()

    def noted(rng, m, n):
        shapes.add((m, n))
        return uniform(rng, m, n)

    frame = frame_of("phase-transition", **GRID, design=noted)
    assert len(shapes) == 55
    assert legend(frame, "map") == ["none solved", "all solved"]


def test_the_image_runs_your_solver():
    frame = frame_of("image", **SMALL["image"], solver=partial(descent, eta=1e-3))
    problem = pv.Problem.coded_diffraction("camera", 10, 0, size=16)
    run = pv.solve(problem, pv.GradientDescent(1e-3), max_steps=30, seed=0)
    np.testing.assert_allclose(trace(frame, "error", "error")["y"], run.error)


@pytest.mark.parametrize("n", [2, 20])
@pytest.mark.parametrize(("design", "panels"), [(uniform, 4), (complex_phases, 3)])
def test_the_trajectory_runs_your_design_and_says_that_the_theory_is_not_for_it(design, panels, n):
    frame = frame_of("trajectory", n=n, steps=20, design=design)
    run = pv.solve(pv.Problem.synthetic(n, design=design, seed=0), pv.GradientDescent(0.1), seed=0)
    np.testing.assert_allclose(trace(frame, "error", "error")["y"], run.error[:21])
    assert len(frame.panels) == panels
    assert not frame.landmarks
    assert "for real Gaussian samples, not these" in frame.message


def test_racers_are_labelled_by_their_settings_or_by_your_names():
    solvers = [pv.GradientDescent(0.05), pv.GradientDescent(0.1), partial(descent, eta=0.02)]
    labels = legend(frame_of("race", **SMALL["race"], solvers=solvers), "error")
    assert labels == ["descent, η = 0.05", "descent, η = 0.1", "descent, eta = 0.02"]
    frame = frame_of("race", **SMALL["race"], solvers={"mine": descent, "heavy ball": "momentum"})
    assert legend(frame, "error") == ["mine", "heavy ball"]


def test_a_racer_that_reads_the_matrix_does_not_look_free():
    def direct(problem, x, rng):
        while True:
            z = problem.A @ x
            x = x - 0.1 * problem.A.T @ ((z**2 - problem.y) * z) / problem.m
            yield x

    frame = frame_of("race", **SMALL["race"], solvers=[direct])
    assert trace(frame, "error", "direct")["x"][10] == 10


class RankOne(pv.Objective):
    n, x_true = 20, np.eye(20)[0]

    def loss(self, x):
        return np.sum((np.outer(x, x) - np.outer(self.x_true, self.x_true)) ** 2) / 4

    def gradient(self, x):
        return (x @ x) * x - (self.x_true @ x) * self.x_true


def rank_one_step(alpha, beta, step_size):
    size = alpha**2 + beta**2
    return (1 + step_size * (1 - size)) * alpha, (1 - step_size * size) * beta


def test_the_shared_panels_draw_another_objective_over_its_own_flow():
    run = pv.solve(RankOne(), pv.GradientDescent(0.1), max_steps=60, seed=0)
    flow = Flow(rank_one_step, {"saddle": (0, 0), "minimiser": (1, 0)})
    paths = [flow.path(run.alpha[0], run.beta[0], 0.1, 60), Path.of_run(run)]
    frame = Frame([plane_panel(paths, flow, 5), ratio_panel(paths, 60), error_panel(paths, 60)])
    for key in ("path", "ratio", "error"):
        curves = (trace(frame, key, name)["y"] for name in ("this run", "state evolution"))
        np.testing.assert_allclose(*curves, rtol=1e-9)
    texts = [t["text"] for t in panel_of(frame, "path").traces if "text" in t]
    assert texts == [["saddle", "minimiser"]]


def test_a_run_on_another_objective_is_plotted_without_the_populations_flow():
    run = pv.solve(RankOne(), seed=0)
    figure = pv.figures.run(run)
    np.testing.assert_array_equal(figure.data[0].y, run.error)
    assert not any(line.text for line in figure.data)
