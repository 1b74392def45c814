import base64
import inspect
import io
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import prviz as pv
from prviz.figures import marks
from prviz.figures.frame import Axis, Frame, Panel
from prviz.figures.static import to_figure
from prviz.figures.still import to_svg
from prviz.figures.ticks import ticks
from tests.explorers.frames import csv_rows

SVG = "{http://www.w3.org/2000/svg}"


def value_of(label):
    plain = label.replace("−", "-").replace(",", "").replace("</sup>", "")
    return float(plain.replace("×10<sup>", "e").replace("10<sup>", "1e"))


@settings(derandomize=True, deadline=None)
@given(st.floats(-12, 8), st.floats(0.05, 20))
def test_every_label_of_a_log_axis_reads_as_its_own_position(bottom, decades):
    labels = ticks(Axis("", 10**bottom, 10 ** (bottom + decades), log=True))
    assert 2 <= len(labels) <= 7
    for position, label in labels.items():
        assert value_of(label) == pytest.approx(position, rel=1e-9, abs=0)


def test_a_short_log_axis_is_labelled_in_full():
    assert list(ticks(Axis("n", 8, 125, log=True)).values()) == ["10", "20", "50", "100"]


def test_a_still_picture_places_points_by_their_axes_and_keeps_text_as_text():
    curve = marks.line([0, 5, np.nan, 10], [1, 10, 1, 100], marks.plain("<b>&"))
    panel = Panel("p", "T<sub>γ</sub> < 5", Axis("", 0, 10), Axis("", 1, 100, log=True), [curve])
    picture = ElementTree.fromstring(to_svg([panel], "a <script> & more"))
    assert {"<b>&", "γ", " < 5", "a <script> & more"} <= set(picture.itertext())
    axes = picture.find(f".//{SVG}svg")
    width, height = float(axes.get("width")), float(axes.get("height"))
    assert axes[0].get("d") == f"M0.0 {height}L{width / 2} {height / 2}M{width} 0.0"


def test_equal_scales_shorten_an_axis_and_keep_its_range():
    panel = Panel("p", "", Axis("", -1, 1), Axis("", 0, 4), [marks.dots(0, 0)], equal_aspect=True)
    axes = ElementTree.fromstring(to_svg([panel], "")).find(f".//{SVG}svg")
    assert float(axes.get("height")) == 2 * float(axes.get("width"))
    layout = to_figure(Frame([panel])).layout
    assert layout.yaxis.scaleanchor == "x"
    assert layout.xaxis.constrain == layout.yaxis.constrain == "domain"


def test_a_figures_help_lists_its_parameters():
    parameters = inspect.signature(pv.figures.race).parameters
    assert parameters.keys() == {*pv.figures.views()["race"].defaults, "t", "pins", "panels"}
    assert parameters["n"].default == 100
    assert "n : int, from 2 to 1,000\n    n unknowns" in pv.figures.race.__doc__


@pytest.mark.parametrize("shape", [(5, 7), (4, 3, 3), (1, 1)])
def test_pictures_are_pngs_that_another_reader_opens(shape):
    levels = np.random.default_rng(0).integers(256, size=shape)
    file = base64.b64decode(marks.picture(levels / 255)["source"].partition(",")[2])
    np.testing.assert_array_equal(Image.open(io.BytesIO(file)), levels)


def test_categories_do_not_depend_on_the_order_of_their_colours():
    def drawn(colours):
        traces = marks.categories([0, 1, 2], [0], [["b", "a", ""]], colours, "kind")
        frame = Frame([Panel("p", "", Axis("", 0, 2), Axis("", 0, 1), traces)])
        first = traces[0]["colorscale"][int(traces[0]["z"][0, 0])][1]
        return first, [row["value"] for row in csv_rows(frame, "p", "kind")]

    expected = "blue", ["b", "a", ""]
    assert drawn({"a": "red", "b": "blue"}) == drawn({"b": "blue", "a": "red"}) == expected
