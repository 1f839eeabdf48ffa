"""The chance that the interval at stopping holds a truth that was drawn from a design prior."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np
from scipy import special

from monitoring.arrays import Floats, Integers, floats
from monitoring.inference.distributions import Distribution
from monitoring.search.assurance_stops import PriorStops
from monitoring.trials.endpoints.base import Endpoint
from monitoring.trials.statistic import Statistic

# Two arms' states are worked in tiles of at most this many counts a side.
_TILE = 110
# The chance that the least likely states of a tile, which are left out, may hold between them.
_LEFT_OUT = 1e-7
# One table over a tile costs about as much as this many states taken singly.
_TABLE_COST = 20


def covered(endpoint: Endpoint, world: Endpoint, block: PriorStops, tails: Floats) -> float:
    """The chance of stopping in one of these states with the truth between the posterior's `tails`."""
    if endpoint.space != "plane":
        low, high = endpoint.posterior(block.statistic).quantile(tails[:, None])
        return float(block.mass @ (block.truth.cdf(high) - block.truth.cdf(low)))
    total = 0.0
    for statistic, mass in _tiles(block):
        ends = endpoint.posterior(statistic).quantile(tails[:, None, None])
        rows, columns = np.nonzero(mass)
        ends = ends[:, rows, columns]
        below = _interpolated_cdf(world, world.posterior(statistic), ends, rows, columns)
        side, left = np.nonzero(np.isnan(below))
        singly = replace(
            statistic,
            value=statistic.value[rows[left], 0],
            control_value=statistic.control_value[0, columns[left]],
        )
        below[side, left] = world.posterior(singly).cdf(ends[side, left])
        total += mass[rows, columns] @ (below[1] - below[0])
    return total


def _tiles(block: PriorStops) -> Iterator[tuple[Statistic, Floats]]:
    """The rectangles of a lattice that hold its likely states, with the chances of those."""
    whole = block.statistic
    bands = (np.array_split(np.arange(length), -(-length // _TILE)) for length in block.mass.shape)
    for rows, columns in product(*bands):
        mass = block.mass[np.ix_(rows, columns)]
        likely = mass > _LEFT_OUT / mass.size
        if likely.any():
            down, across = likely.any(axis=1), likely.any(axis=0)
            counts, control_counts = whole.value[rows[down]], whole.control_value[:, columns[across]]
            yield replace(whole, value=counts, control_value=control_counts), (mass * likely)[down][:, across]


def _interpolated_cdf(
    world: Endpoint, lattice: Distribution, ends: Floats, rows: Integers, columns: Integers
) -> Floats:
    """Each state's distribution function at its own two `ends`, from tables of the whole lattice.

    The probit is nearly straight, so six tables around a point give it. NaN where four disagree with six.
    """
    scaled = np.clip(world.on_error_scale(ends), -700, 700)
    step = max(float(np.median(scaled[1] - scaled[0])) / 7, 1e-12)
    first, last = np.quantile(scaled, [0.005, 0.995]) + floats([-3, 4]) * step
    if (last - first) / step * _TABLE_COST > ends.size:
        return np.full(ends.shape, np.nan)
    grid = np.arange(first, last, step)
    points = np.exp(np.clip(grid, -700, 700)) if world.scale.logarithmic else grid
    probits = special.ndtri([lattice.cdf(point)[rows, columns].clip(1e-11, 1 - 1e-11) for point in points])
    position = (scaled - first) / step
    nearest = np.floor(position).astype(np.int64).clip(2, len(grid) - 4)
    offset, states = position - nearest, np.arange(len(rows))

    def through(stencil: range) -> Floats:
        terms = (
            probits[nearest + i, states] * np.prod([(offset - j) / (i - j) for j in stencil if j != i], 0)
            for i in stencil
        )
        return floats(special.ndtr(sum(terms)))

    fine, coarse = through(range(-2, 4)), through(range(-1, 3))
    gentle = probits[nearest + 1, states] - probits[nearest, states] < 2
    return np.where(gentle & (np.abs(fine - coarse) < 2e-5) & (np.abs(offset - 0.5) <= 0.5), fine, np.nan)
