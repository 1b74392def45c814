import csv
import io

import numpy as np
import pytest

import prviz as pv
from tests.explorers.choices import SMALL, assert_same_picture
from tests.explorers.frames import VIEWS, frame_of, trace


@pytest.mark.parametrize("name", VIEWS)
def test_every_view_is_a_repeatable_figure_with_valid_presets(name):
    draw, view = getattr(pv.figures, name.replace("-", "_")), VIEWS[name]
    small = SMALL.get(name, {})
    figure = draw(**small, t=3, pins=[{"seed": 1}])
    draw(**small, seed=2)
    assert_same_picture(figure, draw(**small, t=3, pins=[{"seed": 1}]))
    assert any("seed = 1" in (trace.name or "") for trace in figure.data)
    assert view.resolve(view.defaults) == view.defaults
    for preset in view.presets.values():
        assert view.settings(**preset)[0].keys() == view.defaults.keys()


@pytest.mark.parametrize(
    ("name", "preset", "story"),
    [
        ("trajectory", "The paper's setting", "Converged"),
        ("trajectory", "A start on the saddle", "Converged"),
        ("trajectory", "Too few samples", "Stalled"),
        ("trajectory", "Too large a step", "Oscillating"),
        ("trajectory", "A spectral start", "Converged"),
        ("trajectory", "Figure 5", "Converged"),
        ("landscape", "A trap", "local minimum"),
        ("landscape", "On the ridge", "population's stopped at a saddle"),
        ("landscape", "Thousands of samples", "no false minima"),
        ("landscape", "Too large a step", "not settled"),
        ("population", "Perturbed too much", "perturbed not reached"),
        ("race", "Steps flatter the costly", "“alternating” was first"),
        ("pls", "Too large a step", "far smaller η"),
        ("race", "Noisy data", "4 of 4"),
        ("image", "Noisy measurements", "noise floor"),
        ("image", "Too few masks", "Out of steps"),
        ("pls", "No noise", "No run has left"),
    ],
)
def test_presets_tell_their_stories(name, preset, story):
    assert story in frame_of(name, preset).message


def test_the_main_explorer_draws_a_plain_loop():
    problem = pv.Problem.synthetic(40, 600, seed=5)
    x, path = pv.start(problem, seed=5), []
    for _ in range(31):
        alpha = x @ problem.x_true
        path.append((alpha, np.linalg.norm(x - alpha * problem.x_true), x))
        z = problem.A @ x
        x = x - 0.07 * problem.A.T @ ((z**2 - problem.y) * z) / 600
    for t in (0, 9, 30):
        frame = frame_of("trajectory", n=40, m=600, step_size=0.07, steps=30, seed=5, t=t)
        alpha, beta, x = path[t]
        drawn = trace(frame, "path", "this run")
        np.testing.assert_allclose([drawn["x"][t], drawn["y"][t]], [abs(alpha), beta], atol=1e-11)
        inside = abs(pv.theory.fluctuation(problem, x) @ problem.x_true) <= abs(alpha) / 5
        marker = trace(frame, "region", "inside" if inside else "outside")
        np.testing.assert_allclose([*marker["x"], *marker["y"]], [alpha, beta], atol=1e-11)


def test_couplings():
    view = VIEWS["trajectory"]
    assert view.resolve({"n": 300})["m"] == 3000
    assert view.resolve({"n": 300, "m": 7})["m"] == 7
    assert view.resolve({"alpha0": 0.3})["init"] == "chosen"


def test_the_population_stays_on_the_saddle_while_the_sample_leaves():
    frame = frame_of("trajectory", "A start on the saddle")
    assert not trace(frame, "path", "population")["x"].any()
    assert trace(frame, "path", "this run")["x"][-1] == pytest.approx(1, abs=1e-4)


def test_plenty_of_samples_keep_the_run_inside_the_region_after_one_step():
    view = VIEWS["trajectory"]
    params, _, _ = view.settings(**view.presets["Plenty of samples"], forecast=False)
    *_, snapshot = view.compute(**params)
    notes = {view.draw(snapshot, t).panels[3].note for t in range(1, snapshot.run.steps + 1)}
    assert notes == {"the iterate is inside"}


def test_caveats_name_what_the_theory_does_not_cover():
    assert "for real Gaussian samples" in frame_of("trajectory", design="rademacher").message
    assert "draws its own" in frame_of("trajectory", n=1200, steps=10).message


def test_basins_agree_with_single_runs():
    fates = trace(frame_of("landscape"), "basins", "fate")
    for row, column in np.random.default_rng(0).integers(80, size=(12, 2)):
        start = {"alpha0": fates["x"][column], "beta0": fates["y"][row], "steps": 2000}
        ending = ["reached x♮", "reached −x♮", "local minimum"][int(fates["z"][row, column])]
        assert ending in frame_of("landscape", **start).message.split(";")[0]


def test_a_replay_is_the_first_run_of_its_cell():
    for column, ratio in [(3, 2.0), (7, 5.0), (10, 10.0)]:
        frame = frame_of("phase-transition", trials=1, steps=250, ratio=ratio, n=16)
        solved = trace(frame, "map", "success")["z"][1, column]
        assert frame.panels[3].note.endswith("converged") == bool(solved)


def test_a_race_takes_your_solver_and_your_data():
    def lazy(problem, x, rng):
        while True:
            yield (x := x - 0.01 * problem.gradient(x))

    lazy.__name__ = "=<b>"
    known = pv.Problem.synthetic(10, 200, seed=0)
    frame = frame_of("race", solvers=["momentum", lazy], problem=pv.Problem(known.A, known.y))
    assert [panel.key for panel in frame.panels] == ["residual", "finish"]
    assert "need x_true" in frame.message
    assert len(trace(frame, "residual", "=&lt;b&gt;")["x"]) > 100
    assert "'=<b>" in frame.to_csv()


def test_the_csv_holds_the_unclipped_numbers():
    frame = frame_of("trajectory", step_size=5)
    rows = csv.DictReader(io.StringIO(frame.to_csv()))
    errors = [float(row["y"]) for row in rows if row["series"] == "error"]
    assert errors == trace(frame, "error", "error")["y"].tolist()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n": 2.5}, "n must be a whole number from 2 to 10,000"),
        ({"stepsize": 0.1}, "Did you mean 'step_size'"),
        ({"design": "Gausian"}, "Did you mean 'gaussian'"),
        ({"n": 10_000, "design": "rademacher"}, "Lower n or m"),
        ({"pins": [{}] * 5}, "at most 4"),
        ({"pins": 3}, "pins must be a list"),
        ({"panels": [], "steps": 10}, "at least one panel"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        pv.figures.trajectory(**settings)
