"""The problem as one run sees it."""

from prviz.base.arguments import Array
from prviz.core.problem import Problem


class MeteredProblem(Problem):
    """A private view of a problem that counts products with A and remembers the last one.

    The driver and the solver both need Ax at each iterate; whichever asks second gets it free.
    One pass over the data is one product with A and one with Aᴴ, the cost of a gradient.
    """

    def __init__(self, problem: Problem) -> None:
        vars(self).update(vars(problem))
        self.passes = 0.0
        self._key: bytes | None = None

    def forward(self, x: Array) -> Array:
        # Keyed by value, because a solver may update x in place.
        if x.ndim == 1 and x.tobytes() == self._key:
            return self._product
        z = super().forward(x)
        self.passes += 0.5 * (x.size // self.n)
        if x.ndim == 1:
            self.remember(x, z)
        return z

    def adjoint(self, r: Array) -> Array:
        self.passes += 0.5 * (r.size // self.m)
        return super().adjoint(r)

    def remember(self, x: Array, z: Array) -> None:
        """Record that Ax = z, for a solver that updates z without a product."""
        self._key, self._product = x.tobytes(), z.view()
        self._product.flags.writeable = False
