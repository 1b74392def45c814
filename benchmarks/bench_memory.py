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
PLAIN_WIDGETS = """
import ipywidgets
for button in [ipywidgets.Button() for _ in range(60)]:
    button.layout.close(), button.style.close(), button.close()
"""
FINISH = "[t.join() for t in threading.enumerate() if t.name == 'prviz']; print(peak)"


def run(cells):
    """Execute cells, and return the numbers that those ending in a print gave."""
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    quiet = ["--IPKernelApp.log_level=ERROR"]
    NotebookClient(notebook, store_widget_state=False, extra_arguments=quiet).execute()
    return [float(c.outputs[0].text) for c in notebook.cells if c.source in (MEGABYTES, FINISH)]


def growth_over_reruns(cell):
    sizes = run([cell, MEGABYTES, *[cell] * 30, MEGABYTES, *[cell] * 50, MEGABYTES])
    return sizes[1] - sizes[0], sizes[2] - sizes[1]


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

    (settling, growth), (plain_settling, _) = map(growth_over_reruns, (EXPLORER, PLAIN_WIDGETS))
    job = "Growth over the first 30 re-runs of a cell (as many plain widgets)"
    yield Row(job, settling, "MB", baseline=plain_settling)
    yield Row("Growth over the next 50", growth, "MB", at_most=2)

    times, peaks = [], []
    for file in lessons():
        cells = [c.source for c in nbformat.read(file, 4).cells if c.cell_type == "code"]
        start = time.perf_counter()
        peaks += run([WATCH, *cells, FINISH])
        times.append(time.perf_counter() - start)
    yield Row("The slowest lesson, until its explorers finish", max(times), "s", at_most=30)
    yield Row("The largest lesson's peak", max(peaks), "MB", at_most=1000)
