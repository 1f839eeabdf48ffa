"""The states in which trials stop, with their chances: the table behind every result."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from monitoring import limits
from monitoring.arrays import Booleans, Floats, Integers, floats
from monitoring.exact.counts import BINOMIAL
from monitoring.exact.gaussian import carry
from monitoring.exact.partition import GO_ON, Partition
from monitoring.exact.plane import StoppingPlane, stopping_planes
from monitoring.inference.distributions import Normal
from monitoring.trials.endpoints.counted import Counted
from monitoring.trials.endpoints.estimated import Estimated
from monitoring.trials.endpoints.two_arm_binary import TwoArmBinary
from monitoring.trials.regions import Regions, lattice
from monitoring.trials.statistic import Statistic

_CELLS = 2**21


@dataclass(frozen=True)
class Tally:
    """For the truths at `rows`, the chance (a column each) of stopping at a look with a label."""

    rows: Integers
    look: Integers
    label: Integers
    chance: Floats


@dataclass(frozen=True)
class LineStops:
    """A flat batch of states. `mass` has a row for each of the truths at `rows`."""

    rows: Integers
    look: Integers
    label: Integers
    statistic: Statistic
    mass: Floats

    def tally(self) -> Tally:
        changes = (self.look[1:] != self.look[:-1]) | (self.label[1:] != self.label[:-1])
        starts = np.flatnonzero(np.append(True, changes))
        return Tally(
            self.rows, self.look[starts], self.label[starts], np.add.reduceat(self.mass, starts, axis=1)
        )

    def total(self, summand: Floats | Booleans, truths: slice = slice(None)) -> Floats:
        """The sum over the states of `summand` times their chance, for each of these truths."""
        return floats(self.mass[truths] @ floats(summand))


@dataclass(frozen=True)
class PlaneStops:
    """One look of two binary arms: a state's chance is its weight times the chance of each count."""

    rows: Integers
    look: int
    label: NDArray[np.int8]
    statistic: Statistic
    weight: Floats
    chances: Floats
    control_chances: Floats

    def tally(self) -> Tally:
        labels = np.flatnonzero([label in self.label for label in range(int(self.label.max()) + 1)])
        chance = floats([self.total(self.label == label) for label in labels]).reshape(-1, len(self.rows))
        return Tally(self.rows, np.full(len(labels), self.look), labels, chance.T)

    def total(self, summand: Floats | Booleans, truths: slice = slice(None)) -> Floats:
        return floats(np.vecdot(self.chances[truths] @ (self.weight * summand), self.control_chances[truths]))


Stops = LineStops | PlaneStops


def exact_stops(
    regions: Regions, truths: Floats, controls: Floats, partition: Partition | None = None
) -> Iterator[Stops]:
    """Every stopping state, in blocks of bounded size. `partition` may cut the regions more finely."""
    endpoint = regions.endpoint
    if isinstance(endpoint, TwoArmBinary):
        return _plane_stops(regions, endpoint.treatment_rate(truths, controls), controls)
    if isinstance(endpoint, Counted):
        return _count_stops(regions, endpoint, endpoint.working(truths))
    assert isinstance(endpoint, Estimated)
    information = endpoint.information(regions.frames)
    return _estimate_stops(regions, partition or regions.partition, information, endpoint.working(truths))


def _neighbours(*positions: Floats) -> list[Integers]:
    """The truths in groups that lie within 1 of each other in every position; each takes one pass."""
    if all(np.ptp(position) <= 1 for position in positions):
        return [np.arange(len(positions[0]))]
    cells = np.column_stack([np.floor(position - position.min()) for position in positions])
    group = np.unique(cells, axis=0, return_inverse=True)[1].ravel()
    return [np.flatnonzero(group == index) for index in range(group.max() + 1)]


def _slices(states: int, truths: int) -> Iterator[slice]:
    step = max(_CELLS // truths, 256)
    return (slice(start, start + step) for start in range(0, states, step))


def _count_stops(regions: Regions, endpoint: Counted, rates: Floats) -> Iterator[Stops]:
    law, sizes = endpoint.law, regions.sizes
    # A binomial count is bounded by its size, so one pass is never too wide.
    for rows in _neighbours(0 * rates if law is BINOMIAL else np.sqrt(rates * sizes[-1]) / 200):
        states = regions.stopping_states(rates[rows].min(), rates[rows].max())
        for part in _slices(len(states.look), len(rows)):
            look, count = states.look[part], states.count[part]
            mass = law.pmf(count, sizes[look], rates[rows]) * states.weight[part]
            yield LineStops(rows, look, states.label[part], regions.frames[look].at(floats(count)), mass)


def _estimate_stops(
    regions: Regions, partition: Partition, information: Floats, effects: Floats
) -> Iterator[Stops]:
    for rows in _neighbours(effects * np.sqrt(information[-1]) / 60):
        # Measured from one of the truths, so that a huge mean costs the nodes no digits.
        origin = effects[rows].min()
        offsets, edges = effects[rows] - origin, partition.edges - origin
        survival = carry(information, Partition(edges[:, 1:-1], partition.labels), 0.0, offsets.max())
        looks, pieces = np.nonzero((partition.labels != GO_ON) & (edges[:, :-1] < edges[:, 1:]))
        nodes = [
            survival.nodes(int(k), edges[k, j], edges[k, j + 1]) for k, j in zip(looks, pieces, strict=True)
        ]
        lengths = [len(estimates) for estimates, _ in nodes]
        look, label = looks.repeat(lengths), partition.labels[looks, pieces].repeat(lengths)
        estimates, weights = np.concatenate(nodes, axis=1)
        for part in _slices(len(look), len(rows)):
            density = Normal(offsets[:, None], information[look[part]] ** -0.5).pdf(estimates[part])
            statistic = regions.frames[look[part]].at(estimates[part] + origin)
            yield LineStops(rows, look[part], label[part], statistic, density * weights[part])


def weighted_planes(
    regions: Regions, rates: tuple[float, float], controls: tuple[float, float]
) -> Iterator[StoppingPlane]:
    """Each look's truth-free weights, which serve all rates of the two arms within these ranges."""
    sizes, control_sizes = (
        size.astype(np.int64) for size in (regions.frames.size, regions.frames.control_size)
    )
    low, high = BINOMIAL.window(sizes, *rates)
    control_low, control_high = BINOMIAL.window(control_sizes, *controls)
    work = float((high - low + 1) @ (control_high - control_low + 1))
    limits.check_limit("pairs of counts over all looks", work, limits.TWO_ARM_STATES)
    return stopping_planes(sizes, control_sizes, regions.plane, rates, controls)


def _plane_stops(regions: Regions, rates: Floats, controls: Floats) -> Iterator[Stops]:
    sizes, control_sizes = regions.frames.size, regions.frames.control_size
    # Groups span about a thousand counts in each arm.
    for rows in _neighbours(rates * sizes[-1] / 1000, controls * control_sizes[-1] / 1000):
        spans = [(float(values[rows].min()), float(values[rows].max())) for values in (rates, controls)]
        for plane in weighted_planes(regions, *spans):
            look = plane.look
            yield PlaneStops(
                rows,
                look,
                plane.labels,
                lattice(regions.frames[look], plane.counts, plane.control_counts),
                plane.weight,
                BINOMIAL.pmf(plane.counts, sizes[look], rates[rows]),
                BINOMIAL.pmf(plane.control_counts, control_sizes[look], controls[rows]),
            )
