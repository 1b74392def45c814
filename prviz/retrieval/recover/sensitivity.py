"""How well the data pin x down: near a fit, by an error bar, and everywhere, by a certificate."""

import math
from collections.abc import Callable

import numpy as np

from prviz.base.arguments import Array
from prviz.base.randomness import stream
from prviz.core.geometry import gaussian_vector, norm, squared_modulus
from prviz.core.krylov import extreme_eigenpairs, solve_positive
from prviz.retrieval.problem import Problem
from prviz.retrieval.recover.fitting import Fit
from prviz.retrieval.recover.residuals import typical_intensities

_MOST_STEPS = 500
_MOST_DRAWS, _DIRECTIONS_DRAWN = 6, 100  # of noise; fewer draws do where x has many directions
_FEWEST_FOR_CERTIFICATE = 4  # samples for each unknown; with fewer, none was ever found
_DROWNED, _UNDETERMINED = 2, 0.5  # times the residual's χ², and the error that is then assumed
_ALL_SEEN = 1e-3  # a blind direction would leave about 1 of a vector of unit entries
_SOFTENING = 2  # of the typical intensity, in the certificate's first weights
_CURVATURE_TOL = 0.03
_NEAREST_RIVAL, _FARTHEST_TRUTH = 0.05, 0.5  # the distances that a certificate must bound


class Sensitivity:
    """The linearisation δ ↦ Jδ = 2 Re(z̄ ⊙ Aδ) of the intensities at a fit, where z = Ax.

    `fast` is the problem, or a copy in single precision for the products that can bear it.
    """

    def __init__(
        self, problem: Problem, fit: Fit, precondition: Callable[[Array], Array], fast: Problem
    ) -> None:
        self._problem, self._x, self._noise = problem, fit.x, fit.noise
        self._is_exact, self._precondition = fit.is_exact, precondition
        self._z, self._fast = fit.z, fast
        self._rng = stream(0, "sensitivity")

    def error_bar(self, is_well_conditioned: bool) -> float:
        """The relative error √(σ² tr (JᵀJ)⁻¹)/‖x‖, plus what descent has left undone.

        The trace is estimated by refitting the residuals with random signs, so the law of the
        noise need not be right.
        """
        problem, noise = self._problem, self._noise
        spare = max(noise.kept.sum() - problem.degrees_of_freedom, 1) / noise.kept.sum()
        products, tol = (self._fast, 0.2) if is_well_conditioned else (problem, 1e-3)
        fewest = 1 if is_well_conditioned else 3
        draws = 1 if self._is_exact else min(fewest + _DIRECTIONS_DRAWN // problem.n, _MOST_DRAWS)
        shifts = []
        for _ in range(draws):
            signs = self._rng.choice([-1.0, 1.0], problem.m)
            change = noise.misfit * (1 + signs / math.sqrt(spare))
            shifts.append(self._refit(products, noise.weights * change, noise.weights, tol))
        error = norm(np.array(shifts)) / math.sqrt(draws) / norm(self._x)
        if is_well_conditioned:
            return error
        if self._could_be_error_in_A(shifts[0]):
            return max(error, _UNDETERMINED)
        return max(error, self._error_in_unseen_direction() / norm(self._x))

    def _could_be_error_in_A(self, shift: Array) -> bool:
        """Whether some direction changes the data by no more than the residual, per ‖x‖ moved.

        Then all that A shows of it may be A's own rounding, which biases x and averages to nothing.
        One step of inverse iteration from `shift` finds the weakest direction.
        """
        problem, weights = self._problem, self._noise.weights
        weakest = self._solve(problem, shift, weights, 1e-3)
        seen = weights @ self._change(problem, weakest / (norm(weakest) or 1) * norm(self._x)) ** 2
        return bool(weakest.any()) and seen < _DROWNED * (weights @ self._noise.misfit**2)

    def _error_in_unseen_direction(self) -> float:
        """Remove from a random vector all that J can see. How far could x move along the rest?"""
        problem, weights = self._problem, self._noise.weights
        root = np.sqrt(problem.scales.balance[1])
        rest = self._without_phase(gaussian_vector(self._rng, problem.n, problem.is_complex) / root)
        for _ in range(2):
            rest = rest - self._refit(problem, weights * self._change(problem, rest), weights, 1e-6)
            if norm(rest * root) < _ALL_SEEN:
                return 0.0
        seen = norm(np.sqrt(weights) * self._change(problem, rest))
        return norm(rest) / seen if seen else math.inf

    def has_certificate(self) -> bool:
        """Whether it can be proved that no distant signal fits the data as well as x does.

        Seek weights w for which M = Aᴴ diag(w) A has Mx = 0, and eigenvalues of at least λ > 0
        across x. Any other signal v then has λ‖v⊥‖² ≤ vᴴMv = w·(|Av|² − |Ax|²), which is small if
        both fit. This is the dual certificate of PhaseLift. Failing to find one proves nothing.
        """
        problem, noise, products = self._problem, self._noise, self._fast
        if noise.kept.sum() < _FEWEST_FOR_CERTIFICATE * problem.degrees_of_freedom:
            return False
        intensities = squared_modulus(self._z)
        typical = typical_intensities(problem, intensities) + np.sqrt(noise.variance)
        favour_dark, even = noise.kept / (intensities + _SOFTENING * typical), noise.kept / typical
        weights = favour_dark - even * (favour_dark @ intensities / (even @ intensities))
        freedom = favour_dark * even
        weights -= freedom * self._change(products, self._refit(products, weights, freedom, 0.01))
        root = np.sqrt(problem.scales.balance[1])
        length = norm(self._x * root)
        along = self._x * root / length

        def multiply(v: Array) -> Array:
            return products.adjoint(weights * products.forward(v / root)) / root

        guess = gaussian_vector(self._rng, problem.n, problem.is_complex)
        lift = float(np.abs(weights) @ problem.scales.balance[0])  # moves x's own 0 out of the way
        (lowest,), _ = extreme_eigenpairs(
            lambda v: multiply(v) + lift * np.vdot(along, v) * along, guess, [0], _CURVATURE_TOL
        )
        lowest -= _CURVATURE_TOL * lift
        leftover = norm(products.adjoint(weights * self._z) / root) / length
        slack = abs(weights @ noise.misfit) + 2 * norm(weights * np.sqrt(noise.variance))
        is_stationary = 2 * leftover < _NEAREST_RIVAL * lowest
        return is_stationary and slack < lowest * (_FARTHEST_TRUTH * length) ** 2

    def _change(self, products: Problem, shift: Array) -> Array:
        """Jδ."""
        return 2 * (self._z.conj() * products.forward(shift)).real

    def _refit(self, products: Problem, pull: Array, weights: Array, tol: float) -> Array:
        """The δ with Jᵀ diag(weights) Jδ = Jᵀ·pull."""
        return self._solve(products, products.adjoint(2 * pull * self._z), weights, tol)

    def _solve(self, products: Problem, target: Array, weights: Array, tol: float) -> Array:
        """The δ with Jᵀ diag(weights) Jδ = target."""
        size, length = norm(self._x), norm(target) or 1.0  # as units, lest a square overflow

        def multiply(shift: Array) -> Array:
            change = self._change(products, size * shift)
            return size * products.adjoint(2 * weights * change * self._z)

        shift = solve_positive(multiply, target / length, self._precondition, tol, _MOST_STEPS)
        return self._without_phase(shift * (length * size**2))

    def _without_phase(self, shift: Array) -> Array:
        """Drop the part that only turns x's global phase, which is no error."""
        if not self._problem.is_complex:
            return shift
        return shift - 1j * self._x * (np.vdot(self._x, shift).imag / norm(self._x) ** 2)
