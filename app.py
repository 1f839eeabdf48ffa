"""The dashboard: `streamlit run app.py`."""

import streamlit as st

from monitoring.ui.navigation import main
from monitoring.ui.threads import take_turns

take_turns()
app = st.App(main)
