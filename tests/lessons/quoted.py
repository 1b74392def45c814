"""The numbers that the lessons quote, computed again.

Each function runs in its lesson's kernel, after the solutions, and is given the lesson's variables.
It yields phrases of the prose with the numbers filled in, and asserts what the prose says in words.
"""

import math
import re
from pathlib import Path
from statistics import NormalDist
from types import SimpleNamespace

import numpy as np
from pytest import approx  # noqa: PT013

import prviz as pv
from prviz import theory
from tests.lessons import reading

# Numerals that name something, and measure nothing.
LABELS = re.compile(
    r"^#.*|^\d\. |\]\([^)]*\)|`[^`]*`|\(\d+[a-f]?\)|\b(19|20)\d\d\b|CC BY 4\.0|^\| \d( and \d)? \|"
    r"|^Next: .*|^!\[.*|\*m = 20n against 10n\*"
    r"|\b(lesson|stage|lemma|theorem|figure|algorithm|problem|project)s?"
    r" \d+((,| and| to) \d+)*",
    re.I | re.M,
)
FORMULA = re.compile(r"\$\$.*?\$\$|\$.*?\$")
SETTINGS = {"0.1", "0.5", "0.9"}  # the usual η, γ and μ, and the ends of the traverse


def verify(file, variables):
    text = reading.prose(file)
    for phrase in globals()[Path(file).stem[3:].replace("-", "_")](SimpleNamespace(**variables)):
        assert phrase in text, phrase
        text = text.replace(phrase, "$" * (phrase.count("$") % 2))
    text = LABELS.sub("", text)
    decimals = set(re.findall(r"\d+\.\d+", " ".join(FORMULA.findall(text)))) - SETTINGS
    in_words = re.findall(r".{0,20}\d.{0,20}", FORMULA.sub("", text))
    assert not [*decimals, *in_words], f"Not computed: {[*decimals, *in_words]}"


def t_gamma(path):
    return theory.stage_times(path.alpha, path.beta).t_gamma


def random_start(v):
    yield f"first {t_gamma(v.run)} steps"
    yield f"about ${math.log(1000) ** 13 / 1e10:.0f} \\times 10^{{10}}$"
    yield f"{v.failing[100]:.0%} of the starts at $n = 100$, and still for {v.failing[10**6]:.0%}"
    assert v.failing == approx({n: v.chance_of_poor_start(n) for n in v.failing}, abs=0.01)
    log_n = NormalDist().inv_cdf(0.525) ** -2
    yield "down to 5%"
    digits = round(log_n / math.log(10))
    yield f"5% when $\\log n \\approx {log_n:.0f}$, which is $n \\approx 10^{{{digits}}}$"
    assert math.sqrt(2 / (math.pi * log_n)) == approx(0.05, rel=0.01)
    assert v.run.message.rstrip(".") in pv.explore("trajectory").wait().message  # "the same run"


def landscape(v):
    plane = theory.Plane.from_problem(pv.Problem.synthetic(2, 6, seed=0))
    assert sum(point.kind == "local minimum" for point in plane.critical_points()) == 2
    yield f"draw of {pv.figures.views()['landscape'].defaults['m']} samples has a pair"
    assert v.trapped[100] == 0
    assert v.trapped[3] > v.trapped[5] > 0.2


def population(v):
    small, large = v.lengths[100], v.lengths[10**6]
    yield f"needs {small} steps"
    yield f"only {large - small} more steps: {large} in place of {small}"
    usual, unlucky = (t_gamma(theory.state_evolution(alpha, 1)) for alpha in (0.1, 0.01))
    yield f"costs only {unlucky - usual} more steps"
    cancelled = theory.perturbed_state_evolution(0.1, 1, 1, kind="adverse")
    assert cancelled.alpha == approx(0.1 * cancelled.beta)


def stages(v):
    assert v.steepest[800][1] > 3 * v.steepest[200][1] > 3 * v.steepest[800][0]
    few, many = np.diff(v.medians[10]), np.diff(v.medians[20])
    assert few[1] > 1.5 * few[0] > 1.5 * many.max()
    assert many[1] == approx(many[0], abs=3)
    yield f"or about {v.slope:.1f}"
    ours, promised = v.steps_per_digit(0.8), v.steps_per_digit(0.95)
    yield f"{ours:.0f} steps for the population and {promised:.0f} for the theorem"
    assert ours < v.steps_per_digit(1 - 0.1 * theory.lowest_curvature(10)) < promised
    assert v.best_step(2, 6) == (1 / 4, 1 / 2)


def fluctuation(v):
    assert v.first_zeta == approx({(n, m): math.sqrt(12 * n / m) for n, m in v.first_zeta}, rel=0.2)
    yield f"\\approx {math.sqrt(12 / 10):.1f}$"
    yield f"\\approx {3 * math.sqrt(2 / math.pi):.1f} \\sqrt{{n/m}}"
    independent, aligned, signed = list(v.measure(10))[-1]
    assert independent[-1] < independent[0] / 2
    assert aligned[-1] == approx(math.sqrt(v.SIZES[-1]) / 10, rel=0.15)
    assert signed[-1] == approx(2.4 / math.sqrt(10), rel=0.15)
    variances = [v.term_variance(*point) for point in [(0, 1), (0, 3**-0.5), (1, 0)]]
    assert variances == approx([12, 32 / 9, 0])
    assert v.safe_level(1000, 1e-30) < 5 * math.sqrt(math.log(1000))


def leave_one_out(v):
    assert np.median(v.peaks) < v.peaks.max() / 10 < 0.01
    bias = 3 * math.sqrt(2 / math.pi)
    yield f"\\approx {bias:.1f} \\, n/m"
    yield f"${bias:.1f}/20 = {bias / 20:.2f}$"
    for n, (real, impostor) in v.sizes.items():
        assert real < n**-0.5
        assert impostor == approx(bias / 20, rel=0.2)
    assert v.sizes[400][0] < v.sizes[100][0] < v.sizes[25][0]
    A = v.problem.A
    start, row = v.incoherence(A, v.x0), v.incoherence(A, A[0])
    yield f"The start gives about {start:.0f},"
    yield f"The row gives about {row:.0f},"
    assert (start, row) == approx((math.sqrt(2 * math.log(2000)), 10), rel=0.1)


def random_signs(v):
    real, impostor = np.transpose(list(v.moved.values()))
    assert real.max() < 1.2 * real.min() < 0.5
    assert impostor[1:] / impostor[:-1] == approx([2, 2], rel=0.1)
    (tosses, first_sum, i4), (others, tame, wild) = list(v.toss(800))[-1].values()
    assert max(abs(first_sum), abs(i4)) < 3 * tosses.std()
    assert abs(i4 - first_sum) < tosses.std()
    assert abs(tame) < 3 * others.std() < wild - tame
    fewer, tame_then, wild_then = list(v.toss(100))[-1]["The impostor"]
    assert (wild - tame) / others.std() > 2 * (wild_then - tame_then) / fewer.std()
    return ()


def induction(v):
    relative = v.d / v.alpha
    assert v.alpha[16] > 3 * v.alpha[8]
    assert relative[16] < 1.2 * relative[8]
    assert v.exponent(5) == 13
    assert math.log(1e12) ** -5 < 1e12**-0.5 / 10  # Phase I is empty at any feasible size
    chance = (6 * math.exp(-5)) ** (1 / 2)  # Chernoff's bound on ‖a‖² > 6n, for each unit of n
    assert chance < math.exp(-1.5)
    yield "$m e^{-1.5 n}$"


def reusing_data(v):
    yield f"By step 15 the training loss has fallen to {v.training[15]:.2f}"
    yield f"still at {v.unseen[15]:.2f}"
    yield f"height of {theory.SADDLE_BETA:.2f}. It rests near {v.beta[15]:.2f}."
    saddle, high = (1 + 0.1 * theory.growth_rates(0, beta)[0] for beta in (3**-0.5, 0.75))
    yield f"factor is {saddle:.1f}, and at $\\beta = 0.75$ it is only {high:.2f}"
    assert v.share == approx(3 / 4, abs=0.05)
    assert min(each.rho[3:].min() for each in v.measured) > 0
    assert v.predicted.beta == approx(v.beta, abs=0.02)
    few, many = np.diff(v.medians[10]), np.diff(v.medians[20])
    assert few[-1] > 2 * few[0]
    assert many[-1] < 1.3 * many[0]
    edge, limit = theory.lowest_curvature(10), theory.typical_step_limit(100, 1000)
    yield f"lower edge is {edge:.2f}"
    yield f"factor {1 - 0.1 * edge:.3f} at each step, and not by {1 - 0.1 * 2}"
    yield f"largest step is about {limit:.2f}"
    saddle, high = v.steps_to_tenfold(3**-0.5, 0.1), v.steps_to_tenfold(0.75, 0.1)
    yield f"{saddle:.0f} steps at the saddle's height, and {high:.0f} steps at $\\beta = 0.75$"
    yield "height with $\\beta = 0.75$"
    yield f"that is {v.bulk_spread(10):.1f}, more than half"


def solvers(v):
    assert min(v.runs, key=lambda name: v.runs[name].steps) == "alternating"
    assert min(v.runs, key=lambda name: v.runs[name].passes[-1]) == "conjugate-gradient"
    assert v.runs["alternating"].passes[-1] < v.runs["gradient-descent"].passes[-1]
    gaussian, poisson = np.transpose(list(v.floors.values()))
    assert gaussian[1] == approx(gaussian[0], rel=0.01)
    assert gaussian[2:] / gaussian[0] == approx([2, 2], rel=0.25)
    assert poisson[2:].max() < 0.8 * poisson[0]
    predicted = v.predicted_floor(0.05 * math.sqrt(3), 100, 1500)
    yield f"$\\sigma = 0.05 \\sqrt{{3}}$, and the formula gives {predicted:.3f}"
    assert predicted < gaussian[0] < 1.2 * predicted
    assert v.recovered.status == "converged"


def samples(v):
    assert v.solutions == {8: 2**8, 9: 2}
    trials = v.result.values.shape[-1]
    yield f"With {trials} trials the standard error is up to {50 / math.sqrt(trials):.0f} percent"
    value, low, high = (field[0] for field in v.crossing)
    yield f"at about $m = {value:.0f}n$"
    assert low < v.threshold(v.grid["ratio"], v.result.mean[:, 0]) < high
    assert v.result.mean[1, 1] > 0.5
    yield f"most runs at $m = {v.grid['ratio'][1]}n$"
    assert not (v.descent > v.best).any()
    yield "About $1.13$"  # Barbier and others
    yield "within 2,000 steps"  # the exercise's own setting


def rank_one(v):
    def length(n):
        start = np.r_[n**-0.5, 1.0]
        return v.stage_one(np.array([1.0, 0]), start, 0.1)

    (per_decade,) = set(np.diff([length(n) for n in v.SIZES]))
    yield f"adds {per_decade} steps"
    yield f"which is about {math.log(10) / (2 * math.log(1.1)):.0f}."
    run = list(v.descend(1000))[-1]
    predicted = v.FLOW.path(run.alpha[0], run.beta[0], 0.1, run.steps)
    assert np.r_[run.alpha, run.beta] == approx(np.r_[predicted.alpha, predicted.beta], abs=1e-12)


def online_pls(v):
    model = pv.pls.GaussianModel()
    assert model.rates[:3].tolist() == [4, 2, 1 / 2]
    yield f"$b^2 = {model.beta_squared(around=2)[0]:.0f}$"
    measured = np.median(v.runs.escape), np.median(v.runs.traverse), v.floor
    assert measured == approx(
        (v.predicted.escape, v.predicted.traverse, v.predicted.floor), rel=0.1
    )
    halved = pv.pls.phases(1e-4)
    assert halved.floor == approx(v.predicted.floor / 2)
    assert halved.escape > 2 * v.predicted.escape
    yield f"{len(pv.pls.digit_halves()[0])} handwritten"
    yield f"$\\eta = 0.0002$ and $\\Delta = 2$ that takes {v.traverse_steps(2e-4, 2):,.0f} steps"
    median, rare = NormalDist().inv_cdf(0.75), NormalDist().inv_cdf(0.505)
    yield f"is {median:.4f}"
    yield f"$q = {median:.4f}$"
    yield f"about {median / rare:.0f} times smaller. The extra wait is $\\log {median / rare:.0f} /"
    extra = pv.pls.phases(2e-4, failure=0.01).escape - v.predicted.escape
    assert extra == approx(math.log(54) / 4e-4, rel=0.01)
    assert extra < 2 * v.predicted.traverse


def problem_set(v):
    assert v.exponents == approx(np.array([[0.5, -1], [0, -1], [0, -0.5], [0, -1]]), abs=0.15)
    yield "within 0.15 of the predicted"
    usual, short, shorter = v.ends.values()
    yield "within 300 steps"  # the project's own setting
    yield f"{np.isfinite(usual).mean():.0%} of these runs"
    yield f"{np.isfinite(short).mean():.0%} do."
    yield f"from {np.median(usual):.0f} steps to {np.median(short):.0f}"
    assert np.median(short) < np.median(shorter)
    least = t_gamma(theory.state_evolution(200**-0.5, 1))
    assert v.rotations[2][0][0] - least < (v.rotations[1][0][0] - least) / 2
    for measured, predicted in v.rotations.values():
        assert measured[1] == approx(predicted[1], abs=0.02)
    yield "to within 0.02"
    assert (v.run.beta[-1], v.growth) == approx((2 / math.pi, 1.2), abs=0.02)
    yield f"$\\eta = 0.2$, the run confirms the height {2 / math.pi:.2f}"
    yield f"and the factor {v.growth:.1f}"
