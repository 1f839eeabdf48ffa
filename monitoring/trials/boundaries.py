"""The stop regions as tables: numbers for programs and charts, and words for a protocol."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from monitoring import limits
from monitoring.arrays import Floats, Integers, floats
from monitoring.exact.partition import GO_ON, Partition, overlay
from monitoring.trials.endpoints.measured import Measured
from monitoring.trials.regions import Regions
from monitoring.trials.statistic import Statistic


@dataclass(frozen=True)
class Section:
    """The regions along the statistic, a row for each of `frames`. A label is an index into the decisions."""

    regions: Regions
    looks: Integers
    frames: Statistic
    partition: Partition

    def intervals(self, decision: int) -> tuple[Floats, Floats]:
        """The first and last value of each row's intervals for a decision, a column each; NaN for none."""
        edges, largest = self.partition.edges, self.regions.endpoint.largest(self.frames)
        first, last = edges[:, :-1], edges[:, 1:]
        present = (self.partition.labels == decision) & (first < last)
        if largest is not None:
            unbounded = self.regions.endpoint.kind == "count"
            first, last = (
                np.maximum(first, 0),
                np.minimum(last - 1, np.inf if unbounded else largest[:, None]),
            )
        order = np.argsort(~present, axis=1, kind="stable")[:, : max(present.sum(axis=1).max(), 1)]
        first, last = (
            np.take_along_axis(np.where(present, ends, np.nan), order, 1) for ends in (first, last)
        )
        return first, last

    def _leading(self) -> dict[str, Any]:
        endpoint, frames = self.regions.endpoint, self.frames
        columns = {key: values[self.looks] for key, values in self.regions.look_columns().items()}
        if endpoint.unit == "patients":
            columns |= {"treatment_n": frames.size.astype(int), "control_n": frames.control_size.astype(int)}
        if endpoint.space == "plane":
            columns["control_events"] = frames.control_value.astype(int)
        elif endpoint.needs_control:
            columns["control_mean"] = frames.control_value
        if isinstance(endpoint, Measured) and endpoint.has_sd_prior:
            columns["sd"] = np.full(len(self.looks), endpoint.true_sd)
        return columns

    def table(self) -> pd.DataFrame:
        columns, shown = self._leading(), self.regions.endpoint.displayed
        for index, decision in enumerate(self.regions.decisions):
            for piece, (first, last) in enumerate(
                zip(*(ends.T for ends in self.intervals(index)), strict=True)
            ):
                suffix = f"_{piece + 1}" if piece else ""
                columns |= {f"{decision}_from{suffix}": shown(first), f"{decision}_to{suffix}": shown(last)}
        return pd.DataFrame(columns)

    def words(self) -> pd.DataFrame:
        endpoint, columns = self.regions.endpoint, self._leading()
        largest, shown = endpoint.largest(self.frames), endpoint.displayed
        floor = float(shown(floats(-np.inf))) if largest is None else 0
        ceilings = np.full(len(self.looks), np.inf) if largest is None else largest
        digits = _digits(shown(self.partition.cuts)) if largest is None else 10
        form = f".{digits}g"

        def phrase(first: float, last: float, ceiling: float) -> str:
            if first <= floor and last >= ceiling:
                return "any"
            if first == last:
                return f"{first:{form}}"
            if first <= floor:
                return f"≤ {last:{form}}"
            return f"≥ {first:{form}}" if last >= ceiling else f"{first:{form}} to {last:{form}}"

        for index, decision in enumerate(self.regions.decisions):
            firsts, lasts = map(shown, self.intervals(index))
            # A region of hazard ratios can lie wholly beyond the range of a float.
            present = firsts < lasts if largest is None else firsts <= lasts
            rows, cells = np.nonzero(present)[0], [""] * len(self.looks)
            ends = (values.tolist() for values in (firsts[present], lasts[present], ceilings[rows]))
            for row, text in zip(rows.tolist(), map(phrase, *ends), strict=True):
                cells[row] += f", {text}" if cells[row] else text
            columns[decision] = [cell or "–" for cell in cells]
        return pd.DataFrame(columns)


def _digits(cuts: Floats) -> int:
    """Enough to place a boundary within a thousandth of the gap between it and its neighbours."""
    cuts = cuts[np.isfinite(cuts)]
    spread = np.ptp(cuts) / np.abs(cuts).max() if len(cuts) and np.ptp(cuts) else 1.0
    return int(np.clip(4 - np.floor(np.log10(spread)), 5, 15))


def typical_frames(regions: Regions, control: float | None) -> Statistic:
    """The planned looks, with whatever else the regions depend on at its expected value."""
    endpoint, frames = regions.endpoint, regions.frames
    if endpoint.space == "plane":
        return replace(frames, control_value=np.rint(frames.control_size * (control or 0)))
    if endpoint.needs_control:
        return replace(frames, control_value=np.full(len(frames.n), control))
    if isinstance(endpoint, Measured) and endpoint.has_sd_prior:
        return replace(frames, squares=endpoint.true_sd**2 * endpoint.freedom(frames))
    return frames


def check_table_size(regions: Regions) -> None:
    """Two binary arms are tabulated count by count, so the work is the sum of the looks' sizes."""
    limits.check_limit("patients, summed over the looks,", regions.sizes.sum(), limits.TWO_ARM_TABLE_PATIENTS)


def section(regions: Regions, control: float | None = None) -> Section:
    """A row for each look."""
    looks, frames = np.arange(regions.last + 1), typical_frames(regions, control)
    if regions.endpoint.space == "plane":
        check_table_size(regions)
        lines = [
            _plane_rows(regions, look, frames.control_value[[look]].astype(np.int64))
            for look in looks.tolist()
        ]
        partition = from_labels([line for (line,) in lines])
    else:
        partition = (
            regions.along(looks, frames) if regions.endpoint.space == "simulated" else regions.partition
        )
    return Section(regions, looks, frames, by_decision(regions, partition))


def plane_section(regions: Regions, look: int) -> Section:
    """One look of two binary arms: a row for each count of control events."""
    controls = np.arange(int(regions.frames.control_size[look]) + 1)
    looks, chunks = np.full(len(controls), look), np.array_split(controls, len(controls) // 500 + 1)
    partition = from_labels([line for chunk in chunks for line in _plane_rows(regions, look, chunk)])
    frames = replace(regions.frames[looks], control_value=floats(controls))
    return Section(regions, looks, frames, by_decision(regions, partition))


def _plane_rows(regions: Regions, look: int, control_counts: Integers) -> list[np.typing.NDArray[np.int8]]:
    return list(regions.plane(look, np.arange(int(regions.frames.size[look]) + 1), control_counts).T)


def from_labels(lines: list[np.typing.NDArray[np.int8]]) -> Partition:
    changes = [np.flatnonzero(np.diff(line)) + 1 for line in lines]
    cuts = np.full((len(lines), max(map(len, changes))), np.inf)
    labels = np.full((len(lines), cuts.shape[1] + 1), GO_ON)
    for row, (line, own) in enumerate(zip(lines, changes, strict=True)):
        cuts[row, : len(own)], labels[row] = own, line[-1]
        labels[row, : len(own)] = line[own - 1]
    return Partition(cuts, labels)


def by_decision(regions: Regions, partition: Partition) -> Partition:
    return overlay([partition], lambda labels: regions.decision_of[labels[0]])
