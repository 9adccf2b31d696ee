"""NOAA's Seattle weather, from vega-datasets, on a page that an agent fills. Start it with `streamlit run app.py`."""

import streamlit as st
from vega_datasets import local_data

from pywebmcp import streamlit as webmcp
from pywebmcp.dashboard import Dashboard

CHARTS = {"bar": st.bar_chart, "line": st.line_chart, "area": st.area_chart, "scatter": st.scatter_chart}

webmcp.connect()
if "board" not in st.session_state:
    weather = st.cache_resource(lambda: Dashboard({"weather": local_data.seattle_weather()}))()
    st.session_state.board = weather.copy()  # The data is shared, and the state is this tab's own.
    st.session_state.tools = st.session_state.board.toolset(writable=True)
webmcp.mount(st.session_state.tools)

view = st.session_state.board.view()
st.title("Seattle weather")
st.caption("Ask your browser's agent for a chart.")
for widget in view.state.page.widgets:
    data = view.answer(widget).by_column()
    st.text(widget.title)  # Not a heading, which would read the agent's words as Markdown.
    if widget.kind in CHARTS and len(data) == 2:
        CHARTS[widget.kind](data, x=next(iter(data)))
    else:
        st.dataframe(data)
