"""The baseline dashboard, built the usual way: a plain loop and four FigureWidgets."""

import ipywidgets as widgets
import numpy as np
import plotly.graph_objects as go


def dashboard(n=100, m=1000, steps=200):
    rng = np.random.default_rng(0)
    A = rng.standard_normal((m, n))
    x_true = rng.standard_normal(n)
    x_true /= np.linalg.norm(x_true)
    y, x0 = (A @ x_true) ** 2, rng.standard_normal(n) / np.sqrt(n)
    figures = [
        go.FigureWidget(go.Scatter(mode="lines"), {"width": 600, "height": 300, "yaxis_type": kind})
        for kind in ("linear", "log", "log", "linear")
    ]
    slider = widgets.FloatSlider(0.1, min=0.01, max=0.58, step=0.01)

    def update(_=None):
        x, path = x0, []
        for _ in range(steps):
            z = A @ x
            x = x - slider.value * (A.T @ ((z**2 - y) * z)) / m
            path.append((x @ x_true, np.linalg.norm(x - (x @ x_true) * x_true)))
        alpha, beta = np.transpose(path)
        t = np.arange(steps)
        error = np.hypot(abs(alpha) - 1, beta)
        curves = [(abs(alpha), beta), (t, abs(alpha) / beta), (t, error), (alpha, beta)]
        for figure, (across, up) in zip(figures, curves, strict=True):
            with figure.batch_update():
                figure.data[0].x, figure.data[0].y = across, up

    slider.observe(update, "value")
    update()
    return widgets.VBox([slider, widgets.HBox(figures[:2]), widgets.HBox(figures[2:])])
