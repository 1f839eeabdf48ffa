"""Density curves, with shaded regions and marked values."""

from collections.abc import Mapping, Sequence

import altair as alt
import numpy as np

from monitoring.arrays import Columns, Floats, floats
from monitoring.charts.chart import Chart, source, specification
from monitoring.charts.hover import hovered, strips_layer
from monitoring.charts.style import HEIGHT, colour_by, curve_colours
from monitoring.charts.tables import simplified
from monitoring.inference.distributions import Distribution
from monitoring.inference.mesh import SEED_PROBABILITIES, Interval, Mesh, resolve

Piece = tuple[str, int, Floats, Floats]


def density_chart(
    curves: Mapping[str, Distribution],
    *,
    x_title: str,
    shade: Mapping[str, Sequence[Interval]] | None = None,
    marks: Mapping[str, float] | None = None,
    window: Interval | None = None,
    colours: Mapping[str, str] | None = None,
    dashed: tuple[str, ...] = ("Likelihood",),
    underline: bool = False,
    height: int = HEIGHT,
) -> Chart:
    """Curves by name. "Prior", "Likelihood" and "Posterior" take their usual colours.

    `shade` gives the intervals to fill under a curve, whose ends may be infinite, and `marks` labels
    values. The default `window` holds the bulk of every curve. A pole runs off the top of the chart.
    A `dashed` curve lies on top, so that one which it covers still shows. `underline` also
    marks the shaded intervals on the axis, where a low density would hide them.

    >>> density_chart({"Posterior": posterior}, x_title="Response rate", shade={"Posterior": summary.hpd})
    """
    shade = shade or {}
    seeds = {name: curve.quantile(SEED_PROBABILITIES) for name, curve in curves.items()}
    low, high = window or _window([(curves[name].support, seeds[name]) for name in curves])
    traced, even = {}, np.linspace(low, high, 161)
    for name, curve in curves.items():
        ends = floats([*curve.support, *np.ravel(floats(shade.get(name, [])))])
        # The points just outside the support draw a jump there as a vertical line.
        outside = np.nextafter(curve.support, [-np.inf, np.inf])
        extra = np.concatenate([even, ends, outside])
        traced[name] = _trace(resolve(curve, seeds[name]), np.unique(extra), low, high)
    ceiling = 1.05 * max(_height(x, y, low, high) for x, y in traced.values())
    lines: list[Piece] = []
    areas: list[Piece] = []
    for name, (x, y) in traced.items():
        over = np.pad(y > ceiling, 1, constant_values=True)
        seen, y = ~(over[:-2] & over[1:-1] & over[2:]), np.minimum(y, ceiling)
        lines.append((name, len(lines), x[seen], y[seen]))
        for start, stop in shade.get(name, []):
            inside = (start <= x) & (x <= stop)
            areas.append((name, len(areas), x[inside], y[inside]))
    shown = {label: value for label, value in (marks or {}).items() if low <= value <= high}
    spec = _densities(tuple((colours or curve_colours(curves)).items()), dashed, underline, x_title, height)
    tables = {"curves": _stack(lines), "shaded": _stack(areas)}
    sketch = {name: simplified(table, "piece", "value", "density") for name, table in tables.items()}
    tables["marks"] = marks_table(shown, low, high)
    heights = {name: y[np.searchsorted(x, even[::4]).clip(max=len(x) - 1)] for name, (x, y) in traced.items()}
    return hovered(spec, tables, even[::4], heights, x_title, sketch=sketch)


def _window(curves: list[tuple[Interval, Floats]]) -> Interval:
    """Each curve's bulk, cut short where its tails are heavy and stretched to a support that is near."""
    lows, highs = [], []
    for (first, last), (_, far_left, left, lower, _, upper, right, far_right, _) in curves:
        reach = 3 * (upper - lower)
        lows.append((max(left - (lower - left) / 3, far_left, lower - reach), first))
        highs.append((min(right + (right - upper) / 3, far_right, upper + reach), last))
    (low, first), (high, last) = min(lows), max(highs)
    near = 0.15 * (high - low)
    if not 0 <= near < np.inf:
        raise ValueError("This distribution is too widely spread to draw.")
    if near == 0:
        return low - 0.01 * (abs(low) or 1), high + 0.01 * (abs(high) or 1)
    return first if low - first < near else low, last if last - high < near else high


def _trace(mesh: Mesh, extra: Floats, low: float, high: float) -> tuple[Floats, Floats]:
    extra = extra[(low <= extra) & (extra <= high)]
    x, first = np.unique(np.concatenate([mesh.points, extra]), return_index=True)
    with np.errstate(all="ignore"):
        y = np.exp(np.concatenate([mesh.logpdf, mesh.distribution.logpdf(extra)])[first])
    kept = (low <= x) & (x <= high) & ~np.isnan(y)
    return x[kept], y[kept]


def _height(x: Floats, y: Floats, low: float, high: float) -> float:
    """A curve's greatest height, leaving out the last 1% of the window before a pole."""
    clear = (np.abs(x[:, None] - x[np.isinf(y)]) >= 0.01 * (high - low)).all(axis=1)
    return float(y[clear].max(initial=0))


def _stack(pieces: list[Piece]) -> Columns:
    sizes = np.array([x.size for _, _, x, _ in pieces], dtype=int)
    return {
        "curve": np.repeat(np.array([name for name, *_ in pieces], dtype=str), sizes),
        "piece": np.repeat([piece for _, piece, *_ in pieces], sizes),
        "value": np.concatenate([[], *(x for _, _, x, _ in pieces)]),
        "density": np.concatenate([[], *(y for *_, y in pieces)]),
    }


def marks_table(marks: Mapping[str, float], low: float, high: float) -> Columns:
    """The table behind `marks_layer`: each label has a row of its own, on the side that has room."""
    values = floats(list(marks.values()))
    side = np.where(values > low + 0.6 * (high - low), -1, 1)
    labels = np.array(list(marks), dtype=str)
    # A label passes over the rules on the rows below it, and so crosses none.
    rows = np.argsort(np.argsort(side * (values - low), kind="stable"))
    return {"mark": labels, "value": values, "row": rows, "side": side}


def marks_layer() -> list[alt.Chart]:
    """Labelled vertical rules, from the table "marks"."""
    marks = source("marks").encode(x="value:Q", tooltip=["mark:N", alt.Tooltip("value:Q", format=".5~g")])
    labels = marks.mark_text(
        align=alt.ExprRef("datum.side > 0 ? 'left' : 'right'"),
        dx=alt.ExprRef("5 * datum.side"),
        dy=alt.ExprRef("8 + 17 * datum.row"),
    )
    top = alt.ExprRef("17 * datum.row")
    rules = marks.mark_rule(strokeDash=[4, 3], strokeWidth=1.5, y=top, y2=alt.ExprRef("height"))
    return [rules, labels.encode(text="mark:N", y=alt.value(0))]


def across_marks(field: str, title: str) -> alt.X:
    """The horizontal axis that goes with `below_marks`, whose band would cut grid lines short."""
    scale = alt.Scale(nice=False, zero=False)
    return alt.X(f"{field}:Q", title=title, scale=scale, axis=alt.Axis(tickCount=6, grid=False))


def below_marks(*, zero: bool = True) -> alt.Scale:
    """A vertical scale that leaves the labels of `marks_layer` a clear band."""
    return alt.Scale(zero=zero, range=[alt.ExprRef("height"), alt.ExprRef("4 + 17 * length(data('marks'))")])


@specification
def _densities(
    colours: tuple[tuple[str, str], ...], dashed: tuple[str, ...], underline: bool, x_title: str, height: int
) -> alt.TopLevelMixin:
    channels = (
        across_marks("value", x_title),
        alt.Y(
            "density:Q",
            title="Density",
            stack=None,
            scale=below_marks(),
            axis=alt.Axis(tickCount=5, format=".6~g"),
        ),
        colour_by("curve", dict(colours), legend=len(colours) > 1),
    )
    areas = source("shaded").mark_area(opacity=0.25).encode(*channels, detail="piece:N")
    lines = source("curves").mark_line().encode(*channels)
    is_dashed = alt.FieldOneOfPredicate(field="curve", oneOf=list(dashed))
    solid = lines.transform_filter(~is_dashed)
    broken = lines.mark_line(strokeDash=[7, 5]).transform_filter(is_dashed)
    bases = [areas.mark_line(strokeWidth=9, strokeCap="butt").encode(y=alt.datum(0))] if underline else []
    return alt.layer(areas, *bases, solid, broken, strips_layer(), *marks_layer()).properties(height=height)
