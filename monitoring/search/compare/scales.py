"""A design's boundaries on the scales of both schools."""

from typing import TYPE_CHECKING

import numpy as np
from scipy import special

from monitoring.arrays import Columns, Floats, stacked
from monitoring.trials.design import Design
from monitoring.trials.fields import number
from monitoring.trials.statistic import Statistic

if TYPE_CHECKING:
    from monitoring.search.compare.contender import Contender


def scales(design: Design) -> dict[str, str]:
    """The columns of `boundary_scales` that this design has, each with what it means."""
    endpoint, asked = design.endpoint, design.question
    count = {"count": endpoint.statistic_name.capitalize()} if endpoint.space in ("count", "plane") else {}
    return count | {
        "estimate": f"Observed {endpoint.scale.name}",
        "z": f"z against {number(asked.null)}",
        "p_value": f"{'One' if asked.direction else 'Two'}-sided p-value",
        "posterior": f"P(θ {'<' if asked.direction < 0 else '>'} {number(asked.null)} | data)",
        "cumulative_alpha": "Type I error so far",
    }


def _on_each_scale(contender: "Contender", statistic: Statistic) -> dict[str, Floats]:
    endpoint, asked = contender.design.endpoint, contender.asked
    z, posterior = endpoint.z(statistic, asked.null), endpoint.posterior(statistic)
    return {
        "count": statistic.value,
        "estimate": endpoint.estimate(statistic),
        "z": z,
        "p_value": special.ndtr(-asked.direction * z) if asked.direction else 2 * special.ndtr(-np.abs(z)),
        "posterior": posterior.cdf(asked.null) if asked.direction < 0 else posterior.sf(asked.null),
    }


def boundary_scales(*contenders: "Contender") -> Columns:
    """A row for each end of each stop region at each look: the least extreme result that stops there.

    `edge` numbers a decision's ends, so that the rows of one decision and edge make a line. The p-value is
    that of z, unadjusted, and the posterior probability is under the design's own analysis prior.
    """
    return stacked([contender.boundary_columns for contender in contenders])


def boundary_columns(contender: "Contender") -> Columns:
    """One design's part of `boundary_scales`."""
    design = contender.design
    section, endpoint = design.section(control=contender.control), design.endpoint
    largest = endpoint.largest(section.frames)
    floor, ceiling = (-np.inf, np.inf) if largest is None else (0, largest[:, None])
    ruled = {*contender.decisions, *(rule.decision for rule in design.specification.rules)}
    found = []
    for index, decision in enumerate(design.decisions):
        first, last = section.intervals(index)
        ends = np.hstack([np.where(first > floor, first, np.nan), np.where(last < ceiling, last, np.nan)])
        edges, looks = np.nonzero(np.isfinite(ends).T & (decision in ruled))
        found.append((np.full(len(looks), index), edges, looks, ends[looks, edges]))
    decisions, edges, looks, values = map(np.concatenate, zip(*found, strict=True))
    columns = _on_each_scale(contender, section.frames[looks].at(values)) if len(looks) else {}
    columns["cumulative_alpha"] = contender.cumulative_alpha[looks]
    # Text is held as objects, which a table takes several times as fast as NumPy's own strings.
    names, findings = np.array(design.decisions, object), np.isin(design.decisions, contender.decisions)
    return (
        {"design": np.array([contender.name], object).repeat(len(looks))}
        | {"decision": names[decisions], "finding": findings[decisions]}
        | {"edge": edges + 1}
        | {key: values[looks] for key, values in design.regions.look_columns().items()}
        | {key: columns.get(key, values) for key in scales(contender.subject)}
    )
