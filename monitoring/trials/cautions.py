"""What is odd about a design: rules that can never fire, and rules that can hold at once."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from monitoring.arrays import Booleans, Integers
from monitoring.exact.counts import BINOMIAL
from monitoring.exact.lattice import stopping_states
from monitoring.exact.partition import GO_ON
from monitoring.trials.boundaries import typical_frames
from monitoring.trials.endpoints.counted import Counted
from monitoring.trials.fields import number
from monitoring.trials.planning import default_control
from monitoring.trials.regions import Regions, lattice


def cautions(regions: Regions) -> list[str]:
    rules, unit = regions.specification.rules, regions.endpoint.unit
    names = [f"{index + 1} (“{rule.decision}”)" for index, rule in enumerate(rules)]
    holds, fires = np.zeros((2, len(rules)), dtype=bool)
    clashes: dict[tuple[int, int], int] = {}
    for looks, holding in _holding(regions):
        labels = regions.first_holding(holding, looks)
        holds |= [one.any() for one in holding]
        fires |= np.isin(np.arange(len(rules)), labels)
        for first, second in combinations(range(len(rules)), 2):
            if (
                rules[first].decision != rules[second].decision
                and (both := holding[first] & holding[second]).any()
            ):
                clashes.setdefault((first, second), int(np.broadcast_to(looks, both.shape)[both].min()))
    found = []
    for index, reachable in enumerate(_reachable(regions)):
        if not holds[index]:
            found.append(f"Rule {names[index]} can never fire: no data meet it at any of its looks.")
        elif not fires[index]:
            found.append(f"Rule {names[index]} can never fire: wherever it holds, an earlier rule holds too.")
        elif not reachable:
            found.append(f"Rule {names[index]} can never fire: every trial stops before it could hold.")
    for (first, second), look in clashes.items():
        found.append(
            f"Rules {names[first]} and {names[second]} can hold at once, first at "
            f"{number(regions.sizes[look])} {unit}. There “{rules[first].decision}” decides, being first."
        )
    return found


def _holding(regions: Regions) -> Iterator[tuple[Integers | int, list[Booleans]]]:
    """Where each rule holds, over states that meet every piece of every region."""
    rules, looks = range(len(regions.conditions)), np.arange(regions.last + 1)
    if regions.endpoint.space == "plane":
        for look in looks.tolist():
            frame = regions.frames[look]
            # Past 200 patients an arm, a region as thin as the gaps between these counts is of no use anyway.
            controls = np.unique(np.linspace(0, frame.control_size, 201).astype(np.int64))
            states = lattice(frame, np.arange(int(frame.size) + 1), controls)
            yield look, [regions.holds(rule, look, states) for rule in rules]
        return
    if regions.endpoint.space == "simulated":
        frames = typical_frames(regions, default_control(regions.specification))
        partitions = [regions.rule_partition(rule, looks, frames) for rule in rules]
    else:
        partitions = regions.rule_partitions
    starts = np.hstack([partition.edges[:, :-1] for partition in partitions])
    yield looks[:, None], [(one.at(looks[:, None], starts) == 1) & (starts < np.inf) for one in partitions]


def _reachable(regions: Regions) -> Booleans:
    """Whether some trial lasts until each rule decides, as far as that is known without a true value."""
    rules, endpoint = np.arange(len(regions.conditions)), regions.endpoint
    if isinstance(endpoint, Counted) and endpoint.law is BINOMIAL:
        states = stopping_states(BINOMIAL, regions.sizes, regions.partition, 0, 1)
        return np.isin(rules, states.label[states.weight > 0])
    if endpoint.space not in ("count", "estimate"):
        return np.ones(len(rules), dtype=bool)
    labels = regions.partition.labels
    return np.isin(rules, labels[: np.argmin((labels == GO_ON).any(axis=1)) + 1])
