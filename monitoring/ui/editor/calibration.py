"""One click to the threshold that holds the type I error."""

import streamlit as st

from monitoring.trials.design import Design
from monitoring.ui.editor.draft import start_from
from monitoring.ui.text import escape, refusals
from monitoring.ui.trial import quoted


def calibration(design: Design, *, disabled: bool) -> None:
    state, asked = st.session_state, design.question
    st.space("xsmall")
    notice = st.empty()
    calibrated, summary = state.get("calibrated", (None, ""))
    if calibrated is design:
        notice.success(escape(summary))
    with st.container(border=True, horizontal=True, wrap=False, vertical_alignment="bottom", gap="xsmall"):
        alpha = st.number_input(
            "Hold the type I error at",
            value=0.025 if asked.direction else 0.05,
            step=0.005,
            format="%g",
            key=f"alpha-{bool(asked.direction)}",
            help=f"Finds the loosest threshold for {quoted(asked.decisions)} whose error is at most this.",
        )
        clicked = st.button("Calibrate", key="calibrate", type="primary", disabled=disabled)
    if clicked:
        with refusals(notice), st.spinner("Calibrating…", show_time=True):
            found = design.calibration(alpha=alpha, control=asked.control)
            start_from(found.design)
            state["calibrated"] = found.design, " ".join([found.summary(), *found.notes])
            st.rerun()
