"""Online PLS: ensembles against a plain NumPy loop, and fits against scikit-learn."""

import itertools
from functools import partial

import numpy as np
from sklearn.cross_decomposition import PLSSVD

from benchmarks.harness import Row, milliseconds
from prviz import pls
from prviz.claims.pls import claims

BLAS_THREADS = 1
SEED = 41


def plain_loop(step_size, steps, runs):
    """Vectorised over runs, sampled in bulk and updated in place. It records nothing."""
    rng = np.random.Generator(np.random.SFC64(SEED))
    root = np.linalg.cholesky(pls.GaussianModel().covariance)
    u, v = np.zeros((2, 3, runs))
    u[1] = v[1] = 1
    for _ in range(steps // 100):
        pairs = root @ rng.standard_normal((100, 6, runs))
        for x, y in zip(pairs[:, :3], pairs[:, 3:], strict=True):
            along_u, along_v = np.einsum("ir,ir->r", x, u), np.einsum("ir,ir->r", y, v)
            u += step_size * along_v * x
            v += step_size * along_u * y
            u /= np.sqrt(np.einsum("ir,ir->r", u, u))
            v /= np.sqrt(np.einsum("ir,ir->r", v, v))
    return u, v


def ensembles():
    for runs, steps in ((1, 50_000), (10, 50_000), (100, 200_000), (1000, 50_000)):
        yield Row(
            f"{runs:,} × {steps:,} exact steps, against a plain loop",
            milliseconds(partial(pls.simulate, 5e-5, steps, runs, SEED)),
            baseline=milliseconds(partial(plain_loop, 5e-5, steps, runs)),
            speedup=2 if runs == 100 else None,
        )
    first = milliseconds(lambda: list(itertools.islice(pls.iterate(seed=SEED), 2)), repeats=9)
    yield Row("First snapshot after the start, 100 runs", first, at_most=10)
    model = pls.DataModel(*pls.digit_halves())
    digits = partial(pls.simulate, 0.01, 10_000, 1, SEED, model=model, start="random")
    yield Row("One run of 10,000 steps on the digits", milliseconds(digits))


def fits():
    rng = np.random.default_rng(SEED)
    for n, p, q in ((700, 32, 32), (10_000, 200, 100), (100_000, 200, 100), (200, 2000, 2000)):
        shared = rng.standard_normal((n, 1))
        X, Y = (shared * rng.standard_normal(d) + rng.standard_normal((n, d)) for d in (p, q))
        yield Row(
            f"fit, {n:,} rows of {p:,} and {q:,} columns, against PLSSVD",
            milliseconds(partial(pls.fit, X, Y)),
            baseline=milliseconds(partial(PLSSVD(1, scale=False).fit, X, Y)),
        )


def streams():
    X, Y = pls.digit_halves()
    stream, (u, v) = pls.Stream(), np.eye(32)[:2]
    jobs = {
        "Stream.update, one digit at a time": lambda: list(map(stream.update, X, Y)),
        "Stream.update, in one batch": lambda: stream.update(X, Y),
        "step": lambda: [pls.step(u, v, x, y, 0.01) for x, y in zip(X, Y, strict=True)],
    }
    for name, job in jobs.items():
        yield Row(f"{name}, per sample", 1000 * milliseconds(job) / len(X), "µs")


def measure():
    yield from ensembles()
    yield from fits()
    yield from streams()
    yield Row("All PLS claims", milliseconds(lambda: list(claims(SEED)), 1) / 1000, "s", at_most=15)
