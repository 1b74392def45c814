"""Grids of seeded trials, on any number of workers, with checkpoints. Begin with `sweep`."""

from prviz.sweeps.checkpoint import CheckpointError
from prviz.sweeps.crossing import Crossing
from prviz.sweeps.driver import FailedTrialsWarning, iterate_sweep, sweep
from prviz.sweeps.intervals import wilson_interval
from prviz.sweeps.result import SweepResult
from prviz.sweeps.trial import Failure, one_blas_thread

__all__ = [
    "CheckpointError",
    "Crossing",
    "FailedTrialsWarning",
    "Failure",
    "SweepResult",
    "iterate_sweep",
    "one_blas_thread",
    "sweep",
    "wilson_interval",
]
