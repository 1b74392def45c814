"""Run the named benchmark modules, or all, each in a new process; then rank the missed targets."""

import argparse
import importlib
import json
import os
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

from benchmarks.harness import Row

MODULES = sorted(
    path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py")
)


def table_row(row: Row) -> str:
    def figure(value: float) -> str:
        return f"{value:,.0f} {row.unit}" if value >= 100 else f"{value:.3g} {row.unit}"

    bounds = {"≥ {:.2g}x": row.speedup, "≤ {:g}": row.at_most, "≥ {:g}": row.at_least}
    target = ", ".join(form.format(bound) for form, bound in bounds.items() if bound)
    compared = f"{figure(row.baseline)} | {row.baseline / row.value:.2f}x" if row.baseline else " |"
    verdict = " **missed**" if row.gap > 1 else ""
    return f"| {row.job} | {figure(row.value)} | {compared} | {target}{verdict} |"


def run_module(name: str) -> list[Row]:
    """Print a module's table. Its BLAS_THREADS, if set, binds prviz and the baseline alike."""
    module = importlib.import_module(f"benchmarks.bench_{name}")
    environment = dict(os.environ)
    if threads := getattr(module, "BLAS_THREADS", None):
        environment |= {f"{blas}_NUM_THREADS": str(threads) for blas in ("OPENBLAS", "MKL", "OMP")}
    print(f"\n### {name}\n\n| Job | prviz | Baseline | Ratio | Target |\n|---|---|---|---|---|")
    command = [sys.executable, "-m", "benchmarks", "--rows-of", name]
    rows = []
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as child:
        for line in child.stdout:
            rows.append(Row(**json.loads(line)))
            print(table_row(rows[-1]), flush=True)
    if child.returncode:
        sys.exit(f"The {name} benchmark failed.")
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", help=", ".join(MODULES))
    parser.add_argument("--rows-of", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.rows_of:
        for row in importlib.import_module(f"benchmarks.bench_{arguments.rows_of}").measure():
            print(json.dumps(asdict(row), default=float), flush=True)
        return
    sys.stdout.reconfigure(encoding="utf-8")
    rows = [row for name in arguments.names or MODULES for row in run_module(name)]
    missed = sorted((row for row in rows if row.gap > 1), key=lambda row: -row.gap)
    print(f"\n{len(missed)} of {sum(row.gap > 0 for row in rows)} targets missed.")
    for row in missed:
        print(f"- {row.gap:.2f}x off: {row.job}")


if __name__ == "__main__":
    main()
