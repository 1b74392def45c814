"""Run a few of a checkpoint's trials again, to catch the edits that a fingerprint cannot see."""

import random
from collections import Counter
from collections.abc import Callable
from typing import Any

from prviz.base.warn import warn_caller
from prviz.sweeps.checkpoint import Checkpoint
from prviz.sweeps.grid import Plan
from prviz.sweeps.trial import Failure, Index, Task, Value, as_fields, differing_fields
from prviz.sweeps.workers import outcomes

_CANDIDATES = 500  # recorded trials among which the replays are chosen
_REPEATS = 3  # further runs of a trial that disagrees, to see whether it agrees with itself


def require_same_values(
    checkpoint: Checkpoint, fn: Callable[..., Any], plan: Plan, n_jobs: int | None, replays: int
) -> None:
    """Refuse the checkpoint unless `fn` still gives the values of `replays` recorded trials."""

    def run(indices: list[Index]) -> dict[Index, Value | Failure]:
        tasks = (Task(index, plan.arguments(index)) for index in indices)
        return dict(outcomes(fn, tasks, n_jobs if indices else 1, batches=False))

    varying: set[str] = set()  # fields that differ from run to run, such as a time
    replayed = run(_varied(checkpoint.recorded, replays))
    for index in sorted(replayed):
        before, now = checkpoint.recorded[index], replayed[index]
        changed = differing_fields(before, now)
        for _ in range(_REPEATS):
            if changed - varying:
                varying |= differing_fields(now, run([index])[index], exactly=True)
        if not changed - varying:
            continue
        shown = now.error if isinstance(now, Failure) else now
        evidence = f"the trial {plan.arguments(index)} gave {before}, and now gives {shown}"
        if checkpoint.predates_prviz and not isinstance(now, Failure):
            warn_caller(
                f"{checkpoint.path} was begun by an earlier prviz, whose solvers may end "
                f"elsewhere: {evidence}. Its values are kept. To have them all from one release, "
                "or if you have edited the trial, name another file as the checkpoint.",
                UserWarning,
            )
            return
        raise checkpoint.refusal(
            f"belongs to a different sweep: {evidence}",
            "If you know why, and want to keep the recorded values, pass replays=0.",
        )


def _varied(recorded: dict[Index, Value], count: int) -> list[Index]:
    """Trials that between them cover the most values of each axis, and the most outcomes.

    Ties go to an outcome that is rare in its cell, since an edit overturns those first.
    """
    candidates = random.Random(0).sample(sorted(recorded), min(len(recorded), _CANDIDATES))
    results = {index: _discrete(recorded[index]) for index in candidates}
    frequency = Counter((index[:-1], results[index]) for index in candidates)
    candidates.sort(key=lambda index: frequency[index[:-1], results[index]])
    traits = {index: {*enumerate(index[:-1]), *results[index]} for index in candidates}
    chosen: list[Index] = []
    covered: set = set()
    while traits and len(chosen) < count:
        chosen.append(max(traits, key=lambda index: len(traits[index] - covered)))
        covered |= traits.pop(chosen[-1])
    return chosen


def _discrete(value: Value) -> tuple:
    """The fields of a trial that are labels, 0 or 1."""
    fields = as_fields(value).items()
    return tuple((name, v) for name, v in fields if isinstance(v, str) or v in (0, 1))
