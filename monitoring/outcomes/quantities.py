"""Numbers and dates as people write them. Where a cell has two readings, the column must settle it."""

import math
import re

import numpy as np
import pandas as pd

from monitoring.arrays import Floats
from monitoring.outcomes.column import Column
from monitoring.outcomes.words import PENDING, key, tidy

_POINT = re.compile(r"[+-]?(\d+|[1-9]\d{0,2}([, '’]\d{3})+|(?=\.\d))(\.\d*)?([eE][+-]?\d+)?")
_COMMA = re.compile(r"[+-]?(\d+|[1-9]\d{0,2}([. '’]\d{3})+)(,\d+)?([eE][+-]?\d+)?")
_FROM_POINT = str.maketrans("", "", ", '’")
_FROM_COMMA = str.maketrans(",", ".", ". '’")

_DAYS = ["%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%Y %m %d", "%m %Y", "%Y %m"] + [
    form.replace("%b", month)
    for form in ("%d %b %Y", "%d %b %y", "%b %d %Y", "%b %Y", "%b %y", "%Y %b", "%d%b%Y")
    for month in ("%b", "%B")
]
_CLOCKS = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"]


def is_number(text: str) -> bool:
    return not all(map(math.isnan, _readings(text)))


def read_numbers(column: Column) -> Floats:
    """Each cell's number, or NaN where it is pending."""
    texts = column.distinct[1]
    values = np.fromiter(map(_plain, texts), np.float64, len(texts))
    odd = [index for index in np.flatnonzero(np.isnan(values)).tolist() if not _is_pending(texts[index])]
    if odd or column.continental:
        values = _by_decimal_mark(column)
    values = column.spread(values)
    column.refuse(np.isinf(values), "a number must be finite")
    return values


def read_times(column: Column) -> Floats:
    """Numbers as they are, or dates and months as days since the first. Nothing may be blank."""
    texts = column.distinct[1]
    sample = [text for text in texts[:100] if not _is_pending(text)]
    months = all(re.fullmatch(r"[01]\d\.(19|20)\d\d", text) for text in sample)
    if sample and (months or 2 * sum(map(is_number, sample)) <= len(sample)):
        return _read_dates(column)
    times = read_numbers(column)
    column.refuse(np.isnan(times), "every known outcome needs a number or a date here")
    return times


def _is_pending(text: str) -> bool:
    return not text[-1:].isdigit() and key(text) in PENDING


def _plain(text: str) -> float:
    try:
        return math.nan if "_" in text else float(text)
    except ValueError:
        return math.nan


def _readings(text: str) -> tuple[float, float]:
    """The number if the decimal mark is a point, and if it is a comma; NaN where it cannot be."""
    text = tidy(text).replace("−", "-")
    return (
        float(text.translate(_FROM_POINT)) if _POINT.fullmatch(text) else math.nan,
        float(text.translate(_FROM_COMMA)) if _COMMA.fullmatch(text) else math.nan,
    )


def _by_decimal_mark(column: Column) -> Floats:
    positions, texts = column.distinct
    point, comma = np.array([_readings(text) for text in texts], dtype=np.float64).reshape(-1, 2).T
    no_point, no_comma = np.isnan(point), np.isnan(comma)
    unread = no_point & no_comma
    unread[unread] = [not _is_pending(texts[index]) for index in np.flatnonzero(unread)]
    column.refuse(unread[positions], "write a number, or NA if it is not known")
    needs_point, needs_comma = no_comma & ~no_point, no_point & ~no_comma
    if needs_point.any() and needs_comma.any():
        rarer = min(needs_comma, needs_point, key=np.sum)
        column.refuse(rarer[positions], "other numbers here have the other decimal mark; use one for all")
    if not (needs_point.any() or needs_comma.any()):
        column.refuse(
            ((point != comma) & ~no_point)[positions],
            "its mark may separate thousands or decimals; "
            "remove it if thousands, or add a final 0 if decimals",
        )
    return np.asarray(comma if needs_comma.any() else point)


def _read_dates(column: Column) -> Floats:
    positions, texts = column.distinct
    # Without a digit pandas would take "now" and "today".
    written = [tidy(text) if re.search(r"\d", text) else "" for text in texts]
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
