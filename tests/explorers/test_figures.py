import numpy as np
import pytest

import prviz as pv

SEED = 3  # the figures' default


def curves(k):
    """Figure k's named curves, as {name: (x, y)} for each panel."""
    figure = pv.figures.paper(k)
    assert "runs vary" in figure.layout.annotations[-1].text.replace("<br>", " ")
    panels = {}
    for trace in figure.data:
        name = trace.name or trace.legendgroup
        if name:
            panels.setdefault(trace.xaxis, {})[name] = np.array(trace.x), np.array(trace.y)
    return list(panels.values())


def plain_descent(A, y, x, steps):
    path = [x]
    for _ in range(steps):
        z = A @ x
        x = x - 0.1 * A.T @ ((z**2 - y) * z) / len(y)
        path.append(x)
    return np.array(path)


def plain_errors(problem, steps):
    path = plain_descent(problem.A, problem.y, pv.start(problem, seed=SEED), steps)
    return np.min([np.linalg.norm(path - s * problem.x_true, axis=1) for s in (1, -1)], axis=0)


def assert_obeys_equation_9(alpha, beta, eta):
    size = alpha[:-1] ** 2 + beta[:-1] ** 2
    np.testing.assert_allclose(alpha[1:], (1 + 3 * eta * (1 - size)) * alpha[:-1])
    np.testing.assert_allclose(beta[1:], (1 + eta * (1 - 3 * size)) * beta[:-1])


def test_figure_1_is_flat_and_then_falls_at_the_finite_sample_rate():
    (errors,) = curves(1)
    assert list(errors) == ["n = 100", "200", "500", "800", "1,000"]
    smallest = plain_errors(pv.Problem.synthetic(100, 1000, seed=SEED), 200)
    np.testing.assert_allclose(errors["n = 100"][1], smallest, rtol=1e-6)
    for _, error in errors.values():
        assert error[10] > 0.9
        assert error[200] < 1e-4
        assert (error[200] / error[120]) ** (1 / 80) == pytest.approx(0.935, abs=0.015)


def test_figure_2_shows_the_signal_growing_while_the_error_is_flat():
    ratios, errors = curves(2)
    assert len(ratios) == 5
    for name, (_, ratio) in ratios.items():
        error, signal = errors[name][1], errors[f"|α|, {name}"][1]
        np.testing.assert_allclose(np.hypot(1 - signal, signal / ratio), error, rtol=1e-6)
        assert ratio[15] > 2 * ratio[1]
        assert error[15] > 0.7


def test_figure_3_passes_the_saddle_further_off_with_finite_samples():
    finite, infinite = curves(3)
    for eta in (0.01, 0.05, 0.1):
        assert_obeys_equation_9(*infinite[f"η = {eta}"], eta)
        heights = []
        for alpha, beta in (finite[f"η = {eta}"], infinite[f"η = {eta}"]):
            assert (alpha[-1], beta[-1]) == pytest.approx((1, 0), abs=0.02)
            heights.append(beta[np.argmax(alpha > 0.15)])
        assert heights[0] > 0.7
        assert heights[1] == pytest.approx(3**-0.5, abs=0.03)


def test_figure_4_is_the_state_evolution():
    ratio, sizes = curves(4)
    alpha, beta = sizes["|α|"][1], sizes["β"][1]
    assert_obeys_equation_9(alpha, beta, 0.1)
    np.testing.assert_allclose(ratio["population"][1], alpha / beta)
    assert 1e-3 < alpha[0] < 0.1
    assert alpha[-1] == pytest.approx(1)


def test_figure_5_outlines_where_the_fluctuation_is_a_fifth_of_alpha():
    (drawn,) = curves(5)
    problem = pv.Problem.synthetic(2, 20, seed=SEED)
    A, y, (a, b) = problem.A, problem.y, problem.x_true
    alpha, beta = drawn["region |r₁| ≤ |α|/5"]
    radius = np.hypot(alpha, beta)
    edge = (radius > 0) & (radius < 2.9)
    assert edge.sum() > 100
    alpha, beta = alpha[edge], beta[edge]
    z = A @ (np.outer([a, b], alpha) + np.outer([-b, a], beta))
    along = (A @ problem.x_true) @ ((z**2 - y[:, None]) * z) / 20
    r1 = along - 3 * (alpha**2 + beta**2 - 1) * alpha
    np.testing.assert_allclose(np.abs(r1), np.abs(alpha) / 5, atol=1e-10)
    assert np.count_nonzero(drawn["aᵢ"][0] == 0) == 20  # one shaft from the origin for each


def test_figure_7_is_the_largest_effect_of_leaving_out_a_sample():
    first, second = curves(7)
    problem = pv.Problem.synthetic(1000, 10_000, seed=SEED)
    x0 = pv.start(problem, seed=SEED)
    left_out = pv.theory.influential_samples(problem, x0)
    z = problem.A[left_out] @ x0  # after one step, a sample's effect is its own term in ∇f
    terms = (0.1 / 10_000) * ((z**2 - problem.y[left_out]) * z)[:, None] * problem.A[left_out]
    whole, along, signs, both = (gap for _, gap in first.values())
    assert whole[1] == pytest.approx(np.linalg.norm(terms, axis=1).max())
    assert along[1] == pytest.approx(np.abs(terms @ problem.x_true).max())
    assert (along <= whole).all()
    assert whole.max() < 0.2 < signs.max()
    assert both[1] < whole[1] / 10
    assert all(gap[-1] < gap.max() / 1000 for _, gap in second.values())


def test_figure_8_is_a_plain_loop_on_signs():
    ((_, error),) = curves(8)[0].values()
    problem = pv.Problem.synthetic(1000, 10_000, "rademacher", seed=SEED)
    assert (np.abs(problem.A) == 1).all()
    np.testing.assert_allclose(error[:6], plain_errors(problem, 5))
    assert error[200] < 1e-4


def test_figure_9_shades_stage_one_of_the_population_and_of_a_run():
    population, run = curves(9)
    assert_obeys_equation_9(population["|α|"][1], population["β"][1], 0.1)
    ends = []
    for panel in (population, run):
        alpha, beta = panel["|α|"][1], panel["β"][1]
        ends.append(np.argmax((abs(alpha - 1) <= 0.25) & (beta <= 0.25)))
        assert panel["Stage 1"][0].max() == ends[-1]
    assert 20 < ends[0] < ends[1] < 80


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
    for wrong in ([run, run], {}, {"a": run.x}):
        with pytest.raises(ValueError, match="a dict of one or more runs"):
            pv.figures.run(wrong)


def test_a_sweep_plots_its_means_with_labels_as_text():
    grid = {"x": [3, 1, 2], "kind": ["<a href='x'>", "b"]}
    result = pv.sweep(lambda x, kind, seed: x + len(kind), grid, trials=2, progress=False)
    curves = {trace.name: trace for trace in result.plot().data if trace.name}
    assert list(curves) == ["&lt;a href='x'&gt;", "b"]
    assert curves["b"].y.tolist() == [2, 3, 4]
