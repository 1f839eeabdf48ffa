"""A monitored trial's verdict in a sentence, then whatever qualifies it."""

from typing import TYPE_CHECKING

from monitoring.trials.endpoints.time_to_event import APPROXIMATION
from monitoring.trials.fields import number

if TYPE_CHECKING:
    from monitoring.trials.monitor import Monitoring


def describe_verdict(result: "Monitoring") -> list[str]:
    endpoint, outcomes, lines = result.regions.endpoint, result.outcomes, _verdict(result)
    lines += _off_plan(result)
    for size, stop in result.overruled_stops.items():
        lines.append(f"The stop for “{stop}” at {number(size)} {endpoint.unit} was overruled.")
    if result.pending:
        plural = "s are" if result.pending > 1 else " is"
        lines.append(f"{result.pending:,} blank outcome{plural} pending and not counted.")
    if (
        outcomes
        and result.given
        and result.given.held
        and result.latest.n <= result.seen.n[len(result.given.held) - 1]
    ):
        lines.append(
            "Patient rows count from the start of the trial. These do not go past the looks already "
            "held, so they add nothing yet."
        )
    elif outcomes:
        if outcomes.rows is not None and endpoint.outcome_kind != "survival":
            order = f"“{outcomes.ordered_by}”" if outcomes.ordered_by else "the file"
            lines.append(f"Outcomes are replayed in the order of {order}.")
        lines += endpoint.remarks(outcomes, result.latest)
    return lines + [APPROXIMATION] * (endpoint.kind == "time-to-event")


def _off_plan(result: "Monitoring") -> list[str]:
    """Both of these also follow from a slip: an earlier look left out, or an extra one put in."""
    real, planned, unit = result.regions.sizes, result.planned.sizes, result.regions.endpoint.unit
    if real[-1] < planned[-1]:
        return [
            f"Look {len(real):,} is the design's last, so it ends the trial at {number(real[-1])} of the "
            f"{number(planned[-1])} {unit} planned. If it is an extra look, add one to the design."
        ]
    if passed := len(planned) - len(real):
        return [
            f"{passed:,} planned look{'s were' if passed > 1 else ' was'} passed without being held. "
            "Real looks take the planned looks' rules in turn, so give every look that was held."
        ]
    return []


def _verdict(result: "Monitoring") -> list[str]:
    unit, later = result.regions.endpoint.unit, result.all_data
    after = f"after {number(result.n)} {unit if result.n != 1 else unit.replace('s ', ' ').removesuffix('s')}"
    if result.next_look is not None:
        due, gap = number(result.next_look), number(round(result.next_look - result.n, 9))
        return [f"Go on: no verdict {after}. The next look is at {due}, in {gap} more."]
    lines = [f"Stop: “{result.decision}” at look {result.look:,} of {result.regions.last + 1:,}, {after}."]
    if later.n > result.n:
        verdict = "reach no verdict" if later.decision is None else f"decide “{later.decision}”"
        lines.append(
            f"Outcomes came after the stop. On all {number(later.n)} {unit}, the rules of look "
            f"{later.look + 1:,} would {'also ' * (later.decision == result.decision)}{verdict}."
        )
    return lines
