"""The quantities that the phase-retrieval paper defines, and a theory for a finite m/n.

Brackets give the paper's equation numbers. The finite-ratio results, such as `forecast` and
`step_limit`, are checked numerically and not proved.
"""

from prviz.theory.auxiliary import (
    Gaps,
    auxiliary_sequences,
    influential_samples,
    iterate_auxiliary,
    random_sign_entries,
)
from prviz.theory.guarantees import StartCondition, distance_bound, ratio_bound, start_condition
from prviz.theory.independence import (
    REGION_SHARE,
    Region,
    fluctuation,
    in_region,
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
from prviz.theory.prediction import (
    Prediction,
    fitted_mean_field,
    forecast,
    iterate_prediction,
    mean_field,
)
from prviz.theory.spectrum import (
    hessian_density,
    lowest_curvature,
    spectral_overlap,
    step_limit,
    typical_step_limit,
)
from prviz.theory.stage_one import (
    StageOneLaw,
    iterate_stage_one,
    stage_one_law,
    stage_one_quartiles,
)
from prviz.theory.stages import StageTimes, in_stage_two, ratio_growth, signal_ratio, stage_times

__all__ = [
    "DIVERGED",
    "REGION_SHARE",
    "SADDLE_BETA",
    "UNSETTLED",
    "CriticalPoint",
    "Curvature",
    "FluctuationTerms",
    "Gaps",
    "Perturbations",
    "Plane",
    "Prediction",
    "Region",
    "StageOneLaw",
    "StageTimes",
    "StartCondition",
    "States",
    "auxiliary_sequences",
    "curvature",
    "distance_bound",
    "fitted_mean_field",
    "fluctuation",
    "fluctuation_terms",
    "forecast",
    "fresh_samples",
    "growth_rates",
    "hessian_density",
    "in_region",
    "in_stage_two",
    "incoherence",
    "influential_samples",
    "iterate_auxiliary",
    "iterate_prediction",
    "iterate_stage_one",
    "lowest_curvature",
    "mean_field",
    "near_independence_region",
    "orthogonal_incoherence",
    "perturbations",
    "perturbed_state_evolution",
    "population_gradient",
    "random_sign_entries",
    "ratio_bound",
    "ratio_growth",
    "signal_ratio",
    "spectral_overlap",
    "stage_one_law",
    "stage_one_quartiles",
    "stage_times",
    "start_condition",
    "state_evolution",
    "step_limit",
    "typical_step_limit",
]
