"""Self-checks for the lessons' exercises."""

from prviz.exercises import beyond, paper  # noqa: F401  (importing them registers their checks)
from prviz.exercises.feedback import Feedback, check

__all__ = ["Feedback", "check"]
