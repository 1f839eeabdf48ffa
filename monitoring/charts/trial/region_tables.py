"""Stop regions and paths as tables of shapes, thinned and cut to a window."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
import pandas as pd

from monitoring.arrays import Floats, Integers, floats
from monitoring.inference.mesh import Interval
from monitoring.trials.boundaries import Section

Axis = Literal["estimate", "statistic"]
_MOST_ROWS = 500
_MOST_POINTS = 20_000
_SEPARATE_BARS = 40
# A browser spends about 15 µs on each point of a line, and 50 µs on each shape that has a tooltip.
_STEPPED_LOOKS, _HOVERED_LOOKS, _PATH_POINTS = 200, 60, 3_000
_NO_PATHS = pd.DataFrame({"trial": [], "n": [], "value": [], "decision": np.array([], dtype=str)})


def region_tables(
    section: Section,
    axis: Axis,
    *,
    paths: pd.DataFrame | None = None,
    crossing: float | None = None,
    marks: Mapping[str, float] | None = None,
    log_n: bool = False,
    until: float = np.inf,
) -> dict[str, pd.DataFrame]:
    """The regions and paths, for `sketch`, of the looks up to the size `until`."""
    regions, warp = section.regions, np.log if log_n else floats
    own = [rule.positions(regions.sizes) for rule in regions.specification.rules]
    spread = _thinned(warp(regions.sizes[regions.sizes <= until]))
    rows = np.unique(np.concatenate([spread, *(it[it <= spread[-1]] for it in own if len(it) < 50)]))
    sizes = regions.sizes[rows]
    left, right = _sides(warp(sizes), 0.0 if not log_n else float(warp(sizes[0] / 2)))
    left, right = (np.exp(left), np.exp(right)) if log_n else (left, right)
    cells = _cells(section, axis, rows, sizes, left, right)
    lines = _NO_PATHS
    if paths is not None and len(paths):
        lines = paths[["trial", "n", "decision"]].assign(value=paths[axis]).dropna()
        lines = lines[lines["n"] > 0] if log_n else lines
        if len(lines) > _MOST_POINTS:
            lines = lines[lines["n"].isin([*sizes, crossing]) | ~lines["trial"].duplicated(keep="last")]
    marks = dict(marks or {}) if axis == "estimate" else {}
    # An estimate swings wildly at first, and only its later course should set the window.
    late = (lines["n"] >= 0.2 * lines["n"].max()) | ~lines["trial"].duplicated(keep="last")
    settled = lines[late | (lines["n"] == crossing)]["value"]
    window = _window(section, axis, cells, floats([*marks.values(), *settled]))
    lines = lines.assign(value=lines["value"].clip(*window))
    first = min(left[0], lines["n"].min() if len(lines) else np.inf) if log_n else 0.0
    tables = _framed(cells, (first, max(right[-1], lines["n"].to_numpy().max(initial=0))), window, marks)
    several, ring = lines["trial"].nunique() > 1, lines[lines["n"] == crossing]
    return tables | {
        "paths": lines if several else _NO_PATHS,
        "ends": lines.drop_duplicates("trial", keep="last") if several else _NO_PATHS,
        "path": _NO_PATHS if several else lines,
        "crossing": ring[["n", "value"]].head(1),
    }


def plane_tables(section: Section, point: tuple[float, float] | None) -> dict[str, pd.DataFrame]:
    """The same tables for one look of two binary arms, with the control events across."""
    controls, size = section.frames.control_value, float(section.frames.size[0])
    rows = _thinned(controls)
    middles = (controls[rows][1:] + controls[rows][:-1]) / 2
    sides = np.append(-0.5, middles), np.append(middles, controls[-1] + 0.5)
    cells = _cells(section, "statistic", rows, controls[rows], *sides)
    ring = pd.DataFrame([point] if point else [], columns=["n", "value"], dtype=float)
    tables = _framed(cells, (-0.5, controls[-1] + 0.5), (-0.5, size + 0.5), {})
    tables |= {"paths": _NO_PATHS, "ends": _NO_PATHS, "path": _NO_PATHS, "crossing": ring}
    return tables


def sketch(tables: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """What `region_layers` and `path_layers` draw: no more detail than a screen can show."""
    cells = tables["regions"]
    looks, place = np.unique(cells["n"], return_inverse=True)
    drawn = dict(tables) | {
        "outlines": _outlines(cells, stepped=len(looks) <= _STEPPED_LOOKS),
        "regions": _targets(cells, place, -(-len(looks) // _HOVERED_LOOKS) or 1),
    }
    if len(paths := tables.get("paths", _NO_PATHS)) > _PATH_POINTS:
        step = paths.groupby("trial").cumcount().to_numpy()
        stride, last = -(-len(paths) // _PATH_POINTS), np.append(step[1:] == 0, True)
        drawn["paths"] = paths[last | (step < 2 * stride) | (step % stride == 0)]
    return drawn


def _outlines(cells: pd.DataFrame, *, stepped: bool) -> pd.DataFrame:
    """Both sides of each cell. Where cells are too narrow to show as steps, one side within a run."""
    decision, run = cells["decision"].to_numpy(), cells["run"].to_numpy()
    sides = np.ones((len(cells), 2), dtype=bool)
    sides[:-1, 1] = stepped | (run[1:] != run[:-1]) | (decision[1:] != decision[:-1])
    row, side = np.nonzero(sides)
    columns = {name: cells[name].array[row] for name in ("decision", "run", "low", "high")}
    return pd.DataFrame(
        columns | {"edge": np.where(side, cells["right"].array[row], cells["left"].array[row])}
    )


def _targets(cells: pd.DataFrame, place: Integers, stride: int) -> pd.DataFrame:
    """The tooltips of every `stride`-th look back from the last, each widened to the one before it."""
    if stride == 1:
        return cells
    lefts = np.empty(place.max() + 1)
    lefts[place] = cells["left"]
    shown = np.flatnonzero((place.max() - place) % stride == 0)
    return cells.assign(left=lefts[np.maximum(place - stride + 1, 0)]).take(shown)


def is_logarithmic(section: Section, axis: Axis) -> bool:
    endpoint = section.regions.endpoint
    ratio = endpoint.scale.logarithmic and endpoint.scale.low == 0
    return ratio and (axis == "estimate" or endpoint.space == "estimate")


def _thinned(places: Floats) -> Integers:
    if len(places) <= _MOST_ROWS:
        return np.arange(len(places))
    return np.unique(np.searchsorted(places, np.linspace(places[0], places[-1], _MOST_ROWS)))


def _sides(places: Floats, origin: float) -> tuple[Floats, Floats]:
    """A bar for each of a few looks, and touching cells for many. The last is always wide enough to see."""
    gaps, span = np.diff(places, prepend=origin), places[-1] - origin
    half = np.minimum(gaps, np.append(gaps[1:], gaps[-1])) / 2
    if len(places) <= _SEPARATE_BARS:
        half = np.minimum(0.8 * half, 0.02 * span)
        return places - half, places + half
    middles = (places[1:] + places[:-1]) / 2
    return np.append(places[0] - half[0], middles), np.append(middles, places[-1] + 0.015 * span)


def _cells(
    section: Section, axis: Axis, rows: Integers, at: Floats, left: Floats, right: Floats
) -> pd.DataFrame:
    """A row for each interval of each decision. A `run` is a stretch of cells that touch."""
    endpoint, frames = section.regions.endpoint, section.frames[rows[:, None]]
    largest = endpoint.largest(frames)

    def shown(values: Floats) -> Floats:
        if axis == "statistic":
            return endpoint.displayed(values)
        # At the largest count a ratio would divide by 0.
        inside = 1e-6 * endpoint.scale.logarithmic
        return endpoint.estimate(
            frames.at(values if largest is None else np.clip(values, 0, largest - inside))
        )

    pieces, apart = [], np.append(True, left[1:] > right[:-1])
    for index, decision in enumerate(section.regions.decisions):
        first, last = (ends[rows] for ends in section.intervals(index))
        # A count fills the half step to each side of it.
        margin = 0.0 if largest is None else 0.5
        drawn = np.sort([shown(first - margin), shown(last + margin)], axis=0)
        exact = np.sort(np.round([shown(first), shown(last)], 12 if largest is None else 4), axis=0)
        inner = [first > -np.inf, last < np.inf] if largest is None else [first > 0, last < largest]
        inner = inner if endpoint.rises or axis == "statistic" else inner[::-1]
        present = ~np.isnan(drawn).any(axis=0)
        starts = apart[:, None] | ~np.roll(present, 1, axis=0)
        piece, row = np.nonzero(present.T)
        columns = {
            "decision": decision,
            "n": at[row],
            "from": exact[0][row, piece],
            "to": exact[1][row, piece],
        }
        columns |= {"run": np.cumsum(starts[row, piece]), "left": left[row], "right": right[row]}
        columns |= {"low": drawn[0][row, piece], "high": drawn[1][row, piece]}
        pieces.append(
            pd.DataFrame(columns | {"floor": inner[0][row, piece], "ceiling": inner[1][row, piece]})
        )
    return pd.concat(pieces, ignore_index=True)


def _window(section: Section, axis: Axis, cells: pd.DataFrame, others: Floats) -> Interval:
    """The boundaries and the other values, with room for the regions beyond them to show."""
    endpoint, logarithmic = section.regions.endpoint, is_logarithmic(section, axis)
    edges = np.append(cells["low"][cells["floor"]], cells["high"][cells["ceiling"]])
    if len(edges) and len(section.looks) > _MOST_ROWS:
        edges = np.quantile(edges, [0.01, 0.99], method="nearest")
    values = np.append(edges, others)
    largest = endpoint.largest(section.frames)
    if axis == "statistic" and largest is not None:
        top = min(1.35 * values.max() + 2, largest.max()) if len(values) else min(largest.max(), 100)
        return -0.5, float(top + 0.5)
    values = np.log(values[(values > 1e-4) & (values < 1e4)]) if logarithmic else values[np.isfinite(values)]
    low, high = (values.min(), values.max()) if len(values) else (0.0, 1.0)
    room = 0.3 * (high - low) or 0.5 * abs(high) or 1.0
    if logarithmic:
        return float(np.exp(low - room)), float(np.exp(high + room))
    least, most = endpoint.scale.low, endpoint.scale.high
    return least if low - 2 * room < least else low - room, most if high + 2 * room > most else high + room


def _framed(
    cells: pd.DataFrame, across: Interval, window: Interval, marks: Mapping[str, float]
) -> dict[str, pd.DataFrame]:
    cells = cells.drop(columns=["floor", "ceiling"])
    cells = cells.assign(low=cells["low"].clip(*window), high=cells["high"].clip(*window))
    shown = {label: value for label, value in marks.items() if window[0] <= value <= window[1]}
    return {
        "regions": cells,
        "window": pd.DataFrame({"n": across, "value": window}),
        "levels": pd.DataFrame(
            {"mark": np.array(list(shown), dtype=str), "value": floats([*shown.values()])}
        ),
    }
