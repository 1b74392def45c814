"""The small-step limits: the ODE, the Ornstein–Uhlenbeck noise, and the three phases.

Time is t = ηk after k steps. The formulas are the appendix's, corrected as in docs/pls.md.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from prviz.base.arguments import Array, positive_number
from prviz.pls.models import Model, as_model
from prviz.pls.views import as_real

_LARGEST_EXPONENT = 600  # keeps exp from overflowing


def velocity(h: ArrayLike, model: Model | None = None) -> Array:
    """The mean motion of small online steps: dhᵢ/dt = hᵢ·Σⱼ(λᵢ − λⱼ)hⱼ², in the time t = ηk.

    h = ``model.coordinates(u, v)`` has shape (..., p + q), and λ is ``model.rates``.

    Examples
    --------
    >>> pls.velocity([0, 1, 0, 0, 0, 0]).any()  # the saddle is at rest
    np.False_
    """
    rates = as_model(model).rates
    h = _as_coordinates(h, rates)
    return h * (rates * (h**2).sum(axis=-1, keepdims=True) - (h**2 @ rates)[..., None])


def flow(h0: ArrayLike, t: ArrayLike, model: Model | None = None) -> Array:
    """The path that online runs follow as η → 0: h(t) = unit(hᵢ(0)·exp(λᵢt)), at times t = ηk.

    h0 = ``model.coordinates(u, v)``, and the result has shape ``t.shape + h0.shape``.

    Examples
    --------
    >>> pls.flow([0.1, 1, 0, 0, 0, 0], t=[0, 1, 2])[:, 0].round(2)
    array([0.1 , 0.59, 0.98])
    """
    rates = as_model(model).rates
    h0, t = _as_coordinates(h0, rates), as_real("t", t)
    with np.errstate(divide="ignore"):  # in logarithms, so that no t overflows
        logs = np.log(np.abs(h0)) + t.reshape(t.shape + (1,) * h0.ndim) * rates
    h = np.sign(h0) * np.exp(logs - logs.max(axis=-1, keepdims=True))
    return h / np.linalg.norm(h, axis=-1, keepdims=True)


def _as_coordinates(values: ArrayLike, rates: Array) -> Array:
    h = as_real("h", values)
    if h.shape[-1:] != rates.shape or not h.any(axis=-1).all():
        raise ValueError(f"h must be a nonzero vector of length {len(rates)}, or rows of such.")
    return h


@dataclass(frozen=True, eq=False)
class Diffusion:
    """The noise near a stationary point h = eⱼ, as `diffusion` returns it.

    zᵢ = hᵢ/√η follows dzᵢ = driftᵢ·zᵢ dt + βᵢ dB. Both arrays have shape (p + q,), with 0 at j.
    """

    drift: Array
    beta_squared: Array

    def variance(self, t: ArrayLike = math.inf) -> Array:
        """Var zᵢ(t) from z(0) = 0, of shape ``t.shape + (p + q,)``. By default, the limit."""
        times = as_real("t", t)[..., None]
        with np.errstate(all="ignore"):  # each `where` discards the 0/0 and 0·∞ cases
            spread = np.expm1(2 * self.drift * times) / (2 * self.drift)
            spread = np.where(self.drift == 0, times, spread)
            return np.where(self.beta_squared == 0, 0, self.beta_squared * spread)


def diffusion(model: Model | None = None, around: int = 1) -> Diffusion:
    """The law of the noise near h = eⱼ, with j = `around`: 1 is the optimum, 2 the first saddle.

    As η → 0, zᵢ = hᵢ/√η follows dzᵢ = (λᵢ − λⱼ)zᵢ dt + βᵢⱼ dB.

    Examples
    --------
    >>> pls.diffusion().variance().round(1)  # E hᵢ²/η at the optimum
    array([0. , 6. , 2.8, 0. , 1. , 1.8])
    """
    model = as_model(model)
    beta_squared = model.beta_squared(around)
    return Diffusion(model.rates - model.rates[int(around) - 1], beta_squared)


def noise_floor(model: Model | None = None) -> float:
    """φ = Σᵢ βᵢ₁²/(2(λ₁ − λᵢ)). With step size η, the mean error 1 − h₁² levels off at ηφ.

    Examples
    --------
    >>> round(pls.noise_floor(), 2)
    11.62
    """
    return float(diffusion(model).variance().sum())


@dataclass(frozen=True)
class Phases:
    """Predicted phase lengths from the saddle (u₂, v₂), in steps, as `phases` returns them.

    Attributes
    ----------
    escape : N₁, until h₁² ≥ δ², for all but a fraction `failure` of runs. Infinite with no noise.
    traverse : N₂, from there until h₁² ≥ 1 − δ².
    settle : the typical length from there until 1 − h₁² ≤ ε.
    settle_bound : N₃, after which 1 − h₁² ≤ ε with probability at least ¾.
        None means no guarantee: the floor exceeds ε/4.
    floor : ηφ, the level at which 1 − h₁² stays.
    rate : ηΔ, the growth of ln|h₁/h₂| per step.
    spread : ηβ₁₂²/(2Δ). After k steps near the saddle, Var h₁ = spread·(exp(2·rate·k) − 1).
    """

    escape: float
    traverse: float
    settle: float
    settle_bound: float | None
    floor: float
    rate: float
    spread: float
    delta_squared: float

    def escape_cdf(self, steps: ArrayLike) -> Array:
        """The chance of having escaped after `steps`; its differences predict a histogram."""
        erfc = np.vectorize(math.erfc, otypes=[float])  # NumPy has none
        exponent = np.clip(2 * self.rate * as_real("steps", steps), 0, _LARGEST_EXPONENT)
        with np.errstate(divide="ignore"):
            return erfc(np.sqrt(self.delta_squared / (2 * self.spread * np.expm1(exponent))))

    def traverse_curve(self, steps: ArrayLike) -> Array:
        """The ODE's h₁² at `steps` after the escape, or before it if negative."""
        return (1 + np.tanh(self.rate * (as_real("steps", steps) - self.traverse / 2))) / 2

    def __repr__(self) -> str:
        bound = "no guarantee" if self.settle_bound is None else f"{self.settle_bound:.0f}"
        return (
            f"Phases(escape={self.escape:.0f}, traverse={self.traverse:.0f}, "
            f"settle={self.settle:.0f}, settle_bound={bound}, floor={self.floor:.2g})"
        )


def phases(
    step_size: float = 5e-5,
    model: Model | None = None,
    *,
    delta_squared: float = 0.1,
    epsilon: float = 0.01,
    failure: float = 0.5,
) -> Phases:
    """Predict how many online steps escape the saddle, traverse to the optimum and settle there.

    The phases end when the overlap h₁² reaches δ², 1 − δ² and 1 − ε. With the gap Δ, they take

        ln(1 + 2Δδ²/(ηq²β₁₂²))/(2ηΔ),    ln((1 − δ²)/δ²)/(ηΔ),    ln(δ²/ε)/(2ηΔ).

    A fraction `failure` of runs escape later, and q = Φ⁻¹((1 + failure)/2).

    Examples
    --------
    >>> round(pls.phases(step_size=5e-5).traverse)
    21972
    """
    model = as_model(model)
    eta = positive_number("step_size", step_size)
    delta_squared, epsilon = thresholds(delta_squared, epsilon)
    q = NormalDist().inv_cdf((1 + positive_number("failure", failure, below=1)) / 2)
    require_saddle(model)
    rate, floor = eta * model.gap, eta * noise_floor(model)
    spread = eta * float(model.beta_squared(around=2)[0]) / (2 * model.gap)
    room = epsilon / 4 - floor
    return Phases(
        escape=math.log1p(delta_squared / (q * q * spread)) / (2 * rate) if spread else math.inf,
        traverse=math.log((1 - delta_squared) / delta_squared) / rate,
        settle=math.log(delta_squared / epsilon) / (2 * rate),
        settle_bound=math.log(delta_squared / room) / (2 * rate) if room > 0 else None,
        floor=floor,
        rate=rate,
        spread=spread,
        delta_squared=delta_squared,
    )


@dataclass(frozen=True)
class Plan:
    """A step size, and the number of samples that it needs, as `plan` returns them."""

    step_size: float
    steps: int


def plan(model: Model | None = None, epsilon: float = 0.01, *, delta_squared: float = 0.1) -> Plan:
    """The step-size rule and sample complexity for 1 − h₁² ≤ ε, from the saddle, in ⅔ of runs.

    η = ε/(8φ), which is the rule η ∝ εΔ/(d·max β²) with φ in place of its bound d·max β²/Δ.
    The samples number N₁ + N₂ + N₃ = O(d·ln(d/ε)/(εΔ²)).

    Examples
    --------
    >>> plan = pls.plan(epsilon=0.05)
    >>> runs = pls.simulate(plan.step_size, plan.steps, runs=10)
    """
    model = as_model(model)
    delta_squared, epsilon = thresholds(delta_squared, epsilon)
    require_saddle(model)
    if not model.beta_squared(around=2)[0]:
        raise ValueError("With no noise along h₁, no step size leaves the saddle.")
    eta = epsilon / (8 * noise_floor(model))
    lengths = phases(eta, model, delta_squared=delta_squared, epsilon=epsilon, failure=1 / 9)
    assert lengths.settle_bound is not None  # the floor is ε/8
    return Plan(eta, math.ceil(lengths.escape + lengths.traverse + lengths.settle_bound))


def thresholds(delta_squared: float, epsilon: float) -> tuple[float, float]:
    """Check that 0 < ε < δ² < ½."""
    delta_squared = positive_number("delta_squared", delta_squared, below=0.5)
    return delta_squared, positive_number("epsilon", epsilon, below=delta_squared)


def require_saddle(model: Model) -> None:
    if len(model.singular_values) < 2:
        raise ValueError("A view with one column has no saddle (u₂, v₂). Use a random start.")
