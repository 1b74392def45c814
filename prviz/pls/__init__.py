"""Online partial least squares, after the appendix of Chen, Yang, Li and Zhao (ICML 2017)."""

from prviz.pls.digits import digit_halves, join_halves
from prviz.pls.directions import Fit, NoGapWarning
from prviz.pls.ensemble import Runs, iterate, simulate
from prviz.pls.fitting import fit
from prviz.pls.limits import (
    Diffusion,
    Phases,
    Plan,
    diffusion,
    flow,
    noise_floor,
    phases,
    plan,
    velocity,
)
from prviz.pls.models import DataModel, GaussianModel, Model
from prviz.pls.streaming import Stream
from prviz.pls.update import step

__all__ = [
    "DataModel",
    "Diffusion",
    "Fit",
    "GaussianModel",
    "Model",
    "NoGapWarning",
    "Phases",
    "Plan",
    "Runs",
    "Stream",
    "diffusion",
    "digit_halves",
    "fit",
    "flow",
    "iterate",
    "join_halves",
    "noise_floor",
    "phases",
    "plan",
    "simulate",
    "step",
    "velocity",
]
