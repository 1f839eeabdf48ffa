"""One arm, events over exposure."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

import numpy as np
from scipy import special

from monitoring import limits
from monitoring.arrays import Floats, floats
from monitoring.exact.counts import POISSON
from monitoring.inference.distributions import Gamma
from monitoring.inference.future_counts import events_at_least
from monitoring.inference.mixture import Mixture
from monitoring.inference.updates import update_gamma
from monitoring.outcomes import Outcomes
from monitoring.trials.endpoints.base import Scale, counted, first_reaching, positive, ratio_or, running
from monitoring.trials.endpoints.counted import (
    Counted,
    Counts,
    counts_and_exposure,
    describe_dispersion,
    dispersion,
    effective_count,
)
from monitoring.trials.looks import rounded_sizes
from monitoring.trials.priors import gamma_mixture
from monitoring.trials.statistic import Statistic


class Count(Counted):
    kind: Literal["count"]

    unit = "units of exposure"
    statistic_name = "events"
    families = ("gamma",)
    outcome_kind = "count"
    whole_looks = False
    summary_keys = ("exposure", "events")
    law = POISSON

    @property
    def scale(self) -> Scale:
        return Scale("event rate", 0)

    def check_looks(self, sizes: Floats) -> None:
        """Exposure has no natural unit, so the limit is on the expected events instead."""

    def largest(self, frames: Statistic) -> Floats:
        return np.full(np.shape(frames.n), 50.0 * limits.EXACT_EVENTS)

    def at_end(self, statistic: Statistic, last: float) -> Statistic:
        return replace(super().at_end(statistic, last), dispersion=statistic.dispersion)

    def posterior(self, statistic: Statistic) -> Mixture[Gamma]:
        shrink = 1 / statistic.dispersion
        return update_gamma(gamma_mixture(self.prior), statistic.value * shrink, statistic.n * shrink)

    def estimate(self, statistic: Statistic) -> Floats:
        return ratio_or(statistic.value, statistic.n, np.nan)

    def z(self, statistic: Statistic, null: float) -> Floats:
        expected = statistic.n * null
        return ratio_or(statistic.value - expected, np.sqrt(expected * statistic.dispersion), 0.0)

    def log_likelihood(self, statistic: Statistic, theta: Floats) -> Floats:
        return floats((special.xlogy(statistic.value, theta) - statistic.n * theta) / statistic.dispersion)

    def final_at_least(self, statistic: Statistic, final: Statistic, cut: Floats) -> Floats:
        shrink = 1 / statistic.dispersion
        needed = effective_count(cut - statistic.value, shrink)
        return events_at_least(self.posterior(statistic), (final.n - statistic.n) * shrink, needed)

    def draw_counts(self, sizes: Floats, rates: Floats, rng: np.random.Generator) -> Counts:
        limits.check_limit("expected events", float(sizes[-1] * rates.max()), limits.EXACT_EVENTS)
        return rng.poisson(np.diff(sizes)[:, None] * rates)

    def observe(self, outcomes: Outcomes, sizes: Floats) -> Statistic:
        counts, exposure = counts_and_exposure(outcomes)
        spread = dispersion(counts, exposure, [np.ones(len(counts), dtype=bool)])
        track = Statistic(rounded_sizes(running(exposure)), running(counts), dispersion=spread)
        return track[first_reaching(track.n, sizes)]

    def remarks(self, outcomes: Outcomes, overall: Statistic) -> list[str]:
        assumed = ["No exposure was given, so each row counts as one unit."] * (outcomes.exposure is None)
        return assumed + describe_dispersion(overall)

    def from_summary(self, summary: Mapping[str, float]) -> Statistic:
        return Statistic(positive(summary, "exposure"), counted(summary, "events"))

    def summary(self, statistic: Statistic) -> dict[str, Floats]:
        return {"exposure": statistic.n, "events": statistic.value}
