"""The whole landscape for n = 2, from a few moments, so that nothing here grows with m."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from numpy.polynomial import Polynomial
from numpy.typing import ArrayLike

from prviz.base.arguments import Array, positive_number, whole_number
from prviz.base.memory import require_memory
from prviz.base.pauses import Work, finish
from prviz.retrieval.problem import Problem
from prviz.theory.independence import Region, polygon_between
from prviz.theory.population import States, follow
from prviz.theory.signal import signal_of

UNSETTLED, DIVERGED = -1, -2
_ARRIVED = 1e-2  # the distance from a stable minimum at which a start's fate is known
_LOOK_EVERY = 20  # steps
_BLOW_UP = 1e8
_ROUNDING = 1e-13
_LEVEL_DIGITS = 11  # to which the losses of two minima must agree for both to be global


@dataclass(frozen=True)
class CriticalPoint:
    """A zero of a `Plane`'s gradient, at (`alpha`, `beta`), with its `kind` and `loss`.

    `curvatures` holds the Hessian's two eigenvalues there, in increasing order.
    """

    alpha: float
    beta: float
    kind: Literal["global minimum", "local minimum", "saddle", "maximum"]
    loss: float
    curvatures: tuple[float, float]


@dataclass(frozen=True)
class Plane:
    """The loss for n = 2 at x = α·x♮ + β·x♮⊥, in units where ‖x♮‖ = 1. Here β has a sign.

    x♮⊥ is x♮ turned a quarter turn anticlockwise. With sᵢ and wᵢ the components of aᵢ along these
    two, 4f = mean (αs + βw)⁴ − 2 mean y(αs + βw)² + mean y².

    Attributes
    ----------
    quartic : the means of s⁴, s³w, s²w², sw³ and w⁴.
    quadratic : the means of ys², ysw and yw².
    constant : the mean of y².

    Examples
    --------
    >>> [point.kind for point in theory.Plane.population().critical_points()]
    ['global minimum', 'global minimum', 'saddle', 'saddle', 'maximum']
    >>> plane = theory.Plane.from_problem(pv.Problem.synthetic(n=2, m=20, seed=0))
    >>> plane.path(0.8, 0.1).alpha[-1].round(3).item()
    1.0
    """

    quartic: tuple[float, ...]
    quadratic: tuple[float, ...]
    constant: float

    @classmethod
    def population(cls) -> Self:
        """The landscape of infinitely many Gaussian samples."""
        return cls((3.0, 0.0, 1.0, 0.0, 3.0), (3.0, 0.0, 1.0), 3.0)

    @classmethod
    def from_problem(cls, problem: Problem) -> Self:
        """The landscape of a real problem with n = 2 and a known x♮."""
        if problem.n != 2:
            raise ValueError(f"A plane needs n = 2, not n = {problem.n:,}.")
        (cos, sin), length, s = signal_of(problem, "A plane")
        w, y = problem.forward(np.array([-sin, cos])), problem.y / length**2
        pairs = np.array([s * s, s * w, w * w])
        moments = pairs @ pairs.T / problem.m
        quartic = moments[[0, 0, 1, 1, 2], [0, 1, 1, 2, 2]]
        quadratic = pairs @ y / problem.m
        return cls(tuple(quartic.tolist()), tuple(quadratic.tolist()), float(y @ y) / problem.m)

    @property
    def region(self) -> Region:
        """Figure 5's near-independence region, in the same coordinates."""
        return Region(*self.quartic[:4])

    def loss(self, alpha: ArrayLike, beta: ArrayLike) -> Array:
        """f at (α, β), which broadcast: a row and a column give a grid."""
        alpha, beta = np.asarray(alpha, dtype=float), np.asarray(beta, dtype=float)
        quartic, quadratic = self._forms(alpha, beta)
        return np.maximum(quartic - 2 * quadratic + self.constant, 0) / 4

    def sublevel_outline(self, level: float, rays: int = 240) -> tuple[Array, Array]:
        """One polygon (α, β) around the set f ≤ `level`. On each ray f is a parabola in ρ²."""
        angle = np.linspace(0, 2 * math.pi, rays + 1)
        quartic, quadratic = self._forms(np.cos(angle), np.sin(angle))
        reach = np.sqrt(np.maximum(quadratic**2 - quartic * (self.constant - 4 * level), 0))
        near, far = (np.maximum(quadratic + side * reach, 0) / quartic for side in (-1, 1))
        return polygon_between(angle, np.sqrt(near), np.sqrt(far))

    def gradient(self, alpha: Any, beta: Any) -> tuple[Any, Any]:
        """∂f/∂α and ∂f/∂β, for numbers or arrays."""
        cubic, linear = self._cubic(alpha, beta), self._linear(alpha, beta)
        return cubic[0] - linear[0], cubic[1] - linear[1]

    def hessian(self, alpha: float, beta: float) -> Array:
        """∇²f at (α, β), shape (2, 2)."""
        pairs = [alpha * alpha, 2 * alpha * beta, beta * beta]
        entries = 3 * np.correlate(self.quartic, pairs) - self.quadratic
        return entries[[[0, 1], [1, 2]]]

    def path(self, alpha0: float, beta0: float, step_size: float = 0.1, steps: int = 200) -> States:
        """Gradient descent from one start."""
        step_size = positive_number("step_size", step_size)

        def advance(step: int, alpha: float, beta: float) -> tuple[float, float]:
            along, across = self.gradient(alpha, beta)
            return alpha - step_size * along, beta - step_size * across

        return follow(advance, alpha0, beta0, steps)

    def critical_points(self) -> list[CriticalPoint]:
        """Every critical point, by increasing loss. They come in pairs ±x, besides the origin.

        Away from 0 the gradient's cubic and linear parts must be parallel. That is a quartic
        equation for the direction, and each of its real roots fixes the length.
        """
        return list(self._critical_points)

    @cached_property
    def _critical_points(self) -> list[CriticalPoint]:
        pairs = []
        for cos, sin in self._critical_directions():
            quartic, quadratic = self._forms(cos, sin)
            if quadratic > 0:
                side = round(cos, 12) or sin  # on the ridge, rounding must not order the pair
                length = math.copysign(math.sqrt(quadratic / quartic), side)
                pairs.append((length * cos, length * sin))
        pairs.sort(key=lambda point: (self._level(*point), abs(point[1])))
        points = [(sign * alpha, sign * beta) for alpha, beta in pairs for sign in (1, -1)]
        points.append((0.0, 0.0))
        return [self._classify(*point, self._level(*points[0])) for point in points]

    def basins(
        self, alpha: ArrayLike, beta: ArrayLike, step_size: float = 0.1, steps: int = 1000
    ) -> Array:
        """Where gradient descent ends from each start; α and β broadcast.

        Each entry is an index into `critical_points()`, or `DIVERGED`, or `UNSETTLED` for a run
        that has not reached a minimum at which this step size is stable.
        """
        return finish(self.basins_in_steps(alpha, beta, step_size, steps))

    def basins_in_steps(
        self, alpha: ArrayLike, beta: ArrayLike, step_size: float = 0.1, steps: int = 1000
    ) -> Work[Array]:
        """Compute `basins` for a live view: yield None every few steps, and return the fates."""
        step_size, steps = positive_number("step_size", step_size), whole_number("steps", steps)
        alpha, beta = np.broadcast_arrays(alpha, beta)
        require_memory(160 * alpha.size, f"{alpha.size:,} starts", "Use a coarser grid.")
        stable = {
            index: point
            for index, point in enumerate(self.critical_points())
            if point.curvatures[0] > 0 and step_size * point.curvatures[1] < 2
        }
        # A step is linear in (α, β, α³, α²β, αβ², β³), so it is one matrix product.
        cubic = np.array([self.quartic[:4], self.quartic[1:]]) * [1, 3, 3, 1]
        update = np.hstack([np.eye(2) - step_size * self.hessian(0, 0), -step_size * cubic])
        x = np.array([alpha.ravel(), beta.ravel()], dtype=float)
        fates, moving = np.full(alpha.size, UNSETTLED), np.arange(alpha.size)
        for done in range(0, steps, _LOOK_EVERY):
            with np.errstate(all="ignore"):
                x = _advance(update, x, min(_LOOK_EVERY, steps - done))
                fates[moving[~(np.abs(x).sum(axis=0) < _BLOW_UP)]] = DIVERGED
                for index, point in stable.items():
                    near = (x[0] - point.alpha) ** 2 + (x[1] - point.beta) ** 2 < _ARRIVED**2
                    fates[moving[near]] = index
            undecided = fates[moving] == UNSETTLED
            x, moving = x[:, undecided], moving[undecided]
            if not moving.size:
                break
            yield
        return fates.reshape(alpha.shape)

    def _cubic(self, alpha: Any, beta: Any) -> tuple[Any, Any]:
        """mean (aᵀx)³a, the gradient's cubic part."""
        s4, s3w, s2w2, sw3, w4 = self.quartic
        a2, b2 = alpha * alpha, beta * beta
        return (
            alpha * (s4 * a2 + 3 * s2w2 * b2) + beta * (3 * s3w * a2 + sw3 * b2),
            alpha * (s3w * a2 + 3 * sw3 * b2) + beta * (3 * s2w2 * a2 + w4 * b2),
        )

    def _linear(self, alpha: Any, beta: Any) -> tuple[Any, Any]:
        """mean y(aᵀx)a, which the gradient subtracts from it."""
        ys2, ysw, yw2 = self.quadratic
        return ys2 * alpha + ysw * beta, ysw * alpha + yw2 * beta

    def _forms(self, alpha: Any, beta: Any) -> tuple[Any, Any]:
        """mean (aᵀx)⁴ and mean y(aᵀx)²."""
        cubic, linear = self._cubic(alpha, beta), self._linear(alpha, beta)
        return alpha * cubic[0] + beta * cubic[1], alpha * linear[0] + beta * linear[1]

    def _cross(self, alpha: Any, beta: Any) -> Any:
        """Zero where the cubic and the linear part are parallel."""
        cubic, linear = self._cubic(alpha, beta), self._linear(alpha, beta)
        return cubic[0] * linear[1] - cubic[1] * linear[0]

    def _critical_directions(self) -> list[tuple[float, float]]:
        # Search along a line parallel to the least critical direction, so no root is at infinity.
        angles = np.linspace(0, math.pi, 12, endpoint=False)
        crosses = np.abs(self._cross(np.cos(angles), np.sin(angles)))
        if crosses.max() <= _ROUNDING * max(self.quartic) * max(self.quadratic):
            raise ValueError(
                "The critical points form whole curves: the samples need two different directions."
            )
        angle = angles[crosses.argmax()]
        cos, sin = math.cos(angle), math.sin(angle)
        roots = self._cross(Polynomial([-sin, cos]), Polynomial([cos, sin])).roots()
        turns = angle + np.arctan2(1, roots[roots.imag == 0].real)
        return [(math.cos(turn), math.sin(turn)) for turn in turns]

    def _level(self, alpha: float, beta: float) -> float:
        """The relative loss, rounded so that equally deep minima tie."""
        return round(float(self.loss(alpha, beta)) / self.constant, _LEVEL_DIGITS)

    def _classify(self, alpha: float, beta: float, lowest_level: float) -> CriticalPoint:
        low, high = np.linalg.eigvalsh(self.hessian(alpha, beta)).tolist()
        minimum: Any = "global" if self._level(alpha, beta) <= lowest_level else "local"
        kind: Any = f"{minimum} minimum" if low > 0 else "saddle" if high > 0 else "maximum"
        return CriticalPoint(alpha, beta, kind, float(self.loss(alpha, beta)), (low, high))


def _advance(update: Array, x: Array, steps: int) -> Array:
    monomials = np.empty((6, x.shape[1]))
    for _ in range(steps):
        monomials[:2] = x
        squares = x * x
        np.multiply(squares[0], x, out=monomials[2:4])
        np.multiply(squares[1], x, out=monomials[4:])
        x = update @ monomials
    return x
