import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from prviz import pls
from prviz.base.memory import TooLargeError


class Recording(pls.DataModel):
    drawn = ()

    def draw(self, rng, steps, runs):
        self.drawn = (*self.drawn, super().draw(rng, steps, runs))
        return self.drawn[-1]


@settings(derandomize=True, deadline=None, max_examples=12)
@given(st.sampled_from([(3, 3), (2, 5), (4, 1), (20, 13)]), st.sampled_from([1, 0.3, 0, 2]))
def test_steps_are_the_update_as_written(widths, noise):
    rng, (p, q), eta = np.random.default_rng(0), widths, 0.01
    X, Y = rng.standard_normal((30, p)), rng.standard_normal((30, q))
    model = Recording(X, Y, noise)
    runs = pls.simulate(eta, 600, 2, 0, model=model, start="random", frames=600)
    mean = np.cov(X.T, Y.T, bias=True)[:p, p:]
    u, v = runs.u[0, 1], runs.v[0, 1]
    for pair in np.concatenate(model.drawn)[:600, :, 1]:
        M = mean + noise * (np.outer(pair[:p], pair[p:]) - mean)
        u, v = u + eta * M @ v, v + eta * M.T @ u
        u, v = u / np.linalg.norm(u), v / np.linalg.norm(v)
    np.testing.assert_allclose(np.r_[runs.u[-1, 1], runs.v[-1, 1]], np.r_[u, v], atol=1e-11)


def test_one_public_step_agrees_with_the_ensemble():
    model = Recording(*pls.digit_halves())
    runs = pls.simulate(0.1, 1, 1, 0, model=model, start="random")
    u, v = pls.step(runs.u[0, 0], runs.v[0, 0], *model.drawn[0][0].reshape(2, 32), 0.1)
    np.testing.assert_allclose([u, v], [runs.u[1, 0], runs.v[1, 0]], atol=1e-13)


def test_rank_two_steps_with_missing_entries_find_the_leading_plane():
    rng = np.random.default_rng(0)
    pairs = pls.GaussianModel().draw(rng, 8000, 1)[..., 0]
    pairs[rng.random(pairs.shape) < 0.1] = np.nan
    u = v = np.linalg.qr(rng.standard_normal((3, 2)))[0]
    for pair in pairs:
        u, v = pls.step(u, v, pair[:3], pair[3:], 5e-4)
    np.testing.assert_allclose(u.T @ u, np.eye(2), atol=1e-12)
    assert np.sum(u[:2] ** 2) + np.sum(v[:2] ** 2) > 3.9


def test_samples_have_the_gaussian_law():
    model = pls.GaussianModel()
    pairs = model.draw(np.random.default_rng(0), 2, 100_001)
    white = np.linalg.solve(np.linalg.cholesky(model.covariance), pairs).reshape(12, -1)
    for power in (1, 2):
        np.testing.assert_allclose(np.corrcoef(white**power), np.eye(12), atol=0.02)
    assert stats.kstest(white.ravel(), "norm").pvalue > 1e-3


def test_thinning_changes_neither_states_nor_passage_times():
    full = pls.simulate(1e-3, 5003, 7, 1, frames=10**6)
    thin = pls.simulate(1e-3, 5003, 7, 1, frames=10)
    assert (len(thin.recorded), thin.recorded[0], thin.recorded[-1]) == (11, 0, 5003)
    np.testing.assert_allclose(thin.h, full.h[thin.recorded], atol=1e-15)
    for times, level in zip(thin.passages, (0.1, 0.9, 0.99), strict=True):
        reached = full.overlap >= level
        expected = np.where(reached.any(axis=0), reached.argmax(axis=0), np.nan)
        np.testing.assert_array_equal(times, expected)
    assert np.isfinite(thin.traverse).any()


def test_snapshots_are_prefixes_that_never_change():
    snapshots = list(pls.iterate(1e-3, 3000, 50, 2))
    final = pls.simulate(1e-3, 3000, 50, 2)
    assert len(snapshots) > 10
    assert (snapshots[0].steps, snapshots[-1].steps) == (0, 3000)
    for snapshot in snapshots:
        np.testing.assert_array_equal(snapshot.h, final.h[final.recorded <= snapshot.steps])
        known = np.where(final.passages <= snapshot.steps, final.passages, np.nan)
        np.testing.assert_array_equal(snapshot.passages, known)


def test_memory_does_not_grow_with_the_steps():
    peaks = []
    for steps in (2_000, 20_000):
        tracemalloc.start()
        pls.simulate(steps=steps, runs=20, seed=0)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.05 * peaks[0]


@pytest.mark.parametrize("gap", [0.01, 2, 4])
def test_with_no_noise_runs_stay_exactly_on_the_saddle(gap):
    model = pls.GaussianModel.from_gap(gap, noise=0)
    runs = pls.simulate(0.05, 2000, 3, 0, model=model)
    assert model.gap == pytest.approx(gap)
    assert not runs.overlap.any()
    assert np.isnan(runs.escape).all()
    assert pls.phases(0.05, model).escape == np.inf
    assert not pls.phases(0.05, model).escape_cdf([0, 1e9]).any()


def test_the_default_gap_and_noise_give_the_reference_problem():
    runs = pls.simulate(steps=50, runs=2, seed=0, model=pls.GaussianModel.from_gap())
    np.testing.assert_array_equal(runs.h, pls.simulate(steps=50, runs=2, seed=0).h)


def test_the_error_is_the_distance_to_the_nearer_optimum():
    model = pls.DataModel(*pls.digit_halves())
    runs = pls.simulate(0.01, 50, 6, 0, model=model, start="random")
    state, best = np.concatenate([runs.u, runs.v], axis=-1), np.r_[model.U[:, 0], model.V[:, 0]]
    distances = [((state - sign * best) ** 2).sum(axis=-1) for sign in (1, -1)]
    np.testing.assert_allclose(runs.error, np.minimum(*distances))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"step_size": -1}, "step_size"),
        ({"step_size": 1e200}, "overflows"),
        ({"runs": 2.5}, "runs"),
        ({"start": "sadle"}, "Did you mean 'saddle'"),
        ({"start": ([1, 0], [1, 0, 0])}, "length 3"),
        ({"start": ([0, 0, 0], [1, 0, 0])}, "nonzero"),
        ({"delta_squared": 0.5}, "delta_squared"),
        ({"epsilon": 0.2}, "epsilon"),
        ({"model": pls.GaussianModel([1], [[2]], np.eye(2))}, "no saddle"),
    ],
)
def test_bad_settings_name_the_cause(options, message):
    with pytest.raises(ValueError, match=message):
        pls.simulate(steps=5, **options)


def test_an_ensemble_too_large_for_memory_is_refused():
    with pytest.raises(TooLargeError, match="runs or frames"):
        pls.simulate(runs=10**10)


def test_importing_pls_loads_no_heavy_library():
    script = "import sys, prviz.pls; print({'scipy', 'sklearn', 'plotly'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
