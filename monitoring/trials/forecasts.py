"""The predictive probability of a decision at the last look, were there no stop on the way."""

from functools import cached_property, partial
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
        self._planes: dict[tuple[str, float, float], tuple[int, int, Booleans]] = {}

    def __call__(self, decision: str, endpoint: Endpoint, statistic: Statistic) -> Parts:
        if isinstance(endpoint, Measured) and endpoint.space == "simulated":
            return self.integrated(decision, endpoint, statistic, TOLERANCE), 0.0
        if isinstance(endpoint, TwoArmBinary):
            return self._over_the_plane(decision, endpoint, statistic), 0.0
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

        return ending_chance(
            endpoint, statistic, self.regions.sizes[-1], ending, tolerance, mixed=bool(self.regions.mixtures)
        )

    @cached_property
    def _planned_end(self) -> Partition:
        last = np.array([self.regions.last])
        return self.regions.along(last, self.regions.frames[last])

    def _along_the_statistic(self, wanted: Booleans, endpoint: Endpoint, statistic: Statistic) -> Parts:
        """Each cut at which the decision begins adds a tail's chance, and each at which it ends takes one."""
        regions = self.regions
        final, planned = endpoint.at_end(statistic, regions.sizes[-1]), regions.frames[regions.last]
        if all(np.allclose(*pair, 1e-13, 0) for pair in zip(final.arrays, planned.arrays, strict=True)):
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

    def _over_the_plane(self, decision: str, endpoint: TwoArmBinary, statistic: Statistic) -> Floats:
        if statistic.n.ndim:
            return floats(
                [self._over_the_plane(decision, endpoint, statistic[i]) for i in range(len(statistic.n))]
            )
        final = endpoint.at_end(statistic, self.regions.sizes[-1])
        return endpoint.final_chance(statistic, final, partial(self._final_plane, decision, final))

    def _final_plane(self, decision: str, final: Statistic, rows: Integers, columns: Integers) -> Booleans:
        """Where the last look gives that decision. Every look asks for much the same, so it is kept."""
        key, wanted = (decision, float(final.size), float(final.control_size)), self._wanted(decision)
        top, left, plane = self._planes.get(key, (rows[0], columns[0], np.empty((0, 0), dtype=bool)))
        bottom, right = top + plane.shape[0], left + plane.shape[1]
        down = np.arange(min(top, rows[0]), max(bottom, rows[-1] + 1))
        across = np.arange(min(left, columns[0]), max(right, columns[-1] + 1))
        if plane.shape != (len(down), len(across)):
            what = "pairs of final counts behind a predictive rule"
            limits.check_limit(what, len(down) * len(across), limits.TWO_ARM_FORECAST_STATES)
            plane = np.pad(
                plane, [(top - down[0], down[-1] + 1 - bottom), (left - across[0], across[-1] + 1 - right)]
            )
            kept = np.arange(top, bottom)
            margins = [(down[down < top], across), (down[down >= bottom], across)]
            margins += [(kept, across[across < left]), (kept, across[across >= right])]
            top, left = down[0], across[0]
            for counts, controls in (pair for pair in margins if all(map(len, pair))):
                for block in np.array_split(counts, len(counts) // _ROWS + 1):
                    labels = self.regions.plane(self.regions.last, block, controls, final)
                    plane[_window(block - top, controls - left)] = wanted[labels]
            self._planes[key] = top, left, plane
        return plane[_window(rows - top, columns - left)]


def _window(rows: Integers, columns: Integers) -> tuple[slice, slice]:
    return slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)
