"""The examples in `help()` give what they show."""

import doctest

import numpy as np
import pytest

import prviz as pv

SOLVER_LIBRARY = ("prviz.core", "prviz.retrieval")


def run_examples(module, name, **names):
    """How many examples the name has. They must all be right."""
    runner = doctest.DocTestRunner()
    names |= {"np": np, "pv": pv, "pls": pv.pls, "theory": pv.theory}
    for example in doctest.DocTestFinder().find(getattr(module, name), name, globs=names):
        runner.run(example)
    assert not runner.failures
    return runner.tries


def test_the_solver_library():
    homes = {name: getattr(getattr(pv, name), "__module__", "") for name in pv.__all__}
    names = [name for name, home in homes.items() if home.startswith(SOLVER_LIBRARY)]
    problem = pv.Problem.synthetic(20, seed=0)
    assert sum(run_examples(pv, name, problem=problem) for name in names) > 20


@pytest.mark.parametrize("package", ["exercises", "pls", "sweeps"])
def test_a_package(package):
    module = getattr(pv, package)
    assert sum(run_examples(module, name) for name in module.__all__)


@pytest.mark.parametrize("name", [k for k in pv.theory.__all__ if callable(getattr(pv.theory, k))])
def test_each_function_of_the_theory_has_one(name):
    assert run_examples(pv.theory, name) or isinstance(getattr(pv.theory, name), type)
