"""Regions of designs that differ only in their thresholds, sharing all that thresholds leave alone."""

from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TypeVar

import numpy as np

from monitoring.arrays import Booleans, Floats, Integers, floats
from monitoring.exact.counts import BINOMIAL
from monitoring.exact.lattice import StoppingStates, stopping_states
from monitoring.exact.partition import Partition, overlay, spread
from monitoring.trials.conditions import Condition, Parts
from monitoring.trials.endpoints.two_arm_binary import TwoArmBinary
from monitoring.trials.regions import Regions, lattice
from monitoring.trials.specification import Specification
from monitoring.trials.statistic import Statistic

_KEPT_CELLS = 12_000_000
_KEPT_RESULTS = 64
_WHOLE_LATTICE = 1_000_000
_LONGEST_RUN = 10_000
# Computes the quantities of some states, which are not needed merely to tell that two settings differ.
Measure = Callable[[], Floats]
Result = TypeVar("Result")


@dataclass
class Tables:
    """What has been computed for one design's rules: quantities on two arms' lattices, partitions, stops."""

    planes: dict[Hashable, tuple[list[int], Floats]] = field(default_factory=dict)
    partitions: dict[Hashable, Partition] = field(default_factory=dict)
    stops: dict[Hashable, StoppingStates] = field(default_factory=dict)
    cells: int = 0

    def plane(self, name: Hashable, parts: Callable[[Statistic], Parts], statistic: Statistic) -> Parts:
        """`parts` over a window of a look's lattice, cut from a kept table where one covers it."""
        if statistic.n.ndim or statistic.value.ndim != 2:
            return parts(statistic)
        key = name, float(statistic.size), float(statistic.control_size)
        arms = statistic.value, statistic.control_value
        asked = [int(counts.flat[end]) for counts in arms for end in (0, -1)]
        known, table = self.planes.get(key, (asked, None))
        span = [wider(old, new) for wider, old, new in zip((min, max) * 2, known, asked, strict=True)]
        if table is None or span != known:
            window = lattice(statistic, np.arange(span[0], span[1] + 1), np.arange(span[2], span[3] + 1))
            table = floats(np.add(*parts(window)))
            if self.cells + table.size <= _KEPT_CELLS:
                self.planes[key], self.cells = (span, table), self.cells + table.size
        top, left = span[0], span[2]
        return table[asked[0] - top : asked[1] - top + 1, asked[2] - left : asked[3] - left + 1], 0.0


def _recent(kept: dict[Hashable, Result], key: Hashable, compute: Callable[[], Result]) -> Result:
    """The result under `key`, among those that were used last."""
    kept[key] = found = kept.pop(key) if key in kept else compute()
    if len(kept) > _KEPT_RESULTS:
        del kept[next(iter(kept))]
    return found


class TabledRegions(Regions):
    """`Regions` that draw on `tables`. With `through`, the trial is cut short at that look."""

    def __init__(
        self,
        specification: Specification,
        tables: Tables,
        overruled: Collection[int] = (),
        through: int | None = None,
    ) -> None:
        super().__init__(specification, overruled)
        self.tables, self.whole = tables, through in (None, self.last)
        if through is not None:
            self.sizes, self.frames, self.last = (
                self.sizes[: through + 1],
                self.frames[: through + 1],
                through,
            )

    @cached_property
    def _followed(self) -> Regions:
        return self if self.whole and not self.overruled else TabledRegions(self.specification, self.tables)

    @cached_property
    def conditions(self) -> list[list[Condition]]:
        if self.endpoint.space != "plane":
            return self._plain_conditions
        return [
            [
                replace(
                    one,
                    parts=partial(self.tables.plane, (self.quantity_key(rule), index), one.parts),
                    ordered=False,
                )
                for index, one in enumerate(own)
            ]
            for rule, own in enumerate(self._plain_conditions)
        ]

    def planned_partition(self, rule: int) -> Partition:
        thresholds = (one.thresholds[: self.last + 1].tobytes() for one in self.conditions[rule])
        solved = partial(self.rule_partition, rule, np.arange(self.last + 1), self.frames)
        return _recent(self.tables.partitions, (self.quantity_key(rule), *thresholds), solved)

    @cached_property
    def _all_stopping_states(self) -> StoppingStates:
        cuts, labels = self.partition.cuts, self.partition.labels
        walked = partial(stopping_states, BINOMIAL, self.sizes, self.partition, 0, 1)
        return _recent(self.tables.stops, (cuts.shape, cuts.tobytes(), labels.tobytes()), walked)

    @cached_property
    def rule_partitions(self) -> list[Partition]:
        return [self.planned_partition(rule) for rule in self._rules]


@dataclass(frozen=True)
class Disputed:
    """States at which one condition is met under one threshold and not under another."""

    rule: int
    condition: int
    looks: Integers
    measures: Sequence[Measure]

    @cached_property
    def quantities(self) -> Floats:
        return np.concatenate([measure() for measure in self.measures])


def disputed(one: TabledRegions, other: TabledRegions, truths: Floats, controls: Floats) -> list[Disputed]:
    """Where two settings of a design on counts differ; nothing if their followed rules have equal regions."""
    found = []
    for rule, pairs in enumerate(zip(one.conditions, other.conditions, strict=True)):
        for index, (mine, theirs) in enumerate(zip(*pairs, strict=True)):
            if rule in one.ignored or np.array_equal(mine.thresholds, theirs.thresholds, equal_nan=True):
                continue
            if isinstance(one.endpoint, TwoArmBinary):
                rates = one.endpoint.treatment_rate(truths, controls)
                blocks = list(_on_planes(one, other, rule, mine, rates, controls))
            else:
                blocks = list(_on_lines(one, other, rule, mine))
            if blocks:
                looks, measures = zip(*blocks, strict=True)
                found.append(Disputed(rule, index, np.concatenate(looks), measures))
    return found


def _on_lines(
    one: TabledRegions, other: TabledRegions, rule: int, condition: Condition
) -> Iterator[tuple[Integers, Measure]]:
    unequal = overlay([one.planned_partition(rule), other.planned_partition(rule)], lambda it: it[0] ^ it[1])
    ends = np.asarray(one.endpoint.largest(one.frames)).reshape(-1, 1) + 1
    edges = np.clip(unequal.edges, 0, ends).astype(np.int64)
    lengths = np.minimum(np.diff(edges) * unequal.labels, _LONGEST_RUN).ravel()
    if lengths.any():
        piece, counts = spread(edges[:, :-1].ravel(), lengths)
        looks = piece // unequal.labels.shape[1]
        yield looks, partial(condition.quantity, one.frames[looks].at(floats(counts)))


def _on_planes(
    one: Regions, other: Regions, rule: int, condition: Condition, rates: Floats, controls: Floats
) -> Iterator[tuple[Integers, Measure]]:
    """The whole lattice is compared, or for a very large one the counts that the rates can give."""
    arms = [size.astype(np.int64) for size in (one.frames.size, one.frames.control_size)]
    windows = [
        (0 * size, size) if arms[0] @ arms[1] <= _WHOLE_LATTICE else BINOMIAL.window(size, at.min(), at.max())
        for size, at in zip(arms, (rates, controls), strict=True)
    ]
    pair = (regions.conditions[rule] for regions in (one, other))
    for look in np.flatnonzero(_moved_looks(*pair)[: one.last + 1]).tolist():
        states = lattice(one.frames[look], *(np.arange(low[look], high[look] + 1) for low, high in windows))
        unequal = one.holds(rule, look, states) != other.holds(rule, look, states)
        if unequal.any():
            yield np.full(unequal.sum(), look), partial(_picked, condition, states, unequal)


def _picked(condition: Condition, states: Statistic, which: Booleans) -> Floats:
    return condition.quantity(states)[which]


def _moved_looks(mine: list[Condition], theirs: list[Condition]) -> Floats:
    first, second = (np.nan_to_num([one.thresholds for one in own]) for own in (mine, theirs))
    return floats((first != second).any(axis=0))
