"""Numbers and dates as people write them. Where a cell has two readings, the column must settle it."""

import re
import unicodedata

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from monitoring.arrays import Floats
from monitoring.outcomes.column import Cells, Column, as_cells, matching
from monitoring.outcomes.words import PENDING, key, tidy

# A number under each decimal mark, in syntax that Python's re and Arrow's RE2 share.
_NUMBERS = {
    ".": r"^[+-]?((\d+|[1-9]\d{0,2}([, '’]\d{3})+)(\.\d*)?|\.\d+)([eE][+-]?\d+)?$",
    ",": r"^[+-]?(\d+|[1-9]\d{0,2}([. '’]\d{3})+)(,\d+)?([eE][+-]?\d+)?$",
}
_NUMBER = re.compile("|".join(_NUMBERS.values()))

_DAYS = ["%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%Y %m %d", "%m %Y", "%Y %m"] + [
    form.replace("%b", month)
    for form in ("%d %b %Y", "%d %b %y", "%b %d %Y", "%b %Y", "%b %y", "%Y %b", "%d%b%Y")
    for month in ("%b", "%B")
]
_CLOCKS = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"]


def is_number(text: str) -> bool:
    return bool(_NUMBER.match(_respelt(text)))


def read_numbers(column: Column) -> Floats:
    """Each cell's number, or NaN where it is pending."""
    positions, texts = column.distinct
    readings = _readings(texts)
    odd = np.flatnonzero(np.isnan(readings).all(axis=0))
    if len(odd):
        respelt = [_respelt(text) for text in texts[odd].tolist()]
        readings[:, odd] = _readings(as_cells(respelt))
        readings[:, odd[matching(as_cells(respelt), "(?i)^[+-]?inf(inity)?$")]] = np.inf
        unread = np.isnan(readings[0]) & np.isnan(readings[1])
        unread[odd] &= [not _is_pending(text) for text in respelt]
        column.refuse(unread[positions], "write a number, or NA if it is not known")
    values = column.spread(_by_decimal_mark(column, *readings))
    column.refuse(np.isinf(values), "a number must be finite")
    return values


def read_times(column: Column) -> Floats:
    """Numbers as they are, or dates and months as days since the first. Nothing may be blank."""
    sample = [text for text in column.distinct[1][:100].tolist() if not _is_pending(text)]
    months = all(re.fullmatch(r"[01]\d\.(19|20)\d\d", text) for text in sample)
    if sample and (months or 2 * sum(map(is_number, sample)) <= len(sample)):
        return _read_dates(column)
    times = read_numbers(column)
    column.refuse(np.isnan(times), "every known outcome needs a number or a date here")
    return times


def _is_pending(text: str) -> bool:
    return not text[-1:].isdigit() and key(text) in PENDING


def _respelt(text: str) -> str:
    """`text` tidied, with ASCII's digits and minus sign."""
    text = tidy(text).replace("−", "-")
    return text if text.isascii() else "".join(str(unicodedata.decimal(one, one)) for one in text)


def _readings(texts: Cells) -> Floats:
    """A row of numbers if the decimal mark is a point, and one if it is a comma; NaN where it cannot be."""
    readings = np.full((len(_NUMBERS), len(texts)), np.nan)
    for reading, (mark, pattern) in zip(readings, _NUMBERS.items(), strict=True):
        fits = matching(texts, pattern)
        digits = pa.array(texts[fits])
        for thousands in ".,' ’".replace(mark, ""):
            digits = pc.replace_substring(digits, thousands, "")
        reading[fits] = pc.cast(pc.replace_substring(digits, mark, "."), pa.float64())
    return readings


def _by_decimal_mark(column: Column, point: Floats, comma: Floats) -> Floats:
    positions, texts = column.distinct
    no_point, no_comma = np.isnan(point), np.isnan(comma)
    needs_point, needs_comma = no_comma & ~no_point, no_point & ~no_comma
    if needs_point.any() and needs_comma.any():
        rarer = min(needs_comma, needs_point, key=np.sum)
        column.refuse(rarer[positions], "other numbers here have the other decimal mark; use one for all")
    settled = needs_point.any() or needs_comma.any()
    # Only semicolons between cells, or other marks between digits, cast doubt on 1.234.
    if not settled and (column.continental or matching(texts, r"\pN[^\pN.eE]\pN").any()):
        column.refuse(
            ((point != comma) & ~no_point)[positions],
            "its mark may separate thousands or decimals; "
            "remove it if thousands, or add a final 0 if decimals",
        )
    return comma if needs_comma.any() else point


def _read_dates(column: Column) -> Floats:
    positions, texts = column.distinct
    # Without a digit pandas would take "now" and "today".
    written = [tidy(text) if re.search(r"\d", text) else "" for text in texts.tolist()]
    readings = [_days(written, "ISO8601")]
    if np.isnan(readings[0]).any():
        spaced = [re.sub(r"[-/., ]+", " ", text) for text in written]
        forms = [day + clock for day in _DAYS for clock in _CLOCKS]
        readings += [_days(spaced, form) for form in forms if not np.isnan(_days(spaced[:5], form)).all()]
    readings.sort(key=lambda days: int(np.isnan(days).sum()))
    days = readings[0]
    column.refuse(
        np.isnan(days)[positions],
        "every known outcome needs a number or a date here, all written alike, such as 2024-01-31",
    )
    for other in readings[1:]:
        if not np.isnan(other).any():
            column.refuse(
                (other != days)[positions],
                "the day or the month may come first; write dates as year-month-day, such as 2024-01-31",
            )
    return column.spread(days - days.min())


def _days(texts: list[str], form: str) -> Floats:
    dates = pd.to_datetime(texts, format=form, errors="coerce", utc=True).tz_localize(None)
    return np.asarray((dates.to_numpy("datetime64[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "D"))
