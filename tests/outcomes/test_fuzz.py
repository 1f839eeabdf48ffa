"""Any input gives sound outcomes or a message of ours, and a written trial reads back whole."""

import traceback

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from monitoring.outcomes import as_outcomes, parse_outcomes, read_outcomes

SEEDED = settings(max_examples=300, derandomize=True, deadline=None, database=None)
KINDS = st.sampled_from([None, "binary", "count", "measurement", "survival"])
WORDS = (
    "id|outcome|arm|time|entry|x|Total|0|1|2|-1|1,5|1.234|1e999|1e308|H|T|HHT|yes|no|NA|placebo|drug|"
    '2024-01-31|01/02/2024|0001-01-01|"|.|(kg)|a b|²|\xa0|\x00|\ufeff| |sep=;||'
)
CELLS = st.sampled_from(WORDS.split("|")) | st.text(max_size=3)
TABLES = st.builds(
    lambda rows, mark: "\n".join(mark.join(row) for row in rows),
    st.lists(st.lists(CELLS, max_size=4), max_size=7),
    st.sampled_from(",;\t "),
)
NAMES = st.sampled_from(["outcome", "x", "column 1", "column 2", "time"])
OPTIONS = st.dictionaries(
    st.sampled_from(["outcome", "order", "arm", "exposure", "entry"]), NAMES, max_size=2
)


def check(read, *arguments, **options):
    try:
        outcomes = read(*arguments, **options)
    except ValueError as error:
        raised = traceback.extract_tb(error.__traceback__)[-1]
        assert raised.line.startswith("raise") and "site-packages" not in raised.filename
        return
    for array in (outcomes.values, outcomes.treated, outcomes.exposure, outcomes.entry, outcomes.rows):
        assert array is None or (len(array) == len(outcomes) and np.isfinite(array).all())


@SEEDED
@given(st.binary(max_size=60), KINDS)
def test_any_bytes(data, kind):
    check(read_outcomes, data, kind=kind)


@SEEDED
@given(
    st.sampled_from(["", "outcome,x\n", "x,time,arm,outcome\n"]), TABLES, KINDS, OPTIONS, st.none() | CELLS
)
def test_any_table(header, text, kind, options, success):
    check(read_outcomes, (header + text).encode(), kind=kind, success=success, **options)
    check(parse_outcomes, text, kind=kind)


@SEEDED
@given(st.lists(st.none() | st.floats(allow_infinity=False, allow_nan=False), max_size=6), st.booleans())
def test_a_download_reads_back(values, two_arms):
    saved = as_outcomes(values, arms=[index % 2 for index in range(len(values))] if two_arms else None)
    back = read_outcomes(saved.to_csv().encode())
    assert (back.values.tolist(), back.pending) == (saved.values.tolist(), saved.pending)


@SEEDED
@given(
    st.lists(st.booleans(), min_size=1, max_size=8),
    st.sampled_from([("0", "1"), ("no", "yes"), ("n", "y"), ("tails", "heads"), ("failure", "success")]),
    st.sampled_from(["", "outcome", "cured", "Dead at 14 days", "30-day survival", "x1"]),
    st.sampled_from(["", "Trial export\n\n"]),
    st.sampled_from(["", "{},", "P{:03};"]),
)
def test_no_patient_is_lost_or_invented(successes, labels, name, title, number):
    header = f"{'id' + number[-1] if number else ''}{name}\n" if name else ""
    lines = [number.format(row + 101) + labels[success] for row, success in enumerate(successes)]
    try:
        outcomes = read_outcomes(
            (title + header + "\n".join(lines)).encode(), outcome=name or None, kind="binary"
        )
    except ValueError:
        assert not name and len(successes) < 3
    else:
        assert outcomes.values.tolist() == successes
