"""The predictive probability of a decision at the last look, were there no stop on the way."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from monitoring import limits
from monitoring.arrays import Booleans, Floats, Integers, floats
from monitoring.exact.partition import Partition
from monitoring.trials.conditions import Parts
from monitoring.trials.endpoints.base import Endpoint
from monitoring.trials.endpoints.measured import Measured
from monitoring.trials.endpoints.two_arm_binary import TwoArmBinary
from monitoring.trials.futures import TOLERANCE, ending_chance
from monitoring.trials.scan import Paths
from monitoring.trials.statistic import Statistic

if TYPE_CHECKING:
    from monitoring.trials.regions import Regions

_ROWS = 1024


class Forecasts:
    """`regions` give the last look's decisions. The `endpoint` of each call gives the prior that predicts."""

    def __init__(self, regions: "Regions") -> None:
        self.regions = regions
        self._planes: dict[tuple[float, float], tuple[Integers, Integers, Integers]] = {}

    def __call__(self, decision: str, endpoint: Endpoint, statistic: Statistic) -> Parts:
        if isinstance(endpoint, Measured) and endpoint.space == "simulated":
            return self.integrated(decision, endpoint, statistic, TOLERANCE), 0.0
        if isinstance(endpoint, TwoArmBinary):
            return self._over_the_plane(self._wanted(decision), endpoint, statistic), 0.0
        return self._along_the_statistic(self._wanted(decision), endpoint, statistic)

    def _wanted(self, decision: str) -> Booleans:
        """For each label, whether it gives that decision."""
        return np.asarray(self.regions.decision_of == self.regions.decision_index(decision))

    def integrated(self, decision: str, endpoint: Measured, statistic: Statistic, tolerance: float) -> Floats:
        """With an unknown sd or a prior on each normal arm."""
        wanted = self._wanted(decision)

        def ending(paths: Paths, points: Floats, precision: float) -> Partition:
            found = self.regions.along_paths(self.regions.last, paths, points, precision)
            return Partition(found.cuts, wanted[found.labels].astype(np.int64))

        return ending_chance(endpoint, statistic, self.regions.sizes[-1], ending, tolerance)

    @cached_property
    def _planned_end(self) -> Partition:
        last = np.array([self.regions.last])
        return self.regions.along(last, self.regions.frames[last])

    def _along_the_statistic(self, wanted: Booleans, endpoint: Endpoint, statistic: Statistic) -> Parts:
        """Each cut at which the decision begins adds a tail's chance, and each at which it ends takes one."""
        regions = self.regions
        final, planned = endpoint.at_end(statistic, regions.sizes[-1]), vars(regions.frames[regions.last])
        if all(np.allclose(values, planned[key], 1e-13, 0) for key, values in vars(final).items()):
            ending = self._planned_end
            shape: tuple[int, ...] = (-1,)
        else:
            frames = final.map(lambda values: np.broadcast_to(values, final.shape).ravel())
            ending = regions.along(np.full(len(frames.n), regions.last), frames)
            shape = (*final.shape, -1)
        inside = floats(wanted[ending.labels]).reshape(shape)
        steps, cuts = np.diff(inside), ending.cuts.reshape(*shape[:-1], ending.cuts.shape[1])
        rising, falling = inside[..., 0], floats(0)
        for column in range(cuts.shape[-1]):
            if (step := steps[..., column]).any():
                beyond = endpoint.final_at_least(statistic, final, cuts[..., column])
                rising, falling = rising + beyond * (step > 0), falling - beyond * (step < 0)
        return rising + np.zeros(statistic.shape), falling

    def _over_the_plane(self, wanted: Booleans, endpoint: TwoArmBinary, statistic: Statistic) -> Floats:
        if statistic.n.ndim:
            return floats(
                [self._over_the_plane(wanted, endpoint, statistic[i]) for i in range(len(statistic.n))]
            )
        final = endpoint.at_end(statistic, self.regions.sizes[-1])
        return endpoint.final_chance(
            statistic, final, lambda *counts: wanted[self._final_plane(final, *counts)]
        )

    def _final_plane(self, final: Statistic, counts: Integers, control_counts: Integers) -> Integers:
        """The last look's labels. Every earlier look asks for much the same window, so it is kept."""
        key, spans = (float(final.size), float(final.control_size)), [counts, control_counts]
        known = self._planes.get(key)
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
                self.regions.plane(self.regions.last, block, columns, final)
                for block in np.array_split(rows, len(rows) // _ROWS + 1)
            ]
            known = self._planes[key] = rows, columns, np.vstack(blocks)
        return np.asarray(known[2][np.ix_(counts - known[0][0], control_counts - known[1][0])])
