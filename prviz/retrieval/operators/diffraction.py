"""Coded diffraction: random masks in front of a far-field camera."""

import math
from typing import Any, Self

import numpy as np

from prviz.base.arguments import Array
from prviz.base.memory import require_memory
from prviz.retrieval.operators.operator import Operator, by_column


class CodedDiffraction(Operator):
    """The operator x ↦ (FFT(maskₗ ⊙ x))ₗ on flattened pictures. Its entries have modulus 1.

    Attributes
    ----------
    masks : (count, height, width) array
    """

    is_standard = True

    def __init__(self, masks: Array) -> None:
        self.masks, self._conjugates, self.dtype = masks, masks.conj(), masks.dtype
        self.shape = (masks.size, masks[0].size)
        # NumPy keeps single precision only in a normalised transform, so undo that factor on x.
        self._is_single = masks.dtype == np.complex64
        self._scale = math.sqrt(masks[0].size) if self._is_single else 1.0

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
    def dependent_samples(self) -> int:
        return len(self.masks) - 1  # every mask passes the same total light

    def forward(self, x: Array) -> Array:
        if x.ndim > 1:
            return by_column(self.forward, x)
        fields: Array = self.masks * (self._scale * x).reshape(self.masks.shape[1:])
        norm: Any = "ortho" if self._is_single else "backward"
        return np.fft.fftn(fields, axes=(2, 1), norm=norm, out=fields).ravel()

    def adjoint(self, r: Array) -> Array:
        if r.ndim > 1:
            return by_column(self.adjoint, r)
        fields = np.empty(self.masks.shape, np.result_type(r, self.dtype))
        norm: Any = "ortho" if self._is_single else "forward"
        np.fft.ifftn(r.reshape(fields.shape), axes=(1, 2), norm=norm, out=fields)
        fields *= self._conjugates
        return self._scale * fields.sum(axis=0).ravel()

    def in_single_precision(self, stride: int) -> Operator | None:
        return CodedDiffraction(self.masks.astype(np.complex64)) if stride == 1 else None

    def __repr__(self) -> str:
        count, height, width = self.masks.shape
        return f"CodedDiffraction({count} masks of {height} × {width})"
