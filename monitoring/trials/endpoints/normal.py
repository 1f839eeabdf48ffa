"""One arm of normal measurements."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

import numpy as np

from monitoring.arrays import Floats, floats
from monitoring.outcomes import Outcomes
from monitoring.trials.endpoints.base import Scale, counted, first_reaching
from monitoring.trials.endpoints.measured import Measured, moments
from monitoring.trials.statistic import Statistic


class NormalMean(Measured):
    kind: Literal["normal"]

    unit = "observations"
    statistic_name = "observed mean"
    summary_keys = ("n", "mean")

    @property
    def scale(self) -> Scale:
        return Scale("mean")

    def describe(self) -> str:
        return f"{super().describe()} {self.describe_sd()}"

    def worth(self, statistic: Statistic) -> Floats:
        return statistic.n

    def freedom(self, statistic: Statistic) -> Floats:
        return np.maximum(statistic.n - 1, 0)

    def advance(
        self, statistic: Statistic, frame: Statistic, truth: Floats, control: Floats, rng: np.random.Generator
    ) -> Statistic:
        mean, squares = self.grow(statistic.value, statistic.n, frame.n, truth, rng)
        return replace(frame, value=mean, squares=statistic.squares + squares)

    def observe(self, outcomes: Outcomes, sizes: Floats) -> Statistic:
        size, mean, squares = moments(outcomes.values, np.ones(len(outcomes), dtype=bool))
        return Statistic(size, mean, squares=squares)[first_reaching(size, sizes)]

    def from_summary(self, summary: Mapping[str, float]) -> Statistic:
        statistic = Statistic(counted(summary, "n"), floats(summary["mean"]))
        return replace(statistic, squares=self.squares_in(summary, statistic))

    def summary(self, statistic: Statistic) -> dict[str, Floats]:
        return {"n": statistic.n, "mean": self.estimate(statistic)} | self.sd_summary(statistic)
