"""How few samples `recover` needs: the share of runs that reach error 1e-5, at n = 200."""

from collections.abc import Iterator

import prviz as pv
from benchmarks.harness import Row

BLAS_THREADS = 1
SEEDS = range(9000, 9040)
# For each design, the ratios m/n and the least acceptable percentage at each.
TARGETS = {
    "gaussian": {2: 90, 1.5: None, 1.3: None, 1.2: None},
    "complex-gaussian": {3: 90, 2.5: None, 2.3: None, 2.15: None},
}


def measure() -> Iterator[Row]:
    false_claims = 0
    for design, targets in TARGETS.items():
        for ratio, target in targets.items():
            ours = theirs = 0
            for seed in SEEDS:
                drawn = pv.Problem.synthetic(200, round(200 * ratio), design, seed=seed)
                run = pv.recover(pv.Problem(drawn.A, drawn.y), seed=seed)
                succeeded = pv.distance(run.x, drawn.x_true) <= 1e-5
                ours += succeeded
                false_claims += not succeeded and run.status in ("converged", "noise floor")
                if target:
                    flow = pv.solve(drawn, pv.TruncatedAmplitudeFlow(), "optimal-spectral", seed=0)
                    theirs += flow.error[-1] <= 1e-5
            job = f"{design}, m = {ratio}n"
            yield Row(f"recover, {job}", 100 * ours / len(SEEDS), "%", at_least=target)
            if target:
                yield Row(f"truncated amplitude flow, {job}", 100 * theirs / len(SEEDS), "%")
    yield Row("failed runs reported as converged or at the noise floor", false_claims, "runs")
