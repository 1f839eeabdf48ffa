"""The least that a page can do: one control, and new numbers for `?charts=` charts that are ready made."""

import numpy as np
import pandas as pd
import streamlit as st

CURVE = {
    "data": {"name": "curve"},
    "mark": {"type": "line", "tooltip": True},
    "encoding": {axis: {"field": axis, "type": "quantitative"} for axis in "xy"},
    "height": 340,
}

if __name__ == "__main__":
    st.set_page_config(layout="wide")
    control = st.slider if st.query_params["control"] == "slider" else st.number_input
    value = control("Value", 0, 100, 50, key="value")
    st.markdown(f"The value is {value}.")
    x = np.linspace(0, 1, 200)
    for chart in range(int(st.query_params["charts"])):
        curve = pd.DataFrame({"x": x, "y": np.sin(x * (value + chart) / 10)})
        st.vega_lite_chart(spec=CURVE | {"datasets": {"curve": curve}}, width="stretch")
