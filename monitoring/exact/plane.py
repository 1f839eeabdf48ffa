"""Where a trial on two binomial counts stops, in one pass that serves every pair of rates."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from monitoring.arrays import Floats, Integers
from monitoring.bands import live_range
from monitoring.exact.counts import BINOMIAL
from monitoring.exact.partition import GO_ON
from monitoring.limits import EXACT_STATES, check_limit


@dataclass(frozen=True)
class StoppingPlane:
    """One look: P(stop here with label d) = pmf(counts) @ (weight * (labels == d)) @ pmf(control_counts).

    The weight is zero where the trial goes on.
    """

    look: int
    counts: Integers
    control_counts: Integers
    weight: Floats
    labels: NDArray[np.int8]


def stopping_planes(
    sizes: Integers,
    control_sizes: Integers,
    labels_at: Callable[[int, Integers, Integers], NDArray[np.int8]],
    rates: tuple[float, float],
    control_rates: tuple[float, float],
) -> Iterator[StoppingPlane]:
    """A plane for each look in turn, until nothing goes on; valid for all rates within the two ranges.

    `labels_at(look, counts, control_counts)` labels every pair of the consecutive counts that it is given.
    """
    arm, control = _Arm(sizes, rates), _Arm(control_sizes, control_rates)
    check_limit("possible pairs of counts at these rates", arm.widest * control.widest, EXACT_STATES)
    weight = np.ones((1, 1))
    for look in range(len(sizes)):
        counts, control_counts = arm.reachable(look), control.reachable(look)
        if not (len(counts) and len(control_counts)):
            return
        weight = arm.carry(control.carry(weight.T, look, control_counts).T, look, counts)
        labels = labels_at(look, counts, control_counts)
        stopped = weight * (labels != GO_ON)
        weight = weight - stopped
        yield StoppingPlane(look, counts, control_counts, stopped, labels)
        rows, columns = live_range(weight.max(axis=1)), live_range(weight.max(axis=0))
        weight, arm.counts, control.counts = weight[rows, columns], counts[rows], control_counts[columns]
        if not weight.size:
            return


class _Arm:
    """One axis of the plane, and the counts on it that still carry weight."""

    def __init__(self, sizes: Integers, rates: tuple[float, float]) -> None:
        self.sizes: list[int] = [0, *np.asarray(sizes).tolist()]
        self.first, self.last = BINOMIAL.window(sizes, *rates)
        self.widest = int((self.last - self.first).max()) + 1
        self.counts = np.zeros(1, dtype=np.int64)

    def reachable(self, look: int) -> Integers:
        last = min(self.counts[-1] + self.sizes[look + 1] - self.sizes[look], self.last[look])
        return np.arange(max(self.counts[0], self.first[look]), last + 1, dtype=np.int64)

    def carry(self, weight: Floats, look: int, counts: Integers) -> Floats:
        size, next_size = self.sizes[look : look + 2]
        return BINOMIAL.carry(weight, int(self.counts[0]), size, next_size, int(counts[0]), int(counts[-1]))
