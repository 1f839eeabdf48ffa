"""Move a design's threshold until its error rate holds over a whole null range."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from monitoring import limits
from monitoring.arrays import Floats, floats
from monitoring.frequentist.families import SPENDING_FAMILIES, family_shape, spent
from monitoring.trials.calibrate_dial import Dial, dial_for
from monitoring.trials.calibrate_search import Found, Search, within
from monitoring.trials.calibrate_tables import TabledRegions, Tables
from monitoring.trials.design import Control, Design, characteristics
from monitoring.trials.evaluate import OperatingCharacteristics
from monitoring.trials.fields import listing, number
from monitoring.trials.planning import scenarios
from monitoring.trials.regions import Regions
from monitoring.trials.rules.predictive import PredictiveRule
from monitoring.trials.specification import Specification

SHAPES = {"constant": "The same at every look", **SPENDING_FAMILIES, "bop2": "BOP2 power curve"}
# Called with the share of the work that is done, and a few words on what is being tried.
Progress = Callable[[float, str], None]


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
        setting = f"of {last}" if len(set(self.thresholds)) == 1 else f"that goes from {first} to {last}"
        control = "" if self.control is None else f" with control at {self.control:g}"
        worst = "at most " * (len(self._errors) > 1)
        return (
            f"With a {self.threshold_name} {setting}, the chance of {quoted(self.decisions)} is {worst}"
            f"{self.error:.4g}, {'reached ' * bool(worst)}at θ = {self.truth:g}{control}; "
            f"α is {number(self.alpha)}."
        )


def quoted(decisions: Sequence[str]) -> str:
    return listing([f"“{name}”" for name in decisions], "or")


def check_chance(name: str, value: float) -> None:
    if not isinstance(value, Real) or not 1e-9 <= float(value) < 1:
        raise ValueError(f"{name} is {value!r}; it must be a number from 1e-09 to below 1.")


@dataclass(frozen=True)
class Target:
    """What is calibrated: the verdicts, the nulls, the dial, and the rules that do not count."""

    decisions: tuple[str, ...]
    truths: Floats
    controls: Floats
    dial: Dial
    ignored: frozenset[int]
    tables: Tables = field(default_factory=Tables)

    def results(self, regions: Regions) -> OperatingCharacteristics:
        return characteristics(regions, self.truths, self.controls)

    def loosest(
        self,
        levels: Callable[[float], float | Floats],
        alpha: float,
        start: float,
        through: int | None = None,
    ) -> Found:
        @lru_cache(maxsize=8)
        def regions_at(level: float) -> TabledRegions:
            return TabledRegions(self.dial.set(levels(level)), self.tables, self.ignored, through)

        def error_of(regions: Regions) -> float:
            return float(self.results(regions).chance(self.decisions).max())

        return Search(self.dial.scale, regions_at, error_of, alpha, self.truths, self.controls).loosest(start)


def target_of(
    design: Design,
    decisions: str | Sequence[str] | None,
    truth: ArrayLike | None,
    control: Control,
    criterion: int | None = None,
) -> Target:
    """The request with its defaults filled in, checked."""
    specification, rules = design.specification, design.specification.rules
    named = [decisions] if isinstance(decisions, str) else decisions
    names = tuple(dict.fromkeys(design.question.decisions if named is None else named))
    if not names:
        raise ValueError(f"decisions is empty; name one or more of {listing(design.decisions)}.")
    for name in names:
        design.regions.decision_index(name)
    if specification.otherwise not in names:
        dial = dial_for(specification, names, criterion)
        ignored = [i for i, rule in enumerate(rules) if rule.decision not in names and not rule.binding]
    elif any(rule.decision in names for rule in rules):
        raise ValueError(
            f"“{specification.otherwise}” is also the ending of an undecided trial, so a stricter rule "
            "would not make it rarer. Give that ending (otherwise) a name of its own."
        )
    else:
        # The ending of an undecided trial is made rarer by stopping more often for anything else.
        binding = tuple(rule.model_copy(update={"binding": True}) for rule in rules)
        dial = dial_for(specification.model_copy(update={"rules": binding}), design.decisions, criterion)
        dial, ignored = replace(dial, scale=replace(dial.scale, sign=-dial.scale.sign, never=None)), []
    truths, controls = scenarios(
        specification,
        _default_nulls(design, names) if truth is None else truth,
        design.question.control if control is None else control,
    )
    return Target(names, truths, controls, dial, frozenset(ignored))


def _default_nulls(design: Design, decisions: tuple[str, ...]) -> list[float]:
    """The design's null; for other verdicts than its findings, the edges of what they claim."""
    specification, asked = design.specification, design.question
    claims = [rule.claim(specification) for rule in specification.rules if rule.decision in decisions]
    edges = sorted({float(end) for claim in claims for end in claim or () if np.isfinite(end)})
    if set(decisions) <= set(asked.decisions):
        two_edged = any(claim and np.isfinite(claim).all() for claim in claims)
        return edges if two_edged and specification.planning.null is None else [asked.null]
    return edges or [asked.alternative]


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
) -> Calibration:
    """See `Design.calibration`."""
    check_chance("alpha", alpha)
    target = target_of(design, decisions, truth, control, criterion)
    dial, alpha = target.dial, float(alpha)
    parameter = shape_parameter(dial, shape, parameter)
    notes = [dial.describe(), *_counting(target, design.specification)]
    if shape in SPENDING_FAMILIES:
        levels: float | Floats = _spend(target, alpha, shape, parameter, progress)
        notes.append(f"By each look, the error is within the {SHAPES[shape]} share of α.")
    else:
        curve = _power_curve(dial, parameter) if shape == "bop2" else float
        found = target.loosest(curve, alpha, dial.current)
        levels = curve(dial.current if found.slack else found.level)
        if found.slack:
            notes.append(f"The error is under α whatever this {dial.scale.name} is, so it stays as it was.")
        elif not found.holds:
            levels = curve(float(f"{found.level:.12g}"))
        elif not _finished(design, target, alpha, levels, notes).error:
            nearest = _finished(design, target, alpha, _nearest(target, curve, found), notes)
            raise UnattainableError(
                f"α = {number(alpha)} cannot be met unless {quoted(target.decisions)} is never reached: the "
                f"trial is too small. The nearest design has a {dial.scale.name} of "
                f"{number(nearest.threshold)} and an error of {nearest.error:.4g}.",
                nearest.design,
            )
    result = _finished(design, target, alpha, levels, notes)
    if not within(result.error, alpha):
        raise UnattainableError(
            f"α = {number(alpha)} cannot be met: {_obstacle(target)} The nearest design has a "
            f"{dial.scale.name} of {number(result.threshold)} and an error of {result.error:.4g} "
            f"at θ = {result.truth:g}.",
            result.design,
        )
    return result


def _nearest(target: Target, curve: Callable[[float], float | Floats], found: Found) -> float | Floats:
    return curve(target.loosest(curve, found.next_error, found.level).level)


def _obstacle(target: Target) -> str:
    rules = target.dial.specification.rules
    own = [i for i, rule in enumerate(rules) if rule.decision in target.decisions]
    if still := [str(index + 1) for index in own if index not in target.dial.moved]:
        return f"rule {listing(still)} also decides {quoted(target.decisions)}, and does not move."
    return f"even the strictest {target.dial.scale.name} that the rule allows gives more."


def _counting(target: Target, specification: Specification) -> list[str]:
    """Which other rules count towards the error."""
    rules, notes = specification.rules, []
    if ignored := list(dict.fromkeys(rules[index].decision for index in sorted(target.ignored))):
        notes.append(f"The error holds even if a stop for {quoted(ignored)} is overruled.")
    others = [r.decision for i, r in enumerate(rules) if i not in target.ignored]
    if binding := [name for name in dict.fromkeys(others) if name not in target.decisions]:
        notes.append(f"The error holds only if a stop for {quoted(binding)} is obeyed: it is binding.")
    return notes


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


def shape_parameter(dial: Dial, shape: str, parameter: float | None) -> float:
    """The checked parameter of a shape that suits the dial, or 0 where it has none."""
    if not isinstance(shape, str) or shape not in SHAPES:
        raise ValueError(f"shape is {shape!r}; it must be one of {', '.join(SHAPES)}.")
    if shape not in shapes_for(dial):
        raise ValueError(
            f"shape is '{shape}', but this design's {dial.scale.name} allows only "
            f"{listing(shapes_for(dial), 'or')}."
        )
    if shape == "bop2":
        if parameter is not None and not (isinstance(parameter, Real) and 0 <= parameter <= 10):
            raise ValueError(f"parameter is {parameter!r}; bop2 needs the exponent γ, from 0 to 10.")
        return 1.0 if parameter is None else float(parameter)
    try:
        return family_shape("pocock" if shape == "constant" else shape, parameter)
    except ValueError as error:
        message = str(error).replace("shape", "parameter").replace(" pocock", " constant")
        raise ValueError(message) from None


def shapes_for(dial: Dial) -> list[str]:
    """A boundary and a list of counts have a shape of their own, and BOP2's is one of probabilities."""
    spending = list(SPENDING_FAMILIES) * (dial.scale.never is not None)
    return ["constant", *spending, *["bop2"] * (dial.kind == "probability")]


def _power_curve(dial: Dial, exponent: float) -> Callable[[float], float | Floats]:
    """1 - λ (n / N)^γ: Zhou, Lee and Yuan (2017) for futility, and Xu and others (2025) for efficacy."""
    sizes = dial.specification.sizes
    shares = np.minimum(sizes / sizes[dial.looks[-1]], 1) ** exponent

    def curve(last: float) -> Floats:
        tails = (1 - last) * shares
        # Four digits of each earlier tail, so that the list can be printed in a protocol.
        unit = 10.0 ** np.minimum(3 - np.floor(np.log10(np.maximum(tails, 1e-12))), 12)
        return np.where(shares < 1, (unit - np.rint(tails * unit)) / unit, last)

    return curve


def _spend(target: Target, alpha: float, family: str, parameter: float, progress: Progress | None) -> Floats:
    """Each look's loosest threshold in turn. What one look cannot spend passes to the next."""
    dial, looks = target.dial, target.dial.looks
    sizes, rules = dial.specification.sizes, dial.specification.rules
    limits.check_limit("looks with a threshold each", len(looks), limits.SPENDING_LOOKS)
    # A forecast depends on the last threshold, which is not known until the end.
    forecasts = {i for i, rule in enumerate(rules) if isinstance(rule, PredictiveRule)} - set(dial.moved)
    if any(rules[index].decision in target.decisions for index in forecasts):
        raise ValueError("A spending function cannot share α with a predictive rule for the same decision.")
    early = replace(target, ignored=target.ignored | forecasts)
    levels, start = np.full(len(sizes), dial.scale.never), dial.current
    allowances = spent(family, parameter, alpha, (sizes[looks] / sizes[looks[-1]]).tolist())
    for done, (look, allowance) in enumerate(zip(looks, allowances, strict=True)):
        if progress:
            progress(done / len(looks), f"Look {look + 1:,} of {len(sizes):,}")

        def with_level(level: float, look: int = look) -> Floats:
            return np.where(np.arange(len(sizes)) == look, level, levels)

        if look == looks[-1]:
            found = target.loosest(with_level, allowance, start)
        else:
            found = early.loosest(with_level, allowance, start, look)
        if found.holds:
            levels[look] = dial.current if found.slack else found.level
            start = start if found.slack else found.level
    return floats(levels)
