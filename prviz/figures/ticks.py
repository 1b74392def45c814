"""Where an axis has its ticks, and how they read."""

import itertools
import math

from prviz.figures.frame import Axis

_MOST_TICKS = 6
_FEW_DECADES = 1.6  # up to here, a log axis also has ticks at 2 and 5 times a power of ten
_PLAIN_DECADES = range(-2, 4)  # on an axis within these, 1000 reads better than 10³


def ticks(axis: Axis) -> dict[float, str]:
    """The label of each tick, by its position."""
    if axis.ticks:
        return {float(position): label for position, label in axis.ticks.items()}
    low, high = sorted((axis.low, axis.high))
    return _log_ticks(low, high) if axis.log else _linear_ticks(low, high)


def _linear_ticks(low: float, high: float) -> dict[float, str]:
    least = (high - low) / _MOST_TICKS or 1
    power = 10.0 ** math.floor(math.log10(least))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least)
    multiples = range(math.ceil(low / step), math.floor(high / step) + 1)
    return {multiple * step: _plain(multiple * step) for multiple in multiples}


def _log_ticks(low: float, high: float) -> dict[float, str]:
    """Every label is a whole number in itself, so that none can be taken for an exponent."""
    bottom, top = math.log10(low), math.log10(high)
    exponents = range(math.floor(bottom), math.ceil(top) + 1)
    factors: tuple[int, ...] = (1, 2, 5)
    if top - bottom > _FEW_DECADES:
        stride = math.ceil((top - bottom) / (_MOST_TICKS - 1))
        factors, exponents = (1,), range(exponents[0] // stride * stride, exponents.stop, stride)
    inside = {
        float(f"{factor}e{exponent}"): (factor, exponent)
        for exponent, factor in itertools.product(exponents, factors)
        if low <= float(f"{factor}e{exponent}") <= high
    }
    if len(inside) < 2:
        return _linear_ticks(low, high)
    if all(exponent in _PLAIN_DECADES for _, exponent in inside.values()):
        return {position: _plain(position) for position in inside}
    return {position: _power(*parts) for position, parts in inside.items()}


def _plain(number: float) -> str:
    return f"{number:,.10g}".replace("-", "−")


def _power(factor: int, exponent: int) -> str:
    if exponent in (0, 1):
        return str(factor * 10**exponent)
    power = f"10<sup>{exponent}</sup>".replace("-", "−")
    return power if factor == 1 else f"{factor}×{power}"
