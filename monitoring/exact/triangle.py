"""Pascal's rule over every count at every size: one addition a size, for a trial that looks often.

All sizes lie end to end in one array. Only positive numbers are added, so nothing cancels.
"""

import numpy as np

from monitoring.arrays import Floats, Integers, floats
from monitoring.exact.partition import GO_ON, Partition, spread

# Up to this size, a number of paths fits in a float.
LARGEST = 1000
# With fewer looks, or fewer for their size, it is quicker to go from one look to the next.
_FEWEST_LOOKS = 24
_WIDEST_GAP = 6


def suits(sizes: Floats) -> bool:
    """Whether these looks are many and close enough to visit every size."""
    if len(sizes) < _FEWEST_LOOKS or sizes[-1] > min(LARGEST, _WIDEST_GAP * len(sizes)):
        return False
    return bool(sizes[0] > 0 and (sizes[1:] > sizes[:-1]).all())


def row_start(sizes: Integers) -> Integers:
    """The place of count 0 at each size. One spare cell lies before each row."""
    return sizes * (sizes + 3) // 2 + 1


def stopping_weights(sizes: Floats, partition: Partition) -> tuple[Integers, Integers, Floats, Integers]:
    """Each stopping state's look, count, weight and label. A weight is the share of paths that get there."""
    at = sizes.astype(np.int64)
    every = np.arange(at[-1] + 1)
    edges = np.minimum(np.maximum(partition.edges, 0), sizes[:, None] + 1).astype(np.int64)
    going = (partition.labels == GO_ON) & (edges[:, :-1] < edges[:, 1:])
    # The runs of counts that go on at each size, from `lows` up to `highs`.
    lows, highs = (
        np.full((len(every), going.shape[1]), len(every)),
        np.zeros((len(every), going.shape[1]), int),
    )
    lows[:, 0], highs[:, 0] = 0, every + 1
    lows[at], highs[at] = np.where(going, edges[:, :-1], len(every)), edges[:, 1:] * going
    # Neither successes nor failures ever fall.
    least = np.maximum.accumulate(lows.min(axis=1))[:, None]
    beyond = (np.minimum.accumulate(highs.max(axis=1) - every) + every)[:, None]
    paths = _paths(np.maximum(lows, least), np.minimum(highs, beyond))

    firsts, ends = np.maximum(edges[:, :-1], least[at - 1]), np.minimum(edges[:, 1:], beyond[at - 1] + 1)
    piece, count = spread(
        firsts.ravel(), (np.maximum(ends - firsts, 0) * (partition.labels != GO_ON)).ravel()
    )
    look = piece // going.shape[1]
    before = row_start(at - 1)[look] + count
    arrived = paths[before - 1] + paths[before]
    piece, look, count, arrived = (values[arrived > 0] for values in (piece, look, count, arrived))
    return look, count, arrived / _choices(at[look], count, len(every)), partition.labels.ravel()[piece]


def _paths(lows: Integers, highs: Integers) -> Floats:
    """The number of paths to each state that stay within each size's runs."""
    starts = row_start(np.arange(len(lows) + 1))
    paths, add = np.zeros(starts[-1]), np.add
    paths[starts[0]] = 1
    before, run = np.nonzero(lows[1:] < highs[1:])
    low, high = lows[before + 1, run], highs[before + 1, run]
    places = (end + starts[row] for row in (before, before + 1) for end in (low, high))
    for first, end, new_first, new_end in zip(*(place.tolist() for place in places), strict=True):
        add(paths[first - 1 : end - 1], paths[first:end], paths[new_first:new_end])
    return paths


def _choices(sizes: Integers, counts: Integers, length: int) -> Floats:
    """Binomial coefficients, from factorials that are scaled to stay in range: logs would lose digits."""
    factorials = np.append(1, np.cumprod(np.arange(1, length) * (np.e / length)))
    return floats(factorials[sizes] / factorials[counts] / factorials[sizes - counts])


def earlier_means(last: Floats, sequences: Floats) -> Floats:
    """At every state, the expected value of `last`, which has one for each count at the last size.

    `sequences` is the chance of one sequence of outcomes with each of those counts, up to a constant.
    A state's chance is the sum of its two successors'. Spare cells hold NaN.
    """
    places = row_start(np.arange(len(last) + 1))
    starts = places.tolist()
    # Two real sums in one addition.
    sums, add = np.empty(starts[-1] - 1, dtype=np.complex128), np.add
    sums[starts[-2] :] = (last + 1j) * sequences
    sums[places[:-1] - 1] = complex(np.nan, 1)
    for first, later, end in zip(starts[-3::-1], starts[-2:0:-1], starts[:1:-1], strict=True):
        add(sums[later : end - 2], sums[later + 1 : end - 1], sums[first : later - 1])
    return floats(sums.real / sums.imag)
