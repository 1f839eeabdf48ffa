"""Stop when a count or a z-statistic is at or past a stated value."""

from typing import Self

import numpy as np
from pydantic import model_validator

from monitoring.arrays import Floats, floats
from monitoring.trials.conditions import Condition, Inverse, Sense, monotone
from monitoring.trials.endpoints.base import Endpoint, ratio_or
from monitoring.trials.endpoints.estimated import Estimated
from monitoring.trials.fields import Number, PerLook, number
from monitoring.trials.rules.base import (
    Direction,
    Forecast,
    Interval,
    Rule,
    Setting,
    check_inside,
    describe_thresholds,
    side_of,
)
from monitoring.trials.statistic import Statistic


def count_condition(endpoint: Endpoint, direction: Direction, bounds: Floats) -> Condition:
    sense: Sense = "≥" if direction == "above" else "≤"
    return Condition(
        endpoint.statistic_name,
        lambda statistic: (statistic.value, 0.0),
        sense,
        bounds,
        lambda _, count: count,
    )


def z_condition(endpoint: Endpoint, null: float, direction: Direction, bounds: Floats) -> Condition:
    return Condition(
        f"z against {number(null)}",
        lambda statistic: monotone(endpoint.z(statistic, null), rises=endpoint.rises),
        "≥" if direction == "above" else "≤",
        bounds,
        _z_inverse(endpoint, null),
    )


def _z_inverse(endpoint: Endpoint, null: float) -> Inverse | None:
    """z is as a rule a straight line in an estimate or a single count, but not in two binary arms' counts."""

    def estimate(frames: Statistic, z: Floats) -> Floats:
        assert isinstance(endpoint, Estimated)
        return endpoint.working(floats(null)) + z / np.sqrt(np.maximum(endpoint.information(frames), 1e-300))

    def count(frames: Statistic, z: Floats) -> Floats:
        at_zero, at_one = (endpoint.z(frames.at(floats(value)), null) for value in (0, 1))
        slope = at_one - at_zero
        return ratio_or((z - at_zero) * np.sign(slope), np.abs(slope), 0.0)

    return {"estimate": estimate, "count": count}.get(endpoint.space)


class FixedRule(Rule):
    """A count needs no `null`; given one, the rule claims that θ lies to that side of it."""

    at_most: PerLook[Number] | None = None
    at_least: PerLook[Number] | None = None
    z_at_most: PerLook[Number] | None = None
    z_at_least: PerLook[Number] | None = None
    null: Number | None = None

    marks = per_look_keys = ("at_most", "at_least", "z_at_most", "z_at_least")

    @model_validator(mode="after")
    def _one_boundary(self) -> Self:
        self.require_one(*self.marks)
        return self

    @property
    def key(self) -> str:
        return next(key for key in self.marks if getattr(self, key) is not None)

    @property
    def names_counts(self) -> bool:
        return not self.key.startswith("z")

    @property
    def _direction(self) -> Direction:
        return "above" if self.key.endswith("least") else "below"

    def _null(self, endpoint: Endpoint) -> float:
        null = endpoint.scale.no_effect if self.null is None else self.null
        if null is None:
            raise ValueError(f"{self.key} needs null, the {endpoint.scale.name} that z is measured from")
        return null

    def check(self, setting: Setting) -> None:
        super().check(setting)
        if self.key.startswith("z") or self.null is not None:
            check_inside(setting.endpoint, null=self._null(setting.endpoint))
        if not self.key.startswith("z") and setting.endpoint.space != "count":
            raise ValueError(f"{self.key} is for a single count; use z_{self.key} with this endpoint")

    def conditions(self, setting: Setting, forecast: Forecast) -> list[Condition]:
        endpoint, bounds = setting.endpoint, self.by_look(getattr(self, self.key), setting.sizes)
        if self.key.startswith("z"):
            return [z_condition(endpoint, self._null(endpoint), self._direction, bounds)]
        return [count_condition(endpoint, self._direction, bounds)]

    def clause(self, setting: Setting) -> str:
        subject = f"the number of {setting.endpoint.statistic_name}"
        if self.key.startswith("z"):
            subject = f"the z-statistic against θ = {number(self._null(setting.endpoint))}"
        side = "least" if self._direction == "above" else "most"
        return f"{subject} is at {side} {describe_thresholds(getattr(self, self.key))}"

    def side(self, setting: Setting) -> int:
        rises = self.key.startswith("z") or setting.endpoint.rises
        return 1 if (self._direction == "above") == rises else -1

    def claim(self, setting: Setting) -> Interval | None:
        if self.null is None and not self.key.startswith("z"):
            return None
        return side_of(self._null(setting.endpoint), "above" if self.side(setting) > 0 else "below")
