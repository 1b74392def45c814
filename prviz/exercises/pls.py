"""Checks on online partial least squares."""

from typing import Any

from prviz import pls
from prviz.exercises import inputs
from prviz.exercises.feedback import Rng, call, compare, exercise


def _setting(rng: Rng) -> tuple[float, pls.GaussianModel]:
    """A small step size, and a model with a random gap and noise."""
    model = pls.GaussianModel.from_gap(rng.uniform(0.3, 1.5), noise=rng.uniform(0.5, 2))
    return 10 ** rng.uniform(-6, -4), model


@exercise
def online_step(answer: Any, rng: Rng) -> None:
    d, eta = int(rng.integers(3, 7)), rng.uniform(0.1, 0.5)
    u, v = inputs.unit_vector(rng, d), inputs.unit_vector(rng, d)
    x, y = rng.standard_normal((2, d))
    new_u, new_v = pls.step(u, v, x, y, eta)
    sequential = pls.step(new_u, v, x, y, eta)[1]
    mistakes: dict[str, Any] = {
        "v's update must use the old u, not the new one.": (new_u, sequential),
        "Scale u and v back to unit length.": (u + eta * (y @ v) * x, v + eta * (x @ u) * y),
    }
    otherwise = "u moves along x by η·(y·v), and v along y by η·(x·u)."
    compare(call(answer, u, v, x, y, eta), (new_u, new_v), mistakes, otherwise)


@exercise
def traverse(answer: Any, rng: Rng) -> None:
    eta, model = _setting(rng)
    steps = pls.phases(eta, model).traverse
    mistakes = {
        "That is half: it reaches only h₁² = 1/2. The ratio h₁²/h₂² grows 81-fold.": steps / 2,
        "That is twice: h₁²/h₂² grows at the rate 2Δ.": 2 * steps,
        "That is the time t. Divide by η for steps.": steps * eta,
    }
    otherwise = "h₁/h₂ grows like exp(ηΔk), from 1/3 to 3."
    compare(call(answer, eta, model.gap), steps, mistakes, otherwise, rtol=0.01)


@exercise
def noise_floor(answer: Any, rng: Rng) -> None:
    limit = pls.diffusion(_setting(rng)[1])
    others = slice(1, rng.integers(3, 7))
    floor = limit.variance()[others].sum()
    mistakes = {
        "That is twice too large: the variance settles where b² = 2·|drift|·variance.": 2 * floor,
        "The sign is off: the drifts are negative.": -floor,
    }
    found = call(answer, limit.drift[others], limit.beta_squared[others])
    compare(found, floor, mistakes, "Sum each coordinate's limiting variance.")


@exercise
def median_escape(answer: Any, rng: Rng) -> None:
    eta, model = _setting(rng)
    steps = pls.phases(eta, model).escape
    # Two thirds of a normal law lie within one standard deviation.
    by_variance = pls.phases(eta, model, failure=0.6827).escape
    mistakes = {
        "That is when the variance reaches 0.1. The median of h₁² is smaller.": by_variance,
        "That is twice: the variance grows at the rate 2Δ.": 2 * steps,
        "That is the time t. Divide by η for steps.": steps * eta,
    }
    found = call(answer, eta, model.gap, model.beta_squared(around=2)[0])
    compare(found, steps, mistakes, "Solve 0.6745²·V(t) = 0.1, where t = ηk.", rtol=0.01)
