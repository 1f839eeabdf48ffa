"""A chart on a page."""

from uuid import uuid4

import streamlit as st

from monitoring.charts.chart import Chart


def show(chart: Chart, name: str = "chart") -> None:
    """Draw the chart. Its numbers are written, to `name`.csv, only when someone asks for them."""
    with st.container(gap=None, horizontal_alignment="right"):
        st.vega_lite_chart(spec={**chart.spec, "datasets": dict(chart.data)}, width="stretch")
        st.download_button(
            ":gray[:small[Numbers (CSV)]]",
            chart.to_csv,
            file_name=f"{name}.csv",
            mime="text/csv",
            # The button holds no state, and a page may show one chart twice.
            key=f"numbers-{uuid4().hex}",
            on_click="ignore",
            type="tertiary",
        )
