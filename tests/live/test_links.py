import json
from pathlib import Path
from typing import Annotated
from urllib.parse import urlencode

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import prviz as pv
from prviz.figures import controls
from prviz.live import links
from prviz.live.code import to_code
from prviz.live.state import State
from tests.explorers.choices import assert_same_picture, values_of

VIEWS = pv.figures.views()
FIRST = State(VIEWS["trajectory"], VIEWS["trajectory"].defaults)
PAGE = [State(view, view.defaults) for view in VIEWS.values()]
quick = settings(derandomize=True, deadline=None, max_examples=150)


def read_link(query, page=PAGE):
    states, complaints = links.read_link(query, page)
    return list(states.values()), complaints


@st.composite
def states(draw):
    view = draw(st.sampled_from(list(VIEWS.values())))
    choices = {name: st.sampled_from(values_of(c)) for name, c in view.linkable.items()}
    params = st.fixed_dictionaries(choices).map(view.resolve)
    keys = st.sampled_from(["path", "error", "map"])
    return State(
        view,
        draw(params),
        draw(st.none() | st.integers(0, 5000)),
        tuple(draw(st.lists(params, max_size=4))),
        tuple(draw(st.lists(keys, unique=True))),
        draw(st.just("") | keys),
        draw(st.booleans()),
        draw(st.none() | st.lists(st.sampled_from(list(choices)), unique=True).map(tuple)),
    )


@quick
@given(st.lists(states(), min_size=1, max_size=3))
def test_links_round_trip(originals):
    page = [State(state.view, state.view.defaults) for state in originals]
    restored, complaints = read_link(links.write_link(dict(enumerate(originals)), page), page)
    assert (list(map(vars, restored)), complaints) == (list(map(vars, originals)), [])


@quick
@given(states())
def test_code_names_the_same_state(state):
    call = to_code(state).split("(", 1)[1]
    assert state.view.settings(**eval(f"dict({call}")) == (state.params, state.t, state.pins)


KEYS = sorted({name for view in VIEWS.values() for name in view.defaults})
KEYS += ["view", "pin", "also", "t", "hide", "zoom", "present", "controls", "v"]
VALUES = ["1e9", "abc", "-1", "nan", "inf", "2.5", "", "9" * 5000, "n=abc", "view=pls", *VIEWS]


@quick
@given(st.lists(st.tuples(st.sampled_from(KEYS) | st.text(), st.sampled_from(VALUES) | st.text())))
def test_any_link_opens_in_a_valid_state(pairs):
    (state, *_), complaints = read_link(urlencode(pairs))
    assert state.view.resolve(state.params) == state.params
    assert all(
        complaint.startswith("Set aside") and len(complaint) < 500 for complaint in complaints
    )
    again, complaints = read_link(state.to_query())
    assert (again[0].params, again[0].pins, complaints) == (state.params, state.pins, [])


@pytest.mark.parametrize(
    "bad", ["n=1e9", "n=abc", "colour=red", "init=<script>", "t=-1", "v=99", "controls=x"]
)
def test_a_bad_value_is_set_aside_and_the_rest_is_kept(bad):
    (state,), (complaint,) = read_link(f"?step_size=0.2&{bad}&theme=dark")
    assert state.params == FIRST.params | {"step_size": 0.2}
    assert f"Set aside {bad}" in complaint


def test_a_reload_keeps_the_notebooks_own_solver_and_drops_a_removed_pin():
    view = VIEWS["race"]
    first = State(view, *view.settings(solvers=["momentum", print], pins=[{"seed": 1}]))
    (state,), _ = read_link(State(view, first.params).to_query(), [first])
    assert (state.params, state.pins) == (first.params, ())


def test_a_link_cannot_name_a_file():
    (state,), (complaint,) = read_link("view=image&picture=yours&image=secret.png")
    assert state.params["image"] is None
    assert "no such control" in complaint


def test_copied_code_draws_the_same_plots():
    explorer = pv.explore("trajectory", n=20, m=333, alpha0=0.2, t=7, pins=[{"n": 30}])
    first_line, _, call = to_code(explorer.state).splitlines()
    assert first_line == "import prviz as pv"
    assert_same_picture(eval(call), explorer.figure())


@pytest.mark.parametrize(
    "stored", json.loads(Path(__file__).with_name("links-1.json").read_bytes())
)
def test_version_1_links_open_whole_and_draw_the_same_runs(stored):
    (state,), complaints = read_link(stored["link"])
    assert not complaints
    assert set(stored["link"].split("&")) - {"v=1"} <= set(state.to_query().split("&"))
    panel = next(p for p in state.view.frame(state.params).panels if p.key == stored["panel"])
    (curve,) = [trace for trace in panel.traces if trace.get("name") == stored["curve"]]
    np.testing.assert_allclose(curve["y"][:3], stored["first values"], rtol=1e-4, atol=1e-12)


def test_parameters_may_have_the_names_that_links_and_figures_use():
    def compute(
        t: Annotated[float, controls.Slider("t", "", [0, 0.5, 1])] = 0,
        theme: Annotated[str, controls.Choice("", "", {"a": "a", "b": "b"})] = "a",
    ):
        yield t

    view = pv.figures.View("toy", "Toy", compute, print)
    params, cursor, _ = view.settings(t=0.5, theme="b")
    assert (params, cursor) == ({"t": 0.5, "theme": "b"}, None)
    link = State(view, params, t=7, pins=(view.defaults,)).to_query() + "&theme=dark"
    (state,), complaints = read_link(link, [State(view, view.defaults)])
    assert (state.params, state.t, state.pins, complaints) == (params, 7, (view.defaults,), [])
    assert "view.figure(t=0.5, theme='b'," in to_code(state)


@pytest.mark.parametrize("solver", pv.SOLVERS.values())
def test_code_names_every_solver_so_that_it_runs(solver):
    view = VIEWS["race"]
    for solvers in (["momentum", solver()], {"mine": solver(), "theirs": "momentum"}):
        state = State(view, view.resolve({"solvers": solvers}))
        call = to_code(state).split("(", 1)[1]
        assert view.resolve(eval(f"dict({call}")) == state.params
