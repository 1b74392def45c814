import numpy as np
import pytest

from prviz.base.arguments import one_of, positive_number, whole_number
from prviz.base.memory import TooLargeError, require_memory
from prviz.base.randomness import stream
from prviz.base.spreadsheet import csv_text


@pytest.mark.parametrize("value", [4, 4.0, np.int8(4), np.array([[4.0]])])
def test_whole_numbers_come_in_many_forms(value):
    assert whole_number("n", value) == 4


@pytest.mark.parametrize("value", [0, 2.5, "4", None, True, np.nan, np.inf, 10**400])
def test_errors_name_the_parameter(value):
    with pytest.raises(ValueError, match="n must be a whole number of at least 1"):
        whole_number("n", value)


def test_other_checks():
    with pytest.raises(ValueError, match="Did you mean 'gaussian'"):
        one_of("design", "Gausian", ["gaussian", "rademacher"])
    with pytest.raises(ValueError, match="step_size must be a positive"):
        positive_number("step_size", -1)


def test_the_memory_budget_follows_its_setting(monkeypatch):
    monkeypatch.setenv("PRVIZ_MEMORY_GB", "0.1")
    require_memory(9e7, "This", "")
    with pytest.raises(TooLargeError, match=r"This would need 0\.20 GB.*0\.10 GB\. Try less\."):
        require_memory(2e8, "This", "Try less.")


def test_streams_repeat_and_differ_by_purpose():
    assert (
        stream(0, "start").random() == stream(0, "start").random() != stream(0, "signal").random()
    )


def test_text_cannot_become_a_formula():
    assert csv_text([["=1+1", " @x", -1.5, "a,b"]]) == "'=1+1,' @x,-1.5,\"a,b\"\r\n"
