import subprocess
import sys

import numpy as np
import pandas as pd
import psutil
import pytest

from prviz.base import memory
from prviz.base.arguments import as_numbers, one_of, positive_number, whole_number
from prviz.base.memory import TooLargeError, require_memory
from prviz.base.randomness import stream
from prviz.base.spreadsheet import csv_text


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("value", [4, 4.0, np.int8(4), np.float32(4), np.array([[4.0]])])
def test_whole_numbers_come_in_many_forms(value):
    assert whole_number("n", value) == 4


@pytest.mark.parametrize("value", [0, 2.5, "4", None, True, np.nan, np.inf, 10**400])
def test_errors_name_the_parameter(value):
    with pytest.raises(ValueError, match="n must be a whole number of at least 1"):
        whole_number("n", value)


TABLE = pd.DataFrame({"a": pd.array([1], "Int64"), "b": pd.array([None], "boolean")})


@pytest.mark.parametrize(
    "values",
    [TABLE, TABLE.iloc[0], TABLE.to_numpy(), [1, pd.NA], [np.ma.array([1, 2], mask=[0, 1])]],
    ids=["table", "row", "objects", "list", "masked rows"],
)
def test_a_missing_entry_becomes_nan_in_any_container(values):
    numbers = as_numbers("x", values)
    assert numbers.dtype == float
    np.testing.assert_array_equal(numbers.ravel(), [1, np.nan])


def test_a_table_of_nullable_numbers_keeps_its_gaps():
    table = pd.DataFrame({"a": pd.array([1, None], "Int64"), "b": pd.array([None, 2], "Float64")})
    np.testing.assert_array_equal(as_numbers("x", table), [[1, np.nan], [np.nan, 2]])


@pytest.mark.parametrize("values", [["a"], [[1], [1, 2]], pd.Series(pd.to_datetime(["2020"]))])
def test_what_is_not_numbers_is_named(values):
    with pytest.raises(ValueError, match="x must be an array of numbers"):
        as_numbers("x", values)


def test_a_near_miss_and_a_negative_step_are_named():
    with pytest.raises(ValueError, match="Did you mean 'gaussian'"):
        one_of("design", "Gausian", ["gaussian", "rademacher"])
    with pytest.raises(ValueError, match="step_size must be a positive"):
        positive_number("step_size", -1)


def test_the_memory_budget_follows_its_setting(monkeypatch):
    monkeypatch.setenv("PRVIZ_MEMORY_GB", "0.1")
    require_memory(9e7, "This", "")
    with pytest.raises(TooLargeError, match=r"This would need 0\.20 GB.*0\.10 GB\. Try less\."):
        require_memory(2e8, "This", "Try less.")


@pytest.mark.parametrize("setting", ["2GB", "nan", "-1"])
def test_a_bad_memory_setting_is_named_and_an_empty_one_is_none(setting, monkeypatch):
    monkeypatch.setenv("PRVIZ_MEMORY_GB", setting)
    with pytest.raises(ValueError, match="PRVIZ_MEMORY_GB must be a number"):
        require_memory(4e7, "This", "")
    monkeypatch.setenv("PRVIZ_MEMORY_GB", "")
    require_memory(4e7, "This", "")


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_AS"), reason="This system has no ulimit -v.")
def test_a_cap_on_the_process_refuses_what_would_fail_and_admits_the_rest():
    script = """
import psutil, prviz as pv
process = psutil.Process()
pv.solve(pv.Problem.synthetic(300), max_steps=2)  # lets BLAS take its buffers first
process.rlimit(psutil.RLIMIT_AS, [process.memory_info().vms + 500_000_000] * 2)
print(pv.solve(pv.Problem.synthetic(1500), max_steps=2).steps)
pv.Problem.synthetic(3000)
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, check=False)
    assert ended.stdout.split() == [b"2"]
    assert b"TooLargeError" in ended.stderr


@pytest.mark.parametrize(
    ("line", "root", "cap", "used", "none"),
    [
        ("0::/jobs/7", "", "memory.max", "anon", "max"),
        ("4:memory:/jobs/7", "memory", "memory.limit_in_bytes", "total_rss", 2**63 - 4096),
    ],
)
def test_a_containers_cap_binds_at_any_level(line, root, cap, used, none, tmp_path, monkeypatch):
    (tmp_path / "own").write_text(f"1:cpu:/\n{line}\n")
    for level, limit in (("jobs", 600_000_000), ("jobs/7", none)):
        (folder := tmp_path / root / level).mkdir(parents=True)
        (folder / cap).write_text(f"{limit}\n")
        (folder / "memory.stat").write_text(f"file 450000000\n{used} 100000000\n")
    monkeypatch.setattr(memory, "_OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path)
    require_memory(3.9e8, "This", "")
    with pytest.raises(TooLargeError, match=r"the budget is 0\.40 GB"):
        require_memory(4.1e8, "This", "")


def test_streams_repeat_and_differ_by_purpose():
    assert (
        stream(0, "start").random() == stream(0, "start").random() != stream(0, "signal").random()
    )


def test_text_cannot_become_a_formula():
    assert csv_text([["=1+1", " @x", -1.5, "a,b"]]) == "'=1+1,' @x,-1.5,\"a,b\"\r\n"
