"""Starting up, the subcommands, the static figures, and how soon a size is refused."""

import contextlib
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import psutil

import prviz as pv
from benchmarks.harness import Row, milliseconds
from prviz.base.memory import TooLargeError
from tests.browser import driving

TOO_LARGE = {
    "a stored design": lambda: pv.Problem.synthetic(6000),  # 2.9 GB
    "a lazy design": lambda: pv.Problem.synthetic(10**8, design="gaussian-lazy"),
    "coded diffraction": lambda: pv.Problem.coded_diffraction(np.ones((1000, 1000)), masks=1000),
    "a sweep": lambda: pv.sweep(lambda a, seed: 0, {"a": range(1000)}, trials=10**7),
    "a PLS ensemble": lambda: pv.pls.simulate(runs=10**7),
    "a view": lambda: pv.figures.trajectory(n=10_000, design="rademacher"),
}


def python(*arguments):
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)


def refusal(job):
    start = time.perf_counter()
    try:
        job()
    except TooLargeError:
        return 1000 * (time.perf_counter() - start)
    raise AssertionError("The job was not refused.")


@contextlib.contextmanager
def two_more_gigabytes():
    """A cap that the system enforces, where it has one, and otherwise prviz's own."""
    if not hasattr(psutil, "RLIMIT_AS"):
        with mock.patch.dict(os.environ, PRVIZ_MEMORY_GB="2"):
            yield
        return
    process = psutil.Process()
    soft, hard = process.rlimit(psutil.RLIMIT_AS)
    process.rlimit(psutil.RLIMIT_AS, (process.memory_info().vms + 2 * 10**9, hard))
    yield
    process.rlimit(psutil.RLIMIT_AS, (soft, hard))


def until_listening(start_server):
    start = time.perf_counter()
    with start_server():
        return time.perf_counter() - start


def measure():
    ours, numpy = (
        milliseconds(partial(python, "-c", f"import {m}"), 15) for m in ("prviz", "numpy")
    )
    yield Row("import prviz, against import numpy", ours, baseline=numpy, speedup=0.5)
    yield Row("prviz, until it listens", until_listening(driving.dashboard_server), "s")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        yield Row(
            "prviz lab, until it listens", until_listening(lambda: driving.lab_server(folder)), "s"
        )
        for command in (["handout", folder / "handout"], ["export", folder / "export"], ["check"]):
            seconds = milliseconds(partial(python, "-m", "prviz", *command), 1) / 1000
            yield Row(
                f"prviz {command[0]}", seconds, "s", at_most=60 if command == ["check"] else None
            )

    pv.figures.paper(5)  # imports Plotly
    for k in range(1, 10):
        yield Row(f"figures.paper({k})", milliseconds(partial(pv.figures.paper, k, seed=41), 1))
    for name, view in pv.figures.views().items():
        yield Row(f"Static {name}", milliseconds(partial(view.figure, seed=41), 1))
    yield Row("explore, until it returns", milliseconds(pv.explore))

    with two_more_gigabytes():
        slowest = max(map(refusal, TOO_LARGE.values()))
    yield Row(f"The slowest of {len(TOO_LARGE)} refusals, with 2 GB left", slowest, at_most=1000)
