"""What endpoints share whose statistic is one count."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np
from pydantic import StrictBool
from scipy import special

from monitoring.arrays import Booleans, Floats, Integers, floats
from monitoring.exact.counts import BINOMIAL, Law
from monitoring.outcomes import Outcomes
from monitoring.trials.endpoints.base import Endpoint, Space, positive, ratio_or, refuse_rows, running
from monitoring.trials.statistic import Statistic

Counts = Integers | Booleans


class Counted(Endpoint):
    law: ClassVar[Law] = BINOMIAL

    @property
    def space(self) -> Space:
        return "count"

    def largest(self, frames: Statistic) -> Floats | None:
        return frames.n

    def draw_counts(self, sizes: Floats, rates: Floats, rng: np.random.Generator) -> Counts:
        """What each trial (a column) adds to its count between each two of `sizes` (a row)."""
        gaps = (sizes[1:] - sizes[:-1]).astype(np.int64)[:, None]
        if gaps.max() == 1 and rates.min() > 0:
            # The same outcomes as `rng.binomial` gives, several times faster.
            return (rng.random((len(gaps), len(rates))) > np.maximum(rates, 1 - rates)) ^ (rates > 0.5)
        return rng.binomial(gaps, rates)

    def advance(
        self, statistic: Statistic, frame: Statistic, truth: Floats, control: Floats, rng: np.random.Generator
    ) -> Statistic:
        added = self.draw_counts(floats([statistic.n, frame.n]), self.working(truth), rng)
        return frame.at(statistic.value + added[0])


def binomial_score(statistic: Statistic, chance: Floats | float) -> Floats:
    variance = statistic.n * chance * (1 - chance) * statistic.dispersion
    return ratio_or(statistic.value - statistic.n * chance, np.sqrt(variance), 0.0)


def binomial_log_likelihood(statistic: Statistic, chance: Floats) -> Floats:
    others = statistic.n - statistic.value
    log = special.xlogy(statistic.value, chance) + special.xlog1py(others, -chance)
    return floats(log / statistic.dispersion)


def counts_and_exposure(outcomes: Outcomes) -> tuple[Floats, Floats]:
    """Each row's events and exposure; without an exposure column a row is one unit."""
    counts = outcomes.values
    refuse_rows(outcomes, (counts < 0) | (counts % 1 != 0), "a count must be a whole number, 0 or more")
    if outcomes.doubts.exposure:
        raise outcomes.doubts.exposure
    exposure = np.ones(len(counts)) if outcomes.exposure is None else outcomes.exposure
    refuse_rows(outcomes, (counts > 0) & (exposure == 0), "there can be no events without exposure")
    return counts, exposure


class CountedEvents(Counted):
    """Events over exposure. Real data allow for overdispersion, unless the design says `poisson`."""

    poisson: StrictBool = False

    outcome_kind = "count"

    def describe_counts(self) -> str:
        if self.poisson:
            return "Counts are taken as Poisson."
        return "The analysis allows for counts that vary more between patients than Poisson counts do."

    @property
    def assumption(self) -> str:
        return (
            "" if self.poisson else "Counts are taken as Poisson, while real data allow for overdispersion."
        )

    def dispersion(self, counts: Floats, exposure: Floats, arms: list[Booleans]) -> Floats:
        """After each row, return the sandwich estimate of the variance over the Poisson's, but at least 1.

        With equal exposures it is Pearson's. With unequal ones, Pearson's divides by each exposure, so that
        one event after a short time can multiply it many times.
        """
        weighted, freedom = np.zeros((2, len(counts) + 1))
        for arm in [] if self.poisson else arms:
            own, time = counts * arm, exposure * arm
            events, total, time_squared = running(own), running(time), running(time**2)
            rate = ratio_or(events, total, 0.0)
            squares = running(own**2) - 2 * rate * running(own * time) + rate**2 * time_squared
            # The exposures are worth this many equal ones. Poisson squares average events × (1 − 1 / rows).
            rows = ratio_or(total**2, time_squared, 1.0)
            # A single event, or a single patient, says nothing about the spread.
            usable = (events > 1) & (rows > 1 + 1e-9)
            weighted += usable * ratio_or(squares * rows, events, 0.0)
            freedom += usable * (rows - 1)
        return np.maximum(ratio_or(weighted, freedom, 1.0), 1.0)

    def dispersion_in(self, summary: Mapping[str, float]) -> Floats:
        if "dispersion" not in summary or self.poisson:
            return floats(1)
        return np.maximum(positive(summary, "dispersion"), 1.0)

    def dispersion_summary(self, statistic: Statistic) -> dict[str, Floats]:
        return {"dispersion": statistic.dispersion} if (statistic.dispersion > 1).any() else {}

    def describe_spread(self, statistic: Statistic) -> list[str]:
        if statistic.dispersion == 1:
            return [
                "Counts are taken as Poisson"
                + (
                    ", as the design says."
                    if self.poisson
                    else ", since the data give no sign of more spread."
                )
            ]
        return [
            f"The counts vary {statistic.dispersion:.2f} times as much between patients as a Poisson model "
            "allows, so events and exposure are divided by that factor, estimated at each look."
        ]


def effective_count(needed: Floats, shrink: Floats) -> Floats:
    """A count that must be reached, in units that `shrink` times as many events stand for."""
    return np.ceil((needed - 0.5) * shrink)
