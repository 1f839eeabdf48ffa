"""Operating characteristics: how often a design reaches each decision, and when."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from monitoring.arrays import Floats, floats
from monitoring.exact.partition import Partition
from monitoring.trials.estimation import estimation_errors
from monitoring.trials.regions import Regions
from monitoring.trials.stops import Stops, Tally, exact_stops

_KEPT_CELLS = 2_000_000


@dataclass(frozen=True, eq=False)
class OperatingCharacteristics:
    """Exact results at each of `truths`, with the control value beside it in `controls`.

    Each table is computed when it is first asked for.
    """

    regions: Regions = field(repr=False)
    truths: Floats
    controls: Floats

    def stops(self, partition: Partition | None = None) -> Iterator[Stops]:
        return exact_stops(self.regions.reachable, self.truths, self.controls, partition)

    @property
    def method(self) -> str:
        """How the numbers were found, as a sentence to show beside them."""
        if self.regions.endpoint.kind == "time-to-event":
            return "Computed without simulation, under the normal approximation to the log hazard ratio."
        return f"Exact: computed without simulation. {self.regions.endpoint.assumption}".strip()

    @cached_property
    def _kept(self) -> list[Tally]:
        return [block.tally() for block in self.stops()]

    def _tallies(self) -> Iterable[Tally]:
        small = len(self.truths) * len(self.regions.sizes) <= _KEPT_CELLS
        return self._kept if small else (block.tally() for block in self.stops())

    def _gather(self, columns: int, column_of: Callable[[Tally], np.typing.NDArray[np.int64]]) -> Floats:
        total = np.zeros((len(self.truths), columns))
        for tally in self._tallies():
            np.add.at(total, (tally.rows[:, None], column_of(tally)), tally.chance)
        return np.minimum(total, 1, out=total)

    @cached_property
    def _totals(self) -> Floats:
        """For each truth: each decision's chance, then the mean of n."""
        regions = self.regions
        total, indicators = (
            np.zeros((len(self.truths), len(regions.decisions) + 1)),
            np.eye(len(regions.decisions) + 1),
        )
        for tally in self._tallies():
            summands = indicators[regions.decision_of[tally.label]]
            summands[:, -1] = regions.sizes[tally.look]
            total[tally.rows] += tally.chance @ summands
        return np.clip(
            total,
            [0] * len(regions.decisions) + [regions.sizes[0]],
            [1] * len(regions.decisions) + [regions.sizes[-1]],
        )

    def chance(self, decisions: str | Sequence[str]) -> Floats:
        """The chance, at each truth, of ending in any of these decisions."""
        names = [decisions] if isinstance(decisions, str) else decisions
        return floats(
            self._totals[:, [self.regions.decision_index(name) for name in dict.fromkeys(names)]].sum(axis=1)
        )

    @property
    def expected_n(self) -> Floats:
        return self._totals[:, -1]

    @cached_property
    def chances(self) -> Floats:
        """The chance of each ending, by truth, look and decision."""
        regions, count = self.regions, len(self.regions.decisions)
        flat = self._gather(
            len(regions.sizes) * count, lambda it: it.look * count + regions.decision_of[it.label]
        )
        return flat.reshape(len(self.truths), -1, count)

    @cached_property
    def stopping(self) -> Floats:
        """The distribution of the sample size: the chance of stopping, by truth and look."""
        return self._gather(len(self.regions.sizes), lambda tally: tally.look)

    def _frame(self, columns: dict[str, Floats], repeats: int = 1) -> pd.DataFrame:
        first = {"truth": self.truths.repeat(repeats)}
        if np.ptp(self.controls):
            first["control"] = self.controls.repeat(repeats)
        return pd.DataFrame(first | columns, copy=False)

    def _overall(self) -> dict[str, Floats]:
        columns = dict(zip([*self.regions.decisions, "expected_n"], self._totals.T.copy(), strict=True))
        if accrual := self.regions.specification.accrual:
            months, enrolled = accrual.timeline(self.regions.endpoint, self.regions.sizes, self.truths)
            columns["expected_enrolled"] = np.vecdot(self.stopping, enrolled)
            columns["expected_months"] = np.vecdot(self.stopping, np.where(self.stopping > 1e-12, months, 0))
        return columns

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each truth: the chance of each decision, and the expected sample size."""
        return self._frame(self._overall())

    @cached_property
    def by_look(self) -> pd.DataFrame:
        """A row for each truth and look: the chance of stopping there with each decision."""
        looks = {
            key: np.tile(values, len(self.truths)) for key, values in self.regions.look_columns().items()
        }
        by_decision = self.chances.reshape(-1, len(self.regions.decisions)).T
        return self._frame(
            looks | dict(zip(self.regions.decisions, by_decision, strict=True)), len(self.regions.sizes)
        )

    def sample_size(self, quantiles: Sequence[float] = (0.1, 0.25, 0.5, 0.75, 0.9)) -> pd.DataFrame:
        """The sample size's mean, sd and quantiles: the first looks with those chances of having stopped."""
        sizes, stopped = self.regions.sizes, np.cumsum(self.stopping, axis=1)
        spread = np.vecdot(self.stopping, (sizes - self.expected_n[:, None]) ** 2)
        columns = {"mean": self.expected_n, "sd": np.sqrt(spread)}
        for p in quantiles:
            if not 0 < p < 1:
                raise ValueError(f"A quantile must be between 0 and 1, not {p}.")
            look = np.minimum((stopped < p - 1e-12).sum(axis=1), len(sizes) - 1)
            columns[f"{100 * p:g}%"] = self.regions.look_columns()["n"][look]
        return self._frame(columns)

    def estimation(self, level: float = 0.95) -> pd.DataFrame:
        """At stopping: the posterior mean's bias and mse, and the equal-tailed interval's coverage and width.

        For a ratio or an efficacy, bias, mse and width are those of the log ratio.
        """
        return self._frame(estimation_errors(self.regions, self.truths, self.stops, level))
