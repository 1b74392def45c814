"""The phase-retrieval paper's claims, measured afresh."""

import math
from collections.abc import Iterator

from prviz.base.randomness import Seed
from prviz.claims.claim import Claim
from prviz.claims.studies import STUDIES
from prviz.core.starts import start
from prviz.retrieval.problem import Problem
from prviz.theory.independence import fluctuation
from prviz.theory.pointwise import fluctuation_terms
from prviz.theory.population import state_evolution
from prviz.theory.stages import stage_times

_POPULATION_T_GAMMA = {100: 19, 1000: 25, 10_000: 32, 1_000_000: 44}


def claims(seed: Seed = None) -> Iterator[Claim]:
    """Yield each claim as it is measured. Unless it says otherwise, η = 0.1 and γ = 0.5."""
    yield from _exact_claims(seed)
    for study in STUDIES:
        yield from study.claims(seed)


def _exact_claims(seed: Seed) -> Iterator[Claim]:
    """The claims that have no sampling error."""
    for n, expected in _POPULATION_T_GAMMA.items():
        path = state_evolution(n**-0.5, math.sqrt(1 - 1 / n))
        t_gamma = stage_times(path.alpha, path.beta).t_gamma or math.inf
        yield Claim(f"Population T_γ grows like log n (n = {n:,})", t_gamma, expected, expected)
    contraction = float(path.error[100] / path.error[99])
    yield Claim("Population contraction per step in Stage 2", contraction, 0.7999, 0.8001)
    problem = Problem.synthetic(seed=seed)
    x = start(problem, seed=seed)
    r1 = fluctuation(problem, x) @ problem.truth("The erratum")
    mismatch = float(abs(r1 - fluctuation_terms(problem, x).r1))
    erratum = "Equation (27) prints the opposite sign."
    yield Claim("r₁ differs from −I₁ − I₂ + I₃ + I₄ by rounding only", mismatch, 0, 1e-12, erratum)
