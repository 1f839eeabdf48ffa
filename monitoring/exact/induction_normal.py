"""Backward induction for a normal estimate (Eales and Jennison 1992).

The score is a Brownian motion seen at `times`, which end at 1, and each value in the problem is a drift.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from monitoring.arrays import Floats, floats
from monitoring.exact.gaussian_step import REACH, ROOT_TWO_PI, bell, legendre
from monitoring.exact.induction import Problem

_SCAN = 48


@dataclass(frozen=True)
class Test:
    """Fail below `lower` and succeed from `upper`, both on z. `totals` are its size and its two errors.

    Unless it is `unbroken`, the test also stops somewhere between the two.
    """

    lower: Floats
    upper: Floats
    totals: Floats
    unbroken: bool


@dataclass(frozen=True)
class _Look:
    """A look's stops, and what each of its nodes adds to the totals, times the node's weight."""

    time: float
    size: float
    lower: float
    upper: float
    nodes: Floats
    onward: Floats


def _ratios(problem: Problem, scores: Floats, time: float) -> Floats:
    drifts, middle = problem.values[:, None], problem.middle
    return problem.ratios((drifts - middle) * (scores - time * (drifts + middle) / 2))


def _going_on(
    problem: Problem, later: _Look, scores: Floats, time: float, size: float
) -> tuple[Floats, Floats]:
    """The likelihood ratios at these scores, and what going on from each adds to the totals."""
    step, ratios = later.time - time, _ratios(problem, scores, time)
    sd = math.sqrt(step)
    kernel = bell((later.nodes[:, None] - scores - problem.middle * step) / sd)
    added = later.onward @ kernel / (sd * ROOT_TWO_PI)
    added[0] += (later.size - size) * ratios[0]
    added[1] += ratios[1] * special.ndtr((scores + problem.null * step - later.upper) / sd)
    added[2] += ratios[2] * special.ndtr((later.lower - scores - problem.alternative * step) / sd)
    return ratios, added


def _continuation(problem: Problem, prices: Floats, later: _Look, time: float, size: float) -> Floats:
    """The least and greatest scores at which going on is best, or failing gives way to succeeding."""
    every, tie, reach = floats([1, *prices]), _tie(problem, prices, time), REACH * math.sqrt(time)

    def saving(scores: Floats) -> Floats:
        ratios, added = _going_on(problem, later, scores, time, size)
        stop = np.minimum(prices[0] * ratios[1], prices[1] * ratios[2])
        return floats(np.log(np.maximum(stop, 1e-300) / np.maximum(every @ added, 1e-300)))

    # Beyond these, no trial arrives under either hypothesis.
    ends = min(problem.null * time, tie) - reach, max(problem.alternative * time, tie) + reach
    scores = np.append(np.linspace(ends[0], tie, _SCAN // 2)[:-1], np.linspace(tie, ends[1], _SCAN // 2))
    savings = saving(scores)
    if not (on := np.flatnonzero(savings > 0)).size:
        return floats([tie, tie])
    inner, outer = on[[0, -1]], np.clip(on[[0, -1]] + (-1, 1), 0, len(scores) - 1)
    # The Pegasus method, for both ends at once.
    old, new, old_saving, new_saving = scores[inner], scores[outer], savings[inner], savings[outer]
    for _ in range(60):
        gap = new_saving - old_saving
        move = np.divide(new_saving * (new - old), gap, out=np.zeros(2), where=gap != 0)
        if np.abs(move).max() < 1e-11:
            break
        found = saving(new - move)
        crossed = found * new_saving < 0
        shrink = np.divide(new_saving, new_saving + found, out=np.ones(2), where=~crossed & (new_saving != 0))
        old, old_saving = np.where(crossed, new, old), np.where(crossed, new_saving, old_saving * shrink)
        new, new_saving = new - move, found
    return floats([min(new[0], tie), max(new[1], tie)])


def _tie(problem: Problem, prices: Floats, time: float) -> float:
    """The score at which failing and succeeding cost the same."""
    return math.log(prices[0] / prices[1]) / (problem.alternative - problem.null) + problem.middle * time


def best_test(problem: Problem, times: Floats, prices: Floats) -> Test:
    """The test with the least size + prices · errors."""
    last, steps = _tie(problem, prices, 1.0), np.diff(times, prepend=0)
    looks = [_Look(1.0, problem.sizes[-1], last, last, np.empty(0), np.empty((3, 0)))]
    every, unbroken = floats([1, *prices]), True
    for look in range(len(times) - 2, -1, -1):
        time, size = times[look], problem.sizes[look]
        lower, upper = _continuation(problem, prices, looks[-1], time, size)
        # Nodes resolve the narrower of the steps into this look and out of it.
        nodes, weights = legendre(
            8 * math.ceil(1.5 + 0.27 * (upper - lower) / steps[look : look + 2].min() ** 0.5)
        )
        nodes = lower + (upper - lower) * nodes
        ratios, added = _going_on(problem, looks[-1], nodes, time, size)
        succeeds = nodes >= _tie(problem, prices, time)
        stopped = ratios * np.array([0 * succeeds, succeeds, ~succeeds])
        stops = (every @ stopped < every @ added * (1 - 1e-9)) & (upper > lower)
        unbroken &= not stops.any()
        onward = np.where(stops, stopped, added) * weights * (upper - lower)
        looks.append(_Look(time, size, lower, upper, nodes, onward))
    lower, upper = floats([(look.lower, look.upper) for look in reversed(looks)]).T / np.sqrt(times)
    return Test(lower, upper, _going_on(problem, looks[-1], np.zeros(1), 0.0, 0.0)[1][:, 0], unbroken)
