import csv
import enum
import io
import math

import numpy as np
import pytest
from scipy import special, stats

import prviz as pv
from prviz.sweeps import FailedTrialsWarning, iterate_sweep, sweep, wilson_interval
from prviz.sweeps.crossing import find_crossing
from prviz.sweeps.intervals import t_interval, t_quantile

GRID = {"k": [2, 3, 5], "sign": [1, -1]}


def run(fn, grid=GRID, trials=12, **options):
    return sweep(fn, grid, trials, progress=False, **options)


def record(k, sign, seed):
    rest = seed % k
    return {"rest": sign * rest, "even": np.bool_(rest % 2 == 0), "kind": "=1" if rest else "zero"}


def test_each_field_is_the_sweep_of_that_field_alone():
    result = run(record)
    assert result.fields == ("rest", "even", "kind")
    assert (result.counts == 12).all()
    for field in ("rest", "even"):
        alone = run(lambda field=field, **cell: record(**cell)[field])
        np.testing.assert_array_equal(result[field].values, alone.values)
        np.testing.assert_array_equal(result[field].interval(), alone.interval())
    with pytest.raises(ValueError, match=r"result\['rest'\]\.mean"):
        _ = result.mean
    with pytest.raises(KeyError, match="only"):
        result["rests"]
    assert run(lambda seed: {"never": None, "always": 1}, {}).fields == ("always",)


def test_labels_are_counted():
    result = run(record)
    kind, zeros = result["kind"], (result["rest"].values == 0).sum(axis=-1)
    assert kind.labels == ("=1", "zero")
    assert kind.values[0, 0, 0] == record(**result.arguments(0, 0, 0))["kind"]
    np.testing.assert_array_equal(kind.totals, np.stack([12 - zeros, zeros], axis=-1))
    np.testing.assert_array_equal(kind.mean, kind.totals / 12)
    np.testing.assert_array_equal(kind.interval(), wilson_interval(kind.totals, 12))
    np.testing.assert_array_equal(kind["zero"].interval(), wilson_interval(zeros, 12))
    assert not kind["never seen"].mean.any()


def test_a_gap_in_one_field_leaves_the_others(tmp_path):
    kind = enum.Enum("Kind", "FINE")

    def gappy(k, seed):
        return {"steps": [1, None, math.nan, np.ma.masked][k], "kind": kind.FINE}

    for _ in ("run", "resume"):
        with pytest.warns(FailedTrialsWarning, match="2 of 4.*NaN as 'steps'"):
            result = run(gappy, {"k": range(4)}, 1, checkpoint=tmp_path / "gaps.jsonl")
        assert result["steps"].counts.tolist() == [1, 0, 0, 0]
        assert result["steps"].failed.tolist() == [0, 0, 1, 1]
        assert result["kind"]["FINE"].mean.tolist() == [1] * 4
        assert not result["kind"].failures


def test_fields_that_have_no_mean_say_why():
    with pytest.raises(ValueError, match="mixes numbers and labels"):
        _ = run(lambda k, seed: {"steps": k or "never"}, {"k": [0, 1]}).mean
    with pytest.warns(FailedTrialsWarning, match="'x' must be one real number or a string"):
        run(lambda seed: {"x": np.ones(3)}, {})


def test_the_csv_has_every_field():
    result = run(record)
    rows = list(csv.DictReader(io.StringIO(result.to_csv())))
    assert list(rows[0]) == ["k", "sign", "seed", "trial", "rest", "even", "kind", "error"]
    assert [float(row["rest"]) for row in rows] == result["rest"].values.ravel().tolist()
    assert {row["kind"] for row in rows} == {"'=1", "zero"}
    cells = list(csv.DictReader(io.StringIO(result.to_csv(summary=True))))
    for heading, table in [
        ("rest high", result["rest"].interval()[1]),
        ("kind = zero mean", result["kind"]["zero"].mean),
    ]:
        assert [float(cell[heading]) for cell in cells] == table.ravel().tolist()


def test_a_field_named_error_keeps_its_column():
    text = run(lambda seed: {"error": 0.5}, {}, 1).to_csv()
    assert next(csv.DictReader(io.StringIO(text)))["error"] == "0.5"


def test_the_csv_names_every_field_that_failed():
    with pytest.warns(FailedTrialsWarning):
        text = run(lambda seed: {"a": math.nan, "b": math.nan}, {}, 1).to_csv()
    assert "as 'a'; fn returned NaN as 'b'" in text


def test_every_result_plots_its_means():
    assert pv.sweep is sweep
    empty, *_, result = iterate_sweep(record, GRID, 6)
    curves = [trace.y for trace in result.plot().data if trace.name == "sign = -1"]
    parts = [result["rest"], result["even"], result["kind"]["=1"], result["kind"]["zero"]]
    np.testing.assert_allclose(curves, [part.mean[:, 1] for part in parts], atol=1e-6)
    assert np.isnan(empty["kind"]["zero"].mean).all()
    assert "0 trials a point" in empty.plot().layout.annotations[-1].text


def test_seeds_are_shared_along_the_named_axes_only():
    def seeds(**options):
        return run(lambda k, sign, seed: seed, trials=3, **options).values

    own, shared = seeds(), seeds(share_seeds="sign")
    assert len(np.unique(own)) == 18
    np.testing.assert_array_equal(shared, own[:, [0, 0]])
    assert (seeds(share_seeds=["sign", "k"]) == own[0, 0]).all()
    with pytest.raises(ValueError, match="Did you mean 'sign'"):
        seeds(share_seeds=["signs"])


@pytest.mark.parametrize("level", [0.5, 0.95, 0.999999])
def test_students_quantile_agrees_with_scipy(level):
    freedom = np.array([1, 2, 3, 19, 500, 10**5])
    expected = stats.t.ppf((1 + level) / 2, freedom)
    np.testing.assert_allclose(t_quantile(freedom, level), expected, rtol=1e-4 * level**40 + 1e-8)


def test_a_crossing_is_found_along_any_axis_in_any_order():
    grid = {"slope": [1, -2], "x": [3, 0, 1, 2]}
    value, low, high = run(lambda slope, x, seed: slope * (x - 1.25), grid, 2).crossing(0, "x")
    np.testing.assert_allclose(value, [1.25, 1.25])
    np.testing.assert_allclose([low, high], 1.25, atol=0.005)


def test_a_crossing_claims_no_more_than_the_grid_shows():
    def crossing(axis, trials=20):
        return run(lambda x, seed: x > 2.5, {"x": axis}, trials).crossing()

    assert crossing([1, 2, 4, 8]) == pytest.approx((3, 2, 4), abs=0.01)
    assert crossing([0.01, 1, 100]) == pytest.approx((10, 1, 100), rel=0.02)
    assert crossing([1, 2, 4, 8], trials=2) == pytest.approx((3, -math.inf, math.inf))
    assert np.isnan(crossing([4, 8])).all()
    with pytest.raises(ValueError, match="two or more numbers"):
        run(lambda x, seed: 1, {"x": ["a", "b"]}).crossing()


CURVES = {
    "logistic": lambda x: special.expit(2 * x),
    "steep": lambda x: special.expit(12 * x),
    "ramp": lambda x: np.clip(0.5 + 0.6 * x, 0, 1),
    "skewed": lambda x: 0.5 ** np.exp(-1.5 * x),
    "falling from 80%": lambda x: 0.8 * special.expit(math.log(5 / 3) - 2 * x),
}


@pytest.mark.parametrize("curve", CURVES)
@pytest.mark.parametrize("trials", [10, 300])
def test_the_interval_covers_the_true_threshold(curve, trials):
    rng, x = np.random.default_rng(trials), np.arange(8.0)
    truth = rng.uniform(3, 4, 300)
    wins = rng.binomial(trials, CURVES[curve](x - truth[:, None]))
    tables = np.array([wins / trials, *wilson_interval(wins, trials)])
    value, low, high = find_crossing("x", tuple(x), tables, 0.5, np.full(wins.shape, trials))
    assert np.mean((low <= truth) & (truth <= high)) >= 0.95
    assert np.nanmedian(abs(value - truth)) < 0.3
    if trials == 300:
        assert np.median(high - low) < (1.01 if curve == "steep" else 0.45)


@pytest.mark.parametrize("noise", [1e-3, 0.3])
def test_the_interval_covers_the_crossing_of_a_bent_mean(noise):
    rng, x = np.random.default_rng(0), np.arange(8.0)
    truth = rng.uniform(3, 4, 300)
    values = rng.normal(np.exp(truth[:, None] - x)[..., None], noise, (300, 8, 10))
    mean = values.mean(axis=-1)
    tables = np.array([mean, *t_interval(values, mean, 0.95)])
    _, low, high = find_crossing("x", tuple(x), tables, 1, None)
    assert np.mean((low <= truth) & (truth <= high)) >= 0.95
    assert np.median(high - low) < 0.7
