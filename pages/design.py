import streamlit as st

from monitoring.ui.claims import ask_for_claims
from monitoring.ui.current import current_design
from monitoring.ui.design.answer import answer
from monitoring.ui.design.views import results
from monitoring.ui.editor.calibration import calibration
from monitoring.ui.editor.draft import settle
from monitoring.ui.editor.panel import design_form
from monitoring.ui.editor.toolbar import toolbar, upload_refusal
from monitoring.ui.text import escape, refusals
from monitoring.ui.trial import in_python, page_style
from monitoring.ui.work import go_ahead, kept

page_style()
header = st.container(horizontal=True, vertical_alignment="center")
# Messages come and go within one container, so that nothing below them is drawn afresh.
with st.container(gap="xsmall"):
    takeaway = st.container(key="takeaway")
    design, problem = settle(current_design(ask=False))
    upload_refusal()
    cautions = st.container(gap="xsmall")
if design.question.doubt:
    with cautions:
        ask_for_claims(design)
with header:
    st.title("Design", anchor=False, width="content")
    toolbar(design)

shown, panel = st.columns([8, 5], gap="medium")
with panel:
    design_form(design, problem)
    if not design.question.doubt:
        calibration(design, disabled=problem is not None)

st.subheader("In the words of a protocol", anchor=False)
st.markdown(f"**{escape(design.name)}**\n\n" + "\n".join(f"- {escape(one)}" for one in design.describe()))
if design.specification.notes:
    st.caption(escape(design.specification.notes))

lines: list[str] = []
with shown, refusals():
    if go_ahead(design, "Evaluate this design"):
        with takeaway, st.spinner("Evaluating…", show_time=True):
            sentence = "" if design.question.doubt else answer(design)
            warnings = kept(design, "warnings", design.warnings)
        if sentence:
            takeaway.markdown(sentence)
        for warning in warnings:
            cautions.warning(escape(warning), icon=":material/warning:")
        lines = results(design)

in_python(design, *lines)
