"""Reading a view's frames, as the tests of this folder do."""

import csv
import io

import prviz as pv
from prviz.figures import marks

VIEWS = pv.figures.views()


def frame_of(name, preset=None, **changes):
    view = VIEWS[name]
    return view.frame(*view.settings(**(view.presets[preset] if preset else {}) | changes))


def panel_of(frame, key):
    (found,) = [panel for panel in frame.panels if panel.key == key]
    return found


def trace(frame, panel, name):
    traces = panel_of(frame, panel).traces
    return next(t for t in traces if marks.series_name(t).startswith(name))


def legend(frame, panel):
    traces = panel_of(frame, panel).traces
    return [t["name"] for t in traces if t["type"] == "scatter" and t["name"]]


def csv_rows(frame, panel, series):
    rows = csv.DictReader(io.StringIO(frame.to_csv()))
    return [row for row in rows if (row["panel"], row["series"]) == (panel, series)]
