"""A tool's own failure is a result. These are for when there is no tool to ask."""


class BrowserError(Exception):
    """The browser could not start or load the page, or the tab has closed, crashed or stopped answering."""


class NoWebMCP(BrowserError):
    """The page has no usable `document.modelContext`, which is not the same as having no tools."""


class UnknownTool(LookupError):
    """The page does not offer a tool of that name."""
