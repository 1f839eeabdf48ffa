"""Survival in two arms, through the normal approximation to the log hazard ratio."""

from collections.abc import Mapping
from typing import Literal

import numpy as np

from monitoring.arrays import Booleans, Floats, floats
from monitoring.inference.ratios import LogNormal
from monitoring.outcomes import Outcomes
from monitoring.trials.endpoints.base import Scale, TwoArms, binary_values, counted, positive, ratio_or
from monitoring.trials.endpoints.estimated import Estimated
from monitoring.trials.priors import describe_prior
from monitoring.trials.statistic import Statistic

APPROXIMATION = "The log hazard ratio is taken as normal, which is an approximation."


class TimeToEvent(TwoArms, Estimated):
    """The statistic's `value` is the log hazard ratio, and `size` its information."""

    kind: Literal["time-to-event"]

    unit = "events"
    statistic_name = "observed hazard ratio"
    families = ("normal", "cauchy", "student_t", "flat")
    outcome_kind = "survival"
    summary_keys = ("events", "hazard_ratio")
    optional_keys = ("standard_error",)

    @property
    def scale(self) -> Scale:
        return Scale("hazard ratio", 0, no_effect=1, logarithmic=True)

    def describe_model(self) -> str:
        return (
            "θ is the hazard ratio, treatment against control. The prior on its logarithm is "
            f"{describe_prior(self.prior)}. {APPROXIMATION}"
        )

    def check_truths(self, truths: Floats, controls: Floats) -> None:
        super().check_truths(truths, controls)
        if (truths == 0).any():
            raise ValueError("A true hazard ratio must be above 0, not 0.")

    def planned(self, sizes: Floats) -> Statistic:
        # Schoenfeld (1981).
        return Statistic(sizes, size=sizes * self.treated_share * (1 - self.treated_share))

    def at_end(self, statistic: Statistic, last: float) -> Statistic:
        final = super().at_end(statistic, last)
        return Statistic(final.n, size=final.size + (statistic.size - self.planned(statistic.n).size))

    def working(self, theta: Floats) -> Floats:
        return np.log(theta)

    def displayed(self, value: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return np.exp(value)

    def information(self, statistic: Statistic) -> Floats:
        return statistic.size

    def posterior(self, statistic: Statistic) -> LogNormal:
        return LogNormal(self.working_posterior(statistic))

    def observe(self, outcomes: Outcomes, sizes: Floats) -> Statistic:
        """The log-rank estimate (O - E) / V, with follow-up cut at the date of each look's last event."""
        treated, event, time = self.arms(outcomes), binary_values(outcomes) == 1, outcomes.exposure
        if time is None and len(outcomes):
            raise ValueError(outcomes.exposure_problem or "Survival needs each patient's follow-up time.")
        time = np.zeros(0) if time is None else time
        entry = np.zeros(len(time)) if outcomes.entry is None else outcomes.entry
        dates = np.concatenate([[-np.inf], np.sort((entry + time)[event]), [np.inf]])
        cuts, place = np.unique(
            dates[np.minimum(sizes, len(dates) - 1).astype(np.int64)], return_inverse=True
        )
        ended = (entry + time <= cut for cut in cuts)
        found = [
            _log_rank(np.where(over, time, cut - entry), event & over, treated)
            for cut, over in zip(cuts, ended, strict=True)
        ]
        events, score, variance = floats(found).reshape(-1, 3)[place].T
        return Statistic(events, ratio_or(score, variance, 0.0), variance)

    def remarks(self, outcomes: Outcomes, overall: Statistic) -> list[str]:
        together = ["No entry times were given, so earlier looks are replayed as if all began together."]
        return ["The hazard ratio is the log-rank estimate.", *together * (outcomes.entry is None)]

    def from_summary(self, summary: Mapping[str, float]) -> Statistic:
        planned = self.planned(counted(summary, "events"))
        size = positive(summary, "standard_error") ** -2 if "standard_error" in summary else planned.size
        return Statistic(planned.n, np.log(positive(summary, "hazard_ratio")), size)

    def summary(self, statistic: Statistic) -> dict[str, Floats]:
        error = np.sqrt(ratio_or(floats(1), statistic.size, np.nan))
        return {"events": statistic.n, "hazard_ratio": self.estimate(statistic), "standard_error": error}


def _log_rank(time: Floats, event: Booleans, treated: Booleans) -> tuple[float, float, float]:
    """The events, the treatment arm's observed minus expected, and its hypergeometric variance."""
    moments, tied = np.unique(time[event], return_counts=True)
    at_risk = len(time) - np.searchsorted(np.sort(time), moments)
    share = (treated.sum() - np.searchsorted(np.sort(time[treated]), moments)) / at_risk
    variance = tied * share * (1 - share) * (at_risk - tied) / np.maximum(at_risk - 1, 1)
    return float(tied.sum()), float((event & treated).sum() - tied @ share), float(variance.sum())
