"""One binary arm's posterior probability at every state, of which any threshold's region is a cut.

A posterior probability is the predictive mean of its value at a later size. So it is integrated at one size
alone, and every earlier state follows by addition.
"""

from functools import lru_cache

import numpy as np
from scipy import special

from monitoring.arrays import Floats, Integers, floats
from monitoring.exact import triangle
from monitoring.exact.partition import Partition
from monitoring.trials.conditions import TIE, Condition, alternating
from monitoring.trials.endpoints.binary import Binary
from monitoring.trials.rules.posterior import RegionProbability
from monitoring.trials.statistic import Statistic

# Tables end at a multiple of this size, so that a search over sizes shares them.
_ROUND_SIZE = 50
# Sequences' log chances are moved to start here, which leaves a float room for small probabilities.
_LEAST_LOG = -650
_MOST_LOG = 700
# Up to this sum of a posterior's shapes, a table and a fresh integral differ by well under `_DOUBT`.
_MOST_SHAPE = 1e6
_DOUBT = 1e-8


def cut_from_table(condition: Condition, looks: Integers, sizes: Floats) -> Partition | None:
    """Where `condition` holds (label 1) at looks of these sizes; None where no table suits."""
    chance, thresholds = condition.parts, condition.thresholds[looks] + TIE
    if not isinstance(chance, RegionProbability) or not isinstance(chance.endpoint, Binary):
        return None
    rows = np.flatnonzero(~np.isnan(thresholds))
    if chance.standard is not None or not triangle.suits(sizes[rows]):
        return None
    at = sizes[rows].astype(np.int64)
    table = _table(chance, -(-int(at[-1]) // _ROUND_SIZE) * _ROUND_SIZE)
    if table is None:
        return None
    starts = triangle.row_start(np.arange(at[-1] + 2))
    by_size, row_of = np.full(at[-1] + 1, np.nan), np.full(at[-1] + 1, -1)
    by_size[at], row_of[at] = thresholds[rows], rows
    table, constant = table[: starts[-1] - 1], not np.ptp(by_size[at])
    met = table >= (by_size[-1] if constant else by_size.repeat(np.diff(starts)))
    changes = np.flatnonzero(met[1:] != met[:-1]) + 1
    size = np.searchsorted(starts, changes, "right") - 1
    count = changes - starts[size]
    inside = (row_of[size] >= 0) & (count > 0) & (count <= size)
    changes, size, count = changes[inside], size[inside], count[inside]
    # A verdict on real data integrates afresh, and must not differ from the regions by a rounding.
    cells = np.concatenate([changes - 1, changes, starts[at], starts[at] + at])
    of_size = np.concatenate([size, size, at, at])
    if (close := np.abs(table[cells] - by_size[of_size]) < _DOUBT).any():
        cells, of_size = cells[close], of_size[close]
        afresh = condition.quantity(Statistic(floats(of_size), floats(cells - starts[of_size])))
        if (condition.met(afresh, looks[row_of[of_size]]) != met[cells]).any():
            return None
    first_label = np.zeros(len(looks), dtype=np.int64)
    first_label[rows] = met[starts[at]]
    return alternating(first_label, row_of[size], floats(count))


@lru_cache(maxsize=8)
def _table(chance: RegionProbability, size: int) -> Floats | None:
    """At most 4 MB. None for a prior so strong that a float cannot hold its chances."""
    endpoint, counts = chance.endpoint, np.arange(size + 1.0)
    assert isinstance(endpoint, Binary)
    before = endpoint.posterior(Statistic(floats(size - 1), counts[:-1]))
    a, b = floats(before.parts.a), floats(before.parts.b)
    # Two sequences that differ in their last outcome alone are in the ratio of its predictive odds.
    with np.errstate(all="ignore"):
        logs = np.append(0, np.cumsum(np.log(before.average(a / (a + b)) / before.average(b / (a + b)))))
        logs += _LEAST_LOG - logs.min()
    # The largest sum is over all sequences.
    most = (logs - special.betaln(counts + 1, counts[::-1] + 1)).max()
    if not most < _MOST_LOG or (a + b).max() > _MOST_SHAPE:
        return None
    last = floats(np.add(*chance(Statistic(floats(size), counts))))
    return triangle.earlier_means(last, np.exp(logs))
