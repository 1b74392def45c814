"""Every control of every explorer in Chromium, and a viewer's memory."""

import time

import numpy as np

import prviz as pv
from benchmarks.bench_dashboard import timed_page
from benchmarks.harness import Row
from prviz.figures.state import State
from tests.browser import driving

# The parameter that sets each explorer's size: small, and ten times the usual.
SIZES = {
    "trajectory": ({"n": 10}, {"n": 1000}),
    "landscape": ({"m": 3}, {"m": 60}),
    "population": ({"n": 100}, {"n": 10_000}),
    "stages": ({"n": 100}, {"n": 10_000}),
    "leave-one-out": ({"n": 10}, {"n": 1000}),
    "race": ({"n": 10}, {"n": 1000}),
    "phase-transition": ({"trials": 1}, {"trials": 100}),
    "image": ({"size": 32}, {"size": 256}),
    "pls": ({"runs": 10}, {"runs": 1000}),
}
RESPONSE = "(control, key) => stopwatch.response(control, key)"
INPUTS = ".noUi-handle, select, button, input[type=checkbox]"


def response_times(explorer, view):
    """For each control, the median times from using it to an answer, and to new plots."""
    times = {}
    inputs = {name: explorer.field(name).locator(INPUTS).first for name in view.linkable}
    inputs["time cursor"] = explorer.root.locator(".pv-timeline .noUi-handle")
    for name, control in inputs.items():
        lowest = control.get_attribute("aria-valuenow") == "0.0"
        keys = ["ArrowRight", "ArrowLeft"] if lowest else ["ArrowLeft", "ArrowRight"]
        count = control.evaluate("control => control.length") or 2  # a menu goes all the way round
        if name == "time cursor":
            explorer.page.evaluate(
                "[...document.querySelectorAll('[title=\"Stop computing\"]')].at(-1).click()"
            )
            explorer.settle().page.wait_for_timeout(300)
            keys = ["ArrowLeft", "ArrowLeft"]
        samples = []
        for move in range(count if count > 2 else 4):
            samples.append(control.evaluate(RESPONSE, keys[move % 2]))
            explorer.page.wait_for_timeout(150)
        times[name] = np.median(samples, axis=0)
    return times


def measure():
    with driving.chromium() as browser, driving.dashboard_server() as server:
        time.sleep(3)
        page = timed_page(browser)
        page.goto(server.url)
        explorer = driving.ExplorerPage(page).settle()
        page.wait_for_timeout(4000)
        for view in [*pv.figures.views().values()][1:]:
            tab = page.get_by_role("button", name=view.title, exact=True)
            yield Row(f"Open {view.name}", tab.evaluate(RESPONSE)[1], at_most=1000)
            explorer.settle(view=view.name)
        kernel = min(server.kernels(), key=lambda process: process.create_time())
        yield Row(
            "A kernel that has opened all nine", kernel.memory_info().rss / 1e6, "MB", at_most=150
        )

        for name, view in pv.figures.views().items():
            for size, changes in zip(("small", "large", "usual"), (*SIZES[name], {}), strict=True):
                state = State(view, view.resolve(changes | {"seed": 41}))
                page.goto(f"{server.url}/?{state.to_query()}")
                driving.expect(explorer.board).to_have_attribute("data-query", state.to_query())
                page.wait_for_timeout(3500)  # the server is starting the next viewer's kernel
                times = response_times(explorer, view)
                slowest = max(times, key=lambda control: times[control][0])
                plots = max(both[1] for both in times.values())
                job = f"{name}, {size}: slowest answer ({slowest}; new plots within {plots:.0f} ms)"
                target = 40 if (name, size) == ("trajectory", "usual") else 100
                yield Row(job, times[slowest][0], at_most=target)
