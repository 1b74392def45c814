import itertools

import pytest

import prviz as pv
from prviz.live.address import Address
from prviz.live.controller import Controller
from prviz.live.state import State
from tests.lessons.lectures import PLANS, SLIDES


def test_each_plan_fills_fifty_minutes():
    assert len(PLANS) == 3
    for plan in PLANS:
        assert (plan[0].begins, plan[-1].ends) == ("0", "50")
        assert all(one.ends == following.begins for one, following in itertools.pairwise(plan))


@pytest.mark.parametrize("slide", SLIDES, ids=lambda slide: slide.title)
def test_a_slide_says_what_its_plan_promises(slide):
    views = pv.figures.views().values()
    address = Address([Controller(State(view, view.defaults)) for view in views])
    address.navigate(slide.query)
    controller = address.controllers[address.front]
    frame, state = controller.finish(), controller.state
    assert (state.present, controller.notice) == (True, "")
    assert slide.says in frame.message
    assert {*state.hide, state.zoom} - {""} <= {panel.key for panel in frame.panels}
