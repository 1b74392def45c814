"""The approximate state evolution [20]: measured, imposed, and with fresh samples at each step."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from prviz.base.arguments import Array, one_of, positive_number, real_number, whole_number
from prviz.base.memory import require_memory
from prviz.base.randomness import Seed, stream
from prviz.core.geometry import norm
from prviz.theory.population import Advance, States, follow, growth_rates, state_evolution
from prviz.theory.stages import as_path


@dataclass(frozen=True, eq=False)
class Perturbations:
    """How far a path departs from the state evolution at each step, from `perturbations`.

    `zeta` and `rho` are the ζₜ and ρₜ of [20], each of shape (steps,). They are NaN where αₜ or βₜ
    is zero.
    """

    zeta: Array
    rho: Array

    def __repr__(self) -> str:
        return f"Perturbations(steps={len(self.zeta)})"


def perturbations(alpha: ArrayLike, beta: ArrayLike, step_size: float = 0.1) -> Perturbations:
    """Solve [20] for the ζₜ and ρₜ of a path. Pass α with its sign, and η for ‖x♮‖ = 1.

    That is, α' = (1 + 3η(1 − α² − β²) + ηζ)·α and β' = (1 + η(1 − 3(α² + β²)) + ηρ)·β.

    >>> path = theory.state_evolution(0.1, 1.0, steps=2, zeta=0.3)
    >>> theory.perturbations(path.alpha, path.beta).zeta.round(6)
    array([0.3, 0.3])
    """
    beta = as_path(alpha, beta)[1]
    alpha, step_size = np.asarray(alpha, dtype=float), positive_number("step_size", step_size)
    with np.errstate(all="ignore"):
        rates = growth_rates(alpha[:-1], beta[:-1])
        zeta, rho = (
            np.where(size[:-1] == 0, math.nan, (size[1:] / size[:-1] - 1) / step_size - rate)
            for size, rate in zip((alpha, beta), rates, strict=True)
        )
    return Perturbations(zeta, rho)


def perturbed_state_evolution(
    alpha0: float,
    beta0: float,
    size: float,
    step_size: float = 0.1,
    steps: int = 200,
    kind: str = "random",
    seed: Seed = None,
) -> States:
    """Iterate [20] with |ζₜ|, |ρₜ| ≤ `size`, which Lemma 1 takes to be c₃/log n.

    `kind` is "random" (independent and uniform), "adverse" (ζ = −size and ρ = size, which slows
    α/β most) or "favourable" (the reverse). The result has `alpha` and `beta`.

    >>> path = theory.perturbed_state_evolution(0.1, 1.0, size=0.2, kind="adverse")
    >>> round(float(path.alpha[-1]), 2)
    0.97
    """
    size = real_number("size", size, least=0)
    if one_of("kind", kind, ("random", "adverse", "favourable")) == "random":
        steps = whole_number("steps", steps, least=0)
        require_memory(116 * steps, f"{steps:,} perturbed steps", "Take fewer steps.")
        zeta, rho = size * stream(seed, "perturbations").uniform(-1, 1, (steps, 2)).T
    else:
        zeta, rho = (-size, size) if kind == "adverse" else (size, -size)
    return state_evolution(alpha0, beta0, step_size, steps, zeta=zeta, rho=rho)


def fresh_samples(
    alpha0: float,
    beta0: float,
    n: int,
    m: int,
    step_size: float = 0.1,
    steps: int = 200,
    seed: Seed = None,
) -> States:
    """Gradient descent that draws m new Gaussian samples at every step, exactly in law.

    A sample's term in the gradient is rᵢaᵢ, and rᵢ depends only on aᵢ's two coordinates in the
    plane of x♮ and x. The other n − 2 sum to a Gaussian vector, of which only the length matters.
    So a step costs O(m) whatever n is. ‖x♮‖ = 1, and the result has `alpha` and `beta`.

    >>> path = theory.fresh_samples(0.1, 1.0, n=100, m=1000, seed=0)
    >>> bool(path.error[-1] < 1e-10)
    True
    """
    return follow(
        fresh_step(n, m, step_size, seed), alpha0, real_number("beta0", beta0, least=0), steps
    )


def fresh_step(n: int, m: int, step_size: float, seed: Seed) -> Advance:
    """The random map ``advance(step, alpha, beta)`` that `fresh_samples` iterates."""
    n, m = whole_number("n", n, least=2), whole_number("m", m)
    step_size = positive_number("step_size", step_size)
    require_memory(48 * m, f"{m:,} fresh samples", "Use a smaller m.")
    rng = stream(seed, "fresh samples")

    def advance(step: int, alpha: float, beta: float) -> tuple[float, float]:
        s, w = rng.standard_normal((2, m))
        z = alpha * s + beta * w
        pull = (z * z - s * s) * z * (step_size / m)
        sideways = norm(pull) * math.sqrt(rng.chisquare(n - 2)) if n > 2 else 0.0
        return alpha - float(pull @ s), math.hypot(beta - pull @ w, sideways)

    return advance
