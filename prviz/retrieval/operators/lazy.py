"""A Gaussian matrix that is revealed one product at a time, and never stored."""

import math
from collections.abc import Iterator
from typing import Self

import numpy as np

from prviz.base.arguments import Array
from prviz.base.memory import require_memory
from prviz.base.products import times
from prviz.retrieval.operators.operator import Operator

_NEGLIGIBLE = 1e-10  # a query's part outside the known span counts as zero below this share
_PYTHAGORAS = 4e-15  # the rounding in ‖x‖² − ‖coordinates‖², over ‖x‖²
_ABRUPT = 0.25  # a query this much shorter than the last is judged by its own length
_NOISE_ROWS = 8  # Gaussian vectors drawn, and projected, at once
_BLOCK_BYTES = 2**23


class LazyGaussian(Operator):
    """An m × n matrix with independent N(0, 1) entries, in memory rank × (m + n).

    It is one fixed matrix for its whole life. Which one depends on the seed and on the order of
    the products, so the same seed with other queries gives another matrix.

    Notes
    -----
    Orthonormal V with AV known, and orthonormal U with AᵀU known, hold all that has been seen.
    To form Ax, split x = Vc + ρv with v ⊥ V. Given the past, Av has the law of

        U(AᵀU)ᵀv + (I − UUᵀ)g,    g ~ N(0, I),

    so draw that and append v to V. Aᵀr is the mirror image. The idea is that of Y. M. Lu's
    "Householder Dice". Products are accurate to about 1e-10.
    """

    dtype = np.dtype(float)
    is_standard = True
    accuracy = 3 * _NEGLIGIBLE

    def __init__(self, rng: np.random.Generator, m: int, n: int) -> None:
        self.shape = (m, n)
        self._rng = rng
        self._right, self._left = _Side(n, m), _Side(m, n)
        self._require_room(1)

    @property
    def T(self) -> Self:
        """The transpose, which shares all that is revealed."""
        mirror = object.__new__(type(self))
        mirror.shape, mirror._rng = self.shape[::-1], self._rng
        mirror._right, mirror._left = self._left, self._right
        return mirror

    @property
    def rank(self) -> int:
        """The directions revealed so far, on both sides together. Each holds m + n numbers."""
        return self._right.rank + self._left.rank

    def adjoint(self, r: Array) -> Array:
        return self.T.forward(r)

    def forward(self, x: Array) -> Array:
        x = np.asarray(x)
        if x.ndim not in (1, 2) or len(x) != self.shape[1]:
            raise ValueError(f"A matrix of shape {self.shape} cannot multiply shape {x.shape}.")
        if x.dtype.kind == "c":
            return self @ x.real + 1j * (self @ x.imag)
        rows = np.ascontiguousarray(x.T, dtype=float)
        energy = float(np.vdot(rows, rows))
        if x.ndim == 1 and 1e-200 < energy < 1e200:
            return self._apply_to_vector(rows, energy)
        return self._apply_to_rows(np.atleast_2d(rows)).T.reshape(self.shape[0], *x.shape[1:])

    def __repr__(self) -> str:
        return f"LazyGaussian(shape={self.shape}, rank={self.rank})"

    def _apply_to_vector(self, x: Array, energy: float) -> Array:
        right, left = self._right, self._left
        if left.is_complete:
            return left.expand(left.pairings(x))
        floor = right.negligible(math.sqrt(energy)) ** 2
        coordinates = right.coordinates(x)
        # Late in a run Pythagoras alone shows that nothing is new, which saves a pass.
        if (1 + _PYTHAGORAS) * energy - coordinates @ coordinates > floor:
            rest = x - right.expand(coordinates)
            if rest @ rest > floor:
                coordinates = self._grow(rest, coordinates)
        return right.image(coordinates)

    def _grow(self, rest: Array, coordinates: Array) -> Array:
        """Add the direction of a query's `rest`, and return the query's new coordinates."""
        right, left = self._right, self._left
        self._require_room(1)
        drift = right.coordinates(rest)  # what rounding left of the known span
        length = math.sqrt(rest @ rest - drift @ drift)
        coordinates = np.append(coordinates + drift, length)
        rest *= 1 / length
        drift /= length
        noise, noise_coordinates = right.next_noise(self._rng, left)
        if right.size <= left.size:
            rest -= right.expand(drift)
            right.append(rest, self._draw(rest, noise, noise_coordinates))
        else:  # removing the drift would take another pass over long vectors, so only note it
            noise_coordinates += left.coordinates(right.image(drift))
            right.append(rest, self._draw(rest, noise, noise_coordinates), drift)
        return coordinates

    def _apply_to_rows(self, rows: Array) -> Array:
        """The products with many queries, by matrix products. A non-finite query gives NaN."""
        right, left = self._right, self._left
        peak = np.abs(rows).max(axis=1, keepdims=True)
        peak = np.where(np.isfinite(peak), np.maximum(peak, 1e-300), math.nan)
        rows = np.nan_to_num(rows / peak, copy=False)  # so that no square overflows
        if left.is_complete:
            return left.expand(left.pairings(rows)) * peak
        if not right.is_complete:
            lengths = np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-300)
            _, sizes, directions = np.linalg.svd(right.outside(rows / lengths), full_matrices=False)
            count = int(np.count_nonzero(sizes > _NEGLIGIBLE))
            if count:
                self._require_room(count)
                directions = np.linalg.qr(right.outside(directions[:count]).T)[0].T
                noise = self._rng.standard_normal((count, self.shape[0]))
                images = self._draw(directions, noise, left.coordinates(noise))
                for direction, image in zip(directions, images, strict=True):
                    right.append(direction, image)
        return right.image(right.coordinates(rows)) * peak

    def _draw(self, directions: Array, noise: Array, noise_coordinates: Array) -> Array:
        """A on new orthonormal directions: the noise, with its known part put right."""
        images = self._left.expand(self._left.pairings(directions) - noise_coordinates)
        images += noise
        return images

    def _require_room(self, count: int) -> None:
        """Check the budget before `count` new directions open a new block."""
        (m, n), right = self.shape, self._right
        if right.rank + count > right.capacity:
            working = _NOISE_ROWS + 4 * count
            rows = right.capacity + right.block_rows + self._left.capacity + working
            require_memory(
                8 * (m + n) * rows,
                f"A lazy {max(m, n):,} × {min(m, n):,} design of rank {self.rank + count:,}",
                "Use a smaller size, or fewer steps.",
                held=8 * (m + n) * self.rank,
            )


class _Side:
    """Orthonormal directions of length `size`, and the matrix's image of each.

    Both are rows of fixed blocks, so that growing copies nothing. Methods take a vector or rows.
    The stored rows W are only nearly orthonormal: the directions are W − DW, for a small
    triangular matrix D of drifts.
    """

    def __init__(self, size: int, image_size: int) -> None:
        self.size, self.image_size, self.rank = size, image_size, 0
        self.block_rows = min(size, 128, max(16, _BLOCK_BYTES // (8 * max(size, image_size))))
        self._basis: list[Array] = []
        self._images: list[Array] = []
        self._drifts = np.empty((0, 0))
        self._noise: Iterator[tuple[Array, Array]] = iter(())
        self._last = self._scale = 0.0

    @property
    def capacity(self) -> int:
        return len(self._images) * self.block_rows

    @property
    def is_complete(self) -> bool:
        return self.rank == self.size

    def coordinates(self, x: Array) -> Array:
        return _corrected(self._dot(self._basis, x, 0), self._drifts.T)

    def pairings(self, r: Array) -> Array:
        """The inner products of r with the images."""
        return self._dot(self._images, r, 0)

    def expand(self, coordinates: Array) -> Array:
        return self._combine(self._basis, _corrected(coordinates, self._drifts), self.size)

    def image(self, coordinates: Array) -> Array:
        return self._combine(self._images, coordinates, self.image_size)

    def outside(self, x: Array) -> Array:
        return x - self.expand(self.coordinates(x))

    def negligible(self, length: float) -> float:
        """The size of new part to ignore in a query of this length.

        A converging run's residuals shrink gradually, but their rounding error does not, and
        chasing it would add a direction at every step. Such a streak keeps the scale that it began
        with, capped at entries of unit size, so that a huge query leaves no trace.
        """
        streak = self._scale if length > _ABRUPT * self._last else 0.0
        self._last, self._scale = length, max(length, min(streak, math.sqrt(self.size)))
        return _NEGLIGIBLE * self._scale

    def next_noise(self, rng: np.random.Generator, other: "_Side") -> tuple[Array, Array]:
        """An unused Gaussian vector, and its coordinates in the other side's basis."""
        drawn = next(self._noise, None)
        if drawn is None:
            block = rng.standard_normal((_NOISE_ROWS, self.image_size))
            self._noise = iter(list(zip(block, other._dot(other._basis, block, 0), strict=True)))
            drawn = next(self._noise)
        noise, early = drawn
        late = other._dot(other._basis, noise, len(early))
        return noise, _corrected(np.concatenate([early, late]), other._drifts.T)

    def append(self, row: Array, image: Array, drift: Array | None = None) -> None:
        """Add the direction ``row − expand(drift)``, with its image."""
        block, place = divmod(self.rank, self.block_rows)
        if self.rank == self.capacity:
            self._basis[block:] = [np.empty((self.block_rows, self.size))]
            self._images[block:] = [np.empty((self.block_rows, self.image_size))]
        self._basis[block][place], self._images[block][place] = row, image
        drifts = self._drifts
        if drift is not None:
            drifts = np.zeros((self.rank + 1, self.rank + 1))
            drifts[: len(self._drifts), : len(self._drifts)] = self._drifts
            drifts[-1, :-1] = _corrected(drift, self._drifts)
        self._drifts, self.rank = drifts, self.rank + 1  # last, so that an interrupt does no harm

    def _filled(self, blocks: list[Array], start: int) -> Iterator[tuple[slice, Array]]:
        """The rows from `start` on, block by block, each with its place among those rows."""
        for first, block in zip(range(0, self.rank, self.block_rows), blocks, strict=False):
            low, high = max(first, start), min(first + self.block_rows, self.rank)
            if low < high:
                yield slice(low - start, high - start), block[low - first : high - first]

    def _dot(self, blocks: list[Array], x: Array, start: int) -> Array:
        products = np.empty((*x.shape[:-1], self.rank - start))
        for place, rows in self._filled(blocks, start):
            products[..., place] = times(x, rows.T)
        return products

    def _combine(self, blocks: list[Array], weights: Array, size: int) -> Array:
        # Backwards, to begin with the blocks that `_dot` has just left in the cache.
        filled = reversed([*self._filled(blocks, 0)])
        terms = (times(weights[..., place], rows) for place, rows in filled)
        total = next(terms) if self.rank else np.zeros((*weights.shape[:-1], size))
        for term in terms:
            total += term
        return total


def _corrected(weights: Array, drifts: Array) -> Array:
    """weights·(I − drifts), where `drifts` is the leading corner of an otherwise zero matrix."""
    known = len(drifts)
    if known:
        weights = weights.copy()
        weights[..., :known] -= weights[..., :known] @ drifts
    return weights
