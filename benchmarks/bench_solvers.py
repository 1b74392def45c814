"""`recover` against the fastest alternative found, and the cost of each solver and model."""

import io
from collections.abc import Iterator
from functools import partial

import numpy as np
from PIL import Image
from scipy.optimize import minimize

import prviz as pv
from benchmarks.harness import Row, milliseconds

BLAS_THREADS = 1
SEEDS = range(7000, 7005)


def lbfgs(A, y, seed):
    def loss_and_gradient(x):
        z = A @ x
        misfit = z * z - y
        return misfit @ misfit / (4 * len(y)), A.T @ (misfit * z) / len(y)

    x = np.random.default_rng(seed).standard_normal(A.shape[1]) / np.sqrt(A.shape[1])
    options = {"ftol": 0, "gtol": 1e-6}
    return minimize(loss_and_gradient, x, jac=True, method="L-BFGS-B", options=options).x


def recover_from_arrays(A, y, seed, tol=8e-6):
    """What a user's data go through: the checks of the input and of uniqueness included."""
    return pv.recover(pv.Problem(A, y), tol, seed).x


def against_lbfgs(n: int, seeds: range, speedup: float | None) -> Iterator[Row]:
    ours, theirs, errors = [], [], []
    for seed in seeds:
        problem = pv.Problem.synthetic(n, seed=seed)
        data = problem.A, problem.y, seed
        errors.append(pv.distance(recover_from_arrays(*data), problem.x_true))
        ours.append(milliseconds(partial(recover_from_arrays, *data)))
        theirs.append(milliseconds(partial(lbfgs, *data)))
    job = f"recover to 1e-5, n = {n:,}, m = 10n"
    yield Row(f"{job}, against L-BFGS-B", np.median(ours), "ms", np.median(theirs), speedup)
    yield Row(f"{job}: largest error", max(errors), "", at_most=1e-5)


def plain_gradient_steps(problem, steps=100):
    masks = problem.A.masks
    y = problem.y.reshape(masks.shape)
    x = pv.start(problem, seed=0).reshape(masks.shape[1:])
    step = 0.2 / (y.mean() * len(masks))
    conjugates = masks.conj()
    for _ in range(steps):
        z = np.fft.fft2(masks * x)
        x = x - step * (conjugates * np.fft.ifft2((z.real**2 + z.imag**2 - y) * z)).sum(axis=0)


def images() -> Iterator[Row]:
    for side, speedup in ((32, None), (128, 1), (256, None)):
        picture = pv.load_image("camera", side)
        picture = picture * np.exp(2j * np.pi * picture.T)
        problem = pv.Problem.coded_diffraction(picture, masks=8, seed=SEEDS[0])
        job = f"recover a {side} × {side} complex image from 8 masks to 1e-5"
        yield Row(f"{job}: error", pv.recover(problem, 5e-6).error[-1], "", at_most=1e-5)
        ours = milliseconds(partial(pv.recover, problem, 5e-6))
        plain = milliseconds(partial(plain_gradient_steps, problem), repeats=1)
        yield Row(f"{job}, against 100 plain gradient steps", ours, "ms", plain, speedup)
    photo = io.BytesIO()
    Image.linear_gradient("L").resize((8660, 5774)).convert("RGB").save(photo, "JPEG")
    ours = milliseconds(lambda: pv.load_image(photo))
    plain = milliseconds(lambda: Image.open(photo).convert("L").resize((128, 85)))
    yield Row("load_image on a 50-megapixel JPEG, against decoding all of it", ours, "ms", plain)


def measure() -> Iterator[Row]:
    yield from against_lbfgs(100, SEEDS, 2)
    yield from against_lbfgs(1000, SEEDS, 3)
    yield from against_lbfgs(3200, SEEDS[:1], None)
    problem = pv.Problem.synthetic(1000, seed=SEEDS[0])
    error = pv.recover(problem, tol=1e-13).error[-1]
    yield Row("recover with tol = 1e-13, n = 1,000: error", error, "", at_most=1e-12)
    yield from images()
    problem = pv.Problem.synthetic(200, seed=SEEDS[0])
    for name, solver in pv.SOLVERS.items():
        job = partial(pv.solve, problem, solver(), "optimal-spectral", seed=0)
        yield Row(
            f"{name} from the optimal spectral start, n = 200: {job().status}", milliseconds(job)
        )
