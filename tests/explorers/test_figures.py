import numpy as np
import pytest

import prviz as pv


@pytest.mark.parametrize(
    ("k", "panels", "curves"),
    [
        (1, 1, 5),
        (2, 2, 10),
        (3, 2, 6),
        (4, 2, 3),
        (5, 1, 2),
        (6, 1, 0),
        (7, 2, 8),
        (8, 1, 1),
        (9, 2, 4),
    ],
)
def test_the_papers_figures(k, panels, curves):
    figure = pv.figures.paper(k)
    assert len({trace.xaxis for trace in figure.data}) == panels
    assert sum(bool(trace.name) and len(trace.x) > 30 for trace in figure.data) == curves
    assert "runs vary" in figure.layout.annotations[-1].text.replace("<br>", " ")
    if k in (1, 8):
        assert all(trace.y[0] > 1 and trace.y[200] < 1e-4 for trace in figure.data)


def test_figure_6_changes_only_what_each_sequence_changes():
    plain, without, signed, both = np.split(pv.figures.paper(6).data[0].z, 4, axis=1)
    np.testing.assert_array_equal(np.abs(signed), np.abs(plain))
    np.testing.assert_array_equal(signed[:, 1:], plain[:, 1:])
    np.testing.assert_allclose(plain[:, 5], plain[:, 0] ** 2)
    for whole, cut in ((plain, without), (signed, both)):
        assert np.isnan(cut[3]).all()
        np.testing.assert_array_equal(np.delete(cut, 3, 0), np.delete(whole, 3, 0))


def test_there_are_nine():
    with pytest.raises(ValueError, match="k must be a whole number from 1 to 9"):
        pv.figures.paper(10)


def test_a_run_plots_with_or_without_the_truth():
    problem = pv.Problem.synthetic(10, 200, seed=0)
    run = pv.solve(pv.Problem(problem.A, problem.y), seed=0)
    figure = pv.figures.run(run)
    np.testing.assert_array_equal(figure.data[0].y, run.residual)
    assert "need x_true" in figure.layout.annotations[-1].text
    both = pv.figures.run({"a": pv.solve(problem, seed=0), "b": pv.recover(problem)}, "passes")
    assert len({trace.xaxis for trace in both.data}) == 3


def test_a_sweep_plots_its_means_with_labels_as_text():
    grid = {"x": [3, 1, 2], "kind": ["<a href='x'>", "b"]}
    result = pv.sweep(lambda x, kind, seed: x + len(kind), grid, trials=2, progress=False)
    curves = {trace.name: trace for trace in result.plot().data if trace.name}
    assert list(curves) == ["kind = &lt;a href='x'&gt;", "kind = b"]
    assert curves["kind = b"].y.tolist() == [2, 3, 4]
