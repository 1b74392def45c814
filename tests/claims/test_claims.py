import dataclasses
import math

import joblib
import numpy as np
import pytest
from scipy import stats

from prviz.claims import finite_ratio, retrieval
from prviz.claims.expectations import Median, Share, Study
from prviz.claims.studies import FINITE_RATIO_STUDIES, STUDIES

every_study = pytest.mark.parametrize(
    "study", STUDIES + FINITE_RATIO_STUDIES, ids=lambda study: study.setting
)


def toy_study(shift):
    def trial(seed):
        value = np.random.default_rng(seed).normal() + shift
        return {"size": np.exp(value), "large": value > 0}

    quantiles = tuple(np.exp(stats.norm.ppf([0.02, 0.16, 0.5, 0.84, 0.98])))
    return Study("toy", trial, 101, 1000, (Median("size", "", quantiles), Share("large", "", 500)))


@pytest.mark.parametrize(("shift", "holds"), [(0, True), (1.5, False), (-1.5, False)])
def test_ranges_pass_the_reference_law_and_catch_another(shift, holds):
    verdicts = {claim.holds for seed in range(30) for claim in toy_study(shift).claims(seed)}
    assert verdicts == {holds}


def test_workers_measure_the_same_claims():
    study = dataclasses.replace(STUDIES[0], runs=5)
    with joblib.parallel_config(n_jobs=2):
        shared = study.claims(seed=0)
    assert [c.measured for c in shared] == pytest.approx([c.measured for c in study.claims(seed=0)])


@every_study
def test_every_study_holds_on_a_fifth_of_its_runs(study):
    shorter = dataclasses.replace(study, runs=max(study.runs // 5, 3))
    found = shorter.claims(seed=0)
    assert len(found) == len(study.expectations)
    assert [claim for claim in found if not claim.holds] == []


@every_study
@pytest.mark.parametrize("value", [1e9, -1, math.nan])
def test_every_claim_departs_on_an_absurd_measurement(study, value):
    absurd = {expected.name: value for expected in study.expectations}
    found = dataclasses.replace(study, trial=lambda seed: absurd).claims(seed=0)
    # Where runs often stall, Stage 1 is only claimed to last at least so long.
    bounded = [claim for claim in found if claim.most < math.inf]
    assert bounded
    assert [claim for claim in bounded if claim.holds] == []


def test_the_claims_without_sampling_error_hold(monkeypatch):
    monkeypatch.setattr(retrieval, "STUDIES", ())
    monkeypatch.setattr(finite_ratio, "FINITE_RATIO_STUDIES", ())
    found = [*retrieval.claims(seed=0), *finite_ratio.claims(seed=0)]
    assert len(found) == 13
    assert [claim for claim in found if not claim.holds] == []
