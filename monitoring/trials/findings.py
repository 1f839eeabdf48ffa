"""Which of a design's decisions count as a finding, guessed from their names and their rules."""

import re

from monitoring.trials.rules.base import Rule
from monitoring.trials.rules.evidence import SprtRule
from monitoring.trials.rules.group_sequential import BetaSpendingRule, BoundaryRule
from monitoring.trials.rules.predictive import PredictiveRule
from monitoring.trials.specification import Specification

_GIVING_UP = re.compile(
    r"futil|inconclusive|fail|\bno.?go\b|^stop$|abandon|\bdrop|(un|not.)promising|ineff[ei]c|negative"
    r"|\b(no|lack.of).(effect|efficacy|benefit)|\bnot.effective|accept.(h0|(the.)?null)"
)
_HARM = re.compile(
    r"(?<!\bno.)(?<!\bnot.)(?<!\bnon.)(?<![a-z])(harm(?!less)|toxic|unsafe|safety|worse|inferior)"
)


def _gives_up(specification: Specification, decision: str) -> bool:
    """Whether a decision only ends the search for an effect."""
    rules = [rule for rule in specification.rules if rule.decision == decision]
    return bool(_GIVING_UP.search(decision.lower())) or bool(rules and all(map(_is_futility, rules)))


def _is_futility(rule: Rule) -> bool:
    if isinstance(rule, PredictiveRule):
        return rule.under is not None and not _GIVING_UP.search(rule.predictive.lower())
    return isinstance(rule, BetaSpendingRule) or (isinstance(rule, SprtRule) and rule.sprt == "null")


def candidate_findings(specification: Specification, one_sided: list[str]) -> list[str]:
    """The first of these that the design has: "success", one-sided findings, other findings, harm, any."""
    named = list(dict.fromkeys(rule.decision for rule in specification.rules))
    findings = [
        name for name in named if name != specification.otherwise and not _gives_up(specification, name)
    ]
    welcome = [name for name in findings if not _HARM.search(name.lower())]
    return (
        [name for name in specification.decisions if name.lower() == "success"]
        or [name for name in welcome if name in one_sided]
        or welcome
        or findings
        or named
    )


def other_sides(specification: Specification, decisions: tuple[str, ...]) -> tuple[str, ...]:
    """The decisions, such as harm, at the far side of these decisions' two-sided boundaries."""
    halves = [rule for rule in specification.rules if isinstance(rule, BoundaryRule) and rule.sides == 2]
    own = [rule for rule in halves if rule.decision in decisions]
    names = (
        rule.decision
        for rule in halves
        if rule.decision not in (*decisions, specification.otherwise)
        and not _gives_up(specification, rule.decision)
        and any(
            (it.null, it.alpha) == (rule.null, rule.alpha) and it.direction != rule.direction for it in own
        )
    )
    return tuple(dict.fromkeys(names))
