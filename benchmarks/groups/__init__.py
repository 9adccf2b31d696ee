"""Each group is a module here with `run(scale: float) -> Iterator[Row]`, and its name in `GROUPS`."""

GROUPS = (
    "calls",
    "fastapi",
    "growth",
    "page",
    "registration",
    "round_trip",
    "scripts",
    "changes",
    "imports",
    "wsgi",
    "policy",
    "push",
    "bridge",
    "nicegui",
    "streamlit",
    "notebooks",
    "pyodide",
    "dashboard",
)
