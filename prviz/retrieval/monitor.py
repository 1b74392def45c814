"""One run on a phase-retrieval problem: its passes over the data, its residual and its verdict."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cache
from typing import Any

from prviz.base.arguments import Array
from prviz.core.geometry import norm, squared_modulus
from prviz.core.history import Stretch
from prviz.core.monitor import Monitor
from prviz.core.run import Verdict
from prviz.core.solver import NamedSolver, Solver
from prviz.core.stopping import PATIENCE, Ending
from prviz.retrieval import batch, diagnosis
from prviz.retrieval.problem import Problem
from prviz.retrieval.recover.recovery import Recovery
from prviz.retrieval.recover.residuals import balanced_residual
from prviz.retrieval.recover.search import Search

_SMALL_SAMPLES = 10  # times `tol`: how well they must fit too, once all samples have one size


class RetrievalMonitor(Monitor):
    """Counts products with A, and remembers the last one.

    The driver and the solver both need Ax at each iterate; whichever asks second gets it free, and
    it counts only if the solver asks. One pass over the data is one product with A and one with
    Aᴴ, the cost of a gradient.
    """

    objective: Problem

    def __init__(self, problem: Problem, tol: float) -> None:
        super().__init__(problem, tol)
        self.requested_tol = tol
        self.tol = max(self.tol, problem.operator.accuracy)
        self.reads_matrix = False  # whether the solver has taken A itself
        self.has_charged = False  # whether it has reported work of its own in this step
        self.search: Search | None = None
        self._passes_before_step = 0.0
        self._key, self._product = b"", problem.y
        self._misfit = problem.y  # |Ax|² − y, for the remembered product
        self._iterate_key = b""  # of the latest iterate
        self._unpaid = 0.0  # the cost of the remembered product, until the solver asks for it
        self._is_estimate = False  # whether the solver supplied that product
        self._y_norm = norm(problem.y)
        self._is_plain = not problem.overrides("misfit", "residual", "loss")

    def metered(self) -> Any:
        metered: Any = object.__new__(_metered_class(type(self.objective)))
        object.__setattr__(metered, "__dict__", vars(self.objective))
        metered.run_monitor = self
        return metered

    def remember_product(self, x: Array) -> None:
        """Make Ax the remembered product, at no cost to the solver."""
        key = x.tobytes()  # by value, because a solver may update x in place
        if key != self._key:
            self._product = self.objective.forward(x)
            self._misfit = squared_modulus(self._product) - self.objective.y
            self._key, self._unpaid, self._is_estimate = key, 0.5, False

    def paid_product(self, x: Array) -> tuple[Array, Array]:
        """Ax and |Ax|² − y, for the solver."""
        self.remember_product(x)
        self.passes += self._unpaid
        self._unpaid = 0.0
        return self._product, self._misfit

    def remember(self, x: Array, z: Array) -> None:
        self._product, self._misfit = z, squared_modulus(z) - self.objective.y
        self._key, self._unpaid, self._is_estimate = x.tobytes(), 0.0, True

    def measure(self, x: Array) -> tuple[float, float]:
        # Products with A itself cannot be seen, so such a step counts as one pass at least.
        if self.reads_matrix and not self.has_charged and self.residuals:
            self.passes = max(self.passes, self._passes_before_step + 1)
        self._passes_before_step, self.has_charged = self.passes, False
        if not self._is_plain:
            return super().measure(x)
        problem = self.objective
        self.remember_product(x)
        if self._key == self._iterate_key or not self.residuals:
            self._unpaid = 0.5  # a step costs no less because x has stood still
        self._iterate_key = self._key
        squares = float(self._misfit.dot(self._misfit))
        residual = math.sqrt(squares) / self._y_norm
        if residual <= self.tol and self._is_estimate:  # never take a solver's word for a fit
            self._key, self.has_charged = b"", True
            return self.measure(x)
        return max(residual, problem.operator.accuracy), squares / (4 * problem.m)

    def stretches(self, solver: Solver | None, x: Array) -> Iterator[Stretch] | None:
        return batch.stretches_alone(self.objective, solver, x)

    def confirms_solution(self, x: Array) -> bool:
        self.remember_product(x)
        misfit = self._misfit if self._is_plain else self.objective.misfit(x)
        return balanced_residual(self.objective, misfit) <= _SMALL_SAMPLES * self.tol

    def verdict(self, ending: Ending, x: Array) -> Verdict:
        problem, steps = self.objective, len(self.residuals) - 1
        if ending in ("within tolerance", "at rest"):
            is_within_tol, is_recovery = ending != "at rest", isinstance(self.solver, Recovery)
            search, self.search = self.search, None  # it refers back here, and would keep A alive
            return diagnosis.Diagnosis(
                problem, x, steps, self.requested_tol, is_within_tol, is_recovery, search
            ).verdict()
        plain = super().verdict(ending, x)
        if ending == "diverged":
            return plain
        note = ""
        if not problem.has_enough_samples:
            note = f"That says nothing of x: {diagnosis.too_few_samples(problem)}."
        elif steps >= 2 * PATIENCE and not problem.is_drawn:
            is_improving = ending == "out of steps" and self.is_falling()
            note = "" if is_improving else diagnosis.advice_on_data(problem, x)
        return Verdict(plain.status, f"{plain.message} {note}".strip())


@cache
def _metered_class(problem_class: type) -> type:
    """A subclass, so that the methods which a user overrides are the ones that run."""
    return type(
        problem_class.__name__, (_MeteredProblem, problem_class), {"__slots__": ("run_monitor",)}
    )


class _MeteredProblem:
    """What changes in a problem as a solver sees it. It shares the problem's attributes."""

    run_monitor: RetrievalMonitor
    m: int
    n: int

    @property
    def A(self) -> Any:
        self.run_monitor.reads_matrix = True
        return self.run_monitor.objective.A

    def forward(self, x: Array) -> Array:
        if x.ndim == 1:
            z = self.run_monitor.paid_product(x)[0].view()
            z.flags.writeable = False  # the run still needs it
            return z
        self.run_monitor.passes += 0.5 * (x.size // self.n)
        return self.run_monitor.objective.forward(x)

    def adjoint(self, r: Array) -> Array:
        self.run_monitor.passes += 0.5 * (r.size // self.m)
        return self.run_monitor.objective.adjoint(r)

    def _product_and_misfit(self, x: Array) -> tuple[Array, Array]:
        return self.run_monitor.paid_product(x)

    def remember(self, x: Array, z: Array) -> None:
        self.run_monitor.remember(x, z)

    def report(self, search: Search) -> None:
        self.run_monitor.search = search

    def charge(self, passes: float) -> None:
        self.run_monitor.passes += passes
        self.run_monitor.has_charged = True

    def admit(self, solver: NamedSolver) -> None:
        self.run_monitor.objective.admit(solver)
        self.run_monitor.solver = solver
