"""The quantities that the phase-retrieval paper defines. Brackets give its equation numbers."""

from prviz.theory.auxiliary import (
    Gaps,
    auxiliary_sequences,
    influential_samples,
    iterate_auxiliary,
    random_sign_entries,
)
from prviz.theory.guarantees import StartCondition, distance_bound, ratio_bound, start_condition
from prviz.theory.independence import (
    Region,
    fluctuation,
    near_independence_region,
    population_gradient,
)
from prviz.theory.perturbed import (
    Perturbations,
    fresh_samples,
    perturbations,
    perturbed_state_evolution,
)
from prviz.theory.plane import DIVERGED, UNSETTLED, CriticalPoint, Plane
from prviz.theory.pointwise import (
    Curvature,
    FluctuationTerms,
    curvature,
    fluctuation_terms,
    incoherence,
    orthogonal_incoherence,
)
from prviz.theory.population import SADDLE_BETA, States, growth_rates, state_evolution
from prviz.theory.stages import StageTimes, in_stage_two, ratio_growth, signal_ratio, stage_times

__all__ = [
    "DIVERGED",
    "SADDLE_BETA",
    "UNSETTLED",
    "CriticalPoint",
    "Curvature",
    "FluctuationTerms",
    "Gaps",
    "Perturbations",
    "Plane",
    "Region",
    "StageTimes",
    "StartCondition",
    "States",
    "auxiliary_sequences",
    "curvature",
    "distance_bound",
    "fluctuation",
    "fluctuation_terms",
    "fresh_samples",
    "growth_rates",
    "in_stage_two",
    "incoherence",
    "influential_samples",
    "iterate_auxiliary",
    "near_independence_region",
    "orthogonal_incoherence",
    "perturbations",
    "perturbed_state_evolution",
    "population_gradient",
    "random_sign_entries",
    "ratio_bound",
    "ratio_growth",
    "signal_ratio",
    "stage_times",
    "start_condition",
    "state_evolution",
]
