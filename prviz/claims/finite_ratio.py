"""What the theory at a finite m/n claims, measured afresh."""

from collections.abc import Iterator

from prviz.base.randomness import Seed
from prviz.claims.claim import Claim
from prviz.claims.studies import FINITE_RATIO_STUDIES, T_GAMMA
from prviz.theory.prediction import mean_field
from prviz.theory.stage_one import stage_one_quartiles


def claims(seed: Seed = None) -> Iterator[Claim]:
    """Yield each claim as it is measured. Unless it says otherwise, η = 0.1 and γ = 0.5."""
    for (n, ratio), quantiles in T_GAMMA.items():
        median = quantiles[2]
        statement = f"Predicted median T_γ, to 10% of the runs' (n = {n}, m = {ratio}n)"
        yield Claim(statement, float(stage_one_quartiles(n, ratio)[1]), 0.9 * median, 1.1 * median)
    error = mean_field(0.1, 1, ratio=10, steps=200).error
    contraction = float(error[200] / error[180]) ** (1 / 20)
    statement = "Predicted Stage 2 contraction is the runs' 0.938 (m = 10n)"
    yield Claim(statement, contraction, 0.935, 0.941)
    for study in FINITE_RATIO_STUDIES:
        yield from study.claims(seed)
