"""The sweeps whose checkpoints lie in this folder. prviz 0.1.1 wrote them, with 2 trials a cell.

Each is a function, its grid, and a value that may be added to each axis. Do not edit them.
"""

import enum
import functools
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator

import prviz as pv
from prviz import pls

A = np.sin(np.arange(320.0) ** 2).reshape(80, 4).round(3)
Y = ((A @ np.arange(4)) ** 2).round(6)


class Kind(enum.Enum):
    EASY = 1
    HARD = 2


class Settings(NamedTuple):
    size: int = 3

    def twice(self):
        return 2 * self.size


class Tagged(pv.Problem):
    def __init__(self, tag):
        super().__init__(A, Y)
        self.tag = tag


def halve(x):
    return x / 2


def negate(x):
    return -x


def square(x):
    return x * x


def plain(k, name, seed):
    return k * len(name) + Settings().twice() + Kind.HARD.value + seed % 7


def applied(f, k, seed):
    return f(k) + halve(seed % 7)


def descends(ratio, solver, seed):
    problem = pv.Problem.synthetic(n=8, m=8 * ratio, seed=seed)
    return pv.solve(problem, solver, max_steps=5, seed=seed).error[-1]


def measured(problem, seed, start):
    return problem.loss(pv.start(problem, start, seed))


PROBLEMS = [
    pv.Problem(A, Y, np.arange(4), noise=0.1),
    pv.Problem.from_amplitudes(sparse.csr_array(A), np.sqrt(Y).round(3)),
    pv.Problem(LinearOperator(A.shape, lambda x: A @ x, lambda r: A.T @ r, dtype=float), Y),
    Tagged("mine"),
]
MODEL = pls.GaussianModel((2, 0), np.eye(2) * 2, np.eye(2) * 2)
SOLVERS = [pv.GradientDescent(0.05), pv.Momentum(), pv.TruncatedWirtingerFlow()]


def reads_objects(k, seed):
    return k * MODEL.gap + SOLVERS[0].step_size


SWEEPS = {
    "plain": (plain, {"k": [1, 2, 3], "name": ["a", "bb"]}, {"k": 4, "name": "ccc"}),
    "functions": (applied, {"f": [negate, square], "k": [3]}, {"f": halve, "k": 5}),
    "solvers": (descends, {"ratio": [6], "solver": SOLVERS}, {"solver": pv.Kaczmarz()}),
    "problems": (
        functools.partial(measured, start="random"),
        {"problem": PROBLEMS},
        {"problem": Tagged("new")},
    ),
    "objects": (reads_objects, {"k": [1]}, {"k": 2}),
}
