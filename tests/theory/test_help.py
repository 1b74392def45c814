import doctest

import numpy as np
import pytest

import prviz as pv
from prviz import theory

DOCUMENTED = [name for name in theory.__all__ if callable(getattr(theory, name))]


@pytest.mark.parametrize("name", DOCUMENTED)
def test_the_examples_in_help_give_what_they_show(name):
    names = {"np": np, "pv": pv, "theory": theory}
    runner = doctest.DocTestRunner()
    for example in doctest.DocTestFinder().find(getattr(theory, name), name, globs=names):
        runner.run(example)
    assert runner.failures == 0
    assert runner.tries or isinstance(getattr(theory, name), type)
