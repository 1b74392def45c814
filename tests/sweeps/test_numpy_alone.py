import subprocess
import sys

BROWSER = """
import sys, threading, warnings
import numpy as np

def refuse(*arguments):
    raise RuntimeError("A browser has no threads.")

sys.modules.update(dict.fromkeys(["scipy", "PIL", "psutil", "_multiprocessing"]))
sys.platform, threading.Thread.start = "emscripten", refuse
warnings.simplefilter("error")
import prviz as pv
from prviz.base.memory import TooLargeError, require_memory

result = pv.sweep(lambda k, seed: {"x": k + seed % 2, "big": k > 2}, {"k": [1, 2, 3]})
assert np.isfinite(result["x"].interval()).all() and result["big"].crossing().value == 2.5
assert pv.load_image("cell", 32).shape == (32, 27)
X, Y = pv.pls.digit_halves()
model = pv.pls.DataModel(X, Y)
assert pv.pls.fit(X, Y).u @ model.U[:, 0] > 0.99
assert pv.pls.simulate(0.01, 50, 2, model=model).steps == 50
assert 0 < pv.pls.phases().escape_cdf(30_000) < 1
require_memory(5e8, "This", "")
try:
    require_memory(9e8, "This", "")
except TooLargeError as error:
    print(error)
"""


def test_sweeps_pictures_and_pls_run_as_they_must_in_a_browser():
    assert b"the budget is 0.80 GB" in subprocess.check_output([sys.executable, "-c", BROWSER])
