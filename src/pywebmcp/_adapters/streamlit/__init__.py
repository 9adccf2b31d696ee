"""Streamlit: one hub at the top of the script carries messages, and markers give tools their place."""
