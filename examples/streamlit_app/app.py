"""Sales by region, which an agent can filter and read. Start it with `streamlit run app.py`."""

from typing import Literal, get_args

import streamlit as st

from pywebmcp import streamlit as webmcp

Region = Literal["All", "North", "South"]
SALES = [
    {"Product": "Kettles", "Region": "North", "Sales": 1200},
    {"Product": "Toasters", "Region": "North", "Sales": 800},
    {"Product": "Kettles", "Region": "South", "Sales": 450},
    {"Product": "Blenders", "Region": "South", "Sales": 950},
]

webmcp.connect()

st.title("Sales")
chosen = st.radio("Region", get_args(Region), key="region", horizontal=True)
rows = [row for row in SALES if chosen in ("All", row["Region"])]
total = sum(row["Sales"] for row in rows)
st.metric("Total", total)
st.table(rows)


@webmcp.tool
def set_region(region: Region) -> str:
    """Show the sales of one region, or of all."""
    st.session_state.region = region
    return f"Showing {region}."


@webmcp.tool(read_only=True)
def read_total() -> int:
    """Read the total that is on screen."""
    return total
