"""The address bar, Reset and Back."""

import prviz as pv
from prviz.live.address import Address
from tests.live.toys import controller_of

VIEWS = pv.figures.views()


def page(*names):
    return Address([controller_of(VIEWS[name]) for name in names])


def queries(address):
    return [controller.state.to_query() for controller in address.controllers]


def test_reset_returns_to_the_opened_link_in_or_out_of_presenter_mode():
    address = page("trajectory")
    link = "?n=50&pin=step_size%3D0.05&hide=ratio"
    address.open(link, link)
    (controller,) = address.controllers
    opened = controller.state
    for present in (True, False):
        controller.toggle_presenting()
        controller.choose({"n": 20})
        controller.reset()
        assert vars(controller.state) == vars(opened) | {"present": present}


def test_back_undoes_a_reset_a_preset_and_a_change_of_tab():
    address = page("trajectory", "landscape")
    first = address.controllers[0]
    for jump in (
        first.reset,
        lambda: first.apply_preset("Figure 5"),
        lambda: address.bring_forward(1),
    ):
        first.choose({"n": 33})
        assert address.update()["previous"] is None
        before = queries(address)
        jump()
        address.navigate(address.update()["previous"])
        assert (address.front, queries(address)) == (0, before)


def test_back_undoes_a_preset_in_a_lessons_second_explorer():
    address = page("trajectory", "landscape")
    before = queries(address)
    address.controllers[1].apply_preset("A trap")
    address.navigate(address.update()["previous"])
    assert queries(address) == before


def test_a_reload_restores_every_explorer_of_a_lesson_even_of_one_view():
    names = ("trajectory", "landscape", "trajectory", "trajectory")
    address, reloaded = page(*names), page(*names)
    address.controllers[1].choose({"m": 9})
    address.controllers[3].choose({"n": 44})
    reloaded.open(address.update()["query"], "")
    assert queries(reloaded) == queries(address)
    reloaded.controllers[3].reset()
    assert reloaded.controllers[3].state.params["n"] == 100


def test_a_link_for_another_page_is_set_aside():
    address = page("trajectory")
    address.open("view=pls&runs=5", "")
    assert address.controllers[0].notice.startswith("Set aside view=pls")
