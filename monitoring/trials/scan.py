"""Where a condition holds along a path on which its quantity is smooth, but need not be monotone.

With an unknown sd it is not: a mean far from the prior's also raises the variance, and can undo a verdict.
"""

from collections.abc import Callable

import numpy as np

from monitoring.arrays import Floats, Integers, floats
from monitoring.exact.partition import Partition
from monitoring.trials.conditions import Condition, alternating
from monitoring.trials.statistic import Statistic

# The statistic at positions along paths, each named by its row.
Paths = Callable[[Integers, Floats], Statistic]
_HALVINGS = 40
# In standard errors. No trial comes near the outermost.
_STEPS = np.append(np.sinh(np.arange(0.25, 4, 0.5)), [50, 150, 1e3, 1e4, 1e6])
_OFFSETS = np.append(-_STEPS, _STEPS)


def scan(condition: Condition, looks: Integers, paths: Paths, points: Floats, precision: float) -> Partition:
    """The positions at which `condition` holds (label 1), from a row of ascending `points` for each path.

    Points are added wherever the quantity may cross its threshold and come back between two of them.
    """
    first_label = np.zeros(len(looks), dtype=np.int64)
    active = np.flatnonzero(~np.isnan(condition.thresholds[looks]))
    if not len(active):
        return Partition(np.empty((len(looks), 0)), first_label[:, None])

    def measure(rows: Integers, at: Floats) -> Floats:
        rising, falling = (part + np.zeros(len(at)) for part in condition.parts(paths(rows, at)))
        return floats([condition.lead(rising + falling, looks[rows]), rising, falling])

    rows, at = active.repeat(points.shape[1]), points[active].ravel()
    values = measure(rows, at)
    first_label[active] = values[0, :: points.shape[1]] >= 0
    for _ in range(_HALVINGS):
        gaps = np.flatnonzero(_may_hide(rows, *values) & (np.diff(at) > precision))
        if not len(gaps):
            break
        middle = (at[gaps] + at[gaps + 1]) / 2
        values = np.insert(values, gaps + 1, measure(rows[gaps], middle), axis=1)
        rows, at = np.insert(rows, gaps + 1, rows[gaps]), np.insert(at, gaps + 1, middle)
    lead = values[0]
    flips = np.flatnonzero((np.diff(rows) == 0) & np.diff(lead >= 0))
    brackets = floats([at[flips], at[flips + 1], lead[flips], lead[flips + 1]])
    cuts = _roots(lambda open_, at: measure(rows[flips[open_]], at)[0], brackets, precision)
    return alternating(first_label, rows[flips], cuts)


def scan_estimates(
    condition: Condition, looks: Integers, frames: Statistic, errors: Floats, marks: Floats
) -> Partition:
    """Where `condition` holds along each frame's estimate, searched most closely near `marks`."""
    centre, errors = np.median(marks), errors[:, None]
    points = np.hstack([(mark - centre) / errors + _OFFSETS for mark in marks])

    def paths(rows: Integers, at: Floats) -> Statistic:
        return frames[rows].at(centre + errors[rows, 0] * np.sinh(at))

    found = scan(condition, looks, paths, np.sort(np.arcsinh(points)), 1e-9)
    return Partition(centre + errors * np.sinh(found.cuts), found.labels)


def _may_hide(rows: Integers, lead: Floats, rising: Floats, falling: Floats) -> np.typing.NDArray[np.bool_]:
    """The gaps in which both parts move far, and those beside a peak that comes close to the threshold."""
    same = (np.diff(rows) == 0) & ~np.diff(lead >= 0)
    distance = np.abs(lead)
    step = np.diff(distance)
    peak = same[:-1] & same[1:] & (step[:-1] < 0) & (step[1:] >= 0) & (distance[1:-1] < 2 * np.diff(step))
    both = (np.diff(rows) == 0) & (np.minimum(np.diff(rising), -np.diff(falling)) > 0.3)
    return np.asarray(both | np.append(peak, False) | np.append(False, peak))


def _roots(lead: Callable[[Integers, Floats], Floats], brackets: Floats, precision: float) -> Floats:
    """Regula falsi with the Anderson-Björck weights (1973). Bisection takes over where that is slow."""
    found, open_ = np.empty(brackets.shape[1]), np.arange(brackets.shape[1])
    old, new, old_lead, new_lead = brackets
    step = 0
    while len(open_):
        step += 1
        least = np.minimum(precision / 2 / np.maximum(np.abs(old - new), precision / 2), 0.5)
        share = np.clip(new_lead / (new_lead - old_lead), least, 1 - least)
        at = new + (0.5 if step > 6 and step % 2 else share) * (old - new)
        value = lead(open_, at)
        crossed = (value >= 0) != (new_lead >= 0)
        damping = np.where(np.abs(value) < np.abs(new_lead), 1 - value / (new_lead + (new_lead == 0)), 0.5)
        old, old_lead = np.where(crossed, new, old), np.where(crossed, new_lead, old_lead * damping)
        found[open_] = at + (old - at) * value / (value - old_lead)
        on = np.abs(old - at) > precision
        open_, old, new, old_lead, new_lead = open_[on], old[on], at[on], old_lead[on], value[on]
    return found
