"""One design in a comparison, judged at the null and alternative of the design that it is compared with."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from monitoring.arrays import Columns, Floats, floats
from monitoring.search.compare.scales import boundary_columns
from monitoring.search.rivals import findings, right_findings
from monitoring.trials.design import Design, characteristics
from monitoring.trials.evaluate import OperatingCharacteristics
from monitoring.trials.fields import listing, number
from monitoring.trials.planning import Question, scenarios, truth_grid
from monitoring.trials.regions import Regions
from monitoring.trials.rules.base import Direction
from monitoring.trials.rules.evidence import BayesFactorRule, SprtRule
from monitoring.trials.rules.fixed import FixedRule
from monitoring.trials.rules.group_sequential import BoundaryRule

# Curves of a design that has no exact method.
CURVE_TRIALS, CURVE_POINTS, CURVE_SEED = 10_000, 21, 1
_THRESHOLDS = {
    "probability": "posterior probability",
    "over": "predictive probability",
    "z_at_least": "z at least",
    "z_at_most": "z at most",
    "at_least": "count at least",
    "at_most": "count at most",
    "bayes_factor": "Bayes factor",
    "alpha": "nominal alpha",
}


@dataclass(frozen=True)
class Contender:
    """`design` asks the question of `subject`. `note` is a caveat to show beside its numbers."""

    name: str
    design: Design
    subject: Design
    nominal: float | None = None
    note: str = ""

    @property
    def asked(self) -> Question:
        return self.subject.question

    @property
    def decisions(self) -> tuple[str, ...]:
        """Its findings, and its stop for harm where the subject's two-sided boundary counts one."""
        own, harm = self.design.question.decisions, self.asked.harm
        return own + tuple(name for name in harm if name in self.design.decisions and name not in own)

    @property
    def control(self) -> float | None:
        if not self.design.endpoint.needs_control:
            return None
        return self.design.question.control if self.asked.control is None else self.asked.control

    @cached_property
    def sides(self) -> dict[Direction, str]:
        """The decision that claims each side of the null; empty where the finding is an interval."""
        try:
            return findings(self.design, self.decisions)
        except ValueError:
            return {}

    @cached_property
    def optional_rules(self) -> list[int]:
        """The positions of the rules that give no finding, and that a committee is free to overrule."""
        specification = self.design.specification
        return (
            [] if specification.otherwise in self.decisions else specification.optional_rules(self.decisions)
        )

    @property
    def optional_stops(self) -> tuple[str, ...]:
        """The decisions of those rules. One of them may have a binding rule too."""
        rules = self.design.specification.rules
        return tuple(dict.fromkeys(rules[index].decision for index in self.optional_rules))

    @cached_property
    def overruled_regions(self) -> Regions:
        if not self.optional_rules:
            return self.design.regions
        return Regions(self.design.specification, self.optional_rules)

    @cached_property
    def other_margin(self) -> float | None:
        """Where the finding is an interval that ends at the null: its other end, if θ can be that."""
        specification, null = self.subject.specification, self.asked.null
        for rule in specification.rules:
            claim = rule.claim(specification) if rule.decision in self.asked.decisions else None
            if claim and np.isfinite(claim).all() and null in claim:
                other = float(claim[null == claim[0]])
                with contextlib.suppress(ValueError):
                    scenarios(self.design.specification, other, self.control)
                    return other
        return None

    @cached_property
    def other_margin_error(self) -> float:
        """The type I error there, with the optional stops ignored; 0 if there is no other margin."""
        if self.other_margin is None:
            return 0.0
        return float(self.overruled_at([self.other_margin]).chance(self.decisions)[0])

    def _at(self, truths: Sequence[float]) -> OperatingCharacteristics:
        return self.design.operating_characteristics(truths, control=self.control)

    def overruled_at(self, truths: ArrayLike) -> OperatingCharacteristics:
        cases = scenarios(self.design.specification, truths, self.control)
        return characteristics(self.overruled_regions, *cases)

    @cached_property
    def followed(self) -> OperatingCharacteristics:
        """Results at the null and the alternative, with every stop obeyed."""
        return self._at([self.asked.null, self.asked.alternative])

    @cached_property
    def overruled(self) -> OperatingCharacteristics:
        """Results whose first truth is the null, with the optional stops ignored."""
        return self.overruled_at([self.asked.null]) if self.optional_stops else self.followed

    @cached_property
    def curve(self) -> OperatingCharacteristics:
        if self.design.endpoint.space != "simulated":
            return self._at(truth_grid(self.subject.specification, 61).tolist())
        truths = truth_grid(self.subject.specification, CURVE_POINTS)
        return self.design.simulate(truths, control=self.control, trials=CURVE_TRIALS, rng=CURVE_SEED)

    @property
    def right_decisions(self) -> tuple[str, ...]:
        """The findings that are true at the alternative: one on the wrong side is no part of the power."""
        return right_findings(self.design, self.decisions, self.asked.alternative - self.asked.null)

    @property
    def power(self) -> float:
        return float(self.followed.chance(self.right_decisions)[1])

    @property
    def cumulative_alpha(self) -> Floats:
        """The type I error by each look, with the optional stops ignored."""
        columns = [self.design.decisions.index(name) for name in self.decisions]
        return floats(self.overruled.chances[0][:, columns].sum(axis=1).cumsum())

    @cached_property
    def boundary_columns(self) -> Columns:
        return boundary_columns(self)

    @property
    def thresholds(self) -> str:
        """What a finding needs, with every digit."""
        rules = [rule for rule in self.design.to_dict()["rules"] if rule["decision"] in self.decisions]
        parts = [part for rule in rules for part in rule.get("all", [rule])]
        phrases = (
            f"{label} {listing([number(value) for value in dict.fromkeys(np.ravel(part[key]))])}"
            for part in parts
            for key, label in _THRESHOLDS.items()
            if key in part
        )
        return "; ".join(dict.fromkeys(phrases))

    @cached_property
    def row(self) -> dict[str, Any]:
        others = any(rule.decision not in self.decisions for rule in self.design.specification.rules)
        null_n, alternative_n = self.followed.expected_n.tolist()
        return {
            "design": self.name,
            "nominal_alpha": np.nan if self.nominal is None else self.nominal,
            "alpha": float(self.followed.chance(self.decisions)[0]),
            "alpha_overruled": float(self.overruled.chance(self.decisions)[0]),
            "power": self.power,
            "expected_n_null": null_n,
            "expected_n_alternative": alternative_n,
            "maximum_n": float(self.design.looks[-1]),
            "futility": "non-binding" if self.optional_stops else "binding" if others else "none",
            "thresholds": self.thresholds,
        }


def stated_alpha(design: Design, decisions: tuple[str, ...] = ()) -> float | None:
    """The nominal level of the design's rules for a finding, if each has one. A constant z's is its tail."""
    total = 0.0
    for rule in design.specification.rules:
        if rule.decision not in (decisions or design.question.decisions):
            continue
        if isinstance(rule, BoundaryRule):
            total += rule.alpha / rule.sides
        elif isinstance(rule, SprtRule):
            total += rule.alpha
        elif isinstance(rule, BayesFactorRule):
            total += 1 / float(np.min(rule.bayes_factor))
        elif isinstance(rule, FixedRule) and rule.key.startswith("z") and not np.ptp(getattr(rule, rule.key)):
            z = float(np.ravel(getattr(rule, rule.key))[0])
            total += float(special.ndtr(-z if rule.key == "z_at_least" else z))
        else:
            return None
    return total or None


def check_comparable(design: Design, other: Design) -> str:
    """Refuse a design that asks something else. Returns a caveat for one that nearly does, or ""."""
    ours, theirs = design.endpoint, other.endpoint
    refusal = f"“{other.name}” cannot be compared with this design:"
    if theirs.kind != ours.kind:
        raise ValueError(f"{refusal} its endpoint is {theirs.kind}, not {ours.kind}.")
    if theirs.scale != ours.scale:
        raise ValueError(f"{refusal} its θ is the {theirs.scale.name}, not the {ours.scale.name}.")
    if (sd := getattr(theirs, "sd", None)) != (our_sd := getattr(ours, "sd", None)):
        raise ValueError(f"{refusal} it takes the sd to be {sd}, not {our_sd}.")
    asked, other_asked = design.question, other.question
    if asked.direction * other_asked.direction < 0:
        raise ValueError(f"{refusal} it looks for an effect in the opposite direction.")
    caveats = []
    if other_asked.null != asked.null:
        caveats.append(
            f"“{other.name}” was written for a null of {number(other_asked.null)}, and is judged here at "
            f"{number(asked.null)}."
        )
    if other_asked.direction != asked.direction:
        caveats.append(
            f"“{other.name}” is {'one' if other_asked.direction else 'two'}-sided, unlike this design."
        )
    return " ".join(caveats)
