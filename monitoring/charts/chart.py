"""A chart as a constant specification and named tables, so that a rerun sends only numbers.

    @specification
    def _curve(x_title: str) -> alt.Chart:
        return source("curve").mark_line().encode(alt.X("x:Q", title=x_title), y="y:Q")

    Chart(_curve("Probability of heads"), {"curve": frame})

Whatever changes with a slider, even a rule's place or its label, belongs in a table.
"""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, ParamSpec, cast

import altair as alt
import pandas as pd

from monitoring.charts.style import CONFIG, HEIGHT
from monitoring.charts.tables import Table

Specification = dict[str, Any]
Arguments = ParamSpec("Arguments")


@dataclass(frozen=True)
class Chart:
    """`spec` is shared by every visitor, so it is never changed and never holds anyone's data.

    Where a table is too large to draw quickly, `sketch` holds smaller ones to draw in place of `tables`.
    """

    spec: Specification
    tables: Mapping[str, Table]
    sketch: Mapping[str, Table] | None = None

    @property
    def data(self) -> dict[str, pd.DataFrame]:
        return {name: pd.DataFrame(table) for name, table in self.tables.items()}

    @property
    def drawn(self) -> Mapping[str, Table]:
        return self.sketch or self.tables

    def to_dict(self) -> Specification:
        """Vega-Lite with the numbers inside it, for a report or a notebook."""
        rows = {
            name: json.loads(pd.DataFrame(table).to_json(orient="records", double_precision=15))
            for name, table in self.drawn.items()
        }
        return {**self.spec, "datasets": rows}

    def to_csv(self) -> str:
        """The numbers, with a column that names their table where there are several."""
        tables = {name: table for name, table in self.data.items() if len(table)} or self.data
        joined = pd.concat(tables, names=["table"])
        if len(tables) > 1:
            joined = joined.reset_index(level=0, allow_duplicates=True)
        return joined.map(_inert).rename(columns=_inert).to_csv(index=False)


def _inert(cell: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell


def source(name: str) -> alt.Chart:
    """An Altair chart of the table with this name. Its fields need their types: "x:Q"."""
    return alt.Chart(alt.NamedData(name))


def specification(build: Callable[Arguments, alt.TopLevelMixin]) -> Callable[Arguments, Specification]:
    """Build, validate and style an Altair chart once for each set of (hashable) arguments."""

    def styled(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Specification:
        spec = build(*args, **kwargs).to_dict()
        if "layer" in spec or "mark" in spec:
            spec.setdefault("height", HEIGHT)
        return {**spec, "config": CONFIG}

    return cast("Callable[Arguments, Specification]", lru_cache(maxsize=128)(styled))
