"""What every endpoint provides. Monitoring, simulation and exact evaluation use nothing else."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import model_validator

from monitoring import limits
from monitoring.arrays import Booleans, Floats, Integers, floats
from monitoring.inference.distributions import Distribution
from monitoring.outcomes import Outcomes
from monitoring.trials.fields import Model, Positive, number
from monitoring.trials.priors import Prior, describe_prior, require_family
from monitoring.trials.statistic import Statistic

# How operating characteristics are found: over a count, a normal estimate, two counts, or by simulation.
Space = Literal["count", "estimate", "plane", "simulated"]


@dataclass(frozen=True)
class Scale:
    """What θ is: its name, its range, and the value that means no effect, if there is one."""

    name: str
    low: float = -np.inf
    high: float = np.inf
    no_effect: float | None = None
    logarithmic: bool = False

    def describe_range(self) -> str:
        if self.low == -np.inf:
            return "finite" if self.high == np.inf else f"below {number(self.high)}"
        low = number(self.low)
        return f"above {low}" if self.high == np.inf else f"between {low} and {number(self.high)}"

    def check(self, truths: Floats) -> None:
        outside = ~(np.isfinite(truths) & (truths >= self.low) & (truths <= self.high))
        if outside.any():
            raise ValueError(
                f"A true {self.name} must be {self.describe_range()}, not {truths[outside][0]:g}."
            )
        if np.abs(truths).max() > limits.MAGNITUDE:
            raise ValueError(f"A true {self.name} must be within the limit of ±{limits.MAGNITUDE:g}.")


class Endpoint(Model, ABC):
    kind: str
    prior: Prior

    unit: ClassVar[str]
    statistic_name: ClassVar[str]
    families: ClassVar[tuple[str, ...]]
    outcome_kind: ClassVar[str]
    two_arms: ClassVar[bool] = False
    whole_looks: ClassVar[bool] = True
    # The keys of a cumulative summary.
    summary_keys: ClassVar[tuple[str, ...]]
    optional_keys: ClassVar[tuple[str, ...]] = ()

    @model_validator(mode="after")
    def _suitable_prior(self) -> Self:
        require_family("prior", self.prior, self.families)
        return self

    @property
    @abstractmethod
    def scale(self) -> Scale: ...

    @property
    @abstractmethod
    def space(self) -> Space: ...

    @property
    def rises(self) -> bool:
        """Whether θ rises with the statistic."""
        return True

    @property
    def needs_control(self) -> bool:
        """Whether operating characteristics depend on the control arm's true value."""
        return False

    def with_prior(self, prior: Prior | None) -> Self:
        return self if prior is None else self.model_copy(update={"prior": prior})

    def describe(self) -> str:
        return f"θ is the {self.scale.name}. Its prior is {describe_prior(self.prior)}."

    @property
    def assumption(self) -> str:
        """What operating characteristics take as true that real data need not obey, as a sentence or ""."""
        return ""

    def check_looks(self, sizes: Floats) -> None:
        limits.check_limit(self.unit, sizes[-1], limits.ONE_ARM_SIZE)

    def check_truths(self, truths: Floats, controls: Floats) -> None:
        self.scale.check(truths)

    def possible(self, truth: Floats, control: Floats) -> Booleans:
        """Return whether θ can be `truth` when the control arm's true value is `control`."""
        return np.ones(np.broadcast_shapes(truth.shape, control.shape), dtype=bool)

    def planned(self, sizes: Floats) -> Statistic:
        """The statistic at looks of these sizes, with the planned allocation and no outcomes filled in."""
        return Statistic(sizes)

    def at_end(self, statistic: Statistic, last: float) -> Statistic:
        """The sizes that the last look will have, for a trial that now stands at `statistic`."""
        return self.planned(np.maximum(statistic.n, last))

    def largest(self, frames: Statistic) -> Floats | None:
        """The largest count that the statistic can be; None if it is continuous."""
        return None

    def working(self, theta: Floats) -> Floats:
        """θ as the parameter of the statistic's own distribution."""
        return theta

    def on_error_scale(self, theta: Floats) -> Floats:
        """θ on the scale of bias and mean squared error: ratios in logs, where the mean always exists."""
        with np.errstate(divide="ignore"):
            return np.log(theta) if self.scale.logarithmic else theta

    def displayed(self, value: Floats) -> Floats:
        """The statistic's value as `statistic_name` calls it."""
        return value

    @abstractmethod
    def posterior(self, statistic: Statistic) -> Distribution:
        """The posterior of θ, a batch as `statistic` is."""

    def compares(self, statistic: Statistic) -> Booleans:
        """Return whether the data allow a verdict, which an empty arm of a comparison does not."""
        return np.ones(statistic.shape, dtype=bool)

    def proper(self, statistic: Statistic) -> bool:
        """False while a flat prior has met no data."""
        return True

    @abstractmethod
    def estimate(self, statistic: Statistic) -> Floats:
        """The observed value of θ, NaN where there is none yet."""

    @abstractmethod
    def z(self, statistic: Statistic, null: float) -> Floats:
        """The score statistic against θ = `null`. It rises with θ, and is 0 without information."""

    def log_likelihood(self, statistic: Statistic, theta: Floats) -> Floats:
        """Up to a term that is free of θ. Only an endpoint with no other parameter has one."""
        raise NotImplementedError

    def log_likelihood_ratio(self, statistic: Statistic, theta: float, against: float) -> Floats:
        """Return the log of the evidence for θ = `theta` against θ = `against`."""
        return self.log_likelihood(statistic, floats(theta)) - self.log_likelihood(statistic, floats(against))

    def final_at_least(self, statistic: Statistic, final: Statistic, cut: Floats) -> Floats:
        """The predictive probability that the statistic, once it has the sizes of `final`, reaches `cut`."""
        raise NotImplementedError

    @abstractmethod
    def advance(
        self, statistic: Statistic, frame: Statistic, truth: Floats, control: Floats, rng: np.random.Generator
    ) -> Statistic:
        """Draw the data that take each trial on to the sizes of `frame`."""

    @abstractmethod
    def observe(self, outcomes: Outcomes, sizes: Floats) -> Statistic:
        """The statistic when the outcomes first reached each size; of them all, where they have not."""

    def remarks(self, outcomes: Outcomes, overall: Statistic) -> list[str]:
        """What a reader should know about how these outcomes were analysed."""
        return []

    def describe_spread(self, statistic: Statistic) -> list[str]:
        """Say which sd or dispersion the analysis of real data has used."""
        return []

    @abstractmethod
    def from_summary(self, summary: Mapping[str, float]) -> Statistic: ...

    @abstractmethod
    def summary(self, statistic: Statistic) -> dict[str, Floats]:
        """The statistic under the names that `from_summary` takes."""


class TwoArms(Endpoint):
    allocation: tuple[Positive, Positive] = (1.0, 1.0)

    two_arms = True

    @property
    def treated_share(self) -> float:
        return self.allocation[0] / sum(self.allocation)

    def describe(self) -> str:
        ratio = ":".join(map(number, self.allocation))
        return f"Patients are allocated {ratio} to treatment and control. {self.describe_model()}"

    def describe_model(self) -> str:
        return super().describe()

    def arms(self, outcomes: Outcomes) -> Booleans:
        if outcomes.treated is not None:
            return outcomes.treated
        if len(outcomes):
            raise outcomes.doubts.arms or ValueError("A two-arm design needs each patient's arm.")
        return np.zeros(0, dtype=bool)


class TwoArmsOfPatients(TwoArms):
    """Two arms whose looks count patients, and which may each have a prior."""

    control_prior: Prior | None = None

    unit = "patients"

    def planned(self, sizes: Floats) -> Statistic:
        treated = np.floor(sizes * self.treated_share + 1e-9)
        return Statistic(sizes, size=treated, control_size=sizes - treated)

    def compares(self, statistic: Statistic) -> Booleans:
        return (statistic.size > 0) & (statistic.control_size > 0)

    def at_end(self, statistic: Statistic, last: float) -> Statistic:
        """The arms fill up to their planned sizes, as far as the patients so far allow."""
        final = super().at_end(statistic, last)
        treated = np.clip(final.size, statistic.size, final.n - statistic.control_size)
        return replace(final, size=treated, control_size=final.n - treated)


def running(values: Floats | Booleans) -> Floats:
    """The totals of the first 0, 1, 2, ... values."""
    return np.concatenate([[0.0], np.cumsum(values, dtype=np.float64)])


def first_reaching(progress: Floats, sizes: Floats) -> Integers:
    """Where the running total `progress` first reaches each size, or else its end."""
    return np.minimum(np.searchsorted(progress, sizes * (1 - 1e-10)), len(progress) - 1)


def ratio_or(numerator: Floats, denominator: Floats, otherwise: float) -> Floats:
    shape = np.broadcast_shapes(np.shape(numerator), np.shape(denominator))
    return floats(
        np.divide(numerator, denominator, out=np.full(shape, otherwise, float), where=denominator != 0)
    )


def refuse_rows(outcomes: Outcomes, bad: Booleans, reason: str) -> None:
    if bad.any():
        first = int(bad.argmax())
        raise ValueError(f"In {outcomes.where(first)}, the outcome is {outcomes.values[first]:g}: {reason}.")


def binary_values(outcomes: Outcomes) -> Floats:
    refuse_rows(outcomes, (outcomes.values != 0) & (outcomes.values != 1), "it must be 0 or 1")
    return outcomes.values


def counted(summary: Mapping[str, float], key: str, *, of: str | None = None) -> Floats:
    """A count from a summary, which cannot be more than the count under `of`."""
    value = summary[key]
    if value < 0 or value != int(value):
        raise ValueError(f"{key} must be a whole number, 0 or more, not {number(value)}")
    if of is not None and value > summary[of]:
        raise ValueError(f"{key} ({number(value)}) is more than {of} ({number(summary[of])})")
    return floats(value)


def positive(summary: Mapping[str, float], key: str) -> Floats:
    if summary[key] <= 0:
        raise ValueError(f"{key} must be above 0, not {number(summary[key])}")
    return floats(summary[key])
