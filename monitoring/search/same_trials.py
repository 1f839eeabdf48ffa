"""Designs that differ only in their thresholds, all run on the same simulated trials.

Each trial is drawn once and each rule's quantity found once, and what differs between two designs is not
blurred by Monte Carlo error of their own.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from monitoring.arrays import Booleans, Floats, floats
from monitoring.exact.partition import GO_ON
from monitoring.trials.forecast_table import ForecastTable
from monitoring.trials.regions import Regions
from monitoring.trials.rules.predictive import PredictiveRule
from monitoring.trials.simulate import FALLBACK_SEED, FALLBACK_TRIALS, simulate
from monitoring.trials.statistic import Statistic

# The most trials, and the most trials × designs, that are in hand at once.
_BATCH = 400_000
_CELLS = 50_000_000


@dataclass(frozen=True)
class Endings:
    """One design's chance of each label (a column) and its expected size, at each truth."""

    regions: Regions
    truths: Floats
    by_label: Floats
    expected_n: Floats
    method: str

    def chance(self, decisions: Sequence[str]) -> Floats:
        wanted = [self.regions.decision_index(name) for name in decisions]
        return floats(self.by_label @ np.isin(self.regions.decision_of[:-1], wanted))


def on_the_same_trials(
    designs: Sequence[Regions], truths: Floats, controls: Floats, progress: Callable[[float], None]
) -> list[Endings]:
    """For an endpoint that has no exact method. `progress` is called with the share that is done."""
    first = designs[0]
    cases, place = np.unique([truths, controls], axis=1, return_inverse=True)
    method = simulate(first, cases[0], cases[1], FALLBACK_TRIALS, FALLBACK_SEED).method
    rng, total = np.random.default_rng(FALLBACK_SEED), FALLBACK_TRIALS * cases.shape[1]
    counts = np.zeros((len(designs), cases.shape[1], len(first.decision_of) - 1))
    sizes, batch = np.zeros(counts.shape[:2]), min(_BATCH, _CELLS // len(designs), total)
    quantities, starts = _Quantities(designs), range(0, total, batch)
    for done, start in enumerate(starts):
        case = np.arange(start, min(start + batch, total)) // FALLBACK_TRIALS
        statistic, running = first.endpoint.planned(floats(0)), np.ones((len(designs), len(case)), dtype=bool)
        for look, size in enumerate(first.sizes):
            truth, control = cases[:, case]
            statistic = first.endpoint.advance(statistic, first.frames[look], truth, control, rng)
            quantities.move_to(look, statistic)
            for index, on in enumerate(running):
                progress((done + (look + index / len(designs)) / len(first.sizes)) / len(starts))
                labels = designs[index].first_holding(quantities.holding(index), look)
                stopped = np.flatnonzero(on & (labels != GO_ON))
                cells = case[stopped] * counts.shape[2] + labels[stopped]
                ended = np.bincount(cells, minlength=counts[0].size).reshape(counts[0].shape)
                counts[index] += ended
                sizes[index] += size * ended.sum(axis=1)
                on[stopped] = False
            kept = np.flatnonzero(running.any(axis=0))
            if not len(kept):
                break
            case, statistic, running = case[kept], statistic[kept], running.take(kept, axis=1)
    return [
        Endings(regions, truths, own[place] / FALLBACK_TRIALS, size[place] / FALLBACK_TRIALS, method)
        for regions, own, size in zip(designs, counts, sizes, strict=True)
    ]


class _Quantities:
    """What the designs' rules measure in the trials at one look, each found when it is first asked for."""

    def __init__(self, designs: Sequence[Regions]) -> None:
        self.designs, self.rules = designs, designs[0].specification.rules
        self.names = [
            {index: it.quantity_key(index) for index in range(len(self.rules)) if index not in it.ignored}
            for it in designs
        ]
        self.tables: dict[Hashable, ForecastTable] = {}
        self.sharing: dict[Hashable, list[Regions]] = defaultdict(list)
        for regions, names in zip(designs, self.names, strict=True):
            for name in names.values():
                self.sharing[name].append(regions)

    def move_to(self, look: int, statistic: Statistic) -> None:
        self.look, self.statistic = look, statistic
        self.found: dict[Hashable, list[Floats]] = {}

    def holding(self, design: int) -> list[Booleans]:
        holding = []
        for index, name in self.names[design].items():
            if name not in self.found:
                self.found[name] = self._measure(index, name)
            pairs = zip(self.designs[design].conditions[index], self.found[name], strict=True)
            holding.append(np.all([one.met(quantity, self.look) for one, quantity in pairs], axis=0))
        return holding

    def _measure(self, index: int, name: Hashable) -> list[Floats]:
        rule, look, regions = self.rules[index], self.look, self.sharing[name][0]
        thresholds = np.unique([one.conditions[index][0].thresholds[look] for one in self.sharing[name]])
        if not isinstance(rule, PredictiveRule) or np.isnan(thresholds).all():
            return [one.where_active(look, self.statistic) for one in regions.conditions[index]]
        if (name, look) not in self.tables:
            self.tables[name, look] = regions.forecast_table(rule, look, thresholds)
        return [self.tables[name, look](self.statistic)]
