"""Many Gaussian looks on one evenly spaced grid, where a step is one convolution.

The trapezoid rule is exact to rounding for a function as smooth as a normal curve, but not up to a bound.
There the function is interpolated by a sinc in a normal window, and a node's weight is the part
of its sinc that lies on the kept side. So the grid need not move with the bounds.
"""

import math
from collections.abc import Callable
from functools import cache

import numpy as np

from monitoring.arrays import Floats
from monitoring.exact.gaussian_step import REACH, ROOT_TWO_PI, bell, legendre

# The widest spacing, in standard deviations of the sharpest normal curve in an integrand.
SPACING = 0.38
# A bound alters the weights of this many nodes on each side: 7.5 standard deviations of the window.
MARGIN = 30
_WINDOW = 4.0
_EDGE = 2 * MARGIN + 1
_PARTS = 32
_LONGEST_TAIL = 256
# A density that falls by more than this in its log from node to node outgrows the window.
_STEEPEST = 0.4


@cache
def _shares() -> tuple[list[Floats], list[Floats]]:
    """The share of each node's sinc above a bound, and below it, for a bound at each part of a cell.

    Row i is the node i - MARGIN, and the columns are a quartic in the bound's offset from that part.
    """
    offsets = (legendre(4)[0] - 0.5) / _PARTS
    gaps = np.arange(-(MARGIN + 1) * _PARTS, (MARGIN + 1) * _PARTS)[:, None] / _PARTS + offsets
    cubics = (np.sinc(gaps) * bell(gaps / _WINDOW)) @ np.linalg.inv(np.vander(offsets, increasing=True)).T
    powers = np.arange(1, 5)
    quartics = cubics / powers
    before, after = -(quartics @ (-0.5 / _PARTS) ** powers), quartics @ (0.5 / _PARTS) ** powers
    beyond = np.cumsum((before + after)[::-1])[::-1] - before
    rows = np.arange(_PARTS)[:, None] + _PARTS * np.arange(_EDGE, 0, -1)
    above = np.zeros((_PARTS, _LONGEST_TAIL, 5))
    above[..., 0] = 1
    above[:, :_EDGE] = np.column_stack([beyond, -quartics])[rows]
    return list(above), list(np.eye(5)[0] - above[:, :_EDGE])


class Grid:
    """A run of looks, from one with trials between `low` and `high`, joined by steps of these `sds`.

    `reaching` gives the chance of reaching the first of them, given its estimate. From then on `weights` are
    the chances of reaching the present look, times the spacing, at the nodes from `first` on.
    """

    def __init__(
        self, low: float, high: float, spacing: float, sds: Floats, reaching: Callable[[Floats], Floats]
    ) -> None:
        half = math.ceil((high - low) / 2 / spacing) + MARGIN + 1
        self.middle, self.spacing = (low + high) / 2, spacing
        self.reach = math.ceil(REACH * sds.max() / spacing)
        # There is room for the bounds to move out by as much again.
        self.centre = 2 * half + self.reach
        self.points = self.middle + spacing * np.arange(-self.centre, self.centre + 1)
        self.first = self.centre - half
        self.weights = spacing * reaching(self.points[self.first : self.centre + half + 1])
        steps = spacing / sds[::-1, None]
        self.kernels = list(bell(np.arange(-self.reach, self.reach + 1) * steps) * (steps / ROOT_TWO_PI))
        self.zeros = np.zeros(2 * self.reach)
        self.above, self.below = _shares()
        self.logs: dict[tuple[int, float], Floats] = {}

    def advance(self, low: float, high: float, mirrored: bool) -> tuple[Floats, Floats] | None:
        """The nodes and weights of the trials between two estimates, which then step to the next look.

        None where the run is over, or the grid does not hold these limits. `mirrored` says that these and all
        earlier limits are symmetric about 0.
        """
        first, centre, reach = self.first, self.centre, self.reach
        top, bottom = (high - self.middle) / self.spacing, (self.middle - low) / self.spacing
        # No trial gets further out than one step from the last limits.
        if top > (farthest := first + len(self.weights) - centre - MARGIN - 1):
            top = farthest
        if bottom > (farthest := centre - first - MARGIN):
            bottom = farthest
        up, down = round(top * _PARTS), round(bottom * _PARTS)
        start, end = centre - down // _PARTS - MARGIN, centre + up // _PARTS + MARGIN + 1
        if not self.kernels or end - start < 2 * _EDGE or start < reach or end > 2 * centre - reach:
            return None
        weights = self.weights[start - first : end - first]
        edge = weights[-_EDGE:]
        edge *= self._kept(top, up)
        weights[_EDGE - 1 :: -1] = edge if mirrored else weights[_EDGE - 1 :: -1] * self._kept(bottom, down)
        if mirrored and centre - start >= reach:
            padded = np.concatenate((weights[centre - reach - start :], self.zeros))
            half = np.correlate(padded, self.kernels.pop())
            self.weights = np.concatenate((half[:0:-1], half))
        else:
            self.weights = np.correlate(weights, self.kernels.pop(), "full")
        self.first = start - reach
        return self.points[start:end], weights

    def _kept(self, position: float, part: int) -> Floats:
        offset = position - part / _PARTS
        square = offset * offset
        shares: Floats = self.below[part % _PARTS].dot(
            (1.0, offset, square, square * offset, square * square)
        )
        return shares

    def bound(self, chance: float, side: int, drift: float, time: float, start: float) -> float:
        """The estimate that is passed on that side with this chance; NaN if none is found near `start`."""
        if not 0 < side * (start - drift) * time * self.spacing < _STEEPEST:
            return math.nan
        if (logs := self.logs.get((side, drift))) is None:
            logs = self.logs[side, drift] = -0.5 * (self.points[::side] - drift) ** 2
        # The lower side is the upper side of the grid's mirror image.
        weights, first, count = self.weights, self.first, len(self.weights)
        if side < 0:
            weights, first = weights[::-1], len(logs) - first - count
        target = chance * ROOT_TWO_PI / math.sqrt(time)
        position = side * (start - self.middle) / self.spacing
        for _ in range(6):
            part = round(position * _PARTS)
            node = self.centre + part // _PARTS - MARGIN
            length = first + count - node
            if node < first or not _EDGE <= length <= _LONGEST_TAIL:
                break
            masses = np.exp(logs[node : node + length] * time)
            masses *= weights[node - first :]
            tail, slope, second, third, fourth = masses.dot(self.above[part % _PARTS][:length]).tolist()
            if not (tail > 0 > slope):
                break
            offset = (target - tail) / slope
            if abs(offset) > 1 / _PARTS:
                position = part / _PARTS + math.log(target / tail) * tail / slope
                continue
            # The quartic's root, by reverting its series to the same order.
            second, third, fourth = second / slope, third / slope, fourth / slope
            last = 5 * second * (third - second * second) - fourth
            offset += offset * offset * (offset * (2 * second * second - third + offset * last) - second)
            return float(self.middle + side * self.spacing * (part / _PARTS + offset))
        return math.nan
