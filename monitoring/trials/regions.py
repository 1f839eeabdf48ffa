"""A design compiled to the regions in which it stops. What reads them knows nothing of the rules."""

from collections.abc import Callable, Collection, Iterable
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from monitoring import limits
from monitoring.arrays import Booleans, Floats, Integers, floats
from monitoring.exact.partition import GO_ON, Partition, overlay
from monitoring.trials.conditions import Condition, Parts, solve
from monitoring.trials.endpoints.base import Endpoint
from monitoring.trials.endpoints.measured import Measured
from monitoring.trials.endpoints.two_arm_binary import TwoArmBinary
from monitoring.trials.fields import listing
from monitoring.trials.forecast_table import ForecastTable
from monitoring.trials.futures import TOLERANCE, ending_chance
from monitoring.trials.rules.predictive import PredictiveRule
from monitoring.trials.scan import Paths, scan, scan_estimates
from monitoring.trials.specification import Specification
from monitoring.trials.statistic import Statistic

_MANY_LOOKS = 5000
_ROWS = 1024


class Regions:
    """A label is the index of the first rule that holds, `len(rules)` for the `otherwise` ending, or GO_ON.

    Rules at the positions in `ignored` stop nothing, as when a committee overrules them.
    """

    def __init__(self, specification: Specification, ignored: Collection[int] = ()) -> None:
        self.specification, self.ignored = specification, frozenset(ignored)
        self.endpoint: Endpoint = specification.endpoint
        self.sizes = specification.sizes
        self.last = len(self.sizes) - 1
        self.frames = self.endpoint.planned(self.sizes)
        self.decisions = specification.decisions
        endings = [*(rule.decision for rule in specification.rules), specification.otherwise]
        # The last entry keeps GO_ON as it is.
        self.decision_of = np.array([*map(self.decisions.index, endings), GO_ON])
        self._final_planes: dict[tuple[float, float], tuple[Integers, Integers, Integers]] = {}
        self._tables: dict[tuple[int, int], ForecastTable] = {}

    def decision_index(self, decision: str) -> int:
        if decision not in self.decisions:
            raise ValueError(f"This design has no decision '{decision}'; it has {listing(self.decisions)}.")
        return self.decisions.index(decision)

    def look_columns(self) -> dict[str, NDArray[Any]]:
        """The columns with which a table of looks begins."""
        sizes = self.sizes if (self.sizes % 1).any() else self.sizes.astype(np.int64)
        return {"look": np.arange(1, len(sizes) + 1), "n": sizes}

    @cached_property
    def conditions(self) -> list[list[Condition]]:
        return [rule.conditions(self.specification, self._forecast) for rule in self.specification.rules]

    def holds(self, rule: int, look: int | Integers, statistic: Statistic) -> Booleans:
        """Whether a rule holds: at one look for any batch, or for a flat batch with a look each."""
        holds = np.ones(statistic.shape, dtype=bool)
        for condition in self.conditions[rule]:
            holds &= condition.met(condition.where_active(look, statistic), look)
        return holds

    def labels(self, look: int | Integers, statistic: Statistic) -> Integers:
        return self.first_holding([self.holds(rule, look, statistic) for rule in self._rules], look)

    def simulated_labels(self, look: int, statistic: Statistic) -> Integers:
        """`labels` for a flat batch of many trials at a planned look, with forecasts read from tables."""
        return self.first_holding([self._holds_in_bulk(rule, look, statistic) for rule in self._rules], look)

    def _holds_in_bulk(self, index: int, look: int, statistic: Statistic) -> Booleans:
        rule, condition = self.specification.rules[index], self.conditions[index][0]
        if not isinstance(rule, PredictiveRule) or np.isnan(threshold := condition.thresholds[look]):
            return self.holds(index, look, statistic)
        if (index, look) not in self._tables:
            endpoint = self.endpoint.with_prior(rule.prior)
            assert isinstance(endpoint, Measured)
            chance = partial(self._integrated_forecast, rule.predictive, endpoint)
            frames = self.frames[look], self.frames[self.last]
            self._tables[index, look] = ForecastTable(chance, threshold, endpoint, *frames)
        return condition.met(self._tables[index, look](statistic), look)

    def first_holding(self, holding: Iterable[Booleans | Integers], look: int | Integers) -> Integers:
        """The labels, from where each of the rules that are followed holds."""
        labels = np.where(look == self.last, len(self.conditions), GO_ON)
        for rule, holds in reversed(list(zip(self._rules, holding, strict=True))):
            labels = np.where(holds, rule, labels)
        return labels

    @property
    def _rules(self) -> list[int]:
        return [rule for rule in range(len(self.conditions)) if rule not in self.ignored]

    def rule_partition(self, rule: int, looks: Integers, frames: Statistic) -> Partition:
        """Where one rule holds (label 1) along each frame's statistic."""
        if self.endpoint.space == "simulated":
            assert isinstance(self.endpoint, Measured)
            errors, marks = self.endpoint.standard_error(frames), self._marks
            return self._all_hold(rule, lambda one: scan_estimates(one, looks, frames, errors, marks))
        return self._all_hold(rule, lambda one: solve(one, looks, frames, self.endpoint.largest(frames)))

    @property
    def _marks(self) -> Floats:
        """The values of θ that the rules name, and the middle of each interval between two."""
        claims = floats(
            [rule.claim(self.specification) or (np.nan,) * 2 for rule in self.specification.rules]
        )
        marks = np.unique(np.append(claims, claims.mean(axis=1)))
        return marks[np.isfinite(marks)] if np.isfinite(marks).any() else np.zeros(1)

    def _all_hold(self, rule: int, search: Callable[[Condition], Partition]) -> Partition:
        parts = [search(condition) for condition in self.conditions[rule]]
        return parts[0] if len(parts) == 1 else overlay(parts, lambda labels: np.prod(labels, axis=0))

    def along(self, looks: Integers, frames: Statistic) -> Partition:
        """The labels along the statistic, with all else in each frame held fixed."""
        return self._overlay([self.rule_partition(rule, looks, frames) for rule in self._rules], looks)

    def _overlay(self, by_rule: list[Partition], looks: Integers) -> Partition:
        return overlay(by_rule, partial(self.first_holding, look=looks[:, None]))

    @cached_property
    def rule_partitions(self) -> list[Partition]:
        """Where each followed rule holds at the planned looks, for an endpoint with one statistic."""
        return [self.rule_partition(rule, np.arange(self.last + 1), self.frames) for rule in self._rules]

    @cached_property
    def partition(self) -> Partition:
        return self._overlay(self.rule_partitions, np.arange(self.last + 1))

    @cached_property
    def reachable(self) -> "Regions":
        """These regions, but not searched past a look at which every trial stops: they repeat that look."""
        if self.endpoint.space != "count" or self.last < _MANY_LOOKS:
            return self
        probes = np.unique(np.geomspace(1, self.last, 40).astype(np.int64))
        closed = probes[~goes_on(self.along(probes, self.frames[probes]))]
        if not len(closed) or closed[0] >= self.last // 2:
            return self
        looks, shorter = np.arange(closed[0] + 1), copy(self)
        head, rows = self.along(looks, self.frames[looks]), np.minimum(np.arange(self.last + 1), closed[0])
        shorter.partition = Partition(head.cuts[rows], head.labels[rows])
        return shorter

    def plane(self, look: int, counts: Integers, control_counts: Integers) -> NDArray[np.int8]:
        """The labels of every pair of counts at a planned look of two binary arms."""
        return self.labels(look, lattice(self.frames[look], counts, control_counts)).astype(np.int8)

    @cached_property
    def _followed(self) -> "Regions":
        """A forecast is of the last look as written, whatever is overruled on the way."""
        return Regions(self.specification) if self.ignored else self

    @cached_property
    def _planned_end(self) -> Partition:
        last = np.array([self.last])
        return self._followed.along(last, self.frames[last])

    def _forecast(self, decision: str, endpoint: Endpoint, statistic: Statistic) -> Parts:
        if isinstance(endpoint, Measured) and endpoint.space == "simulated":
            return self._integrated_forecast(decision, endpoint, statistic, TOLERANCE), 0.0
        wanted = self.decision_of == self.decisions.index(decision)
        if isinstance(endpoint, TwoArmBinary):
            return self._plane_forecast(wanted, endpoint, statistic), 0.0
        final = endpoint.at_end(statistic, self.sizes[-1])
        planned = vars(self.frames[self.last])
        if all(np.allclose(values, planned[key], 1e-13, 0) for key, values in vars(final).items()):
            ending = self._planned_end
            shape: tuple[int, ...] = (-1,)
        else:
            frames = final.map(lambda values: np.broadcast_to(values, final.shape).ravel())
            ending = self._followed.along(np.full(len(frames.n), self.last), frames)
            shape = (*final.shape, -1)
        inside = floats(wanted[ending.labels]).reshape(shape)
        steps, cuts = np.diff(inside), ending.cuts.reshape(*shape[:-1], ending.cuts.shape[1])
        rising, falling = inside[..., 0], floats(0)
        for column in range(cuts.shape[-1]):
            if (step := steps[..., column]).any():
                beyond = endpoint.final_at_least(statistic, final, cuts[..., column])
                rising, falling = rising + beyond * (step > 0), falling - beyond * (step < 0)
        return rising + np.zeros(statistic.shape), falling

    def _integrated_forecast(
        self, decision: str, endpoint: Measured, statistic: Statistic, tolerance: float
    ) -> Floats:
        end, wanted = self._followed, self.decision_of == self.decisions.index(decision)

        def ending(paths: Paths, points: Floats, precision: float) -> Partition:
            looks = np.full(len(points), self.last)
            search = partial(scan, looks=looks, paths=paths, points=points, precision=precision)
            found = end._overlay([end._all_hold(rule, search) for rule in end._rules], looks)
            return Partition(found.cuts, wanted[found.labels].astype(np.int64))

        return ending_chance(endpoint, statistic, self.sizes[-1], ending, tolerance)

    def _plane_forecast(self, wanted: Booleans, endpoint: TwoArmBinary, statistic: Statistic) -> Floats:
        if statistic.n.ndim:
            return floats(
                [self._plane_forecast(wanted, endpoint, statistic[i]) for i in range(len(statistic.n))]
            )
        final = endpoint.at_end(statistic, self.sizes[-1])
        return endpoint.final_chance(
            statistic, final, lambda *counts: wanted[self._final_plane(final, *counts)]
        )

    def _final_plane(self, final: Statistic, counts: Integers, control_counts: Integers) -> Integers:
        """The last look's labels. Every earlier look asks for much the same window, so it is kept."""
        key, spans = (float(final.size), float(final.control_size)), [counts, control_counts]
        known = self._final_planes.get(key)
        if known is None or not all(
            old[0] <= new[0] and new[-1] <= old[-1] for old, new in zip(known, spans, strict=False)
        ):
            rows, columns = (
                np.arange(min(old[0], new[0]), max(old[-1], new[-1]) + 1)
                for old, new in zip(known or spans, spans, strict=False)
            )
            what = "pairs of final counts behind a predictive rule"
            limits.check_limit(what, len(rows) * len(columns), limits.TWO_ARM_FORECAST_STATES)
            blocks = [
                self._followed.labels(self.last, lattice(final, block, columns)).astype(np.int8)
                for block in np.array_split(rows, len(rows) // _ROWS + 1)
            ]
            known = rows, columns, np.vstack(blocks)
            self._final_planes[key] = known
        return np.asarray(known[2][np.ix_(counts - known[0][0], control_counts - known[1][0])])


def goes_on(partition: Partition) -> Booleans:
    """Whether each row has any state in which the trial continues."""
    edges = partition.edges
    return np.asarray(((partition.labels == GO_ON) & (edges[:, :-1] < edges[:, 1:])).any(axis=1))


def lattice(frame: Statistic, counts: Integers, control_counts: Integers) -> Statistic:
    """Every pair of two arms' counts at one look."""
    return replace(frame, value=floats(counts)[:, None], control_value=floats(control_counts)[None, :])
