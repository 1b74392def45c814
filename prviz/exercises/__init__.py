"""Self-checks for the lessons' exercises: see `check`."""

from prviz.exercises import (  # noqa: F401  (importing them registers their checks)
    auxiliary,
    descent,
    factorisation,
    finite_ratio,
    fluctuation,
    pls,
    population,
    samples,
    solvers,
)
from prviz.exercises.feedback import Feedback, check

__all__ = ["Feedback", "check"]
