"""The built-in solvers, by name. Each class can be called with no arguments."""

from prviz.core.descent import GradientDescent, Momentum, PerturbedGradientDescent
from prviz.core.solver import NamedSolver
from prviz.retrieval.recover.recovery import Recovery
from prviz.retrieval.solvers.conjugate import ConjugateGradient
from prviz.retrieval.solvers.projections import AlternatingMinimisation
from prviz.retrieval.solvers.stochastic import Kaczmarz, StochasticGradientDescent
from prviz.retrieval.solvers.truncated import TruncatedAmplitudeFlow, TruncatedWirtingerFlow

_CLASSES: list[type[NamedSolver]] = [
    GradientDescent,
    Momentum,
    ConjugateGradient,
    PerturbedGradientDescent,
    StochasticGradientDescent,
    TruncatedWirtingerFlow,
    TruncatedAmplitudeFlow,
    AlternatingMinimisation,
    Kaczmarz,
    Recovery,
]
SOLVERS = {solver.name: solver for solver in _CLASSES}
