"""The one design that every trial page works on. It lives in the session and, whole, in the address."""

import streamlit as st

from monitoring.trials.design import Design, load_example
from monitoring.ui.text import refusals


def current_design() -> Design:
    """A design in the address wins over the session's if it is new; a bad one is reported and not used."""
    state, token = st.session_state, st.query_params.get("design")
    if token and token != state.get("design_token"):
        with refusals():
            adopt(Design.from_link(token))
    if "design" not in state:
        adopt(load_example("coin"))
    if st.query_params.get("design") != state["design_token"]:
        st.query_params["design"] = state["design_token"]
    design: Design = state["design"]
    return design


def adopt(design: Design) -> None:
    """Make `design` the current one. Safe in a widget's callback."""
    st.session_state["design"] = design
    st.session_state["design_token"] = st.query_params["design"] = design.to_link()
