"""Declaring, listing and calling tools. Nothing here knows a web framework or does I/O."""
