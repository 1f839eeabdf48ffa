"""The one design that every trial page works on. It lives in the session and, whole, in the address."""

import streamlit as st

from monitoring.trials.design import Design, load_example
from monitoring.ui.text import refusals

# A server refuses a much longer address, so that the page could not even be reloaded.
LONGEST_LINK = 30_000


def current_design() -> Design:
    """A design in the address wins over the session's if it is new; a bad one is reported and not used."""
    state, token = st.session_state, st.query_params.get("design")
    if token and token != state.get("design_token"):
        with refusals():
            adopt(Design.from_link(token))
    if "design" not in state:
        adopt(load_example("coin"))
    _write_address()
    design: Design = state["design"]
    return design


def adopt(design: Design) -> None:
    """Make `design` the current one. Safe in a widget's callback."""
    st.session_state["design"] = design
    st.session_state["design_token"] = design.to_link()
    _write_address()


def _write_address() -> None:
    token = st.session_state["design_token"]
    if len(token) > LONGEST_LINK:
        st.query_params.pop("design", None)
    elif st.query_params.get("design") != token:
        st.query_params["design"] = token
