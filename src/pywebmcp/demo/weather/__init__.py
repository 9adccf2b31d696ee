"""A weather dashboard that the browser's agent can read, query and edit. `pywebmcp demo --dashboard` runs it."""
