"""What a web framework adds to the pipeline."""

from collections.abc import Callable, Iterable
from typing import Any

from pywebmcp._core.caller import Caller, as_caller
from pywebmcp._core.errors import SetupError, ToolError
from pywebmcp._core.flow import NO_KEYWORDS, Flow, Function
from pywebmcp._core.framework import Framework
from pywebmcp._core.uploads import Upload


class WebFramework(Framework):
    """
    Args:
        identify: Finds the caller, given the framework's request.
    """

    check_csrf: Callable[[Any, str], str | None] | None = None
    """Given a request and the page's CSRF token, nothing if that is good, or else a good one to try again with."""

    def __init__(self, identify: Function) -> None:
        self.identifier = identify

    def identify(self, request: Any) -> Flow[Caller | None]:
        try:
            caller = yield self.identifier, (request,), NO_KEYWORDS
        except Exception as error:
            self.raise_unless_denied(error)
            return None
        return caller if type(caller) is Caller else as_caller(caller)

    def raise_unless_denied(self, error: Exception) -> None:
        """Raising a 401 is how much existing code says that nobody is signed in."""
        shown = error if isinstance(error, ToolError) else self.failure(error)
        if shown is None or shown.code != "denied":
            raise error

    def read_form(self, request: Any) -> Flow[Iterable[tuple[str, str | Upload]]]:
        """A submitted form's fields, in order, within the framework's own limits."""
        raise SetupError("This host does not read forms.")

    def flash(self, request: Any, text: str) -> None:
        """Show a message on the person's next page, where the framework has a way to."""


def require_no_caller(tool: str | None, remedy: str) -> None:
    if tool is not None:
        raise SetupError(
            f"Tool {tool!r} needs a signed-in caller, but nothing says who is calling. "
            f"{remedy}, or declare the tool public=True."
        )
