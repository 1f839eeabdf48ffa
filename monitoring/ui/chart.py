"""A chart on a page."""

from collections import Counter

import pyarrow as pa
import streamlit as st

from monitoring.charts.chart import Chart, Specification

_SHOWN = "charts_shown"


def start_counting() -> None:
    """Call it before a page, so that each of its charts has the same key on every run and is not rebuilt."""
    st.session_state[_SHOWN] = Counter()


def with_numbers(chart: Chart) -> Specification:
    """What `st.vega_lite_chart` takes."""
    tables = {
        name: pa.table(table) if isinstance(table, dict) else table for name, table in chart.drawn.items()
    }
    return {**chart.spec, "datasets": tables}


def show(chart: Chart, name: str = "chart") -> None:
    """Draw the chart. Its numbers are written, to `name`.csv, only when someone asks for them."""
    shown = st.session_state.setdefault(_SHOWN, Counter())
    shown[name] += 1
    st.vega_lite_chart(spec=with_numbers(chart), width="stretch")
    st.download_button(
        ":gray[:small[Numbers (CSV)]]",
        chart.to_csv,
        file_name=f"{name}.csv",
        mime="text/csv",
        key=f"numbers-{name}-{shown[name]}",
        on_click="ignore",
        type="tertiary",
    )
