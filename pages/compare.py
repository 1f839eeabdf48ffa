import streamlit as st

from monitoring.ui.claims import require_claims
from monitoring.ui.compare.settings import PREFIX, chosen_settings, comparison
from monitoring.ui.compare.views import PARTS, summary_table, thresholds
from monitoring.ui.current import adopt
from monitoring.ui.parts import chosen_part
from monitoring.ui.text import escape, refusals
from monitoring.ui.trial import in_python, trial_header
from monitoring.ui.work import go_ahead

design = trial_header("Compare")
require_claims(design)
part = chosen_part("Part", PARTS, key=f"{PREFIX}part")
answer, notices = st.container(key="takeaway"), st.container()
results, panel = st.columns([5, 2], gap="medium")

with refusals(answer, stop=True), results:
    settings = chosen_settings(design, panel, notices)
    optima = part == "Best possible"
    seconds = settings.seconds(optima=optima)
    if not go_ahead(design, "Compare", times=0, seconds=seconds, patience=8, key=(settings.work, optima)):
        st.stop()
    with answer, st.spinner("Evaluating each design…"):
        compared = comparison(settings, notices)
        verdict, notes = compared.trade_off, compared.notes

# The browser sets the tables while the chart is being made.
summary_table(compared)
st.markdown(escape(" ".join(verdict[1:])))
if settings.options["matched"]:
    thresholds(compared)
st.caption(escape(" ".join(notes)))
with st.container(horizontal=True, vertical_alignment="bottom"):
    name = st.selectbox("Go on with one of these designs", list(compared.designs), width=360)
    chosen = compared.designs[name]
    st.button("Make it the current design", on_click=adopt, args=(chosen,), disabled=chosen == design)
in_python(
    settings.design,
    *settings.script(),
    "print(result.summary, result.sentence)",
    imports="from monitoring.search.compare import compare",
)
with refusals(answer), results:
    answer.markdown(escape(PARTS[part](compared)))
