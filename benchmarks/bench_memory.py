"""A kernel's memory: over many moves, over re-runs of a cell, and over each lesson."""

import time

import nbformat
from nbclient import NotebookClient

from benchmarks.bench_dashboard import timed_page
from benchmarks.harness import Row
from prviz.base.lessons import lessons
from tests.browser import driving

BLAS_THREADS = 1
MOVES = """async (handle, count) => {
  for (let i = 0; i < count; i++)
    await stopwatch.response(handle, i % 20 < 10 ? "ArrowRight" : "ArrowLeft");
}"""
MEGABYTES = "import gc, psutil; gc.collect(); print(psutil.Process().memory_info().rss / 1e6)"
WATCH = """
import psutil, threading, time
peak = 0
def watch():
    global peak
    while True:
        peak = max(peak, psutil.Process().memory_info().rss / 1e6)
        time.sleep(0.02)
threading.Thread(target=watch, daemon=True).start()
"""
EXPLORER = "import prviz as pv; explorer = pv.explore('trajectory'); explorer.wait(); explorer"
FINISH = "print(peak)"


def run(cells):
    """Execute cells, and return the numbers that those ending in a print gave."""
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    quiet = ["--IPKernelApp.log_level=ERROR"]
    NotebookClient(notebook, store_widget_state=False, extra_arguments=quiet).execute()
    return [float(c.outputs[0].text) for c in notebook.cells if c.source in (MEGABYTES, FINISH)]


def measure():
    with driving.chromium() as browser, driving.dashboard_server() as server:
        page = timed_page(browser)
        page.goto(server.url)
        handle = driving.ExplorerPage(page).settle().field("step_size").locator(".noUi-handle")
        kernel = min(server.kernels(), key=lambda process: process.create_time())
        handle.evaluate(MOVES, 100)
        before = kernel.memory_info().rss / 1e6
        yield Row("A viewer's kernel", before, "MB", at_most=150)
        handle.evaluate(MOVES, 2000)
        yield Row(
            "Its growth over 2,000 moves", kernel.memory_info().rss / 1e6 - before, "MB", at_most=2
        )

    before, after = run([*[EXPLORER] * 5, MEGABYTES, *[EXPLORER] * 50, MEGABYTES])
    yield Row("Growth over 50 re-runs of a cell", after - before, "MB", at_most=2)

    times, peaks = [], []
    for file in lessons():
        cells = [c.source for c in nbformat.read(file, 4).cells if c.cell_type == "code"]
        start = time.perf_counter()
        peaks += run([WATCH, *cells, FINISH])
        times.append(time.perf_counter() - start)
    yield Row("The slowest lesson, until its explorers finish", max(times), "s", at_most=30)
    yield Row("The largest lesson's peak", max(peaks), "MB", at_most=1000)
