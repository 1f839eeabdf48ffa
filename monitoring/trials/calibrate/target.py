"""What a calibration is asked: which verdicts, at which nulls, by moving which threshold."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import count

import numpy as np
from numpy.typing import ArrayLike

from monitoring.arrays import Floats, floats
from monitoring.trials.calibrate.dial import Dial, dial_for
from monitoring.trials.calibrate.search import Found, Search
from monitoring.trials.calibrate.tables import TabledRegions, Tables
from monitoring.trials.design import Control, Design, characteristics
from monitoring.trials.endpoints.two_arm_binary import TwoArmBinary
from monitoring.trials.evaluate import OperatingCharacteristics
from monitoring.trials.fields import listing
from monitoring.trials.planning import scenarios
from monitoring.trials.regions import Regions

# Called with the share of the work that is done, and a few words on what is being tried.
Progress = Callable[[float, str], None]
# The threshold at every look, from the one number that is searched.
Curve = Callable[[float], float | Floats]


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
        levels: Curve,
        alpha: float,
        start: float,
        through: int | None = None,
        progress: Progress | None = None,
        *,
        close: bool = False,
    ) -> Found:
        @lru_cache(maxsize=8)
        def regions_at(level: float) -> TabledRegions:
            return TabledRegions(self.dial.set(levels(level)), self.tables, self.ignored, through)

        tried = count()

        def error_of(regions: Regions) -> float:
            if progress:
                progress(1 - 0.85 ** next(tried), "Trying thresholds")
            return float(self.results(regions).chance(self.decisions).max())

        search = Search(self.dial.scale, regions_at, error_of, alpha, self.truths, self.controls)
        return search.loosest(start, close=close)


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
        ignored = specification.optional_rules(names)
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
    control = design.question.control if control is None else control
    if truth is None:
        truth = _possible(design, _default_nulls(design, names), control)
    truths, controls = scenarios(specification, truth, control)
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


def _possible(design: Design, nulls: list[float], control: Control) -> list[float]:
    """At a low or a high control rate, θ may be unable to reach one of two margins."""
    if len(nulls) == 1 or not isinstance(endpoint := design.endpoint, TwoArmBinary):
        return nulls
    rates = scenarios(design.specification, endpoint.scale.no_effect, control)[1]
    return [null for null in nulls if endpoint.possible(floats(null), rates).any()] or nulls
