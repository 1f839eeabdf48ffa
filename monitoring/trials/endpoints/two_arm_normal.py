"""Two arms of normal measurements with a common sd."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from monitoring.arrays import Floats, floats
from monitoring.inference.distributions import Normal
from monitoring.inference.mixture import Mixture
from monitoring.inference.updates import update_normal
from monitoring.outcomes import Outcomes
from monitoring.trials.endpoints.base import (
    Scale,
    Space,
    TwoArmsOfPatients,
    counted,
    first_reaching,
    ratio_or,
)
from monitoring.trials.endpoints.measured import Measured, moments
from monitoring.trials.fields import number
from monitoring.trials.priors import describe_prior, normal_mixture, require_family
from monitoring.trials.statistic import Statistic


class TwoArmNormal(TwoArmsOfPatients, Measured):
    """The statistic's `value` is the difference in means, and `control_value` the control mean."""

    kind: Literal["two-arm-normal"]

    statistic_name = "observed difference in means"
    summary_keys = ("treatment_n", "treatment_mean", "control_n", "control_mean")

    @model_validator(mode="after")
    def _suitable_arm_priors(self) -> Self:
        if self.control_prior is not None:
            require_family("with a prior on each arm, prior", self.prior, ("normal", "flat"))
            require_family("control_prior", self.control_prior, ("normal", "flat"))
        return self

    @property
    def scale(self) -> Scale:
        return Scale("difference in means", no_effect=0)

    @property
    def needs_control(self) -> bool:
        return self.control_prior is not None

    @property
    def space(self) -> Space:
        return "simulated" if self.needs_control else super().space

    def describe_model(self) -> str:
        priors = f"Its prior is {describe_prior(self.prior)}."
        if self.control_prior is not None:
            priors = (
                f"The treatment mean's prior is {describe_prior(self.prior)}, and the control mean's is "
                f"{describe_prior(self.control_prior)}."
            )
        return f"θ is the difference in means, treatment minus control. {priors} {self.describe_sd()}"

    def check_looks(self, sizes: Floats) -> None:
        super().check_looks(sizes)
        if not self.worth(self.planned(sizes[0])):
            raise ValueError(f"the first look, at {number(sizes[0])}, leaves an arm without patients")

    def worth(self, statistic: Statistic) -> Floats:
        return ratio_or(statistic.size * statistic.control_size, statistic.n, 0.0)

    def freedom(self, statistic: Statistic) -> Floats:
        return np.maximum(statistic.size - 1, 0) + np.maximum(statistic.control_size - 1, 0)

    def arm_posteriors(self, statistic: Statistic) -> tuple[Mixture[Normal], Mixture[Normal]]:
        """The posteriors of the treatment mean and the control mean, where each has a prior."""
        assert self.control_prior is not None
        precision, control = 1 / self.variance(statistic), statistic.control_value
        return (
            update_normal(normal_mixture(self.prior), statistic.value + control, statistic.size * precision),
            update_normal(normal_mixture(self.control_prior), control, statistic.control_size * precision),
        )

    def posterior_at_sd(self, statistic: Statistic) -> Mixture[Normal]:
        if self.control_prior is None:
            return super().posterior_at_sd(statistic)
        treatment, control = self.arm_posteriors(statistic)

        def pairs(first: Floats, second: Floats) -> Floats:
            sums = first[..., :, None] + second[..., None, :]
            return sums.reshape(*sums.shape[:-2], -1)

        sd = np.sqrt(pairs(treatment.parts.variance, control.parts.variance))
        parts = Normal(pairs(treatment.parts.mean, -control.parts.mean), sd)
        return Mixture(pairs(treatment.log_weights, control.log_weights), parts)

    def advance(
        self, statistic: Statistic, frame: Statistic, truth: Floats, control: Floats, rng: np.random.Generator
    ) -> Statistic:
        before = statistic.control_value
        mean, squares = self.grow(statistic.value + before, statistic.size, frame.size, truth + control, rng)
        after, more = self.grow(before, statistic.control_size, frame.control_size, control, rng)
        return replace(
            frame, value=mean - after, control_value=after, squares=statistic.squares + squares + more
        )

    def observe(self, outcomes: Outcomes, sizes: Floats) -> Statistic:
        treated = self.arms(outcomes)
        size, mean, squares = moments(outcomes.values, treated)
        control_size, control_mean, more = moments(outcomes.values, ~treated)
        track = Statistic(
            size + control_size, mean - control_mean, size, control_size, control_mean, squares + more
        )
        return track[first_reaching(track.n, sizes)]

    def from_summary(self, summary: Mapping[str, float]) -> Statistic:
        size, control_size = counted(summary, "treatment_n"), counted(summary, "control_n")
        mean, control_mean = floats(summary["treatment_mean"]), floats(summary["control_mean"])
        statistic = Statistic(size + control_size, mean - control_mean, size, control_size, control_mean)
        return replace(statistic, squares=self.squares_in(summary, statistic))

    def summary(self, statistic: Statistic) -> dict[str, Floats]:
        mean = np.where(statistic.size > 0, statistic.value + statistic.control_value, np.nan)
        control_mean = np.where(statistic.control_size > 0, statistic.control_value, np.nan)
        values = statistic.size, mean, statistic.control_size, control_mean
        return dict(zip(self.summary_keys, values, strict=True)) | self.sd_summary(statistic)
