"""Quantiles found from the distribution function alone."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from monitoring.arrays import Floats, floats


def invert(cdf: Callable[[Floats], Floats], p: ArrayLike, low: Floats, high: Floats) -> Floats:
    """Return the quantile that lies between `low` and `high`, to the last digit.

    It bisects the floats in their order as integers, so a quantile of 1e-200 costs no more than 0.3.
    """
    low, high = np.broadcast_arrays(floats(low), floats(high))
    for _ in range(64):
        middle = halfway(low, high)
        if (middle.view(np.int64) == low.view(np.int64)).all():
            break
        short = cdf(middle) < floats(p)
        low, high = np.where(short, middle, low), np.where(short, high, middle)
    return np.array(high)


def halfway(low: Floats, high: Floats) -> Floats:
    """Return the float that has as many floats between it and `low` as between it and `high`."""
    first, last = _rank(floats(low).view(np.int64)), _rank(floats(high).view(np.int64))
    return _rank((first >> 1) + (last >> 1) + (first & last & 1)).view(np.float64)


def _rank(bits: ArrayLike) -> np.typing.NDArray[np.int64]:
    """Map a float's bits to an integer that rises with it. The map is its own inverse."""
    bits = np.asarray(bits, dtype=np.int64)
    return np.asarray(bits ^ ((bits >> 63) & np.iinfo(np.int64).max))
