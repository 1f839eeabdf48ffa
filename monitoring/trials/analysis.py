"""The data at one moment, and what a look's rules say of them."""

import re
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from monitoring.arrays import Floats, floats
from monitoring.exact.partition import GO_ON
from monitoring.inference.distributions import Distribution
from monitoring.trials.fields import number
from monitoring.trials.regions import Regions
from monitoring.trials.statistic import Statistic

_DATA = {
    "binary": "{successes} successes in {n} observations",
    "count": "{events} events in {exposure} units of exposure",
    "normal": "mean {mean} in {n} observations",
    "two-arm-binary": "{treatment_events} events among {treatment_n} on treatment and "
    "{control_events} among {control_n} on control",
    "two-arm-count": "{treatment_events} events on treatment and {control_events} on control",
    "two-arm-normal": "mean {treatment_mean} among {treatment_n} on treatment and "
    "{control_mean} among {control_n} on control",
    "time-to-event": "hazard ratio {hazard_ratio} after {events} events",
}


@dataclass(frozen=True, eq=False)
class Analysis:
    """The data at one moment, under the rules of the look at position `look`."""

    regions: Regions = field(repr=False)
    statistic: Statistic
    look: int

    @property
    def n(self) -> float:
        return whole(self.statistic.n)

    @cached_property
    def posterior(self) -> Distribution:
        return self.regions.endpoint.posterior(self.statistic)

    @property
    def proper(self) -> bool:
        """False while a flat prior has met no data, when there is no posterior to summarise."""
        return self.regions.endpoint.proper(self.statistic)

    @property
    def compares(self) -> bool:
        """False while an arm of a comparison is empty, when no rule applies."""
        return bool(self.regions.endpoint.compares(self.statistic))

    @property
    def summary(self) -> dict[str, float]:
        return {key: whole(value) for key, value in self.regions.endpoint.summary(self.statistic).items()}

    def describe(self) -> str:
        """The data in words, such as "3 successes in 10 observations"."""
        words = {
            key: number(float(f"{value:.10g}" if value % 1 == 0 else f"{value:.5g}"))
            for key, value in self.summary.items()
        }
        text = _DATA[self.regions.endpoint.kind].format(**words)
        if "treatment_exposure" in words:
            text += ", over exposures of {treatment_exposure} and {control_exposure}".format(**words)
        for spread in words.keys() & {"sd", "dispersion"}:
            text += f", with {spread} {words[spread]}"
        text = re.sub(r"(?<![\d,.])1 (success|event|observation|unit)e?s", r"1 \1", text)
        return text.replace("nan", "unknown").replace(" -", " −")

    @cached_property
    def rules(self) -> pd.DataFrame:
        """A row for each condition that applies: its value, its threshold, and whether it is met."""
        rows = [
            (
                rule.decision,
                one.label,
                value,
                one.sense,
                one.thresholds[self.look],
                bool(one.met(floats(value), self.look)),
            )
            for rule, conditions in zip(
                self.regions.specification.rules, self.regions.conditions, strict=True
            )
            for one in conditions
            if self.compares and not np.isnan(value := float(one.where_active(self.look, self.statistic)))
        ]
        return pd.DataFrame(rows, columns=["decision", "quantity", "value", "sense", "threshold", "met"])

    @property
    def decision(self) -> str | None:
        """What those rules say of these data."""
        if not self.compares:
            return None
        return decision_named(self.regions, int(self.regions.labels(self.look, self.statistic)))


def whole(value: Floats | float) -> float:
    return int(value) if float(value).is_integer() else float(value)


def decision_named(regions: Regions, label: int) -> str | None:
    return None if label == GO_ON else regions.decisions[regions.decision_of[label]]
