"""The questions that stand between data and a verdict. Each is asked only where its answer matters."""

from typing import TYPE_CHECKING

import numpy as np

from monitoring.choices import ChoiceNeededError
from monitoring.exact.partition import GO_ON
from monitoring.outcomes import Outcomes
from monitoring.trials.claims import claim_names
from monitoring.trials.extra_looks import ask_about_claim, ask_about_count
from monitoring.trials.planning import question
from monitoring.trials.rules.group_sequential import SpendingRule
from monitoring.trials.schedule import RealSchedule

if TYPE_CHECKING:
    from monitoring.trials.monitor import Monitoring

# An exposure is in doubt if a row has more units than this, and so few rows would fill the trial.
_MANY_UNITS, _FEW_PATIENTS = 10, 20


def ask_open_questions(result: "Monitoring") -> None:
    """Raise a ChoiceNeededError if another reading of the data or of the looks could change the verdict."""
    if result.outcomes:
        _about_the_rows(result, result.outcomes)
    if result.look == len(result.regions.sizes) and not result.regions.endpoint.compares(
        result.current.statistic
    ):
        raise ValueError("The last look has no data to compare in one arm, so it can give no verdict.")
    if result.schedule and result.given and result.given.extra_looks is None:
        _about_the_looks(result, result.schedule)


def _about_the_rows(result: "Monitoring", outcomes: Outcomes) -> None:
    endpoint, doubts = result.regions.endpoint, outcomes.doubts
    if not endpoint.two_arms and doubts.pooling:
        raise doubts.pooling
    if not endpoint.two_arms and outcomes.treated is not None and 0 < outcomes.treated.sum() < len(outcomes):
        raise ChoiceNeededError("The design has one arm, but the outcomes have two. Give those of one arm.")
    if (
        doubts.success
        and endpoint.outcome_kind == "binary"
        and question(result.planned.specification).direction < 0
    ):
        raise doubts.success
    large = max(result.planned.sizes[-1] / _FEW_PATIENTS, _MANY_UNITS)
    typical = 0 if outcomes.exposure is None else np.median(outcomes.exposure)
    if doubts.unit and endpoint.kind == "count" and typical > large:
        raise doubts.unit
    held = len(result.given.held) if result.given else 0
    replayed = result.seen.n[held : result.look]
    if not (replayed < result.latest.n).any():
        return
    if endpoint.outcome_kind == "survival":
        if doubts.entry:
            raise doubts.entry
    elif doubts.order:
        if doubts.by_date is not None:
            sizes = result.regions.sizes[held : held + len(replayed)]
            readings = (
                endpoint.observe(rows, sizes).arrays
                for rows in (outcomes, outcomes.reordered(doubts.by_date))
            )
            if all(np.allclose(one, other, rtol=1e-9, atol=0) for one, other in zip(*readings, strict=True)):
                return
        raise doubts.order


def _about_the_looks(result: "Monitoring", schedule: RealSchedule) -> None:
    if schedule.is_planned:
        return
    reached = np.arange(result.look or len(result.seen.n))
    sources, planned = schedule.sources[reached], result.planned
    for index, rule in enumerate(planned.specification.rules):
        if rule.names_counts:
            met = planned.holds(index, sources, result.seen[reached]) & (sources >= 0)
            met &= ~schedule.applies(rule)[reached] & (result.labels[reached] == GO_ON)
            if met.any():
                raise ask_about_count(schedule, int(met.argmax()), rule)
    if result.look and schedule.extra[result.look - 1]:
        rule = result.regions.specification.rules[result.labels[result.look - 1]]
        if not isinstance(rule, SpendingRule) and rule.decision in claim_names(planned.specification):
            raise ask_about_claim(schedule, result.look - 1, rule.decision)
