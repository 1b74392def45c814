"""Checks of arguments. Each error names the parameter and what it accepts."""

import difflib
import math
import reprlib
import sys
from collections.abc import Collection
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from prviz.base.memory import require_memory

Array = NDArray[Any]


def whole_number(name: str, value: object, least: int = 1, most: float = math.inf) -> int:
    """Return `value` as an int. Floats such as 1e4 pass; 2.5 does not."""
    number = _as_float(value)
    if not (number.is_integer() and least <= number <= most):
        bounds = f"of at least {least:,}" if most == math.inf else f"from {least:,} to {most:,}"
        raise ValueError(f"{name} must be a whole number {bounds}, not {_shown(value)}.")
    return int(value) if isinstance(value, int | np.integer) else int(number)


def real_number(
    name: str, value: object, least: float = -math.inf, most: float = math.inf
) -> float:
    """Return `value` as a finite float between the inclusive bounds."""
    number = _as_float(value)
    if not (math.isfinite(number) and least <= number <= most):
        bounds = ""
        if most < math.inf:
            bounds = f" from {least:g} to {most:g}"
        elif least > -math.inf:
            bounds = f" of at least {least:g}"
        raise ValueError(f"{name} must be a finite number{bounds}, not {_shown(value)}.")
    return number


def positive_number(name: str, value: object, below: float = math.inf) -> float:
    """Return `value` as a float strictly between 0 and `below`."""
    number = _as_float(value)
    if not 0 < number < below:
        kind = "a positive finite number" if below == math.inf else f"above 0 and below {below:g}"
        raise ValueError(f"{name} must be {kind}, not {_shown(value)}.")
    return number


def one_of(name: str, value: object, options: Collection[str]) -> str:
    """Return `value` if it is among `options`; otherwise list them and suggest the nearest."""
    if isinstance(value, str) and value in options:
        return value
    nearest = difflib.get_close_matches(str(value)[:80].lower(), list(options), n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    listed = ", ".join(map(repr, options))
    raise ValueError(f"{name} must be one of {listed}, not {_shown(value)}.{hint}")


def as_numbers(name: str, values: Any) -> Array:
    """Return `values` in float64 or complex128. Masked entries and pandas' NA become NaN."""
    if isinstance(values, np.ndarray) and values.dtype not in (float, complex):
        size = values.size * (16 if values.dtype.kind == "c" else 8)
        require_memory(size, f"{name} in double precision", "Use a part of it.")
    try:
        return _in_double_precision(values)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be an array of numbers: {error}.") from None


def as_vector(name: str, values: ArrayLike, remedy: str = "") -> Array:
    """Return a finite, flat copy of a row, a column or a list."""
    vector = as_numbers(name, values)
    if vector.size == 0 or vector.size != max(vector.shape, default=1):
        raise ValueError(
            f"{name} must be a vector, but has shape {vector.shape}. "
            f"If it is one picture, flatten it with {name}.ravel()."
        )
    vector = vector.flatten()
    require_finite(name, vector, remedy)
    return vector


def require_finite(name: str, values: Array, remedy: str = "") -> None:
    """Name the first entry that is NaN or infinite."""
    bad = ~np.isfinite(values)
    if bad.any():
        index = np.unravel_index(bad.argmax(), bad.shape)
        others = f" ({bad.sum():,} entries are not finite)" if bad.sum() > 1 else ""
        where = ", ".join(map(str, index))
        raise ValueError(f"{name}[{where}] is {values[index]}{others}. {remedy}".strip())


def _in_double_precision(values: Any) -> Array:
    ma = sys.modules.get("numpy.ma")  # absent, nothing is masked; importing it is slow
    if ma and isinstance(values, list | tuple) and any(map(ma.isMA, values)):
        values = ma.array(values)  # NumPy's other conversions drop the masks of the rows
    pandas = sys.modules.get("pandas")
    is_table = pandas and isinstance(values, pandas.DataFrame)
    if is_table and all(dtype.kind in "iuf" for dtype in values.dtypes):
        values = values.astype(float)  # or nullable columns would become Python objects
    array = np.asanyarray(values)
    if array.dtype.kind in "mM":
        raise TypeError("it holds dates or times")
    dtype = complex if array.dtype.kind == "c" else float
    if ma and ma.isMA(array):
        return ma.filled(array.astype(dtype), np.nan)
    if pandas and array.dtype == object:  # its NA cannot be made a float
        array = np.where(pandas.isna(array), np.nan, array)
    return np.asarray(array, dtype=dtype)


def _as_float(value: object) -> float:
    """NaN for anything but one real number."""
    if isinstance(value, np.ndarray) and value.size == 1:  # loadmat wraps scalars
        value = value.item()
    if isinstance(value, bool) or not isinstance(value, Real):
        return math.nan
    try:
        return float(value)
    except OverflowError:  # an int can be larger than any float
        return math.nan


def _shown(value: object) -> str:
    return reprlib.repr(value.item() if isinstance(value, np.generic) else value)
