"""Coded diffraction: random masks in front of a far-field camera."""

from copy import copy
from typing import Self

import numpy as np

from prviz.base.arguments import Array
from prviz.base.memory import require_memory


class CodedDiffraction:
    """The operator x ↦ (FFT(maskₗ ⊙ x))ₗ on flattened pictures. Its entries have modulus 1.

    Attributes
    ----------
    masks : (count, height, width) array
    """

    ndim = 2

    def __init__(self, masks: Array) -> None:
        self.masks, self._conjugates, self.dtype = masks, masks.conj(), masks.dtype
        self.shape: tuple[int, int] = (masks.size, masks[0].size)
        self._transposed = False

    @classmethod
    def draw(cls, rng: np.random.Generator, count: int, shape: tuple[int, ...]) -> Self:
        """Masks with entries from {±1, ±i}. A larger count keeps the earlier masks."""
        require_memory(
            200.0 * count * shape[0] * shape[1],  # the masks, y and a solver's vectors
            f"{count:,} masks of {shape[0]:,} × {shape[1]:,} pixels",
            "Use fewer masks or a smaller picture.",
        )
        return cls(np.array([1, 1j, -1, -1j])[rng.integers(4, size=(count, *shape))])

    @property
    def T(self) -> Self:
        mirror = copy(self)
        mirror.shape, mirror._transposed = (self.shape[1], self.shape[0]), not self._transposed
        return mirror

    def astype(self, dtype: type) -> Self:
        return type(self)(self.masks.astype(dtype))

    def matvec(self, x: Array) -> Array:
        from scipy import fft

        if self._transposed:  # the Fourier matrix is symmetric
            return (self.masks * fft.fft2(x.reshape(self.masks.shape))).sum(axis=0).ravel()
        return fft.fft2(self.masks * x.reshape(self.masks.shape[1:]), overwrite_x=True).ravel()

    def rmatvec(self, r: Array) -> Array:
        from scipy import fft

        if self._transposed:
            return self.T.matvec(r.conj()).conj()
        fields = fft.ifft2(r.reshape(self.masks.shape), norm="forward")
        fields *= self._conjugates
        return fields.sum(axis=0).ravel()

    def __matmul__(self, x: Array) -> Array:
        x = np.asarray(x)
        return self.matvec(x) if x.ndim == 1 else np.column_stack([self.matvec(v) for v in x.T])

    def __repr__(self) -> str:
        count, height, width = self.masks.shape
        return f"CodedDiffraction({count} masks of {height} × {width})"
