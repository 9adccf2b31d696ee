"""The server behind `pywebmcp dev`."""
