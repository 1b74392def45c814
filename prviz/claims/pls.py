"""Fresh measurements of what the manual says about online PLS."""

import math
from collections.abc import Iterator

import numpy as np

from prviz.base.randomness import Seed, stream
from prviz.claims.claim import Claim
from prviz.pls.digits import digit_halves
from prviz.pls.ensemble import simulate
from prviz.pls.limits import diffusion, flow, noise_floor, phases
from prviz.pls.models import DataModel, GaussianModel


def claims(seed: Seed = None) -> Iterator[Claim]:
    """Yield each claim as it is measured. The ranges leave room for any seed."""
    yield from _phase_claims(seed)
    yield from _noise_claims(seed)
    yield from _flow_claims(seed)
    yield from _digit_claims(seed)


def _near_one(statement: str, ratio: float, tolerance: float, caveat: str = "") -> Claim:
    statement = f"{statement} (measured / predicted)"
    return Claim(statement, float(ratio), 1 - tolerance, 1 + tolerance, caveat)


def _phase_claims(seed: Seed) -> Iterator[Claim]:
    eta, predicted = 1e-4, phases(1e-4)
    runs = simulate(eta, steps=60_000, runs=2000, seed=seed, frames=400)
    for name, tolerance in (("escape", 0.08), ("traverse", 0.04), ("settle", 0.12)):
        lengths = np.nan_to_num(getattr(runs, name), nan=math.inf)
        ratio = np.median(lengths) / getattr(predicted, name)
        yield _near_one(f"PLS: the length of the {name} phase", ratio, tolerance, "as a median")

    def overlap_after(origin: np.ndarray, delay: float) -> np.ndarray:
        frame = runs.recorded.searchsorted(np.nan_to_num(origin, nan=math.inf) + delay)
        return runs.overlap[frame.clip(max=len(runs.recorded) - 1), np.arange(len(frame))]

    halfway = float(np.median(overlap_after(runs.escape, predicted.traverse / 2)))
    statement = "PLS: h₁² after the appendix's N₂, which is half the true one, is 0.5 and not 0.9"
    yield Claim(statement, halfway, 0.45, 0.55, "as a median")
    assert predicted.settle_bound is not None
    settled = float(np.mean(overlap_after(runs.passages[1], predicted.settle_bound) >= 0.99))
    yield Claim("PLS: the share of runs within ε after the corrected N₃", settled, 0.75, 1)


def _noise_claims(seed: Seed) -> Iterator[Claim]:
    eta, model = 2e-4, GaussianModel()
    runs = simulate(eta, 45_000, 600, seed, start=(model.U[:, 0], model.V[:, 0]))
    moments = np.mean(runs.h[runs.recorded > 7_500] ** 2, axis=(0, 1)) / eta
    yield _near_one("PLS: 1 − h₁² levels off at ηφ", moments[1:].sum() / noise_floor(), 0.08)
    for i in (1, 2, 4, 5):
        ratio = moments[i] / diffusion().variance()[i]
        yield _near_one(f"PLS: the Ornstein–Uhlenbeck variance of h{'₁₂₃₄₅₆'[i]}", ratio, 0.1)
    yield Claim("PLS: E h₄²/η is 0; the appendix's β₄₁² is negative", float(moments[3]), 0, 0.01)
    still = simulate(0.01, 5_000, 1, seed, model=GaussianModel(noise=0))
    yield Claim("PLS: with no noise, h₁² stays 0 at the saddle", float(still.overlap.max()), 0, 0)

    rng = stream(seed, "pls claims")
    pairs = model.draw(rng, 1, 400_000)[0].T * np.sqrt(rng.choice([0.2, 1.8], (400_000, 1)))
    ratio = DataModel(pairs[:, :3], pairs[:, 3:]).beta_squared(2)[0] / model.beta_squared(2)[0]
    statement = "PLS: a shared random scale raises β₁₂² to 1.64 times the Gaussian value"
    yield Claim(statement, float(ratio), 1.54, 1.74)


def _flow_claims(seed: Seed) -> Iterator[Claim]:
    for eta in (1e-3, 1e-4):
        runs = simulate(eta, round(2 / eta), 200, seed, start=([1, 2, 2], [2, -1, 2]), frames=100)
        distance = np.linalg.norm(runs.h - flow(runs.h[0], eta * runs.recorded), axis=-1)
        scaled = float(np.median(distance.max(axis=0))) / math.sqrt(eta)
        statement = f"PLS: runs stay within about 6√η of the ODE, at η = {eta:g}"
        yield Claim(statement, scaled, 5, 7, "as a median")


def _digit_claims(seed: Seed) -> Iterator[Claim]:
    eta, model = 0.01, DataModel(*digit_halves())
    runs = simulate(eta, 12_000, 50, seed, model=model, start="random", frames=60)
    ratio = np.mean(1 - runs.overlap[runs.recorded > 6_000]) / (eta * noise_floor(model))
    yield _near_one("PLS: the noise floor on handwritten digits", ratio, 0.15)
