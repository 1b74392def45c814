"""Sentences, notes, legends and the CSV say what the picture shows."""

import io
import re

import numpy as np
import pytest
from PIL import Image

import prviz as pv
from prviz.explorers import pls
from prviz.figures import marks, theme
from prviz.figures.view import BACKGROUND
from tests.explorers.choices import SMALL, values_of
from tests.explorers.frames import VIEWS, csv_rows, frame_of, legend, panel_of, trace
from tests.live.toys import controller_of

NOISY_RACE = ["gradient-descent", "momentum", "stochastic", "truncated-amplitude"]


def keys(frame):
    return [panel.key for panel in frame.panels]


def test_a_noisy_race_is_won_by_the_first_curve_to_reach_its_floor():
    frame = frame_of("race", noise=0.05, solvers=NOISY_RACE)
    arrivals = {}
    for name in legend(frame, "error"):
        curve = trace(frame, "error", name)
        arrivals[name] = curve["x"][np.argmax(curve["y"] < 1.1 * curve["y"][-1])]
        assert trace(frame, "finish", name)["x"][1] == pytest.approx(arrivals[name], abs=1)
    assert min(arrivals, key=arrivals.get) == "stochastic"
    assert "“stochastic” was first to the noise floor, after 14 passes" in frame.message


def test_a_race_crowns_no_failure():
    frame = frame_of("race", noise=0.2, m=200)
    assert min(trace(frame, "error", name)["y"][-1] for name in legend(frame, "error")) > 1
    assert frame.message.startswith("No solver finished")


def test_a_race_says_when_a_later_solver_gets_lower():
    frame = frame_of("race", n=30, noise=0.05, solvers=["gradient-descent", "kaczmarz"])
    assert re.search("“Kaczmarz” was first.*“descent” got lower", frame.message)


def test_every_racer_has_its_own_colour_and_none_covers_another():
    own = [pv.GradientDescent(0.05), pv.GradientDescent(0.02)]
    frame = frame_of("race", n=20, budget=30, solvers=[*pv.SOLVERS, *own])
    lines = {name: trace(frame, "error", name)["line"] for name in legend(frame, "error")}
    assert len({line["color"] for line in lines.values()}) == len(pv.SOLVERS) + 2
    assert all(lines[solver.label]["color"] == solver.colour for solver in pv.SOLVERS.values())
    assert lines["perturbed"]["dash"] != "solid"  # until it jumps, it retraces plain descent


def test_a_pin_names_only_what_its_run_had():
    figure = pv.figures.trajectory(alpha0=0.3, beta0=0.5, steps=30, pins=[{"init": "spectral"}])
    pins = [line.name for line in figure.data if line.meta == "pin"]
    assert len(pins) == 3
    assert pins[0] == "pinned run (start = spectral)"


@pytest.mark.parametrize("name", ["trajectory", "landscape", "leave-one-out"])
def test_a_pin_is_never_called_this_run(name):
    frame = frame_of(name, steps=20, pins=[{"seed": 1}])
    assert "pinned run (seed = 1)" in frame.to_csv()
    assert not re.search(r"this run[^,]*\(seed", frame.to_csv())


def test_a_pin_on_another_clock_is_not_drawn():
    frame = frame_of("race", **SMALL["race"], pins=[{"against": "steps"}, {"seed": 1}])
    assert {name.partition("(")[2] for name in legend(frame, "error")} == {"", "seed = 1)"}


@pytest.mark.parametrize(
    ("name", "settings", "unused"),
    [
        ("trajectory", {"steps": 10}, {"alpha0", "beta0"}),
        ("trajectory", {"steps": 10, "init": "chosen"}, set()),
        ("population", {"data": "none", "perturbation": 0}, {"kind", "m", "seed"}),
        ("population", {"data": "none", "kind": "random"}, {"m"}),
        ("race", {"problem": pv.Problem.synthetic(5, seed=0)}, {"n", "m", "noise", "design"}),
        ("phase-transition", {"solver": "momentum"}, {"step_size"}),
        ("image", {}, {"image"}),
        ("image", {"picture": "yours", "image": np.eye(8) + 1}, {"size"}),
        ("pls", {"data": "digits", "step_size": 0.1}, {"gap"}),
        ("pls", {"noise": 0}, {"seed"}),
    ],
)
def test_unused_parameters_change_nothing(name, settings, unused):
    view = VIEWS[name]
    params = view.resolve(SMALL.get(name, {}) | settings)
    assert set(view.unused(params)) == unused
    others = {key: values_of(view.controls[key])[-1] for key in unused}
    assert view.frame(params | others).to_csv() == view.frame(params).to_csv()


def test_too_large_a_step_quotes_the_swing_and_this_samples_limit():
    frame = frame_of("trajectory", "Too large a step")
    problem = pv.Problem.synthetic(100, 1000, seed=0)
    limit, label = frame.landmarks["step_size"]
    assert limit == pytest.approx(2 / pv.theory.curvature(problem, problem.x_true).highest, 0.03)
    assert f"η = {limit:.3g}" in frame.message
    assert f"{limit:.3g}" in label
    # The run is chaotic, so its swing depends on the processor's rounding.
    swing = pv.solve(problem, pv.GradientDescent(0.35), max_steps=250, seed=0).residual[-50:]
    assert swing.max() > 3 * swing.min()
    assert f"between {swing.min():.2g} and {swing.max():.2g}" in frame.message
    assert "forecast" not in legend(frame, "path")


def test_one_mask_is_not_said_to_be_making_progress():
    frame = frame_of("image", masks=1, size=24, steps=40)
    assert trace(frame, "error", "error")["y"][-1] > 1
    assert "many signals" in frame.message
    assert "falling" not in frame.message


def test_the_recovered_picture_comes_first():
    assert keys(frame_of("image", **SMALL["image"]))[:2] == ["estimate", "original"]


def test_an_upload_that_cannot_be_used_is_refused_before_it_replaces_another():
    black = io.BytesIO()
    Image.new("L", (8, 8)).save(black, "png")
    for file, reason in [(b"no picture", "is not a JPEG"), (black.getvalue(), "black all over")]:
        with pytest.raises(ValueError, match=reason):
            VIEWS["image"].resolve({"image": file})


def test_clicks_on_a_cell_step_through_all_of_its_runs():
    view = VIEWS["phase-transition"]
    params = view.resolve({"trials": 3, "steps": 100, "solver": "conjugate-gradient"})
    rates = trace(view.frame(params), "map", "success")["z"]
    row, column = np.argwhere((rates > 0) & (rates < 1))[0]
    numbers, solved = [], []
    for _ in range(4):
        params = view.resolve(view.pointers["map"](params, column + 0.3, row - 0.3), params)
        numbers.append(params["trial"])
        solved.append(panel_of(view.frame(params), "replay").note.endswith("converged"))
    assert numbers == [1, 2, 3, 1]
    assert np.mean(solved[:3]) == pytest.approx(rates[row, column])


def test_a_size_between_rows_is_not_called_a_cells_run():
    frame = frame_of("phase-transition", **SMALL["phase-transition"], n=48)
    assert legend(frame, "replay") == ["a run that is not in the grid"]
    assert panel_of(frame, "replay").note.startswith("n = 48")


def background_of(view, params):
    snapshots = view.compute(**params)
    while next(snapshots) is not BACKGROUND:
        pass
    return snapshots


@pytest.mark.parametrize("change", [{"ratio": 8}, {"n": 64}, {"step_size": 0.3}])
def test_choosing_a_run_or_an_ignored_step_size_keeps_the_grid(change):
    view = VIEWS["phase-transition"]
    params = view.resolve(SMALL["phase-transition"] | {"solver": "momentum"})
    view.frame(params)
    assert set(change) <= set(view.selectors(params))
    assert len(list(background_of(view, params | change))) == 1  # only the finished grid


def test_stop_holds_after_a_click_and_the_tally_stays():
    controller = controller_of(VIEWS["phase-transition"], steps=50, seed=12)
    with pytest.raises(TimeoutError):
        controller.finish(timeout=0.2)  # of the test's clock: a few cells
    controller.stop()
    stopped = controller.finish().message
    assert re.search(r"Stopped.* [1-9]\d? of 550 runs", stopped)
    controller.receive({"type": "point", "key": "map", "x": 9, "y": 0, "dragged": False})
    frame = controller.finish()
    assert panel_of(frame, "replay").note.startswith("n = 8, m/n = 8")
    assert frame.message == stopped


def test_pls_without_noise_draws_no_noise():
    assert keys(frame_of("pls", **SMALL["pls"], noise=0)) == ["ensemble", "cloud"]
    frame = frame_of("pls", **SMALL["pls"], noise=0, start="random")
    assert keys(frame) == ["ensemble", "cloud", "escape"]
    assert "saddle" not in frame.message
    assert "ηφ" not in frame.message


def test_pls_draws_no_bell_before_any_run_is_on_the_floor():
    assert legend(frame_of("pls", **SMALL["pls"], start="random", t=2), "noise") == []
    assert legend(frame_of("pls", **SMALL["pls"], start="random"), "noise") != []


def test_pls_says_when_the_step_cap_cut_it_off(monkeypatch):
    monkeypatch.setattr(pls, "_MOST_STEPS", 2000)
    message = frame_of("pls", data="digits", step_size=1e-5, runs=2).message
    assert message.startswith("Cut off at the limit of 2,000 steps")
    assert "ηφ" not in message


def test_pls_compares_a_mean_with_the_mean_that_theory_predicts():
    message = frame_of("pls", step_size=0.002).message
    measured, predicted = re.search(r"averages ([\d.]+);.* = ([\d.]+)\.", message).groups()
    assert float(measured) == pytest.approx(float(predicted), rel=0.15)


@pytest.mark.parametrize("n", [2, 5, 100])
def test_no_run_exceeds_the_worst_case_of_incoherence(n):
    frame = frame_of("leave-one-out", n=n, m=100, steps=30, step_size=0.02)
    worst = trace(frame, "incoherence", "worst")["y"][0]
    A = pv.Problem.synthetic(n, 100, seed=0).A
    assert worst == pytest.approx(np.linalg.norm(A, axis=1).max() / np.sqrt(np.mean(A**2)))
    run = trace(frame, "incoherence", "this run")["y"]
    assert run.max() <= worst < panel_of(frame, "incoherence").y.high


def test_the_population_alone_has_no_panel_for_samples():
    assert keys(frame_of("population", "Figure 4")) == ["path", "ratio", "sizes"]


@pytest.mark.parametrize(
    ("name", "settings", "slider", "most"),
    [
        ("leave-one-out", {"m": 60}, "left_out", 60),
        ("stages", {"n": 4000}, "ratio", 50),
        ("stages", {"ratio": 100}, "n", 2000),
        ("trajectory", {"design": "rademacher"}, "n", 2000),
        ("trajectory", {"design": "rademacher", "n": 1000}, "m", 40_000),
        ("race", {"n": 500}, "m", 80_000),
        ("phase-transition", {}, "trial", 10),
    ],
)
def test_sliders_end_where_the_other_settings_allow(name, settings, slider, most):
    view = VIEWS[name]
    assert view.most(view.resolve(settings))[slider] == most
    next(view.compute(**view.resolve({slider: most}, view.resolve(settings))))


def test_too_many_samples_are_counted_at_the_largest_size():
    with pytest.raises(ValueError, match="not 300,000"):
        frame_of("stages", n=3000, ratio=100)


@pytest.mark.parametrize("name", VIEWS)
def test_the_csv_holds_every_curve_that_depends_on_the_data(name):
    def unnamed_curves(seed):
        frame = frame_of(name, **SMALL.get(name, {}), seed=seed)
        lines = [t for panel in frame.panels for t in panel.traces if t.get("mode") == "lines"]
        unnamed = [t["y"] for t in lines if not marks.series_name(t)]
        # Rules and arrowheads are a few points each, between breaks.
        return [
            y.tobytes() for y in unnamed if np.isfinite(y).sum() > 6 * max(np.isnan(y).sum(), 1)
        ]

    assert unnamed_curves(1) == unnamed_curves(2)


def test_the_csv_names_categories_and_the_values_of_cells():
    fates = csv_rows(frame_of("landscape"), "basins", "fate")
    assert {row["value"] for row in fates} == {"x♮", "−x♮", "a trap"}
    near_signal = [r for r in fates if np.hypot(float(r["x"]) - 1, float(r["y"])) < 0.1]
    assert {row["value"] for row in near_signal} == {"x♮"}
    frame = frame_of("phase-transition", **SMALL["phase-transition"])
    cells = csv_rows(frame, "map", "success rate")
    assert [(row["x"], row["y"]) for row in (cells[0], cells[-1])] == [
        ("0.5", "8.0"),
        ("10.0", "128.0"),
    ]
    assert {row["value"] for row in csv_rows(frame, "endings", "ending")} <= set(theme.ENDINGS)


def test_an_unfinished_stack_of_endings_says_that_it_counts_planned_runs():
    view = VIEWS["phase-transition"]
    params = view.defaults | SMALL["phase-transition"] | {"seed": 4711}
    first, *_, last = (s for s in view.compute(**params) if s not in (None, BACKGROUND))
    titles = [panel_of(view.draw(s, None), "endings").y.title for s in (first, last)]
    assert titles == ["share of planned runs", "share of runs"]


def test_the_landscape_fills_panels_of_any_shape():
    frame = frame_of("landscape")
    assert not any(panel.equal_aspect for panel in frame.panels)
    basins, fates = panel_of(frame, "basins"), trace(frame, "basins", "fate")
    assert (fates["x"][0], fates["x"][-1]) == (basins.x.low, basins.x.high)
    assert (fates["y"][0], fates["y"][-1]) == (basins.y.low, basins.y.high)


@pytest.mark.parametrize("name", sorted(set(VIEWS) - {"landscape", "spectrum"}))
def test_a_stopped_view_says_how_far_it_came(name):
    view = VIEWS[name]
    snapshots = filter(None, view.compute(**view.resolve(SMALL.get(name, {}))))
    next(snapshots)
    progress = view.draw(next(snapshots), None).progress
    assert re.search(r"\d", progress)
    assert "Running" not in progress
