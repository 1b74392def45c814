"""Families of A and kinds of noise on which verdicts are tried. Each draws a small problem."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import aslinearoperator

import prviz as pv
from prviz.core.geometry import gaussian_vector


def gaussian(rng, m, n, is_complex=False):
    return gaussian_vector(rng, m * n, is_complex).reshape(m, n)


def banded(rng, m, n, width, is_complex=False):
    """Each row sees `width` adjacent unknowns."""
    A, first = np.zeros((m, n), complex if is_complex else float), np.arange(m) % (n - width + 1)
    A[np.arange(m)[:, None], first[:, None] + np.arange(width)] = gaussian(
        rng, m, width, is_complex
    )
    return A


def spectrogram(n, window, hop, frequencies):
    """A circular short-time Fourier transform with a Hann window."""
    frame = np.zeros((frequencies, n), complex)
    frame[:, :window] = fourier(frequencies, window) * np.hanning(window + 2)[1:-1]
    return np.vstack([np.roll(frame, shift, axis=1) for shift in range(0, n, hop)])


def fourier(m, n):
    return linalg.dft(m)[:, :n]


def rotated(rng, A):
    """The same problem in a random basis, where no entry gives its structure away."""
    n = A.shape[1]
    return rng.permutation(A) @ np.linalg.qr(gaussian(rng, n, n, np.iscomplexobj(A)))[0]


def blurred(rng, m, n, condition):
    return rotated(rng, gaussian(rng, m, n) * np.geomspace(1, 1 / condition, n))


def two_blocks(rng, sizes=(12, 12), is_complex=False):
    return linalg.block_diag(*(gaussian(rng, 10 * n, n, is_complex) for n in sizes))


def masked_fourier(rng, masks, side):
    return pv.Problem.coded_diffraction(np.ones((side, side)), masks, rng).A


WELL_POSED = {
    "gaussian": lambda rng: gaussian(rng, 240, 24),
    "gaussian, m = 3n": lambda rng: gaussian(rng, 90, 30),
    "complex gaussian": lambda rng: gaussian(rng, 200, 20, True),
    "complex gaussian, m = 5n": lambda rng: gaussian(rng, 100, 20, True),
    "rows repeated": lambda rng: np.repeat(gaussian(rng, 48, 24), 6, axis=0),
    "banded": lambda rng: banded(rng, 300, 30, 6),
    "complex banded": lambda rng: banded(rng, 300, 20, 5, True),
    "spectrogram": lambda rng: spectrogram(24, 8, 2, 16),
    "uneven rows": lambda rng: gaussian(rng, 400, 20) * 10 ** rng.uniform(-1, 1, (400, 1)),
    "uneven columns": lambda rng: gaussian(rng, 240, 24) * 10 ** rng.uniform(-1, 1, 24),
    "condition 30": lambda rng: blurred(rng, 240, 24, 30),
    "sparse": lambda rng: sparse.csr_array(gaussian(rng, 300, 30) * (rng.random((300, 30)) < 0.2)),
    "entries 0 and 1": lambda rng: rng.integers(2, size=(240, 24)).astype(float),
    "operator": lambda rng: aslinearoperator(gaussian(rng, 192, 24)),
    "masked Fourier operator": lambda rng: masked_fourier(rng, 8, 5),
}
ILL_POSED = {
    "condition 1e4": lambda rng: blurred(rng, 240, 24, 1e4),
    "rank 16 of 24, rounded": lambda rng: (gaussian(rng, 240, 16) @ gaussian(rng, 16, 24)).round(4),
    "gaussian, m = 1.3n": lambda rng: gaussian(rng, 39, 30),
    "two blocks": two_blocks,
    "two unequal blocks, rotated": lambda rng: rotated(rng, two_blocks(rng, (20, 4))),
    "two complex blocks": lambda rng: aslinearoperator(two_blocks(rng, (8, 8), True)),
    "oversampled Fourier": lambda rng: fourier(48, 12),
    "oversampled 2-D Fourier": lambda rng: np.kron(fourier(8, 4), fourier(8, 4)),
    "real rows, complex signal": lambda rng: gaussian(rng, 160, 16).astype(complex),
    "two blocks, weakly linked": lambda rng: two_blocks(rng) + 1e-3 * gaussian(rng, 240, 24),
    "rows nearly repeated": lambda rng: (
        np.repeat(gaussian(rng, 26, 20), 8, axis=0) + 1e-3 * gaussian(rng, 208, 20)
    ),
    "two masks": lambda rng: masked_fourier(rng, 2, 4),
}
FAMILIES = WELL_POSED | ILL_POSED


def bad_samples(rng, y):
    """A twentieth of the samples are hot, dead or random."""
    bad = rng.choice(len(y), len(y) // 20, replace=False)
    values = [30 * y.mean(), 0, rng.uniform(0, 10 * y.mean(), len(bad))]
    y = y.copy()
    y[bad] = values[rng.integers(3)]
    return y


def level(rng):
    return 10 ** rng.uniform(-2.5, -1)


def photons(rng, y):
    photon = level(rng) ** 2 * (y @ y) / y.sum()
    return photon * rng.poisson(y / photon)


NOISES = {
    "none": lambda rng, y: y,
    "additive": lambda rng, y: y + level(rng) * y.mean() * rng.standard_normal(len(y)),
    "photons": photons,
    "proportional": lambda rng, y: y * (1 + level(rng) * rng.standard_normal(len(y))),
    "bad samples": bad_samples,
}


@dataclass(frozen=True)
class Outcome:
    family: str
    noise: str
    seed: int
    run: pv.Run
    error: float

    @property
    def is_success(self):
        return self.run.status in ("converged", "noise floor")


def attempt(family, noise, seed, method=pv.recover):
    """Draw a problem, and run `method` on it without the true signal."""
    rng = np.random.default_rng([seed, [*FAMILIES].index(family), [*NOISES].index(noise)])
    A = FAMILIES[family](rng)
    x = gaussian_vector(rng, A.shape[1], A.dtype.kind == "c")
    run = method(pv.Problem(A, NOISES[noise](rng, np.abs(A @ x) ** 2)), seed=seed)
    return Outcome(family, noise, seed, run, pv.distance(run.x, x) / np.linalg.norm(x))
