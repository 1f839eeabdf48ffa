"""The stop regions that a monitored trial really met."""

from dataclasses import replace

import numpy as np

from monitoring.arrays import floats
from monitoring.trials.boundaries import Section, by_decision, from_labels, section
from monitoring.trials.endpoints.measured import Measured
from monitoring.trials.regions import Regions, lattice
from monitoring.trials.statistic import Statistic

# With fewer patients than this, the control arm's planning value is the better guess.
_ENOUGH_CONTROLS = 10


def depends_on_data(regions: Regions, seen: Statistic) -> bool:
    """Whether a look's regions depend on more than its size: on the arms, the sd or the dispersion."""
    endpoint = regions.endpoint
    return (
        endpoint.two_arms
        or endpoint.space == "simulated"
        or bool(np.any(seen.dispersion != 1) or np.any(seen.squares))
    )


def real_section(regions: Regions, seen: Statistic, control: float | None) -> Section:
    """The regions at each look in `seen` as it fell, so that a path is inside one only where it stops.

    Later looks are as planned, with the control arm, the sd and the dispersion as last seen.
    """
    if not depends_on_data(regions, seen):
        return section(regions)
    frames, looks = Statistic.join([seen, _later(regions, seen, control)]), np.arange(regions.last + 1)
    if regions.endpoint.space != "plane":
        return Section(regions, looks, frames, by_decision(regions, regions.along(looks, frames)))
    lines = []
    for look in looks.tolist():
        frame = frames[look]
        counts = lattice(frame, np.arange(int(frame.size) + 1), np.array([int(frame.control_value)]))
        lines.append(regions.labels(look, counts)[:, 0].astype(np.int8))
    return Section(regions, looks, frames, by_decision(regions, from_labels(lines)))


def _later(regions: Regions, seen: Statistic, control: float | None) -> Statistic:
    endpoint, held = regions.endpoint, len(seen.n)
    last = seen[-1] if held else endpoint.planned(floats(0))
    later, observed = (
        replace(regions.frames[held:], dispersion=last.dispersion),
        last.control_size >= _ENOUGH_CONTROLS,
    )
    if endpoint.space == "plane":
        rate = last.control_value / last.control_size if observed else control or 0
        return replace(later, control_value=np.rint(later.control_size * rate))
    if endpoint.needs_control:
        later = replace(later, control_value=last.control_value if observed else floats(control or 0))
    if isinstance(endpoint, Measured) and (endpoint.has_sd_prior or last.squares):
        variance = last.squares / endpoint.freedom(last) if last.squares else (endpoint.sd or 1) ** 2
        later = replace(later, squares=variance * endpoint.freedom(later))
    return later
