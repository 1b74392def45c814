"""Small settings for each view, and random moves of its controls."""

import numpy as np

from prviz.figures import controls

SMALL = {
    "population": {"n": 30},
    "stages": {"n": 50, "trials": 2, "steps": 60},
    "leave-one-out": {"n": 10, "steps": 30},
    "spectrum": {"n": 20, "steps": 30},
    "race": {"n": 10, "budget": 40},
    "phase-transition": {"trials": 2, "steps": 50},
    "image": {"size": 16, "steps": 30},
    "pls": {"step_size": 0.005, "runs": 5},
}


def values_of(control):
    """Every value that a control offers, from its lowest extreme to its highest."""
    match control:
        case controls.Slider():
            return list(control.stops)
        case controls.Choice():
            return list(control.options)
        case controls.Several():
            return [(), *((name,) for name in control.options), tuple(control.options)]
    return [False, True]


def assert_same_picture(figure, other):
    assert len(figure.data) == len(other.data)
    for ours, theirs in zip(figure.data, other.data, strict=True):
        ours, theirs = ours.to_plotly_json(), theirs.to_plotly_json()
        np.testing.assert_equal(ours, theirs)
    assert figure.layout == other.layout
