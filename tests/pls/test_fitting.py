import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.cross_decomposition import PLSSVD
from sklearn.datasets import load_digits

from prviz import pls

pytestmark = pytest.mark.filterwarnings("error::prviz.pls.NoGapWarning")
X, Y = pls.digit_halves()


def planted(n, p, q, seed=0):
    rng = np.random.default_rng(seed)
    shared = rng.standard_normal((n, 2)) * [3, 2]
    return [shared @ rng.standard_normal((2, d)) + rng.normal(5, 0.3, (n, d)) for d in (p, q)]


def assert_same(fit, other, atol=1e-9):
    np.testing.assert_allclose(np.r_[fit.u, fit.v], np.r_[other.u, other.v], atol=atol)


def test_the_shipped_digits_are_scikit_learns():
    digits = load_digits()
    expected = digits.images[np.isin(digits.target, [3, 4, 5, 9])] / 16
    np.testing.assert_array_equal(pls.join_halves(X, Y), expected)


@pytest.mark.parametrize(
    "views",
    [
        (X, Y),
        (X, Y[:, 5:20]),
        planted(400, 150, 170),
        planted(100, 300, 200),
        planted(90, 200, 6),
        planted(9000, 30, 20),
    ],
    ids=["digits", "unequal", "lanczos", "wide", "one wide", "several blocks"],
)
def test_fit_agrees_with_scikit_learn(views):
    fit, reference = pls.fit(*views, rank=2), PLSSVD(2, scale=False).fit(*views)
    np.testing.assert_allclose(fit.u, reference.x_weights_, atol=1e-9)
    np.testing.assert_allclose(fit.v, reference.y_weights_, atol=1e-9)
    scores = (views[0] - fit.x_mean) @ fit.u, (views[1] - fit.y_mean) @ fit.v
    np.testing.assert_allclose(scores, reference.transform(*views), atol=1e-7)
    np.testing.assert_allclose(fit.singular_values, np.cov(*scores, rowvar=False).diagonal(2))


@pytest.mark.parametrize(("a", "b", "offset"), [(1e-120, 1e-100, 0), (1e120, 1e90, 0), (1, 1, 1e9)])
def test_units_and_offsets_change_nothing(a, b, offset):
    stream = pls.Stream()
    stream.update(a * X + offset, b * Y - offset)
    for fit in (pls.fit(a * X + offset, b * Y - offset), stream.fit()):
        assert_same(fit, pls.fit(X, Y))
        assert fit.singular_values == pytest.approx(
            a * b * pls.fit(X, Y).singular_values, abs=0, rel=1e-9
        )


def test_an_outlier_in_the_first_row_costs_no_digits():
    x, y = planted(200_000, 3, 3)
    x[0], y[0] = [1e6, 0, 0], [-1e6, 0, 0]
    expected = np.linalg.svd(np.cov(x, y, rowvar=False)[:3, 3:], compute_uv=False)
    with warnings.catch_warnings(action="ignore", category=pls.NoGapWarning):
        np.testing.assert_allclose(pls.fit(x, y, 2).singular_values, expected[:2], rtol=1e-8)


def test_one_very_wide_view_counts_against_the_budget(monkeypatch):
    monkeypatch.setenv("PRVIZ_MEMORY_GB", "0.04")
    with pytest.raises(MemoryError, match="This fit would need"):
        pls.fit(np.broadcast_to(1.0, (300, 50_000)), np.arange(300))


def test_tables_lists_integers_and_masks_are_arrays():
    assert_same(pls.fit((16 * X).astype(np.uint8), Y.tolist()), pls.fit(X, Y))
    assert_same(pls.fit(pd.DataFrame(X), pd.Series(Y[:, 5])), pls.fit(X, Y[:, [5]]))
    holes = np.random.default_rng(0).random(X.shape) < 0.1
    gappy = np.where(holes, np.nan, X)
    for form in (np.ma.array(X, mask=holes), pd.DataFrame(gappy).astype("Float64")):
        assert_same(pls.fit(form, Y), pls.fit(gappy, Y))


def test_missing_entries_give_the_pairwise_covariance():
    table = np.hstack([X, Y]) + 100
    table[np.random.default_rng(0).random(table.shape) < np.linspace(0, 0.5, 64)] = np.nan
    table[:, 3] = table[:20] = np.nan
    U, values, _ = np.linalg.svd(pd.DataFrame(table).cov().fillna(0).to_numpy()[:32, 32:])
    fit = pls.fit(table[:, :32], table[:, 32:])
    assert abs(fit.u @ U[:, 0]) == pytest.approx(1)
    assert fit.singular_values[0] == pytest.approx(values[0])
    assert fit.u @ pls.fit(X * (np.arange(32) != 3), Y).u > 0.99


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.lists(st.integers(0, 726), max_size=6), st.sampled_from([0, 0.2]))
def test_a_stream_gives_the_same_fit_however_it_is_split(cuts, missing):
    gappy = np.where(np.random.default_rng(0).random(X.shape) < missing, np.nan, X)
    stream = pls.Stream()
    for batch in zip(np.split(gappy, sorted(cuts)), np.split(Y, sorted(cuts)), strict=True):
        stream.update(*batch)
    assert_same(stream.fit(), pls.fit(gappy, Y))
    np.testing.assert_allclose(stream.fit().x_mean, np.nanmean(gappy, axis=0), atol=1e-12)


def test_a_stream_of_single_samples_keeps_its_size_and_survives_bad_ones():
    stream, sizes = pls.Stream(), []
    for x, y in zip(X, Y, strict=True):
        stream.update(x, y)
        if stream.samples in (300, 726):
            sizes.append(len(pickle.dumps(stream)))
    assert sizes[1] == pytest.approx(sizes[0], abs=16)
    with pytest.raises(ValueError, match="earlier ones"):
        stream.update(X[0, 1:], Y[0])
    with pytest.raises(ValueError, match="infinite"):
        stream.update(X[0], Y[0] + np.inf)
    assert_same(stream.fit(), pls.fit(X, Y))


def test_the_gap_error_matches_the_scatter_between_samples():
    pairs = pls.GaussianModel().draw(np.random.default_rng(0), 200, 4000)
    fits = [pls.fit(pair[:3].T, pair[3:].T) for pair in pairs]
    scatter = np.std([fit.gap for fit in fits])
    assert np.mean([fit.gap_error for fit in fits]) == pytest.approx(scatter, rel=0.2)


@pytest.mark.parametrize("shape", [(2000, 3), (500, 40), (30, 100), (2, 1), (2, 5)])
def test_unrelated_views_are_reported(shape):
    with pytest.warns(pls.NoGapWarning):
        pls.fit(*np.random.default_rng(0).standard_normal((2, *shape)))


@pytest.mark.parametrize("width", [3, 120])
def test_an_exact_tie_is_refused(width):
    columns = np.random.default_rng(0).standard_normal((300, width))
    white = np.linalg.qr(columns - columns.mean(axis=0))[0]
    with pytest.raises(ValueError, match="no spectral gap"):
        pls.fit(white, white * np.r_[2, 2, np.linspace(1.9, 0, width - 2)])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((X, Y[1:]), "726 rows and Y has 725"),
        ((X.T, Y[:, :9].T), r"pass X\.T"),
        ((X, np.full((726, 2), 0.1)), "Y is constant"),
        ((np.full((726, 2), np.nan), Y), "X is constant or missing"),
        (([1, 2, np.nan, np.nan], [np.nan, np.nan, 1, 2]), "seen together"),
        ((X[:1], Y[:1]), "at least 2 samples"),
        ((X, Y, 33), "rank"),
        ((X, Y, 32), "no spectral gap"),
        ((np.where(np.arange(726)[:, None] == 700, np.inf, X), Y), r"X\[700, 0\] is infinite"),
        ((np.ones((3, 9)), np.eye(3, 9)), "X is constant"),
        ((X * 1e200, Y * 1e200), "overflow"),
        ((X * 1j, Y), "complex"),
        ((sparse.csr_array(X), Y), "toarray"),
        (([["a"], ["b"]], [1, 2]), "X must be an array of numbers"),
        ((X.reshape(-1, 8, 4), Y), "one row per sample"),
    ],
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_bad_views_name_the_cause(arguments, message):
    with pytest.raises(ValueError, match=message):
        pls.fit(*arguments)


@pytest.mark.parametrize(
    ("scales", "rank"), [([1], 1), ([100, 1], 1), ([100, 1], 2)], ids=["one", "uneven", "full rank"]
)
@pytest.mark.parametrize("missing", [0, 0.3])
def test_an_unrelated_narrow_view_is_reported_at_the_callers_line(scales, rank, missing):
    for rng in np.random.default_rng(0).spawn(10):
        x, y = rng.standard_normal((500, 40)), rng.standard_normal((500, len(scales))) * scales
        x[rng.random(x.shape) < missing] = np.nan
        for views in ((x, y), (y, x)):
            with pytest.warns(pls.NoGapWarning) as caught:
                pls.fit(*views, rank)
            assert caught[0].filename == __file__


def test_one_related_column_is_not_reported():
    x = np.random.default_rng(0).standard_normal((500, 41))
    assert pls.fit(x[:, :40], x[:, 0] + x[:, 40]).u[0] > 0.9


@pytest.mark.parametrize(("rows", "scale"), [(2, 1), (3, 1), (3, 1e3), (40, 30), (400, 100)])
def test_a_rarely_seen_unrelated_column_does_not_take_over(rows, scale):
    for rng in np.random.default_rng(0).spawn(5):
        shared = 0.4 * rng.standard_normal((5000, 1))
        x, y = shared + rng.standard_normal((2, 5000, 6))
        rare = np.full(5000, np.nan)
        rare[rng.choice(5000, rows, replace=False)] = scale * rng.standard_normal(rows)
        wider, expected = np.c_[x, rare], np.r_[pls.fit(x, y).u, 0]
        for u in (pls.fit(wider, y).u, pls.fit(y, wider).v, pls.DataModel(wider, y).U[:, 0]):
            np.testing.assert_allclose(u, expected, atol=1e-9)


def test_a_rarely_seen_related_column_counts_with_its_error():
    rng = np.random.default_rng(0)
    shared = rng.standard_normal((5000, 1))
    x, y = shared + 0.3 * rng.standard_normal((2, 5000, 3))
    x[:, 0] *= 10
    whole = pls.fit(x, y)
    x[100:, 0] = np.nan
    fit = pls.fit(x, y)
    assert fit.u @ whole.u > 0.99
    assert fit.gap_error > 4 * whole.gap_error
    assert abs(pls.DataModel(x, y).U[:, 0] @ whole.u) > 0.99


def test_a_stream_matches_columns_by_name():
    x, y = pd.DataFrame(X).add_prefix("x"), pd.DataFrame(Y).add_prefix("y")
    stream = pls.Stream()
    stream.update(x[:300], y[:300])
    for other in (x.rename(columns={"x0": "other"}), x.rename(columns={"x0": "x1"})):
        with pytest.raises(ValueError, match="X has the columns"):
            stream.update(other, y)
    stream.update(x.iloc[300:700, ::-1], y[300:700].sort_index(axis=1))
    for row in range(700, 726):
        stream.update(x.iloc[row, ::-1], y.iloc[row].sort_index())
    assert_same(stream.fit(), pls.fit(X, Y))


def test_tables_whose_rows_are_in_different_orders_are_refused():
    x, y = pd.DataFrame(X), pd.DataFrame(Y)[::-1]
    for call in (pls.fit, pls.Stream().update, pls.DataModel):
        with pytest.raises(ValueError, match=r"Y\.loc\[X\.index\]"):
            call(x, y)
    assert_same(pls.fit(x, y.loc[x.index]), pls.fit(X, Y))
