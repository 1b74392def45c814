"""Every control of every explorer in Chromium, and a viewer's memory."""

import math
import time
from collections import defaultdict

import numpy as np

import prviz as pv
from benchmarks.bench_dashboard import timed_page
from benchmarks.harness import Row
from prviz.live.state import State
from tests.browser import driving

# The parameter that sets each explorer's size: small, and ten times the usual.
SIZES = {
    "trajectory": ({"n": 10}, {"n": 1000}),
    "landscape": ({"m": 3}, {"m": 60}),
    "population": ({"n": 100}, {"n": 10_000}),
    "stages": ({"n": 100}, {"n": 10_000}),
    "leave-one-out": ({"n": 10}, {"n": 1000}),
    "spectrum": ({"n": 20}, {"n": 200}),
    "race": ({"n": 10}, {"n": 1000}),
    "phase-transition": ({"trials": 2}, {"trials": 100}),
    "image": ({"size": 32}, {"size": 256}),
    "pls": ({"runs": 10}, {"runs": 1000}),
}
RESPONSE = "(control, key) => stopwatch.response(control, key)"
INPUTS = ".noUi-handle, select, button, input[type=checkbox]"
BUTTONS = [
    ("Pin", '[title^="Keep this run"]'),
    ("Unpin", ".pv-pin button"),
    *[("Symbols", '[title="What each symbol means"]')] * 2,
    *[("Enlarge", '[title="Enlarge or restore"]')] * 2,
    ("Hide", '[title="Hide"]'),
    ("Reveal", '[title="Show the next hidden panel"]'),
    *[("Present", '[title="Switch presenter mode"]')] * 2,
    ("Presets", ".pv-presets select"),
    ("Reset", '[title="Return to the settings that were opened"]'),
]


def use(control, key="ArrowLeft"):
    """The times from using a control to an answer, and to new plots."""
    times = control.evaluate(RESPONSE, key)
    control.page.wait_for_timeout(150)
    return times


def parameter_times(explorer, view, moves):
    """Median times for each parameter's control, a click in a plot, and the time cursor."""
    times = {}
    inputs = {name: explorer.field(name).locator(INPUTS).first for name in view.linkable}
    if view.pointers:
        inputs["a click"] = explorer.root.locator(".pv-pointer").first
    for name, control in inputs.items():
        lowest = control.get_attribute("aria-valuenow") == "0.0"
        keys = ["ArrowRight", "ArrowLeft"] if lowest else ["ArrowLeft", "ArrowRight"]
        lap = control.evaluate("control => control.length") or 2  # a menu goes all the way round
        count = lap * math.ceil(moves / lap)
        times[name] = np.median([use(control, keys[move % 2]) for move in range(count)], axis=0)
    cursor = explorer.root.locator(".pv-timeline .noUi-handle")
    driving.expect(cursor).not_to_have_attribute("aria-valuemax", "0.0")  # it needs room to move
    explorer.root.locator('[title="Stop computing"]').dispatch_event("click")
    explorer.settle().page.wait_for_timeout(300)
    keys = ["ArrowLeft", "ArrowRight"] * (moves // 2)
    times["time cursor"] = np.median([use(cursor, key) for key in keys], axis=0)
    return times


def button_times(explorer):
    """Median times for the buttons and the presets. Each round undoes itself."""
    times = defaultdict(list)
    for _ in range(3):
        for name, selector in BUTTONS:
            times[name].append(use(explorer.root.locator(selector).first))
            explorer.page.wait_for_timeout(200)  # Reveal appears once the moves have paused
    return {name: np.median(samples, axis=0) for name, samples in times.items()}


def slowest_row(job, times, target):
    slowest = max(times, key=lambda control: times[control][0])
    plots = max(both[1] for both in times.values())
    job = f"{job}: slowest answer ({slowest}; new plots within {plots:.0f} ms)"
    return Row(job, times[slowest][0], at_most=target)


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
            "A kernel that has opened every explorer",
            kernel.memory_info().rss / 1e6,
            "MB",
            at_most=150,
        )

        for name, view in pv.figures.views().items():
            for size, changes in zip(("small", "large", "usual"), (*SIZES[name], {}), strict=True):
                state = State(view, view.resolve(changes | {"seed": 41}))
                page.goto(f"{server.url}/?{state.to_query()}")
                driving.expect(explorer.board).to_have_attribute("data-query", state.to_query())
                page.wait_for_timeout(3500)  # the server is starting the next viewer's kernel
                target, moves = (40, 16) if (name, size) == ("trajectory", "usual") else (100, 4)
                yield slowest_row(f"{name}, {size}", parameter_times(explorer, view, moves), target)
            yield slowest_row(f"{name}, buttons", button_times(explorer), 100)
