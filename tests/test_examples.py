import doctest

import numpy as np
import pytest

import prviz as pv


@pytest.mark.parametrize("package", ["exercises", "pls", "sweeps"])
def test_the_examples_in_help_give_what_they_show(package):
    module, runner = getattr(pv, package), doctest.DocTestRunner()
    names = {"np": np, "pv": pv, "pls": pv.pls}
    for name in module.__all__:
        for example in doctest.DocTestFinder().find(getattr(module, name), name, globs=names):
            runner.run(example)
    assert runner.tries
    assert not runner.failures
