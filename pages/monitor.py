"""Data in, verdict out: the current design applied to a trial's outcomes."""

import streamlit as st

from monitoring.trials.fields import number
from monitoring.ui.entry.panel import entry_panel, kept_data
from monitoring.ui.entry.state import FILE, TOTALS, Z_VALUES, current_monitoring, entry_for, remembered
from monitoring.ui.monitor.frequentist import frequentist_panel, z_options, z_table, z_values_panel
from monitoring.ui.monitor.opinions import errors_panel, predictive_panel, priors_panel
from monitoring.ui.monitor.script import EXAMPLE_SEED, monitoring_in_python
from monitoring.ui.monitor.verdict import answer, looks_panel, posterior_panel, verdict_panel
from monitoring.ui.text import escape, refusals
from monitoring.ui.trial import trial_header

VIEWS = {
    "Posterior": posterior_panel,
    "Every look": looks_panel,
    "Other priors": priors_panel,
    "Frequentist": frequentist_panel,
    "Predicted ending": predictive_panel,
    "Real error rates": errors_panel,
}

design = trial_header("Monitor")
source, asked = entry_for(design.endpoint).source, design.question
results, panel = st.columns([1, 1] if source == TOTALS else [7, 4], gap="medium")
results, result, example = results.container(gap="xsmall"), None, False

with panel.container(gap="xsmall"):
    entry_panel(design)
    options = z_options(design) if source == Z_VALUES else {}
    kept_data(design)

if source == Z_VALUES:
    with results, refusals(stop=True):
        verdict = z_values_panel(design, options)
    z_table(design, verdict)
    st.stop()

with results:
    try:
        result = current_monitoring(design)
    except ValueError as error:
        # The reader asks for a column or a label in these words, and that is no fault in the file.
        asks = str(error).startswith(("Name the", "Choose the"))
        (st.info if asks else st.error)(
            escape(error), icon=":material/checklist:" if asks else ":material/error:"
        )
        st.stop()
    if result is None:
        row = st.container(horizontal=True, vertical_alignment="center")
        notice = row.container(width="stretch")
        example = row.toggle("Example", True, key="example", persist_state="session")
        if not example:
            answer(f"No data yet. The first look is at {number(design.looks[0])} {design.endpoint.unit}.")
            st.stop()
        notice.markdown(
            f":orange-badge[Simulated example] A trial with a true {design.endpoint.scale.name} of "
            f"{number(asked.alternative)}. Your first entry replaces it."
        )
        with refusals(stop=True):
            result = remembered(
                "example",
                design,
                lambda: design.replay(asked.alternative, rng=EXAMPLE_SEED, control=asked.control),
            )
    assert result is not None
    upload = entry_for(design.endpoint).upload
    verdict_panel(design, result, upload.table.skipped if source == FILE and upload and upload.table else ())

for tab, view in zip(st.tabs(list(VIEWS), key="view", on_change="rerun"), VIEWS.values(), strict=True):
    if tab.open:
        with tab, refusals():
            if example:
                st.badge("Simulated example", color="orange")
            view(design, result)
monitoring_in_python(design, result)
