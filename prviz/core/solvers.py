"""The built-in solvers, by name. Each class can be called with no arguments."""

from collections.abc import Callable

from prviz.core.conjugate import ConjugateGradient
from prviz.core.descent import GradientDescent, Momentum, PerturbedGradientDescent
from prviz.core.driver import Solver
from prviz.core.projections import AlternatingMinimisation
from prviz.core.recovery import Recovery
from prviz.core.stochastic import Kaczmarz, StochasticGradientDescent
from prviz.core.truncated import TruncatedAmplitudeFlow, TruncatedWirtingerFlow

SOLVERS: dict[str, Callable[..., Solver]] = {
    "gradient-descent": GradientDescent,
    "momentum": Momentum,
    "conjugate-gradient": ConjugateGradient,
    "perturbed": PerturbedGradientDescent,
    "stochastic": StochasticGradientDescent,
    "truncated-wirtinger": TruncatedWirtingerFlow,
    "truncated-amplitude": TruncatedAmplitudeFlow,
    "alternating": AlternatingMinimisation,
    "kaczmarz": Kaczmarz,
    "recover": Recovery,
}
