"""One row of `prviz check`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Claim:
    """A documented statement, with the range that its fresh measurement must fall in.

    `caveat` says where the statement holds only as a median, or only for larger samples.
    """

    statement: str
    measured: float
    least: float
    most: float
    caveat: str = ""

    @property
    def holds(self) -> bool:
        return bool(self.least <= self.measured <= self.most)
