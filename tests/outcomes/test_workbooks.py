"""Workbooks: the right sheet, typed cells, and small files that would unpack to fill the memory."""

import contextlib
import datetime
import io
import random
import zipfile

import pytest
import xlsxwriter

from monitoring import limits
from monitoring.outcomes import SheetChoiceError, read_outcomes

DATA = [["id", "outcome"], [1, 1], [2, 0], [3, 1]]
SHEET = "xl/worksheets/sheet1.xml"


def workbook(**sheets):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True, "default_date_format": "dd/mm/yy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for index, row in enumerate(rows):
                sheet.write_row(index, 0, row)
    return buffer.getvalue()


def edited(data, name, change):
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as new:
        for part in old.namelist():
            new.writestr(part, change(old.read(part)) if part == name else old.read(part))
    return buffer.getvalue()


def test_notes_titles_dates_and_booleans():
    rows = [
        ["Interim data"],
        [],
        [None, "Date", "Cured"],
        [None, datetime.date(2024, 2, 1), True],
        [None, datetime.datetime(2024, 1, 2, 9, 30), False],
        [None, datetime.date(2024, 3, 1), None],
    ]
    data = workbook(First=[["About this export"], ["Version", 2]], Second=rows, Empty=[])
    outcomes = read_outcomes(data, outcome="cured", order="date")
    assert (outcomes.values.tolist(), outcomes.rows.tolist(), outcomes.pending) == ([0, 1], [5, 4], 1)


def test_two_sheets_of_data_need_a_choice():
    data = workbook(March=DATA[:3], April=DATA)
    with pytest.raises(SheetChoiceError) as error:
        read_outcomes(data)
    assert error.value.sheets == ["March", "April"]
    assert len(read_outcomes(data, sheet="april")) == 3


def test_an_error_cell_is_not_pending():
    cell = b'<c r="B3" t="e"><v>#DIV/0!</v></c>'
    data = edited(workbook(Data=DATA), SHEET, lambda xml: xml.replace(b'<c r="B3"><v>0</v></c>', cell))
    with pytest.raises(ValueError, match=r"Row 3 .* is \"#DIV/0!\""):
        read_outcomes(data)


@pytest.mark.parametrize(
    ("part", "old", "new"),
    [
        (SHEET, b'r="B4"', b'r="XFD1048576"'),
        (SHEET, b'r="B4"', b"r = 'ZZ1000000'"),
        (SHEET, b"</sheetData>", b'<row r="900000">' + b"<c><v>1</v></c>" * 900 + b"</row></sheetData>"),
        ("xl/sharedStrings.xml", b'uniqueCount="2"', b'uniqueCount="99999999999"'),
    ],
    ids=["far cell", "spaced address", "no addresses", "strings"],
)
def test_a_small_file_cannot_claim_a_huge_sheet(part, old, new):
    with pytest.raises(ValueError, match="past the limit"):
        read_outcomes(edited(workbook(Data=DATA), part, lambda xml: xml.replace(old, new)))


def test_the_unpacked_size_is_limited(monkeypatch):
    monkeypatch.setattr(limits, "WORKBOOK_UNPACKED_BYTES", 100_000)
    with pytest.raises(ValueError, match="unpacked workbook"):
        read_outcomes(edited(workbook(Data=DATA), SHEET, lambda xml: xml + b" " * 100_000))


def test_damaged_workbooks_give_outcomes_or_a_message():
    rng = random.Random(1)
    data = workbook(Data=DATA)

    def damage(content):
        at = rng.randrange(len(content))
        return content[:at] + bytes([rng.choice(b'0129AZ"<>/ -\xff')]) + content[at + 1 :]

    for _ in range(150):
        for damaged in (damage(data), edited(data, rng.choice([SHEET, "xl/sharedStrings.xml"]), damage)):
            with contextlib.suppress(ValueError):
                assert len(read_outcomes(damaged)) <= len(DATA)
