"""An uploaded file, parsed once, and the choice of its sheet, columns and labels."""

import contextlib
from dataclasses import replace

import pandas as pd
import streamlit as st
from starlette.formparsers import MultiPartParser

from monitoring.outcomes import Outcomes, SheetChoiceError, Table, choosing, read_table
from monitoring.trials.endpoints.base import Endpoint
from monitoring.ui.controls import preset
from monitoring.ui.entry.state import (
    Upload,
    change,
    entered_outcomes,
    entry_for,
    refusal_kept,
    show_refusal,
)
from monitoring.ui.text import escape
from monitoring.ui.work import remembered

# Streamlit's server would move an upload of over 1 MB to a temporary file; 0 keeps any size in memory.
MultiPartParser.spool_max_size = 0

_LABEL_OF = {"outcome": "success", "arm": "control_label"}
_MOST_LABELS = 20
_PREVIEW_ROWS, _PREVIEW_COLUMNS = 8, 50


def file_panel(endpoint: Endpoint) -> None:
    state, upload = st.session_state, entry_for(endpoint).upload
    # A new key empties the uploader, which frees its copy of the file.
    key = f"upload-{state.get('uploads', 0)}"

    def receive() -> None:
        state["uploads"] = state.get("uploads", 0) + 1
        if file := state[key]:
            kept = f" “{upload.name}” is still in use." if upload else ""
            with refusal_kept(f"“{file.name}” was not used. ", kept):
                _adopt(endpoint, _parsed(file.name, file.getvalue()))

    label = "CSV, TSV, text or xlsx, with one patient a row"
    if upload is None:
        st.file_uploader(label, key=key, on_change=receive)
        show_refusal()
        return
    rows = "" if upload.table is None else f", {len(upload.table):,} rows"
    st.markdown(f":material/description: **{escape(upload.name)}**{rows}")
    with st.container(horizontal=True):
        replacing = st.popover("Replace", icon=":material/upload:", key=f"replace-{key}")
        replacing.file_uploader(label, key=key, on_change=receive)
        st.button(
            "Remove", icon=":material/delete:", on_click=lambda: change(endpoint, upload=None, choices={})
        )
    show_refusal()
    _sheet(endpoint, upload)
    if upload.table is not None:
        _columns(endpoint, upload.table)


def preview(table: Table) -> None:
    """The first rows, to choose columns by."""
    columns = table.contents[:_PREVIEW_COLUMNS]
    cells = {column.name: column.cells[:_PREVIEW_ROWS] for column in columns}
    st.dataframe(pd.DataFrame(cells, index=columns[0].rows[:_PREVIEW_ROWS]))


def _parsed(name: str, data: bytes) -> Upload:
    try:
        return Upload(name, read_table(data, name))
    except SheetChoiceError as error:
        return Upload(name, None, tuple(error.sheets), data)


def _adopt(endpoint: Endpoint, upload: Upload) -> None:
    """A later export of the same table keeps the choices made for the earlier one."""
    entry = entry_for(endpoint)
    before, now = entry.upload.table if entry.upload else None, upload.table
    same = before is not None and now is not None and before.columns == now.columns
    change(endpoint, upload=upload, choices=entry.choices if same else {})


def _sheet(endpoint: Endpoint, upload: Upload) -> None:
    def choose() -> None:
        with refusal_kept():
            table = read_table(upload.workbook, upload.name, sheet=st.session_state["sheet"])
            _adopt(endpoint, replace(upload, table=table))

    sheet = None if upload.table is None else upload.table.sheet
    if upload.sheets:
        preset("sheet", sheet)
        st.selectbox("Sheet", upload.sheets, key="sheet", on_change=choose, placeholder="Choose")
    elif sheet:
        st.caption(f"From the sheet “{escape(sheet)}”.")


def _in_use(endpoint: Endpoint, table: Table) -> dict[str, str]:
    """What the visitor chose, and what the reader finds unmistakable."""
    chosen = entry_for(endpoint).choices
    found: dict[str, str | None] = {}
    outcomes: Outcomes | None = None
    with contextlib.suppress(ValueError):
        outcomes = entered_outcomes(endpoint)
    if outcomes is None:
        taken = [
            column
            for column in table.contents
            if column.name in map(chosen.get, ("arm", "exposure", "entry", "order"))
        ]
        with contextlib.suppress(ValueError):
            found["outcome"] = choosing.choose_outcome(table.contents, endpoint.outcome_kind, taken)
    else:
        control = outcomes.arms and outcomes.arms[1]
        found = {"outcome": outcomes.column, "success": outcomes.success, "control_label": control}
    free = [
        name for name in table.columns if name not in map(chosen.get, ("outcome", "arm", "exposure", "entry"))
    ]
    for part in ("arm", "exposure", "entry"):
        names = choosing.named(free, part)
        found[part] = names[0] if len(names) == 1 else None
    return {part: value for part, value in found.items() if value} | dict(chosen)


def _columns(endpoint: Endpoint, table: Table) -> None:
    kind, chosen = endpoint.outcome_kind, entry_for(endpoint).choices
    used = remembered("columns", (table, endpoint.kind, chosen), lambda: _in_use(endpoint, table))

    def choose(part: str) -> None:
        value = st.session_state[f"column-{part}"]
        # A label belongs to its column.
        others = {key: item for key, item in chosen.items() if key not in (part, _LABEL_OF.get(part))}
        change(endpoint, choices=others if value is None else others | {part: value})

    def select(label: str, part: str, options: list[str], help_text: str, empty: str = "Choose") -> None:
        preset(f"column-{part}", value := used.get(part))
        st.selectbox(
            label,
            options if value is None or value in options else [value, *options],
            None,
            key=f"column-{part}",
            on_change=choose,
            args=(part,),
            placeholder=empty,
            help=help_text,
            disabled=not options and value is None,
        )

    def labels(part: str) -> list[str]:
        name = used.get(part)
        return remembered(
            f"{part} labels", (table, name), lambda: table.labels(name)[:_MOST_LABELS] if name else []
        )

    def likely_first(part: str) -> list[str]:
        def likely() -> list[str]:
            finders = {"arm": table.arm_columns, "exposure": table.exposure_columns}
            return finders[part]() if part in finders else table.outcome_columns(kind)

        return list(dict.fromkeys([*remembered(f"{part} columns", (table, kind), likely), *table.columns]))

    select(
        "Outcome column", "outcome", likely_first("outcome"), "A blank outcome is pending, and not counted."
    )
    if kind in ("binary", "survival"):
        what = "a success" if endpoint.kind == "binary" else "an event"
        select(f"Label of {what}", "success", labels("outcome"), "This label is counted as 1.")
    if endpoint.two_arms:
        left, right = st.columns(2, gap="xsmall")
        with left:
            select("Arm column", "arm", likely_first("arm"), "Each patient's arm.")
        with right:
            select("Control label", "control_label", labels("arm"), "The other label is the treatment.")
    if kind == "count":
        select(
            "Exposure column", "exposure", likely_first("exposure"), "Each patient's time at risk.", "None"
        )
    if kind == "survival":
        select("Follow-up column", "exposure", likely_first("exposure"), "Time to the event or to censoring.")
        select("Entry column", "entry", table.columns, "Dates, or numbers in the unit of follow-up.", "None")
    else:
        select("Order of arrival", "order", table.columns, "Numbers or dates to sort by.", "As in the file")
