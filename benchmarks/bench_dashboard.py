"""The main explorer in Chromium, beside the usual build under stock Voila."""

import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.harness import Row
from tests.browser import driving


def timed_page(browser):
    page = driving.new_page(browser)
    page.add_init_script(path=Path(__file__).with_name("stopwatch.js"))
    return page


def first_paint(browser, url):
    """The median of three loads, each with an empty browser cache; and the last page."""
    times, page = [], None
    for _ in range(3):
        if page:
            page.close(run_before_unload=True)
        time.sleep(5)  # let the server come to rest
        page = timed_page(browser)
        page.goto(url, wait_until="commit")
        times.append(page.evaluate("stopwatch.firstPaint()"))
    page.wait_for_timeout(5000)
    return statistics.median(times), page


def slider_to_paint(page, handle, moves=40, pause=200):
    times = []
    for move in range(moves):
        key = "ArrowRight" if move % 16 < 8 else "ArrowLeft"
        times.append(handle.evaluate("(h, key) => stopwatch.sliderToPaint(h, key)", key))
        page.wait_for_timeout(pause)
    return statistics.median(times)


def timings(browser, url, slider):
    paint, page = first_paint(browser, url)
    handle = page.locator(slider)
    latency = slider_to_paint(page, handle, moves=48)
    return paint, latency, handle.evaluate("h => stopwatch.drag(h, 4)"), page


def usual_timings(browser):
    source = Path(__file__).with_name("usual_build.py").read_text(encoding="utf-8")
    with tempfile.TemporaryDirectory() as folder:
        driving.write_notebook(Path(folder, "usual.ipynb"), f"{source}\ndashboard()")
        options = ["--no-browser", "--Voila.ip=127.0.0.1", f"--port={driving.free_port()}"]
        with driving.Server("voila", "usual.ipynb", *options, folder=folder) as server:
            *figures, page = timings(browser, server.url, ".noUi-handle")
            page.close()
    return figures


def lab_latency(browser, slider):
    with tempfile.TemporaryDirectory() as name, driving.lab_server(Path(name)) as server:
        driving.write_notebook(f"{name}/one.ipynb", "import prviz as pv\npv.explore('trajectory')")
        page = timed_page(browser)
        driving.run_in_lab(page, server, "one.ipynb")
        driving.ExplorerPage(page).settle().page.wait_for_timeout(5000)
        return slider_to_paint(page, page.locator(slider), moves=48)


def measure():
    slider = ".pv-field-step_size .noUi-handle"
    with driving.chromium() as browser:
        usual_paint, usual_latency, usual_rate = usual_timings(browser)
        with driving.dashboard_server() as server:
            paint, latency, rate, page = timings(browser, server.url, slider)
            yield Row("First paint", paint, baseline=usual_paint, speedup=2, at_most=2000)
            yield Row("η slider to paint", latency, baseline=usual_latency, speedup=3, at_most=40)
            yield Row(
                f"Frames in a drag (usual build: {usual_rate:.0f})", rate, "a second", at_least=30
            )
            explorer = driving.ExplorerPage(page)
            for n in (1000, 10_000):
                explorer.type("step_size", 0.05)
                explorer.type("n", n)
                explorer.settle(n=n)
                latency = slider_to_paint(page, page.locator(slider), moves=8, pause=2500)
                yield Row(f"η slider to the new curve's start, n = {n:,}", latency, at_most=100)
        yield Row("η slider to paint, in JupyterLab", lab_latency(browser, slider), at_most=40)
