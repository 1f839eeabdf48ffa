"""What one and two arms of normal measurements share: a known or unknown sd, and running moments."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Self

import numpy as np
from pydantic import model_validator

from monitoring.arrays import Booleans, Floats, floats
from monitoring.inference.distributions import Distribution, StudentT
from monitoring.inference.mixture import Mixture
from monitoring.inference.unknown_sd import mean_with_unknown_sd
from monitoring.trials.endpoints.base import Space, positive, ratio_or, running
from monitoring.trials.endpoints.estimated import Estimated
from monitoring.trials.fields import Positive, number
from monitoring.trials.priors import columns
from monitoring.trials.statistic import Statistic


class Measured(Estimated):
    """Under a Normal-Gamma prior the sd is estimated, and `sd` is only the true value in simulations."""

    sd: Positive | None = None

    families = ("normal", "cauchy", "student_t", "flat", "normal_gamma")
    outcome_kind = "measurement"
    optional_keys = ("sd",)

    @model_validator(mode="after")
    def _has_sd(self) -> Self:
        if self.sd is None and self.known_sd:
            raise ValueError("'sd' is missing; only a normal_gamma prior leaves it unknown")
        return self

    @property
    def known_sd(self) -> bool:
        return self.prior[0].family != "normal_gamma"

    @property
    def true_sd(self) -> float:
        if self.sd is None:
            raise ValueError("Give the endpoint an 'sd': the true value at which to simulate the design.")
        return self.sd

    @property
    def space(self) -> Space:
        return "estimate" if self.known_sd else "simulated"

    def describe_sd(self) -> str:
        if self.known_sd:
            return f"The standard deviation is taken as known: {number(self.true_sd)}."
        return "The standard deviation is estimated from the data."

    @abstractmethod
    def worth(self, statistic: Statistic) -> Floats:
        """How many single observations the estimate is worth."""

    @abstractmethod
    def freedom(self, statistic: Statistic) -> Floats:
        """The degrees of freedom of `squares`."""

    def information(self, statistic: Statistic) -> Floats:
        if self.known_sd:
            return self.worth(statistic) / self.true_sd**2
        return ratio_or(self.worth(statistic) * self.freedom(statistic), statistic.squares, 0.0)

    def standard_error(self, statistic: Statistic) -> Floats:
        """Of the estimate. With too few data for one, that of a single observation stands in."""
        information = self.information(statistic)
        return floats(np.sqrt(ratio_or(floats(1), information, (self.sd or 1) ** 2)))

    def proper(self, statistic: Statistic) -> bool:
        return not self.known_sd or super().proper(statistic)

    def estimate(self, statistic: Statistic) -> Floats:
        return np.where(self.worth(statistic) > 0, statistic.value, np.nan)

    def posterior(self, statistic: Statistic) -> Distribution:
        return self.working_posterior(statistic) if self.known_sd else self.t_posterior(statistic)

    def t_posterior(self, statistic: Statistic) -> Mixture[StudentT]:
        worth, freedom = self.worth(statistic), self.freedom(statistic)
        return mean_with_unknown_sd(*columns(self.prior), statistic.value, worth, statistic.squares, freedom)

    def grow(
        self, mean: Floats, size: Floats, new_size: Floats, truth: Floats, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """An arm's mean after more observations, and what they add to the squares behind an unknown sd."""
        more = float(new_size - size)
        if not more:
            return mean + 0 * truth, 0 * truth
        gap = truth + self.true_sd / np.sqrt(more) * rng.standard_normal(len(truth)) - mean
        grown = mean + gap * (more / new_size)
        if self.known_sd:
            return grown, floats(0)
        squares = gap**2 * (size * more / new_size)
        if more > 1:
            squares += self.true_sd**2 * rng.chisquare(more - 1, len(truth))
        return grown, squares

    def squares_in(self, summary: Mapping[str, float], sizes: Statistic) -> Floats:
        if self.known_sd or not self.freedom(sizes):
            return floats(0)
        if "sd" not in summary:
            raise ValueError("sd is needed, since the design leaves it unknown")
        return positive(summary, "sd") ** 2 * self.freedom(sizes)

    def sd_summary(self, statistic: Statistic) -> dict[str, Floats]:
        if self.known_sd:
            return {}
        return {"sd": np.sqrt(ratio_or(statistic.squares, self.freedom(statistic), np.nan))}


def moments(values: Floats, arm: Booleans) -> tuple[Floats, Floats, Floats]:
    """An arm's size, mean and squared deviations after each row."""
    # Measured from the arm's first value, so that a large mean costs the squares no digits.
    origin = values[arm][0] if arm.any() else 0.0
    deviations = (values - origin) * arm
    size, total = running(arm), running(deviations)
    shift = ratio_or(total, size, 0.0)
    return size, (origin + shift) * (size > 0), np.maximum(running(deviations**2) - shift * total, 0)
