"""The panels that several explorers share. Those named here suit any problem with a known x♮.

>>> import prviz as pv
>>> run = pv.solve(pv.Problem.synthetic(20, seed=0), max_steps=100, seed=0)
>>> paths = [POPULATION.path(run.alpha[0], run.beta[0], 0.1, 100), Path.of_run(run)]
>>> panels = [plane_panel(paths, POPULATION), ratio_panel(paths, 100), error_panel(paths, 100)]
>>> [panel.key for panel in panels]
['path', 'ratio', 'error']
"""

from prviz.explorers.panels.paths import Path, error_panel, ratio_panel, time_axis
from prviz.explorers.panels.plane import POPULATION, Flow, plane_panel

__all__ = ["POPULATION", "Flow", "Path", "error_panel", "plane_panel", "ratio_panel", "time_axis"]
