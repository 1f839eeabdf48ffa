"""Move a design's threshold until its error rate holds over a whole null range."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from monitoring.arrays import Floats
from monitoring.frequentist.families import SPENDING_FAMILIES
from monitoring.inference.checks import check_between
from monitoring.trials.calibrate.search import within
from monitoring.trials.calibrate.shapes import SHAPES, power_curve, shape_parameter, spend
from monitoring.trials.calibrate.tables import TabledRegions, Tables
from monitoring.trials.calibrate.target import Curve, Progress, Target, target_of
from monitoring.trials.design import Control, Design, characteristics
from monitoring.trials.evaluate import OperatingCharacteristics
from monitoring.trials.fields import listing, number, quoted
from monitoring.trials.planning import scenarios
from monitoring.trials.specification import Specification


class UnattainableError(ValueError):
    """No design meets the requirements. `nearest` is the one that comes closest."""

    def __init__(self, message: str, nearest: Design) -> None:
        super().__init__(message)
        self.nearest = nearest

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.nearest)


@dataclass(frozen=True, eq=False)
class Calibration:
    """A calibrated design. Its `error` is the largest over the nulls, reached at `truth` and `control`.

    `threshold` is the last look's, and `thresholds` has one for each look at which the moved rules apply.
    """

    design: Design
    decisions: tuple[str, ...]
    alpha: float
    threshold_name: str
    thresholds: tuple[float, ...]
    notes: tuple[str, ...]
    characteristics: OperatingCharacteristics = field(repr=False)
    tables: Tables = field(repr=False)

    @property
    def threshold(self) -> float:
        return self.thresholds[-1]

    @cached_property
    def _errors(self) -> Floats:
        return self.characteristics.chance(self.decisions)

    @property
    def error(self) -> float:
        return float(self._errors.max())

    @property
    def truth(self) -> float:
        return float(self.characteristics.truths[self._errors.argmax()])

    @property
    def control(self) -> float | None:
        worst = float(self.characteristics.controls[self._errors.argmax()])
        return worst if self.design.endpoint.needs_control else None

    @property
    def method(self) -> str:
        return self.characteristics.method

    def followed(self, truths: Floats, controls: Floats) -> OperatingCharacteristics:
        """Results with every rule followed, from what the search has already computed."""
        return characteristics(TabledRegions(self.design.specification, self.tables), truths, controls)

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each null: the `error`, and the `error_followed` if non-binding rules are obeyed too."""
        held = followed = self.characteristics
        if held.regions.ignored:
            followed = self.followed(held.truths, held.controls)
        controls = {} if self.control is None else {"control": held.controls}
        errors = {"error": self._errors, "error_followed": followed.chance(self.decisions)}
        return pd.DataFrame({"truth": held.truths} | controls | errors)

    def summary(self) -> str:
        """The answer in a sentence."""
        first, last = number(self.thresholds[0]), number(self.threshold)
        setting = f"set to {last}" if len(set(self.thresholds)) == 1 else f"going from {first} to {last}"
        control = "" if self.control is None else f" with control at {self.control:g}"
        worst = "at most " * (len(self._errors) > 1)
        return (
            f"With the {self.threshold_name} {setting}, the chance of {quoted(self.decisions)} is {worst}"
            f"{self.error:.4g}, {'reached ' * bool(worst)}at θ = {self.truth:g}{control}; "
            f"α is {number(self.alpha)}."
        )


def check_chance(name: str, value: float) -> None:
    check_between(name, value, 1e-9, 1, from_low=True)


def calibration(
    design: Design,
    decisions: str | Sequence[str] | None = None,
    *,
    alpha: float,
    truth: ArrayLike | None = None,
    control: Control = None,
    shape: str = "constant",
    parameter: float | None = None,
    criterion: int | None = None,
    progress: Progress | None = None,
    near: float | None = None,
) -> Calibration:
    """See `Design.calibration`. On counts, a threshold `near` the answer saves time and changes nothing."""
    check_chance("alpha", alpha)
    target = target_of(design, decisions, truth, control, criterion)
    dial, alpha = target.dial, float(alpha)
    parameter = shape_parameter(dial, shape, parameter)
    notes = [dial.describe(), *_counting(target, design.specification)]
    curve = power_curve(dial, parameter) if shape == "bop2" else float
    if shape in SPENDING_FAMILIES:
        levels: float | Floats = spend(target, alpha, shape, parameter, progress)
        notes.append(f"By each look, the error is within the {SHAPES[shape]} share of α.")
    else:
        start = dial.current if near is None else near
        found = target.loosest(curve, alpha, start, progress=progress, close=near is not None)
        levels = curve(dial.current if found.slack else found.level)
        if found.slack:
            notes.append(f"The error is under α whatever this {dial.scale.name} is, so it stays as it was.")
    result = _finished(design, target, alpha, levels, notes)
    if _never_reached(result):
        nearest = _finished(design, target, alpha, curve(_nearest(target, curve, alpha)), notes)
        raise UnattainableError(
            f"α = {number(alpha)} cannot be met unless {quoted(target.decisions)} is never reached: the "
            f"trial is too small for this prior. The nearest design has a {dial.scale.name} of "
            f"{number(nearest.threshold)} and an error of {nearest.error:.4g}.",
            nearest.design,
        )
    if not within(result.error, alpha):
        raise UnattainableError(
            f"α = {number(alpha)} cannot be met: {_obstacle(target)} The nearest design has a "
            f"{dial.scale.name} of {number(result.threshold)} and an error of {result.error:.4g} "
            f"at θ = {result.truth:g}.",
            result.design,
        )
    return result


def _never_reached(result: Calibration) -> bool:
    """No error at the nulls may only mean that they are extreme, so the alternative is tried too."""
    if result.error:
        return False
    design, regions = result.design, result.characteristics.regions
    usual = scenarios(design.specification, None, design.question.control)
    return not characteristics(regions, *usual).chance(result.decisions).any()


def _nearest(target: Target, curve: Curve, alpha: float) -> float:
    """The strictest threshold at which the decisions can be reached."""
    found = target.loosest(curve, alpha, target.dial.current)
    if np.isnan(found.next_error):
        return found.level
    return target.loosest(curve, found.next_error, found.level).level


def _obstacle(target: Target) -> str:
    rules = target.dial.specification.rules
    own = [i for i, rule in enumerate(rules) if rule.decision in target.decisions]
    if still := [str(index + 1) for index in own if index not in target.dial.moved]:
        return f"rule {listing(still)} also decides {quoted(target.decisions)}, and does not move."
    return f"even the strictest {target.dial.scale.name} that the rule allows gives more."


def _counting(target: Target, specification: Specification) -> list[str]:
    """Which other rules count towards the error."""
    others = {i: r.decision for i, r in enumerate(specification.rules) if r.decision not in target.decisions}
    ignored, binding = sorted(target.ignored), sorted(others.keys() - target.ignored)
    shared = {others[index] for index in ignored} & {others[index] for index in binding}

    def stop(positions: list[int]) -> str:
        if shared:
            return f"a stop by rule {listing([str(index + 1) for index in positions], 'or')}"
        return f"a stop for {quoted(dict.fromkeys(others[index] for index in positions))}"

    notes = [f"The error holds even if {stop(ignored)} is overruled."] * bool(ignored)
    return notes + [f"The error holds only if {stop(binding)} is obeyed: it is binding."] * bool(binding)


def _finished(
    design: Design, target: Target, alpha: float, levels: float | Floats, notes: list[str]
) -> Calibration:
    """The design as its file would give it, evaluated."""
    dial = target.dial
    new = design.replace(rules=dial.set(levels).rules)
    if dial.kind == "probability" and new.question.null != design.question.null:
        new = new.replace(planning=new.to_dict().get("planning", {}) | {"null": design.question.null})
    thresholds = np.broadcast_to(levels, design.looks.shape)[dial.looks]
    results = target.results(TabledRegions(new.specification, target.tables, target.ignored))
    return Calibration(
        new,
        target.decisions,
        alpha,
        dial.scale.name,
        tuple(thresholds.tolist()),
        tuple(notes),
        results,
        target.tables,
    )
