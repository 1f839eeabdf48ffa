"""The dashboard: `streamlit run app.py`."""

import streamlit as st

from monitoring.ui.navigation import main

app = st.App(main)
