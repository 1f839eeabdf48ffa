"""What every stopping rule provides."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Literal, Protocol, Self

import numpy as np
from pydantic import StrictBool

from monitoring.arrays import Booleans, Floats, Integers, floats
from monitoring.trials.conditions import Condition, Parts
from monitoring.trials.endpoints.base import Endpoint
from monitoring.trials.fields import Model, Name, listing, number, plain, validate
from monitoring.trials.looks import Looks, describe_looks, look_sizes
from monitoring.trials.priors import Prior, describe_prior
from monitoring.trials.statistic import Statistic

Direction = Literal["above", "below"]
Interval = tuple[float, float]
Thresholds = float | tuple[float, ...]


class Setting(Protocol):
    """The design around a rule."""

    @property
    def endpoint(self) -> Endpoint: ...

    @property
    def sizes(self) -> Floats: ...

    @property
    def rules(self) -> Sequence["Rule"]: ...

    @property
    def otherwise(self) -> str: ...


class Forecast(Protocol):
    def __call__(self, decision: str, endpoint: Endpoint, statistic: Statistic) -> Parts:
        """The predictive probability, under `endpoint`'s prior, that the last look decides so."""


class Rule(Model, ABC):
    decision: Name
    looks: Looks | None = None
    binding: StrictBool = False
    prior: Prior | None = None

    # Any of `marks` among a rule's keys says that it is of this kind.
    marks: ClassVar[tuple[str, ...]]
    per_look_keys: ClassVar[tuple[str, ...]] = ()
    uses_prior: ClassVar[bool] = False

    @abstractmethod
    def conditions(self, setting: Setting, forecast: Forecast) -> list[Condition]:
        """The rule holds where all of these do."""

    @abstractmethod
    def clause(self, setting: Setting) -> str:
        """When the rule holds, in words that follow "if"."""

    def claim(self, setting: Setting) -> Interval | None:
        """The interval of θ that a verdict by this rule asserts, if it names one."""
        return None

    def side(self, setting: Setting) -> int:
        """1 if the rule speaks for a large θ, -1 for a small one, and 0 for neither."""
        return side_of_interval(self.claim(setting) or (0, 0))

    def check(self, setting: Setting) -> None:
        """Raise a ValueError if the rule does not fit the design."""
        self.positions(setting.sizes)
        if self.prior is not None:
            if not self.uses_prior:
                raise ValueError("this kind of rule uses no prior")
            endpoint = setting.endpoint
            own = validate(type(endpoint), plain(endpoint) | {"prior": self.prior})
            if own.space != endpoint.space:
                raise ValueError("its prior and the design's must agree on whether the sd is known")
        for key in self.per_look_keys:
            if (values := getattr(self, key)) is not None:
                self.by_look(values, setting.sizes, key)

    def positions(self, sizes: Floats) -> Integers:
        """Which of the design's looks the rule applies at."""
        if self.looks is None:
            return np.arange(len(sizes))
        own = look_sizes(self.looks)
        positions = np.minimum(np.searchsorted(sizes, own), len(sizes) - 1)
        if (strays := own[sizes[positions] != own]).size:
            raise ValueError(f"looks holds {number(strays[0])}, which is not one of the design's looks")
        return positions

    def applies_at_last_look(self, sizes: Floats) -> bool:
        return len(sizes) - 1 in self.positions(sizes)

    def by_look(self, values: Thresholds | Floats, sizes: Floats, key: str = "a threshold") -> Floats:
        """One threshold for each of the design's looks, NaN where the rule is idle."""
        positions, thresholds = self.positions(sizes), np.full(len(sizes), np.nan)
        if np.ndim(values) and np.size(values) != len(positions):
            raise ValueError(f"{key} has {np.size(values)} values for the rule's {len(positions)} looks")
        thresholds[positions] = floats(values)
        return thresholds

    def sentence(self, setting: Setting) -> str:
        when = "" if self.looks is None else f", {describe_looks(self.looks, setting.endpoint.unit)},"
        prior = "" if self.prior is None else f", under the prior {describe_prior(self.prior)}"
        binding = " This rule is binding." * self.binding
        return f"Decide “{self.decision}” if{when} {self.clause(setting)}{prior}.{binding}"

    @property
    def names_counts(self) -> bool:
        """Whether the threshold is a count, which means nothing at any size but its own."""
        return False

    def applies_at(self, sizes: Floats, new_sizes: Floats, sources: Integers) -> Booleans:
        """Return whether the rule applies at each new look, which follows the planned look at its source."""
        applies = np.isin(sources, self.positions(sizes))
        return applies & (new_sizes == sizes[sources]) if self.names_counts else applies

    def moved(self, sizes: Floats, new_sizes: Floats, sources: Integers, applies: Booleans) -> Self | None:
        """Return the rule at those new looks where it `applies`, or None if there are none."""
        if not applies.any():
            return None
        everywhere = self.looks is None and np.array_equal(np.flatnonzero(applies), self.positions(new_sizes))
        looks = None if everywhere else tuple(new_sizes[applies].tolist())
        return self.model_copy(update={"looks": looks} | self._moved_fields(sizes, sources[applies]))

    def _moved_fields(self, sizes: Floats, sources: Integers) -> dict[str, Any]:
        return {key: self._carried(getattr(self, key), sizes, sources) for key in self.per_look_keys}

    def _carried(self, values: Thresholds | None, sizes: Floats, sources: Integers) -> Thresholds | None:
        return tuple(self.by_look(values, sizes)[sources].tolist()) if isinstance(values, tuple) else values


def describe_thresholds(values: Thresholds) -> str:
    if not isinstance(values, tuple) or len(set(values)) == 1:
        return number(np.ravel(values)[0])
    if len(values) > 12:
        return f"a threshold that goes from {number(values[0])} to {number(values[-1])} as the design lists"
    return f"{listing([number(value) for value in values])} in turn"


def check_inside(endpoint: Endpoint, **values: float) -> None:
    scale = endpoint.scale
    for key, value in values.items():
        if not scale.low < value < scale.high:
            raise ValueError(f"{key} is {number(value)}, but the {scale.name} is {scale.describe_range()}")


def side_of(value: float, direction: Direction) -> Interval:
    return (value, np.inf) if direction == "above" else (-np.inf, value)


def side_of_interval(interval: Interval) -> int:
    """Return 1 for all values above a margin, -1 for all below one, and 0 for those between two."""
    return int(interval[1] == np.inf) - int(interval[0] == -np.inf)
