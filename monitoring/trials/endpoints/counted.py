"""What endpoints share whose statistic is one count."""

from typing import ClassVar

import numpy as np
from scipy import special

from monitoring.arrays import Booleans, Floats, Integers, floats
from monitoring.exact.counts import BINOMIAL, Law
from monitoring.outcomes import Outcomes
from monitoring.trials.endpoints.base import Endpoint, Space, ratio_or, refuse_rows, running
from monitoring.trials.statistic import Statistic

# Counts are treated as overdispersed once Pearson's test rejects the Poisson at this level.
OVERDISPERSION_LEVEL = 0.01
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
    if outcomes.exposure is None and outcomes.exposure_problem:
        raise ValueError(outcomes.exposure_problem)
    exposure = np.ones(len(counts)) if outcomes.exposure is None else outcomes.exposure
    refuse_rows(outcomes, (counts > 0) & (exposure == 0), "there can be no events without exposure")
    return counts, exposure


def dispersion(counts: Floats, exposure: Floats, arms: list[Booleans]) -> Floats:
    """After each row, Pearson's estimate of the variance over the Poisson's, or 1 if that is not rejected.

    Given an arm's total the counts are multinomial, so the statistic's mean and variance are known exactly
    (Haldane 1937), even where most counts are 0. A scaled chi-squared with those moments gives the test.
    """
    pearson, freedom, variance = np.zeros((3, len(counts) + 1))
    for arm in arms:
        inverse = ratio_or(floats(arm), exposure, 0.0)
        rows, events, total = running(inverse > 0), running(counts * arm), running(exposure * arm)
        usable = (events > 1) & (rows > 1)
        pearson += usable * (ratio_or(running(counts**2 * inverse) * total, events, 0.0) - events)
        freedom += usable * (rows - 1)
        excess = running(inverse) * total - rows**2 - 2 * rows + 2
        variance += usable * (2 * (rows - 1) + ratio_or(excess, events, 0.0))
    stretch = ratio_or(2 * freedom, variance, 0.0)
    rare = special.chdtrc(np.maximum(freedom * stretch, 1e-9), pearson * stretch) < OVERDISPERSION_LEVEL
    return np.where(rare & (pearson > freedom) & (stretch > 0), ratio_or(pearson, freedom, 1.0), 1.0)


def describe_dispersion(overall: Statistic) -> list[str]:
    if overall.dispersion == 1:
        return []
    return [
        f"The counts vary {overall.dispersion:.2f} times as much between patients as a Poisson model allows. "
        "The posterior is widened: events and exposure are divided by that factor, estimated at each look."
    ]


def effective_count(needed: Floats, shrink: Floats) -> Floats:
    """A count that must be reached, in units that `shrink` times as many events stand for."""
    return np.ceil((needed - 0.5) * shrink)
