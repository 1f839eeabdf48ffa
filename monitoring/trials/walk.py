"""A batch of simulated trials, taken from look to look until each has stopped."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from monitoring import limits
from monitoring.arrays import Booleans, Floats, Integers, floats
from monitoring.exact.partition import GO_ON, Partition
from monitoring.trials.endpoints.counted import Counted
from monitoring.trials.regions import Regions
from monitoring.trials.statistic import Statistic

# Most trials that stop at all do so early, so looks are drawn singly at first, and then in growing blocks.
# A change to these numbers changes the trials that a seed gives.
_SINGLE_LOOKS = 20
_BLOCK_CELLS = 2**16


@dataclass(frozen=True)
class Batch:
    """Each trial's number and true values, and whether its whole path is wanted."""

    trial: Integers
    truth: Floats
    control: Floats
    watched: Booleans


@dataclass(frozen=True)
class States:
    """Trials as they stood at a look each, with the label that they had there."""

    trial: Integers
    look: Integers
    label: Integers
    statistic: Statistic

    @staticmethod
    def join(parts: Sequence["States"]) -> "States":
        numbers = np.hstack([[part.trial, part.look, part.label] for part in parts])
        return States(numbers[0], numbers[1], numbers[2], Statistic.join([part.statistic for part in parts]))


# Of one look or a block of them: the trials that stopped, in order, and all the states of those watched.
Step = tuple[States, States]


def walk(regions: Regions, batch: Batch, rng: np.random.Generator) -> Iterator[Step]:
    if isinstance(regions.endpoint, Counted):
        return _in_blocks(regions, regions.endpoint, batch, rng)
    return _look_by_look(regions, batch, rng)


def _look_by_look(regions: Regions, batch: Batch, rng: np.random.Generator) -> Iterator[Step]:
    trial, truth, control, watched = batch.trial, batch.truth, batch.control, batch.watched
    statistic = regions.endpoint.planned(floats(0))
    for look in range(regions.last + 1):
        statistic = regions.endpoint.advance(statistic, regions.frames[look], truth, control, rng)
        labels = _labels(regions, look, statistic)
        on = labels == GO_ON
        stopped, passed = (
            States(trial[own], np.full(len(own), look), labels[own], statistic[own])
            for own in (np.flatnonzero(~on), np.flatnonzero(watched))
        )
        yield stopped, passed
        if len(stopped.trial) == len(trial):
            return
        if len(stopped.trial):
            own = np.flatnonzero(on)
            trial, truth, control, watched = trial[own], truth[own], control[own], watched[own]
            statistic = statistic[own]


def _labels(regions: Regions, look: int, statistic: Statistic) -> Integers:
    if regions.endpoint.space == "simulated":
        return regions.simulated_labels(look, statistic)
    if regions.endpoint.space != "plane":
        return regions.partition.at(look, statistic.value)
    counts, control_counts = statistic.value.astype(np.int64), statistic.control_value.astype(np.int64)
    rows, columns = (np.arange(seen.min(), seen.max() + 1) for seen in (counts, control_counts))
    limits.check_limit("pairs of counts at these rates", len(rows) * len(columns), limits.EXACT_STATES)
    return np.asarray(
        regions.plane(look, rows, columns)[counts - rows[0], control_counts - columns[0]], np.int64
    )


def _in_blocks(regions: Regions, endpoint: Counted, batch: Batch, rng: np.random.Generator) -> Iterator[Step]:
    """Counts have a row for each look of a block. What a trial draws after its stop is thrown away."""
    partition, sizes = regions.reachable.partition, np.append(0, regions.sizes)
    stops_at_first, turns = _turns(partition)
    trial, rates, watched = batch.trial, endpoint.working(batch.truth), batch.watched
    count, first = np.zeros(len(trial), dtype=np.int32), 0

    def states(trial: Integers, look: Integers, count: np.typing.NDArray[np.int32]) -> States:
        value = floats(count)
        return States(trial, look, partition.at(look, value), regions.frames[look].at(value))

    while len(trial):
        length = 1 if first < _SINGLE_LOOKS else max(min(first // 2, _BLOCK_CELLS // len(trial)), 1)
        looks = slice(first, first + length)
        counts = endpoint.draw_counts(sizes[first : looks.stop + 1], rates, rng).astype(np.int32)
        counts[0] += count
        _accumulate(counts)
        stops = stops_at_first[looks]
        for turn in turns[:, looks]:
            stops = stops ^ (counts >= turn)
        ends = stops.any(axis=0)
        ended, followed = np.flatnonzero(ends), np.flatnonzero(watched)
        last = np.full(len(trial), len(counts) - 1)
        last[ended] = stops[:, ended].argmax(axis=0) if length > 1 else 0
        place, row = np.nonzero(np.arange(len(counts)) <= last[followed, None])
        yield (
            states(trial[ended], first + last[ended], counts[last[ended], ended]),
            states(trial[followed[place]], first + row, counts[row, followed[place]]),
        )
        on = np.flatnonzero(~ends)
        trial, rates, watched, count, first = trial[on], rates[on], watched[on], counts[-1, on], looks.stop


def _turns(partition: Partition) -> tuple[Booleans, np.typing.NDArray[np.int32]]:
    """For each look (a row): whether the least counts stop, and the counts at which that answer turns."""
    stops, never = partition.labels != GO_ON, np.iinfo(np.int32).max
    turns = np.sort(np.where(stops[:, 1:] != stops[:, :-1], partition.cuts, never).clip(0, never), axis=1)
    turns = np.column_stack([turns, np.full(len(turns), never)])
    return stops[:, :1], turns.T[: max((turns < never).sum(axis=1).max(), 1), :, None].astype(np.int32)


def _accumulate(counts: np.typing.NDArray[np.int32]) -> None:
    """Running totals down the rows. NumPy's own go a column at a time, which is slow for wide rows."""
    if counts.shape[1] < 400:
        counts.cumsum(axis=0, out=counts)
    else:
        for before, row in pairwise(counts):
            row += before
