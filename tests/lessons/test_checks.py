"""Each self-check accepts its solution, and turns down plausible wrong answers with a hint."""

import inspect
import math

import numpy as np
import pytest

import prviz as pv
from prviz.base.lessons import lessons
from tests.lessons import reading

SOLUTIONS = {
    name: (check, code)
    for file in lessons()
    for name, check, code in reading.exercises(reading.read(file))
}
# For each exercise, edits that spoil its solution, each with part of the hint that it should earn.
MISTAKES = {
    "gradient": [
        (" / len(y)", "", "m times too large"),
        ("len(y)", "(4 * len(y))", "4 times too small"),
        ("(z**2 - y) * z", "z**2 - y", "chain rule"),
        ("z**2 - y", "y - z**2", "sign is reversed"),
    ],
    "descend": [
        ("range(steps)", "range(1, steps)", "one step too few"),
        ("range(steps)", "range(steps + 1)", "one step too many"),
        ("    return x", "        return x", "inside the loop"),
    ],
    "components": [
        ("x - alpha * x_true", "x - x_true", "Subtract α·x♮"),
        ("return alpha", "return abs(alpha)", "Keep the sign"),
        ("alpha * x_true)", "alpha * x_true) ** 2", "not its square"),
    ],
    "poor-start": [
        ("math.erf", "math.erfc", "large enough"),
        ("2 * math.log", "2 * n * math.log", "Standardise"),
        ("2 * math.log", "math.log", "in terms of Z"),
    ],
    "population-loss": [
        (" / 4", "", "4 times too large"),
        (" + 3)", ")", "constant"),
        ("(3 * alpha**2 + beta**2)", "(alpha**2 + beta**2)", "correlated"),
    ],
    "saddle": [("np.sqrt", "", "That is β²"), ("/ 3", "/ 2", "complex"), ("/ 3", "", "Put α = 0")],
    "hessian": [
        ("3 * ", "", "3z² − y"),
        (" / len(y)", "", "m times too large"),
        (" - y", "", "finite differences"),
    ],
    "lowest-curvature": [
        ("[0]", "[1]", "highest"),
        (" + np.linalg.eigvalsh(in_plane)[0]", "", "outside the plane"),
        ("6 * alpha * beta", "0", "diagonal"),
    ],
    "state-evolution": [
        ("(3 - 3 * q)", "(1 - 3 * q)", "also gains"),
        ("1 + step", "1 - step", "climbs"),
        ("alpha**2 + beta**2", "np.hypot(alpha, beta)", "Split"),
    ],
    "escape-rate": [
        ("2 *", "3 *", "at the origin"),
        ("1 + ", "", "the gain"),
        ("1 + 2 * step_size", "1.2", "any step size"),
    ],
    "step-limit": [
        ("1 / 3", "1 / 6", "as far as −1"),
        ("1 / 3", "1", "β's limit"),
        ("1 / 3", "0.3", "Put α = 1 + e"),
    ],
    "perturbed-escape": [
        (" - rho", "", "keeps β"),
        (" - rho", " + rho", "slows α"),
        (" - rho", " - 3 * rho", "solve for β²"),
    ],
    "stage-one": [
        ("np.abs(alpha)", "alpha", "use |α|"),
        ("gamma / 2", "gamma", "γ/2, not γ"),
        (" & (beta <= gamma / 2)", "", "Both conditions"),
        ("abs(np.abs(alpha) - 1)", "1 - np.abs(alpha)", "far above"),
    ],
    "log-law": [
        ("np.log", "np.log10", "natural logarithm"),
        ("np.log(sizes), times", "times, np.log(sizes)", "Swap"),
        ("[0]", "[1]", "first coefficient"),
    ],
    "steps-per-digit": [
        ("np.log(0.1)", "-1", "divides the error by e"),
        ("0.1", "10", "sign is off"),
        ("np.log(factor)", "(factor - 1)", "Solve"),
    ],
    "best-step": [
        ("2 / (highest + lowest), ", "1 / highest, 1 - lowest / highest  # ", "safe"),
        ("2 / (highest + lowest), ", "2 / highest, 1 - 2 * lowest / highest  # ", "At 2/L"),
        ("2 / (", "1 / (", "equally"),
    ],
    "perturbation": [
        ("-r1", "r1", "sign is reversed"),
        (" / alpha", "", "relative error"),
        (" - 3 * (x @ x - 1) * alpha", "", "population's gradient"),
    ],
    "union-bound": [
        ("2 * count", "count", "one tail"),
        ("2 * count", "2", "one variable"),
        ("np.sqrt", "", "τ²"),
    ],
    "fluctuation-variance": [
        ("even + odd", "even + odd + (3 * c1 + c3) ** 2", "mean square"),
        ("even + odd", "np.sqrt(even + odd)", "standard deviation"),
        (" + 18 * c2 * c4", "", "covariances"),
        ("even + odd", "12", "covariances"),
    ],
    "leave-one-out": [
        ("m = len(y)", "m = len(y) - 1", "m − 1"),
        ("- step_size *", "- 0.1 *", "of size `step_size`"),
        ("A, y = np", "_ = np", "every sample"),
        ("index, axis=0), np.delete(y, index", "0, axis=0), np.delete(y, 0", "at `index`"),
    ],
    "incoherence": [
        ("np.abs", "", "modulus"),
        (" / np.linalg.norm(x)", "", "Divide by ‖x‖"),
        (".max()", ".mean()", "It is max"),
    ],
    "self-pull": [
        ("-step_size", "step_size", "sign is reversed"),
        ("/ ratio", "* ratio", "1/ratio"),
        (" * z ", " ", "factor z"),
    ],
    "random-signs": [
        ("np.abs(A[:, 0])", "A[:, 0]", "old sign"),
        ("return ", "return signs[:, None] * A  # ", "whole rows"),
        ("return ", "A[:, 0] = signs * np.abs(A[:, 0]); return A  # ", "caller's A"),
    ],
    "sign-spread": [
        (" / len(s)", "", "spread of the sum"),
        ("len(s)", "np.sqrt(len(s))", "one typical term"),
        ("return ", "return np.sqrt(15 / len(s))  # ", "variances"),
    ],
    "impostor": [
        ("3 * ", "", "cross term"),
        ("beta**2", "1", "variance β²"),
        (" if k % 2 else 0", "", "k = 0"),
        ("np.prod(np.arange(1, k + 1, 2))", "k + 1", "k = 1"),
    ],
    "carried-difference": [
        ("len(factors) * ", "", "last kick"),
        (" * alpha0 * np.prod(factors)", "", "relative difference"),
        ("np.prod", "np.sum", "Follow u"),
    ],
    "log-exponent": [
        ("+ 3", "+ 1", "smaller than 1/log m"),
        ("+ 3", "+ 2", "of its own"),
        ("2 * p + 3", "p + 8", "square both sides"),
    ],
    "closing-bound": [
        ("(slack - excess)", "slack", "spent on the excess"),
        (" if slack > excess else np.inf", "", "no B works"),
        ("(slack - excess)", "(1 + slack)", "covers u₁"),
    ],
    "plateau": [
        ("np.log(10)", "1", "by e"),
        ("beta**2", "1 / 3", "saddle's height"),
        ("beta**2", "beta", "Put α = 0"),
    ],
    "first-step": [
        ("return ", "return population  # ", "population's β"),
        ("np.sqrt(population**2 + ", "population + np.sqrt(", "squares add"),
        (" - 6 * beta**4", "", "Each of about n"),
    ],
    "bulk-spread": [("np.sqrt", "", "variance"), ("12", "4", "E y² is 3"), ("12", "3", "2y")],
    "rescale": [
        ("y / np.mean(y)", "y / np.mean(A**2)", "scale y too"),
        ("np.sqrt", "", "root of its mean square"),
        ("np.mean(y)", "np.sqrt(np.mean(y))", "quadratic"),
    ],
    "heavy-ball": [
        ("0.5 * velocity", "0", "plain descent"),
        ("yield x", "yield x - velocity", "before the step"),
        ("yield x", "return x", "does not return"),
        ("0.5 * velocity", "0.9 * velocity", "Use velocity"),
    ],
    "spectral-start": [
        ("[:, -1]", "[:, 0]", "lowest eigenvector"),
        ("[:, -1]", "[-1]", "a row"),
        ("y[:, None] * ", "", "weighted by y"),
    ],
    "least-squares-floor": [
        ("sigma * np.sqrt", "sigma**2 * ", "mean squared error"),
        ("(3 / 36 + (n - 1) / 4)", "(3 + n - 1)", "size of the gradient"),
        ("(n - 1) / 4", "(n - 1) / 2", "curvature squared"),
    ],
    "trial": [
        ("seed=seed", "seed=0", "Is the seed used"),
        (" < 1e-4", "", "True or False"),
        ("run.error[-1] < 1e-4", "True", "m = n"),
        ("max_steps=2000", "max_steps=2000, tol=1e-2", "m = 20n"),
    ],
    "threshold": [
        ("return ", "return ratios[i]  # ", "first grid point"),
        ("return ", "return ratios[i - 1]  # ", "last grid point"),
        ("return ", "return ratios[i - 1 : i + 1].mean()  # ", "midpoint"),
        ("[i - 1 : i + 1]", "", "rising rates"),
    ],
    "global-phase": [
        ("vdot(x, x_true)", "vdot(x_true, x)", "wrong way"),
        (" / abs(overlap)", "", "modulus 1"),
        ("vdot", "dot", "conjugate"),
    ],
    "twins": [
        ("u + v, u - v", "u, -u", "equal or opposite"),
        ("u + v, u - v", "0 * u, 0 * v", "equal or opposite"),
        ("u + v, u - v", "u, v", "measurements differ"),
        ("A.shape[1] - 1", "A.shape[1]", "measurements differ"),
    ],
    "factorisation": [
        (" / 4", "", "4 times too large"),
        ("(x @ x) * x - self.M @ x", "((x @ x) * x - self.M @ x) / 2", "half"),
        ("self.M @ x", "(self.x_true @ x) * self.x_true", "use M"),
        ("(pv.Objective)", "", "subclass"),
    ],
    "rank-one-evolution": [
        ("1 - step_size * q", "1 + step_size * (1 - q)", "β gains nothing"),
        ("(1 - q)", "(3 - 3 * q)", "Split"),
        ("alpha**2 + beta**2", "1", "Split"),
    ],
    "rank-one-stages": [
        ("init=x0", "seed=0", "Start at x0"),
        ("return ", "return run.steps  # ", "run's length"),
        ("Descent(step_size)", "Descent(0.1)", "given step size"),
    ],
    "rival-escape": [
        ("(1 - rival)", "1", "at the origin"),
        ("- rival", "- rival**2", "‖x‖²"),
        ("- rival", "+ rival", "gradient vanishes"),
    ],
    "online-step": [
        ("(x @ u)", "(x @ (new_u / np.linalg.norm(new_u)))", "old u"),
        ("return ", "return new_u, new_v  # ", "unit length"),
        ("(y @ v) * x", "(x @ u) * x", "moves along x"),
    ],
    "traverse": [
        ("np.log(9)", "np.log(3)", "That is half"),
        ("np.log(9)", "np.log(81)", "That is twice"),
        ("np.log(9) / (step_size * gap)", "np.log(3) / step_size", "grows like"),
        ("step_size * gap", "gap", "the time t"),
    ],
    "noise-floor": [
        ("-2 * drift", "-drift", "twice too large"),
        ("-2 * drift", "2 * drift", "sign is off"),
        ("np.sum", "np.mean", "Sum each"),
    ],
    "median-escape": [
        ("0.6745**2", "1", "variance reaches"),
        ("(2 * gap * step_size)", "(gap * step_size)", "That is twice"),
        ("(2 * gap * step_size)", "(2 * gap)", "the time t"),
    ],
}
NUMBERS = {"saddle", "step-limit", "log-law"}  # answers that take no input
FUNCTIONS = sorted(SOLUTIONS.keys() - NUMBERS)


def answer_to(name, code=None):
    """The answer that the solution's code defines, or `code` in its place."""
    sizes = 10.0 ** np.arange(2, 11)
    names = {"np": np, "pv": pv, "sizes": sizes, "times": 6 + np.log(sizes) / (2 * np.log(1.2))}
    exec(SOLUTIONS["factorisation"][1], names)  # a later exercise builds on it
    check, solution = SOLUTIONS[name]
    exec(code or solution, names)
    return names[check.split()[-1].rstrip(")")]


@pytest.mark.parametrize("name", SOLUTIONS)
def test_the_solution_is_right_and_its_spoilt_versions_earn_their_hints(name):
    solution = SOLUTIONS[name][1]
    assert pv.exercises.check(name, answer_to(name))
    assert len(MISTAKES[name]) >= 3
    for old, new, hint in MISTAKES[name]:
        assert old in solution
        feedback = pv.exercises.check(name, answer_to(name, solution.replace(old, new)))
        assert feedback.verdict == "wrong"
        assert hint in feedback.message


def ignoring(function, index):
    """`function`, but with one argument stuck at the first value that it is given."""
    first = []

    def stuck(*arguments):
        first.append(arguments[index])
        return function(*arguments[:index], first[0], *arguments[index + 1 :])

    return stuck


@pytest.mark.parametrize("name", FUNCTIONS)
def test_an_answer_that_ignores_any_argument_is_wrong(name):
    solution = answer_to(name)
    idle = {"heavy-ball": "rng", "factorisation": "x_true"}.get(name)
    for index, argument in enumerate(inspect.signature(solution).parameters):
        assert bool(pv.exercises.check(name, ignoring(solution, index))) == (argument == idle)


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("saddle", 0.577),
        ("step-limit", 0.333),
        ("steps-per-digit", lambda factor: math.ceil(math.log(0.1, factor))),
        ("least-squares-floor", lambda sigma, n, m: sigma * math.sqrt(n / m) / 2),
        ("spectral-start", lambda A, y: -np.linalg.svd(A * np.sqrt(y)[:, None])[2][0]),
        ("median-escape", lambda eta, gap, b2: math.log(0.44 * gap / eta / b2) / (2 * gap * eta)),
    ],
)
def test_a_right_answer_in_another_form_is_right(name, answer):
    assert pv.exercises.check(name, answer)


def test_an_answer_may_overwrite_its_arguments():
    def in_place(problem, x, step_size, steps):
        for _ in range(steps):
            x -= step_size * problem.gradient(x)
        return x

    assert pv.exercises.check("descend", in_place)


def test_a_check_reports_instead_of_raising():
    assert "ZeroDivisionError" in pv.exercises.check("gradient", lambda A, y, x: 1 / 0).message
    assert "return statement" in pv.exercises.check("gradient", lambda A, y, x: None).message
    assert "has shape" in pv.exercises.check("gradient", lambda A, y, x: y).message
    assert "function itself" in pv.exercises.check("escape-rate", 1.2).message
    assert not pv.exercises.check("escape-rate", lambda step_size: math.nan)
    assert "&lt;b&gt;" in pv.exercises.check("gradient", lambda *_: {}["<b>"])._repr_html_()
