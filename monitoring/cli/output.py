"""Results on a terminal, for people or as JSON."""

import json
import math
from collections.abc import Mapping
from typing import Any

import click
import numpy as np
import pandas as pd
from rich.box import SIMPLE_HEAD
from rich.console import Console
from rich.table import Table
from rich.text import Text


def jsonable(value: Any) -> Any:
    """Tables become lists of rows, and a number that is not finite becomes null."""
    if isinstance(value, pd.DataFrame):
        return jsonable(value.to_dict("records"))
    if isinstance(value, np.ndarray | np.generic):
        return jsonable(value.tolist())
    if isinstance(value, Mapping):
        return {key: jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [jsonable(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def print_json(value: Mapping[str, Any]) -> None:
    click.echo(json.dumps(jsonable(value), default=str))


def print_text(*paragraphs: str, style: str = "") -> None:
    for paragraph in paragraphs:
        Console(soft_wrap=True).print(Text(paragraph, style=style))


def cell(value: Any) -> str:
    """Six digits, and more where six would round a probability up to 1."""
    if not isinstance(value, float):
        return "–" if value is None else str(value)
    if math.isnan(value):
        return "–"
    return f"{value:.10g}" if 0.9999995 <= value < 1 else f"{value:.6g}"


def print_table(table: pd.DataFrame, title: str = "", *, most: int | None = None) -> None:
    """A table that is longer than `most` rows shows its two ends."""
    rows = table.to_numpy(dtype=object)
    shown = Table(box=SIMPLE_HEAD, pad_edge=False)
    for name in table.columns:
        shown.add_column(Text(str(name).replace(": ", ":\n")), justify="right")
    if most is not None and len(rows) > most:
        rows = np.vstack([rows[: most // 2], ["…"] * rows.shape[1], rows[-most // 2 :]])
    for row in rows:
        shown.add_row(*(Text(cell(value)) for value in row))
    if title:
        print_text("", title, style="bold")
    # Wide enough that no number is ever cut short to fit a window.
    Console(width=10_000).print(shown)
