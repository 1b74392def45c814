import re

import numpy as np
import pytest

import prviz as pv
from prviz.explorers.spectrum import VIEW
from prviz.figures.view import BACKGROUND
from tests.explorers.frames import frame_of, legend, trace


@pytest.mark.parametrize("t", [0, 7, 23])
def test_it_draws_the_hessian_of_the_run_by_finite_differences(t):
    problem = pv.Problem.synthetic(30, 450, seed=4)
    x = pv.solve(problem, pv.GradientDescent(0.15), max_steps=t, tol=0, seed=4).x
    nudges = 1e-5 * np.eye(30)
    hessian = [(problem.gradient(x + d) - problem.gradient(x - d)) / 2e-5 for d in nudges]
    values, vectors = np.linalg.eigh(hessian)
    frame = frame_of("spectrum", n=30, ratio=15, step_size=0.15, steps=30, seed=4, t=t)
    drawn = trace(frame, "alignment", "eigenvector")
    assert drawn["x"] == pytest.approx(values, abs=1e-6)
    assert drawn["y"] == pytest.approx(np.abs(problem.x_true @ vectors), abs=1e-5)
    extremes = trace(frame, "eigenvalues", "extremes")
    assert extremes["y"][extremes["x"] == t] == pytest.approx(values[[0, -1]], abs=1e-6)


@pytest.mark.parametrize(
    ("preset", "story"),
    [
        ("The way out", "at step 2): the way out"),
        ("On the saddle", "at step 0): the way out"),
        ("The landing", "the lowest sets the final rate"),
        ("Too large a step", "bounces."),
        ("Few samples", "does not get out of Stage 1"),
        ("Plenty of samples", "(1.40 as n → ∞)"),
    ],
)
def test_presets_tell_their_stories_from_the_first_picture(preset, story):
    params, t, _ = VIEW.settings(**VIEW.presets[preset])
    first = next(snapshot for snapshot in VIEW.compute(**params) if snapshot is not None)
    assert story in VIEW.draw(first, t).message


def test_the_sentence_stays_put_while_the_background_fills_in():
    snapshots = [s for s in VIEW.compute(n=20, steps=40) if s is not None]
    assert snapshots.pop(1) is BACKGROUND
    assert len({VIEW.draw(snapshot, 17).message for snapshot in snapshots}) == 1
    assert VIEW.draw(snapshots[-1], 17).moment == "t = 17"


@pytest.mark.parametrize("seed", range(24))
def test_the_sentence_agrees_with_the_picture(seed):
    rng = np.random.default_rng(seed)
    step_size = float(rng.choice([0.001, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 5]))
    ratio = float(rng.choice([2, 4, 10, 30]))
    init = str(rng.choice(list(VIEW.controls["init"].options)))
    frame = frame_of(
        "spectrum", n=20, ratio=ratio, step_size=step_size, init=init, steps=150, seed=seed
    )
    problem = pv.Problem.synthetic(20, round(20 * ratio), seed=seed)
    lowest, highest, _ = pv.theory.curvature(problem, problem.x_true)
    assert ("past 2/η" in frame.message) == (step_size * highest >= 2)
    assert frame.landmarks["step_size"][0] == pytest.approx(2 / highest)

    outlier = re.search(r"λ = −([\d.]+) at step (\d+)", frame.message)
    if outlier:
        drawn = trace(frame, "eigenvalues", "points to x♮")["y"][int(outlier[2])]
        assert drawn == pytest.approx(-float(outlier[1]), abs=0.06)
    error = trace(frame, "error", "error")["y"]
    if "the way out" in frame.message:
        assert error.min() < 0.36
    if "final rate" in frame.message:
        rate = max(1 - step_size * lowest, step_size * highest - 1)
        assert f"×{rate:.3f} a step" in frame.message
        assert error[-1] / error[-2] == pytest.approx(rate, abs=0.05)
    if error[-1] > 0.01:
        assert legend(frame, "error") == ["error"]
