"""The adapter for anywidget, and so for the notebooks that can show one."""
