"""The verdict on a survival trial of which only the log-rank z-values and event counts are known."""

import math
from collections.abc import Sequence
from dataclasses import replace

from monitoring.frequentist import BOUNDARIES, GroupSequential, monitor_z_values
from monitoring.frequentist.families import POWER_FAMILIES
from monitoring.frequentist.sizes import variance_factor
from monitoring.search.compare import USUAL_ALPHA
from monitoring.search.rivals import USUAL_SHAPES
from monitoring.search.second_opinions import USUAL_BOUNDARY, FrequentistVerdict
from monitoring.trials.analysis import whole
from monitoring.trials.design import Design
from monitoring.trials.endpoints.time_to_event import TimeToEvent
from monitoring.trials.fields import number


def z_verdict(
    z: Sequence[float],
    events: Sequence[float],
    *,
    design: Design | None = None,
    boundary: str = USUAL_BOUNDARY,
    alpha: float | None = None,
    sides: int = 1,
    shape: float | None = None,
    planned_events: float | None = None,
    spending_times: Sequence[float] | None = None,
    final: bool = False,
) -> FrequentistVerdict:
    """`monitor_z_values` with a plan made from these options. z is positive in favour of treatment.

    A time-to-event `design` gives the planned looks, the allocation and the alternative. `alpha` is by
    default 0.025 a side. Estimates are hazard ratios, and the powers are of crossing the upper bound.
    """
    fractions, allocation, alternative = [1.0], (1.0, 1.0), None
    if design is not None:
        if not isinstance(design.endpoint, TimeToEvent):
            raise ValueError(
                f"z-values with event counts are for survival, not a {design.endpoint.kind} design."
            )
        fractions, allocation = (design.looks / design.looks[-1]).tolist(), design.endpoint.allocation
        planned_events = float(design.looks[-1]) if planned_events is None else planned_events
        alternative = design.question.alternative
    elif boundary in POWER_FAMILIES:
        raise ValueError(
            f"{BOUNDARIES[boundary]} bounds depend on all the planned looks. "
            "Choose a spending boundary, or a time-to-event design that lists the looks."
        )
    if planned_events is None and spending_times is None:
        raise ValueError("Give the events planned for the last look, or a spending time for each look.")
    alpha = USUAL_ALPHA * sides if alpha is None else alpha
    shape = USUAL_SHAPES.get(boundary) if shape is None else shape
    plan = GroupSequential(fractions=fractions, boundary=boundary, alpha=alpha, sides=sides, shape=shape)
    found = monitor_z_values(
        plan,
        z,
        events,
        planned_events=planned_events,
        spending_times=spending_times,
        final=final,
        allocation=allocation,
    )
    looks, table, ended = found.looks, found.table, found.decision is not None
    look = found.first_crossing or min(int((looks.spending_times < 1).sum()) + 1, len(table))
    size = whole(events[look - 1])
    words = f"Stop: “{found.decision}”" if ended else "Go on: no bound is crossed"
    sentence = f"{words} at look {look:,}, after {number(size)} events."
    table = table.rename(columns={"events": "n"}).drop(columns="nominal_p")
    verdict = FrequentistVerdict(
        plan.label, alpha, sides, found.decision, look if ended else None, size, sentence, table
    )
    if ended:
        return replace(verdict, inference=found.inference)
    low, high = table[["repeated_low", "repeated_high"]].iloc[-1].tolist()
    verdict = replace(verdict, repeated_interval=(low, high))
    if planned_events is None or looks.fractions[-1] >= 1:
        return verdict
    if alternative:
        drift = -math.log(alternative) * math.sqrt(planned_events / variance_factor(allocation))
        verdict = replace(verdict, conditional_power=looks.conditional_power(z[-1], drift))
    return replace(
        verdict,
        conditional_power_at_trend=looks.conditional_power(z[-1], z[-1] / math.sqrt(looks.fractions[-1])),
        predictive_power=looks.predictive_power(z[-1]),
    )


def reported_looks(verdict: FrequentistVerdict) -> list[dict[str, float]]:
    """The looks of a `z_verdict`, as a time-to-event design's `monitor` takes them in `held`."""
    pairs = zip(verdict.table["n"].tolist(), verdict.table["hazard_ratio"].tolist(), strict=True)
    return [{"events": events, "hazard_ratio": ratio} for events, ratio in pairs]
