"""A chart's tables as plain columns, and lines cut down to the points that show.

Making a data frame and sending it to the browser takes a millisecond, and a chart may have nine.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from monitoring.arrays import Booleans, Columns, Floats, Integers

Table = pd.DataFrame | Columns
# About half a pixel, as a share of a chart's height.
_UNSEEN = 0.0015
# A wider turn stays however many points that takes, or a path would cut through a stop region.
_PLAIN = 0.03
# Where points must be spared, a tooth narrower than this share of the width counts for less than a bend.
_NARROW = 0.02


def take(table: Columns, rows: Booleans | Integers, names: Iterable[str] = ()) -> Columns:
    """These rows of the named columns, or of all."""
    return {name: table[name][rows] for name in names or table}


def line_ends(line: NDArray[Any]) -> Booleans:
    """The last point of each line. `line` labels the points, and a line's points are together."""
    return np.append(line[1:] != line[:-1], True)[: len(line)]


def places(line: NDArray[Any]) -> tuple[Integers, Integers]:
    """How many points of its line come before each point, and how many after."""
    last = np.flatnonzero(line_ends(line))
    lengths = np.diff(last, prepend=-1)
    after = last.repeat(lengths) - np.arange(len(line))
    return lengths.repeat(lengths) - 1 - after, after


def telling(line: NDArray[Any], x: Floats, *heights: Floats, most: int | None = None) -> Booleans:
    """The points that give lines their shape: each line's ends, and others, about `most`.

    `heights` are shares of the chart's height. Each line is halved again and again, and a point is left out
    if it and all that it stands for lie within half a pixel of the chord, or within a few to meet `most`.
    """
    (before, after), own = places(line), np.arange(len(line))
    reach = before & -before
    left, right = own - reach, own + np.minimum(reach, after)
    width = x[right] - x[left]
    share = np.divide(x - x[left], width, out=np.zeros(len(x)), where=width > 0)
    gap = np.max([np.abs(y - y[left] - share * (y[right] - y[left])) for y in heights], axis=0)
    if most and len(x) > most:
        gap *= np.minimum(width / (_NARROW * np.ptp(x) or 1), 1)
    ends = (before == 0) | (after == 0)
    for level in range(int(reach.max(initial=0)).bit_length()):
        points = np.flatnonzero((reach == 1 << level) & ~ends)
        for parents in (left[points], right[points]):
            gap[parents] = np.maximum(gap[parents], gap[points])
    gap[ends] = 0
    least = np.partition(gap, -most - 1)[-most - 1] if most and len(gap) > most else 0
    kept: Booleans = ends | (gap > np.clip(least, _UNSEEN, _PLAIN))
    return kept


def simplified(table: Columns, line: str, x: str, y: str) -> Columns:
    """Lines on linear axes, less the points that make no difference to them."""
    finite = table[y][np.isfinite(table[y])]
    spread = np.ptp(finite) if len(finite) else 0
    if not spread or len(finite) < len(table[y]):
        return table
    return take(table, telling(table[line], table[x], table[y] / spread))
