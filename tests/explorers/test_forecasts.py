"""The finite-ratio theory in the explorers, and the pauses that keep their controls alive."""

import itertools

import numpy as np
import pytest

import prviz as pv
from prviz.figures.view import BACKGROUND
from prviz.theory import dynamics
from tests.explorers.frames import VIEWS, frame_of, legend, panel_of, trace


def first_snapshot(name, **changes):
    """How often a view pauses before it has something to show, and what that is."""
    view = VIEWS[name]
    snapshots = enumerate(view.compute(**view.resolve(changes)))
    return next((pauses, snapshot) for pauses, snapshot in snapshots if snapshot is not None)


def test_the_forecast_lies_closer_to_the_run_than_the_population_does():
    frame = frame_of("trajectory")
    problem = pv.Problem.synthetic(100, 1000, seed=0)
    expected = pv.theory.forecast(problem, pv.start(problem, seed=0), 0.1, frame.last)
    np.testing.assert_allclose(trace(frame, "error", "forecast")["y"], expected.error)
    np.testing.assert_allclose(
        trace(frame, "ratio", "forecast")["y"], np.abs(expected.alpha) / expected.beta
    )
    run, gaps = trace(frame, "path", "this run"), {}
    for name in ("forecast", "population"):
        curve = trace(frame, "path", name)
        gaps[name] = max(np.abs(curve[k][: len(run[k])] - run[k]).max() for k in "xy")
    assert gaps["forecast"] < gaps["population"] / 2
    assert f"largest gap {gaps['forecast']:.2g}" in frame.message
    assert frame.message.endswith(").")  # with no word of a miss


def test_a_forecast_that_misses_says_so():
    frame = frame_of("trajectory", "A start on the saddle")
    ends = []
    for name in ("this run", "forecast"):
        curve = trace(frame, "path", name)
        ends.append(np.argmax((abs(curve["x"] - 1) <= 0.25) & (curve["y"] <= 0.25)))
    assert ends[0] > ends[1] + 10
    assert "misses this run, whose Stage 1 ends at step {}, not {}.".format(*ends) in frame.message


def test_a_forecast_that_ends_before_the_run_says_so(monkeypatch):
    monkeypatch.setattr(dynamics, "MOST_DIRECTIONS", 10)
    frame = frame_of("trajectory", steps=40)
    last = np.flatnonzero(np.isfinite(trace(frame, "path", "forecast")["y"]))[-1]
    assert last < frame.last
    assert frame.message.endswith(f"only to step {last}.")


def test_the_forecast_waits_until_the_run_is_drawn():
    view = VIEWS["trajectory"]
    snapshots = view.compute(**view.defaults)
    *_, standing = itertools.takewhile(lambda snapshot: snapshot is not BACKGROUND, snapshots)
    frame = view.draw(standing, None)
    assert frame.message.startswith("Converged")
    assert "forecast" not in legend(frame, "path")
    assert "step_size" in frame.landmarks
    assert BACKGROUND not in view.compute(**view.resolve({"forecast": False}))


def test_a_fitted_curve_says_so():
    frame = frame_of("trajectory", m=4000, steps=60)
    for key in ("path", "ratio", "error"):
        assert sum("fitted" in name for name in legend(frame, key)) == 1
    assert "fitted to this run" in frame.message


@pytest.mark.parametrize(
    ("settings", "reason"),
    [({"m": 400}, "m/n ≥ 6"), ({"n": 5}, "n ≥ 10"), ({"design": "rademacher"}, "Gaussian design")],
)
def test_outside_its_range_the_forecast_is_left_out_with_the_reason(settings, reason):
    frame = frame_of("trajectory", steps=20, **settings)
    assert legend(frame, "path") == ["population", "this run"]
    assert reason in frame.message


def test_the_predicted_band_is_there_at_once_and_goes_on_to_larger_sizes():
    frame = VIEWS["stages"].draw(first_snapshot("stages")[1], None)
    assert np.isnan(trace(frame, "scaling", "median")["y"]).all()
    band = trace(frame, "scaling", "predicted middle half")
    assert band["x"].max() == pytest.approx(1e6)
    assert band["x"].max() < panel_of(frame, "scaling").x.high
    (median,) = [t for t in panel_of(frame, "scaling").traces if t["name"] == "predicted"]
    at = np.interp(np.log([100, 1000, 4000]), np.log(median["x"]), median["y"])
    np.testing.assert_allclose(at, [25, 35, 42], atol=1)


def test_the_default_stages_rise_along_the_prediction():
    median = trace(frame_of("stages", n=320, seed=21), "scaling", "median")
    assert (np.diff(median["y"]) > 0).all()
    predicted = pv.theory.stage_one_quartiles(median["x"], 20)[:, 1]
    np.testing.assert_allclose(median["y"], predicted, rtol=0.2)


def test_stages_say_why_there_is_no_prediction():
    frame = frame_of("stages", n=50, ratio=4, trials=1, steps=20)
    assert "predicted" not in legend(frame, "scaling")
    assert "m/n ≥ 6" in frame.message
    assert "too long to predict" in frame_of("stages", ratio=6, trials=1, steps=10).message


@pytest.mark.parametrize(
    ("name", "settings", "pauses"),
    [
        ("trajectory", {"n": 500, "seed": 31}, 9),  # one for each 250,000 entries of A
        ("race", {"n": 500, "m": 5000, "seed": 32}, 9),
        ("leave-one-out", {"n": 500, "m": 5000, "seed": 33}, 9),
        ("trajectory", {"init": "spectral"}, 10),  # one for each product with A
        ("race", {"init": "optimal-spectral"}, 10),
        ("phase-transition", {"init": "optimal-spectral"}, 10),
        ("landscape", {"step_size": 0.002}, 49),  # one for each 20 steps of the basins
    ],
)
def test_views_pause_during_their_set_up(name, settings, pauses):
    assert first_snapshot(name, **settings)[0] >= pauses
