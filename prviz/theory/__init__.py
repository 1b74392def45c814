"""The quantities that the phase-retrieval paper defines. Brackets give its equation numbers."""

from prviz.theory.independence import (
    Region,
    fluctuation,
    near_independence_region,
    population_gradient,
)
from prviz.theory.population import SADDLE_BETA, States, growth_rates, state_evolution
from prviz.theory.stages import StageTimes, ratio_growth, signal_ratio, stage_times

__all__ = [
    "SADDLE_BETA",
    "Region",
    "StageTimes",
    "States",
    "fluctuation",
    "growth_rates",
    "near_independence_region",
    "population_gradient",
    "ratio_growth",
    "signal_ratio",
    "stage_times",
    "state_evolution",
]
