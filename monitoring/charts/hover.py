"""Tooltips for curves. One on the line itself would tell its first point, wherever the pointer was."""

import math
from collections.abc import Mapping

import altair as alt
import numpy as np
from numpy.typing import ArrayLike

from monitoring.arrays import floats
from monitoring.charts.chart import Chart, Specification, source
from monitoring.charts.tables import Table

_MOST_STRIPS = 45


def hovered(
    spec: Specification,
    tables: Mapping[str, Table],
    x: ArrayLike,
    curves: Mapping[str, ArrayLike],
    x_title: str,
    y_format: str = ",.4g",
    *,
    sketch: Mapping[str, Table] | None = None,
) -> Chart:
    """A chart with a `strips_layer`. Each strip tells every curve's value at one `x`, in Python's format.

    The table "marks" draws the nearest strips to its values, so that the numbers there can be read.
    `sketch` holds tables to draw in place of those of the same name.
    """
    x = floats(x)
    rows = np.arange(len(x) - 1, -1, -max(-(-len(x) // _MOST_STRIPS), 1))[::-1]
    if "marks" in tables and len(rows) < len(x):
        marked = np.abs(x - floats(tables["marks"]["value"])[:, None]).argmin(axis=1)
        rows = np.union1d(np.delete(rows, np.abs(rows - marked[:, None]).argmin(axis=1)), marked)
    at = x[rows]
    lines = [[f"{x_title}: {told(value, ',.6g')}" for value in at.tolist()]]
    for name, y in curves.items():
        values = np.broadcast_to(floats(y), x.shape)[rows].tolist()
        lines.append([f"\n{name}: {told(value, y_format)}" * (not math.isnan(value)) for value in values])
    sides = np.concatenate([x[:1], (at[1:] + at[:-1]) / 2, x[-1:]])
    words = np.array([*map("".join, zip(*lines, strict=True))], dtype=str)
    strips = {"left": sides[:-1], "right": sides[1:], "words": words}
    return Chart(spec, tables, {**tables, **(sketch or {}), "strips": strips})


def told(value: float, written: str) -> str:
    """A number in Python's format, but with every digit of a size, and signs as the axes have them."""
    text = f"{value:z{written}}"
    if "e+" in text and abs(value) < 1e12:
        text = f"{value:,.0f}"
    return text.replace("inf", "∞").replace("-", "−")


def strips_layer() -> alt.Chart:
    """Unseen strips as high as the chart, which go over its curves."""
    strips: alt.Chart = (
        source("strips").mark_rect(opacity=0).encode(x="left:Q", x2="right:Q", tooltip="words:N")
    )
    return strips
