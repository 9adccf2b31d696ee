"""Each group is a module here with `run(scale: float) -> Iterator[Row]`, and its name in `GROUPS`."""

GROUPS = ("calls", "growth", "page", "registration", "round_trip", "scripts", "changes", "imports")
