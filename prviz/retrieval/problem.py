"""The phase-retrieval problem: find x from y = |Ax|²."""

from __future__ import annotations

import math
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from prviz.base.arguments import Array, as_numbers, as_vector, real_number, whole_number
from prviz.base.pauses import Work, finish
from prviz.base.randomness import Seed
from prviz.core.geometry import align, norm, squared_modulus
from prviz.core.monitor import Monitor
from prviz.core.objective import Objective
from prviz.core.solver import NamedSolver
from prviz.retrieval import simulation
from prviz.retrieval.images import ImageFile
from prviz.retrieval.operators.designs import Sampler
from prviz.retrieval.operators.diffraction import CodedDiffraction
from prviz.retrieval.operators.operator import Operator, Products, as_operator
from prviz.retrieval.operators.scales import Scales
from prviz.retrieval.starts import STARTS


class Problem(Objective):
    """Intensities y = |Ax|², and the least-squares loss that they define.

    Parameters
    ----------
    A : (m, n) array, sparse matrix or LinearOperator
        One sampling vector per row. If it is complex, so is the unknown.
    y : (m,) array
        Intensities. For amplitudes |Ax|, use `from_amplitudes`.
    x_true : (n,) array, optional
        The signal x♮. It is used to report errors, never to steer or stop a run.
    noise : float, optional
        The noise's norm relative to that of y, if known. It tells a noise floor from a stall.
    design : str, optional
        A name for the law of A's rows, which plots and the theory read. No check relies on it.

    Notes
    -----
    f(x) = Σ (|aᵢᵀx|² − yᵢ)² / 4m [2], and ∇f(x) = Aᴴ((|Ax|² − y) ⊙ Ax) / m [54].
    A subclass may override `loss` and `gradient`, or `forward` and `adjoint`. A solver that would
    ignore the change refuses to run.

    Examples
    --------
    >>> A = np.random.default_rng(0).standard_normal((200, 20))
    >>> pv.recover(pv.Problem(A, (A @ np.arange(20)) ** 2)).status
    'converged'
    """

    starts = STARTS
    _is_simulated = _is_drawn = _holds_amplitudes = False

    def __init__(
        self,
        A: Any,
        y: ArrayLike,
        x_true: ArrayLike | None = None,
        *,
        noise: float | None = None,
        design: str | None = None,
    ) -> None:
        self.A, self.design = A, design
        self.y = _as_samples("y", y)
        self.noise = None if noise is None else real_number("noise", noise, least=0)
        if len(self.y) != self.m:
            hint = " Pass its transpose, A.T." if len(self.y) == self.n else ""
            raise ValueError(
                f"A has shape {(self.m, self.n)} and y has shape {self.y.shape}, "
                f"but A needs one row for each entry of y.{hint}"
            )
        if not self.y.mean() > 0:
            raise ValueError("y holds intensities |Ax|², so its mean must be positive.")
        if not 1e-60 < self.y.mean() < 1e60:
            raise ValueError("The mean of y must lie between 1e-60 and 1e60. Change its units.")
        self.x_true = None if x_true is None else self.as_unknown("x_true", x_true)
        if self.x_true is not None and not self.x_true.any():
            raise ValueError("x_true is zero, so errors relative to it are undefined.")
        self._given.check()

    def forward(self, x: Array) -> Array:
        """Ax, for a vector or for the columns of a matrix."""
        return self._given.forward(x)

    def adjoint(self, r: Array) -> Array:
        """Aᴴr, for a vector or for the columns of a matrix."""
        return self._given.adjoint(r)

    def misfit(self, x: Array) -> Array:
        """|Ax|² − y."""
        return self._product_and_misfit(x)[1].copy()

    def residual(self, x: Array) -> float:
        """‖|Ax|² − y‖/‖y‖, the quantity that `tol` bounds."""
        return norm(self.misfit(x)) / norm(self.y)

    def loss(self, x: ArrayLike) -> float:
        """f(x), equation [2]."""
        misfit = self.misfit(self._point(x))
        return float(misfit @ misfit) / (4 * self.m)

    def gradient(self, x: ArrayLike) -> Array:
        """∇f(x), equation [54]."""
        z, misfit = self._product_and_misfit(self._point(x))
        return self.adjoint(misfit * z) / self.m

    @property
    def A(self) -> Any:
        """The (m, n) array, CSR matrix or operator. Solvers use `forward` and `adjoint` instead."""
        return vars(self)["A"]

    @A.setter
    def A(self, A: Any) -> None:
        self._operator = self._given = given = as_operator(A)
        vars(self)["A"] = A if given.matrix is None else given.matrix
        self.m, self.n = given.shape
        self.is_complex = given.dtype.kind == "c"
        self._is_simulated = self._is_drawn = False
        if self.overrides("forward", "adjoint"):  # the entries of A no longer tell the whole story
            self._operator = Products(given.shape, given.dtype, self.forward, self.adjoint)
        self.scales = Scales(self._operator)

    # Checkpoints recognise a problem by its public attributes, so newer facts are properties.
    @property
    def operator(self) -> Operator:
        """A, behind the one interface that all its kinds share."""
        return self._operator

    @property
    def is_simulated(self) -> bool:
        """Whether y was made here, so that it is known to be |Ax♮|² plus the stated noise."""
        return self._is_simulated

    @property
    def is_drawn(self) -> bool:
        """Whether A was drawn here from a named design, so that its law is known."""
        return self._is_drawn

    @property
    def holds_amplitudes(self) -> bool:
        """Whether the data came through `from_amplitudes`."""
        return self._holds_amplitudes

    @classmethod
    def from_amplitudes(cls, A: Any, b: ArrayLike, x_true: ArrayLike | None = None) -> Self:
        """The problem with amplitudes b = |Ax|, an (m,) array. Negative entries count as 0."""
        problem = cls(A, np.maximum(_as_samples("b", b), 0) ** 2, x_true)
        problem._holds_amplitudes = True
        return problem

    @classmethod
    def synthetic(
        cls,
        n: int = 100,
        m: int | None = None,
        design: str | Sampler = "gaussian",
        noise: float = 0.0,
        seed: Seed = None,
        *,
        noise_model: str = "gaussian",
    ) -> Self:
        """Draw A, and a signal uniformly from the unit sphere.

        Parameters
        ----------
        n, m : int
            Unknowns and samples; m is 10n unless given.
        design : str or callable
            "gaussian", "gaussian-lazy" (never stored), "rademacher", "complex-gaussian", or your
            own ``sampler(rng, m, n)`` that returns A.
        noise : float
            The norm of the noise in y, relative to that of the clean y.
        seed : int or Generator, optional
        noise_model : {"gaussian", "poisson"}

        Examples
        --------
        >>> pv.Problem.synthetic(n=50, design="rademacher", seed=0)
        Problem(n=50, m=500, design='rademacher', x_true known)
        """
        return finish(cls.synthetic_in_blocks(n, m, design, noise, seed, noise_model=noise_model))

    @classmethod
    def synthetic_in_blocks(
        cls,
        n: int = 100,
        m: int | None = None,
        design: str | Sampler = "gaussian",
        noise: float = 0.0,
        seed: Seed = None,
        *,
        noise_model: str = "gaussian",
    ) -> Work[Self]:
        """Return what `synthetic` returns, but yield None every few milliseconds while drawing A.

        A live view stays responsive with ``problem = yield from Problem.synthetic_in_blocks(n)``.
        """
        A, x_true = yield from simulation.draw_synthetic(n, m, design, seed)
        name = "custom" if callable(design) else design
        return cls._measured(A, x_true, name, noise, noise_model, seed)

    @classmethod
    def coded_diffraction(
        cls,
        image: ArrayLike | ImageFile,
        masks: int = 12,
        seed: Seed = 0,
        *,
        noise: float = 0.0,
        noise_model: str = "gaussian",
        size: int = 128,
    ) -> Self:
        """Photograph a picture's diffraction pattern through each of several random masks.

        Parameters
        ----------
        image : 2-D array, str, path or binary file
            A real or complex array, used as it is, or anything that `load_image` reads.
        noise : float
            The norm of the noise in y, relative to that of the clean y.
        noise_model : {"gaussian", "poisson"}
        size : int
            The longest side to which a file is scaled down.
        """
        A, x_true = simulation.draw_diffraction(image, masks, size, seed)
        return cls._measured(A, x_true, "coded-diffraction", noise, noise_model, seed)

    @classmethod
    def _measured(
        cls, A: Operator, x_true: Array, design: str, noise: float, noise_model: str, seed: Seed
    ) -> Self:
        y = simulation.measure(A, x_true, noise, noise_model, seed)
        problem = cls(A, y, x_true, noise=noise, design=design)
        problem._is_simulated = True
        problem._is_drawn = design != "custom" and problem.operator is A
        return problem

    def picture(self, x: ArrayLike) -> Array:
        """A coded-diffraction iterate as a 2-D array, with its phase aligned to the true picture's.

        It is real if the true picture is, and otherwise complex.
        """
        shape, x_true = self._masks("picture").shape[1:], self.truth("picture")
        aligned = align(self.as_unknown("x", x), x_true).reshape(shape)
        return aligned if x_true.imag.any() else aligned.real

    def pattern(self, mask: int = 0) -> Array:
        """The intensities seen through one mask, with the zero frequency at the centre."""
        masks = self._masks("pattern")
        mask = whole_number("mask", mask, least=0, most=len(masks) - 1)
        return np.fft.fftshift(self.y.reshape(masks.shape)[mask])

    def _masks(self, needed_by: str) -> Array:
        if not isinstance(self._given, CodedDiffraction):
            raise ValueError(f"{needed_by} needs a problem from Problem.coded_diffraction.")
        return self._given.masks

    def remember(self, x: Array, z: Array) -> None:
        """Tell a run that Ax = z, for a solver that updates z without a product."""

    def report(self, search: Any) -> None:
        """Hand a run the finished search of `Recovery`, so that its verdict needs no other."""

    @property
    def gain(self) -> float:
        """The mean of |Aᵢⱼ|², which sets the units of A. Operators are probed for it."""
        return self.scales.gain

    @cached_property
    def amplitudes(self) -> Array:
        """b = √y, where negative entries, left by noise, count as 0."""
        return np.sqrt(np.maximum(self.y, 0))

    @cached_property
    def typical_y(self) -> Array:
        """The intensity that each row would see on average, over signals of this size."""
        return self.scales.typical(self.y)

    @cached_property
    def signal_norm(self) -> float:
        """The data's estimate of ‖x♮‖, which is √(mean y) for entries of unit variance."""
        self.require_usable_units()
        return math.sqrt(self.y.mean() / self.gain)

    @cached_property
    def loss_at_zero(self) -> float:
        """f(0) = ‖y‖²/4m."""
        return float(self.y @ self.y) / (4 * self.m)

    @cached_property
    def natural_step(self) -> float:
        """The paper's η = 0.1/‖x♮‖² in the units of the data; twice that for complex data."""
        return (0.2 if self.is_complex else 0.1) / (self.gain * self.signal_norm) ** 2

    @property
    def degrees_of_freedom(self) -> int:
        """The real unknowns, less the global phase that no measurement can see."""
        return 2 * self.n - 1 if self.is_complex else self.n

    @property
    def fewest_samples(self) -> int:
        """One more than the unknowns. With fewer independent samples, many signals fit any data."""
        return self.degrees_of_freedom + (self.n > 1)

    @property
    def has_enough_samples(self) -> bool:
        """Whether at least `fewest_samples` are left once those known to be dependent are out."""
        return self.m - self.operator.dependent_samples >= self.fewest_samples

    def with_data(self, A: Operator, y: Array) -> Problem:
        """A plain problem on an operator with the entries of this one, so with the same scales."""
        other = Problem(A, y)
        other.scales = self.scales
        return other

    def require_usable_units(self) -> None:
        """Refuse an A that is zero, or whose powers would leave float64's range."""
        if not 1e-100 < self.gain < 1e100:
            raise ValueError(
                "A must be finite and not all zero, with entries between 1e-50 and 1e50 in size. "
                "Change its units."
            )

    def overrides(self, *methods: str) -> bool:
        """Whether a subclass has replaced any of these methods."""
        return any(getattr(type(self), name) is not getattr(Problem, name) for name in methods)

    def admit(self, solver: NamedSolver) -> None:
        name = type(solver).__name__
        if self.overrides("misfit") and not self.overrides("gradient"):
            raise ValueError(
                f"{type(self).__name__} overrides misfit, so it needs its own gradient."
            )
        if solver.needs != "gradient" and self.overrides("loss", "gradient"):
            raise ValueError(
                f"{name} has a loss of its own, so it would ignore the loss or gradient that "
                f"{type(self).__name__} overrides. Choose GradientDescent, Momentum or "
                "PerturbedGradientDescent."
            )
        if solver.needs == "rows" and self.operator.matrix is None:
            raise ValueError(
                f"{name} reads single rows of A, which neither an operator nor an overridden "
                "`forward` offers. Pass A as an array or a sparse matrix, or choose another solver."
            )

    def monitor(self, tol: float) -> Monitor:
        from prviz.retrieval.monitor import RetrievalMonitor  # which imports this module

        return RetrievalMonitor(self, tol)

    def as_unknown(self, name: str, values: ArrayLike) -> Array:
        x = as_numbers(name, values)
        is_picture = (
            isinstance(self._given, CodedDiffraction) and x.shape == self._given.masks.shape[1:]
        )
        return super().as_unknown(name, x.ravel() if is_picture else x)

    def _product_and_misfit(self, x: Array) -> tuple[Array, Array]:
        """Ax and |Ax|² − y. During a run, both are known already for the latest iterate."""
        z = self.forward(x)
        return z, squared_modulus(z) - self.y

    def _point(self, x: ArrayLike) -> Array:
        # Solvers pass through untouched; a column would broadcast against y.
        if type(x) is np.ndarray and x.shape == (self.n,):
            return x
        return self.as_unknown("x", x)

    def __repr__(self) -> str:
        design = f", design={self.design!r}" if self.design else ""
        truth = "unknown" if self.x_true is None else "known"
        return f"Problem(n={self.n}, m={self.m}{design}, x_true {truth})"


def _as_samples(name: str, values: ArrayLike) -> Array:
    """Return measurements as a finite real vector."""
    remedy = (
        f"Drop such samples: {name} = np.ma.array({name}, dtype=float).filled(np.nan).ravel(); "
        f"keep = np.isfinite({name}); A, {name} = A[keep], {name}[keep]"
    )
    samples = as_vector(name, values, remedy)
    if np.abs(samples.imag).max() > 1e-6 * np.abs(samples.real).max():
        raise ValueError(f"{name} is complex, but measurements have no phase. Pass abs({name}).")
    return np.ascontiguousarray(samples.real)
