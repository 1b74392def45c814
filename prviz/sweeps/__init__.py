"""Grids of seeded trials, on any number of workers, with checkpoints."""

from prviz.sweeps.checkpoint import CheckpointError
from prviz.sweeps.driver import FailedTrialsWarning, iterate_sweep, sweep
from prviz.sweeps.intervals import wilson_interval
from prviz.sweeps.result import Failure, SweepResult
from prviz.sweeps.workers import one_blas_thread

__all__ = [
    "CheckpointError",
    "FailedTrialsWarning",
    "Failure",
    "SweepResult",
    "iterate_sweep",
    "one_blas_thread",
    "sweep",
    "wilson_interval",
]
