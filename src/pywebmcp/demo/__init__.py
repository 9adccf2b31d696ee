"""A notes app that the browser's agent can use. Start reading at `tools.py`; run it with `pywebmcp demo`."""
