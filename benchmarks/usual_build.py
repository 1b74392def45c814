"""The baseline: the main explorer's four pictures from a plain loop and four FigureWidgets."""

import ipywidgets as widgets
import numpy as np
import plotly.graph_objects as go

import prviz as pv
from prviz.figures import marks
from prviz.figures.render import render


def dashboard(n=100, m=1000, steps=200):
    problem = pv.Problem.synthetic(n, m, seed=0)
    A, y, x_true, x0 = problem.A, problem.y, problem.x_true, pv.start(problem, seed=0)
    view = pv.figures.views()["trajectory"]
    panels = [render(panel) for panel in view.frame(view.defaults).panels]
    size = {"width": 500, "height": 250, "template": "none"}
    figures = [go.FigureWidget(panel["data"], panel["layout"] | size) for panel in panels]
    slider = widgets.FloatSlider(0.1, min=0.01, max=0.58, step=0.01)

    def update(_=None):
        x, path = x0, []
        for _ in range(steps):
            along = x @ x_true
            path.append((abs(along), np.linalg.norm(x - along * x_true)))
            z = A @ x
            x = x - slider.value * (A.T @ ((z**2 - y) * z)) / m
        run, t = pv.theory.States(*np.transpose(path)), np.arange(steps)
        limit = pv.theory.state_evolution(*path[0], slider.value, steps - 1)
        end = pv.theory.stage_times(run.alpha, run.beta).t_gamma or steps
        arrows = marks.direction_arrows(run.alpha, run.beta)
        heights = [1e-9, 1e-9, 9, 9]
        changes = [
            {3: (limit.alpha, limit.beta), 4: (run.alpha, run.beta), 5: (arrows["x"], arrows["y"])},
            {0: (t, pv.theory.signal_ratio(limit.alpha, limit.beta)), 1: (t, run.alpha / run.beta)},
            {
                0: ([0, end, end, 0], heights),
                1: ([end, steps, steps, end], heights),
                2: (t, run.alpha),
                3: (t, limit.error),
                4: (t, run.error),
            },
            {0: pv.theory.near_independence_region(problem, x).outline(5)},
        ]
        for figure, curves in zip(figures, changes, strict=True):
            with figure.batch_update():
                for index, (across, up) in curves.items():
                    figure.data[index].x, figure.data[index].y = across, up

    slider.observe(update, "value")
    update()
    return widgets.VBox([slider, widgets.HBox(figures[:2]), widgets.HBox(figures[2:])])
