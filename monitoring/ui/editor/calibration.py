"""One click to the threshold that holds the type I error."""

import streamlit as st

from monitoring.search.compare import usual_alpha
from monitoring.trials.design import Design
from monitoring.ui.editor.draft import start_from
from monitoring.ui.text import escape, refusals
from monitoring.ui.trial import quoted


def calibration(design: Design, *, disabled: bool) -> None:
    state, asked = st.session_state, design.question
    notice, over = st.empty(), " at every likely control value" if design.endpoint.needs_control else ""
    calibrated, summary = state.get("calibrated", (None, ""))
    if calibrated is design:
        notice.success(escape(summary))
    # Once for a design, so that neither an edit nor a calibration moves the box.
    if (key := f"alpha-{design.name}-{bool(asked.direction)}") not in state:
        state[key] = usual_alpha(design)
    with st.container(border=True, horizontal=True, wrap=False, vertical_alignment="bottom", gap="xsmall"):
        alpha = st.number_input(
            "Hold the type I error at",
            step=0.005,
            format="%g",
            key=key,
            help=f"Finds the loosest threshold for {quoted(asked.decisions)} that holds this error{over}.",
        )
        clicked = st.button("Calibrate", key="calibrate", type="primary", disabled=disabled)
    if clicked:
        with refusals(notice), st.spinner("Calibrating…", show_time=True):
            found = design.calibration(alpha=alpha)
            start_from(found.design)
            state["calibrated"] = found.design, " ".join([found.summary(), *found.notes])
            st.rerun()
