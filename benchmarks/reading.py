"""Reading outcome files of three sizes, beside pandas loading the same bytes with no checks."""

import io
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.timing import Row, seconds
from monitoring.outcomes import as_outcomes, read_outcomes


def patients(size: int) -> pd.DataFrame:
    rng = np.random.default_rng(1)
    return pd.DataFrame(
        {
            "id": np.arange(1, size + 1),
            "date": (np.datetime64("2020-01-01") + rng.integers(1500, size=size)).astype(str),
            "arm": rng.choice(["placebo", "drug"], size),
            "response": rng.choice(["yes", "no"], size),
            "change": rng.normal(0, 10, size).round(4),
        }
    )


def run() -> list[Row]:
    rows = []
    for size in (100, 20_000, 1_000_000):
        data = patients(size).to_csv(index=False).encode()
        ours = seconds(partial(read_outcomes, data, kind="binary", order="date"))
        theirs = seconds(partial(_load, data))
        rows.append(Row(f"Read a two-arm CSV of {size:,} rows, by date", ours, "pandas.read_csv", theirs))
    data = patients(1_000_000).to_csv(index=False, sep=";", decimal=",").encode()
    ours = seconds(partial(read_outcomes, data, outcome="change"))
    rows.append(Row("Read 1,000,000 measurements with decimal commas", ours))
    workbook = io.BytesIO()
    patients(20_000).to_excel(workbook, index=False, engine="xlsxwriter")
    rows.append(Row("Read a workbook of 20,000 rows", seconds(partial(read_outcomes, workbook.getvalue()))))
    tosses = [1, 0] * 200
    rows.append(
        Row("Take 400 outcomes and arms from lists", seconds(lambda: as_outcomes(tosses, arms=tosses)))
    )
    return rows


def _load(data: bytes) -> pd.DataFrame:
    return pd.read_csv(io.BytesIO(data))
