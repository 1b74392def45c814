"""The built-in solvers, by name. Each class can be called with no arguments."""

from collections.abc import Callable

from prviz.core.descent import GradientDescent, Momentum, PerturbedGradientDescent
from prviz.core.driver import Solver
from prviz.retrieval.recover.recovery import Recovery
from prviz.retrieval.solvers.conjugate import ConjugateGradient
from prviz.retrieval.solvers.projections import AlternatingMinimisation
from prviz.retrieval.solvers.stochastic import Kaczmarz, StochasticGradientDescent
from prviz.retrieval.solvers.truncated import TruncatedAmplitudeFlow, TruncatedWirtingerFlow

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
