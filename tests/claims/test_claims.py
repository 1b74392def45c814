import dataclasses

import numpy as np
import pytest
from scipy import stats

from prviz.claims import retrieval as claims
from prviz.claims.expectations import Median, Share, Study
from prviz.claims.studies import STUDIES


def toy_study(shift):
    def trial(seed):
        value = np.random.default_rng(seed).normal() + shift
        return {"size": np.exp(value), "large": value > 0}

    quantiles = tuple(np.exp(stats.norm.ppf([0.02, 0.16, 0.5, 0.84, 0.98])))
    return Study("toy", trial, 101, 1000, (Median("size", "", quantiles), Share("large", "", 500)))


@pytest.mark.parametrize(("shift", "holds"), [(0, True), (1.5, False), (-1.5, False)])
def test_ranges_pass_the_reference_law_and_catch_another(shift, holds):
    rng = np.random.default_rng(0)
    assert {claim.holds for _ in range(30) for claim in toy_study(shift).claims(rng)} == {holds}


@pytest.mark.parametrize("study", STUDIES, ids=lambda study: study.setting)
def test_every_study_measures_what_it_expects(study):
    found = dataclasses.replace(study, runs=1).claims(np.random.default_rng(0))
    assert len(found) == len(study.expectations)
    assert all(claim.measured >= 0 and claim.least <= claim.most for claim in found)


def test_the_exact_claims_and_the_first_study_hold(monkeypatch):
    monkeypatch.setattr(claims, "STUDIES", STUDIES[:1])
    found = list(claims.claims(seed=0))
    assert len(found) > 10
    assert [claim for claim in found if not claim.holds] == []
