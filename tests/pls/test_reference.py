"""The reference problem's table of predictions and measurements, and the claims."""

import numpy as np
import pytest

from prviz import pls
from prviz.claims.pls import claims

pytestmark = pytest.mark.xdist_group("pls")  # so that only one worker simulates the runs

ETA = 5e-5
START = ([1, 2, 2], [2, -1, 2])


@pytest.fixture(scope="module")
def runs():
    return pls.simulate(ETA, steps=140_000, runs=1000, seed=0, frames=700)


def test_exact_values():
    model = pls.GaussianModel()
    assert model.beta_squared(around=2)[0] == pytest.approx(24)
    np.testing.assert_allclose(model.beta_squared()[1:], [24, 19.5, 0, 12, 16.5], atol=1e-12)
    expected = [0.9662, 0.1185, 0.2239, -0.0059, 0.0481, 0]
    np.testing.assert_allclose(pls.flow(model.coordinates(*START), 0.5), expected, atol=1e-4)


@pytest.mark.parametrize(("share", "steps"), [(0.1, 24_110), (0.5, 32_991), (0.9, 49_788)])
def test_escape(runs, share, steps):
    assert pls.phases(ETA, failure=1 - share).escape == pytest.approx(steps, abs=1)
    assert np.nanquantile(runs.escape, share) == pytest.approx(steps, rel=0.08)


@pytest.mark.parametrize(
    ("phase", "steps", "tolerance"), [("traverse", 21_972, 0.03), ("settle", 11_513, 0.1)]
)
def test_later_phases(runs, phase, steps, tolerance):
    assert getattr(pls.phases(ETA), phase) == pytest.approx(steps, abs=1)
    assert np.nanmedian(getattr(runs, phase)) == pytest.approx(steps, rel=tolerance)


def test_three_quarters_are_within_epsilon_at_n3(runs):
    bound = pls.phases(ETA).settle_bound
    assert bound == pytest.approx(19_767, abs=1)
    at_bound = np.abs(runs.recorded[:, None] - runs.passages[1] - bound) <= 100
    assert (at_bound & (runs.overlap >= 0.99)).any(axis=0).mean() >= 0.75


def test_aligned_runs_collapse_onto_the_ode(runs):
    during = (runs.since_escape > 0) & (runs.since_escape < 30_000)
    curve = pls.phases(ETA).traverse_curve(runs.since_escape[during])
    assert np.median(np.abs(runs.overlap[during] - curve)) < 0.02


def test_variances_at_the_optimum(runs):
    predicted = pls.diffusion().variance()[1:]
    np.testing.assert_allclose(predicted, [6, 2.786, 0, 1, 1.833], atol=1e-3)
    assert pls.noise_floor() == pytest.approx(11.619, abs=1e-3)
    settled = runs.recorded[:, None] > runs.passages[2] + 40_000
    measured = np.mean(runs.h[settled][:, 1:] ** 2, axis=0) / ETA
    np.testing.assert_allclose(np.delete(measured, 2), np.delete(predicted, 2), rtol=0.1)
    assert measured[2] < 0.01
    assert measured.sum() == pytest.approx(11.619, rel=0.1)


@pytest.mark.parametrize("eta", [1e-2, 1e-3, 1e-4, 1e-5])
def test_the_distance_from_the_ode_shrinks_as_the_root_of_eta(eta):
    runs = pls.simulate(eta, round(2 / eta), 100, 0, start=START, frames=100)
    distance = np.linalg.norm(runs.h - pls.flow(runs.h[0], eta * runs.recorded), axis=-1)
    assert 5 <= np.median(distance.max(axis=0)) / eta**0.5 <= 7


def test_digits():
    model = pls.DataModel(*pls.digit_halves())
    np.testing.assert_allclose(model.singular_values[:3], [0.5414, 0.2183, 0.1174], atol=1e-4)
    assert 0.01 * pls.noise_floor(model) == pytest.approx(0.0093, abs=1e-4)
    runs = pls.simulate(0.01, 10_000, 50, 0, model=model, start="random")
    assert 0.006 <= np.mean(1 - runs.overlap[-1]) <= 0.013


def test_every_claim_holds():
    measured = list(claims(seed=0))
    assert len(measured) > 10
    assert [claim for claim in measured if not claim.holds] == []
