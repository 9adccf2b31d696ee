"""What a host's framework adds to the pipeline. The defaults add nothing."""

from typing import TYPE_CHECKING, Any

from pywebmcp._core.errors import ToolError
from pywebmcp._core.flow import Flow, Step
from pywebmcp._core.results import as_failure

if TYPE_CHECKING:
    from pywebmcp._core.tool import Tool

_ONLY_DATA = frozenset({str, int, float, bool, list, type(None)})


class Framework:
    supplies_dependencies = False
    """Whether it fills parameters that carry its own markers, which `Function.dependencies` lists."""

    def failure(self, error: Exception) -> ToolError | None:
        """The failure that one of the framework's own exceptions stands for."""
        return None

    def explain(self, error: Exception, request: Any) -> Flow[ToolError | None]:
        """The same for a call, where the app's own exception handlers may also be asked."""
        return self.failure(error)
        yield

    def value(self, returned: Any) -> Any:
        """What a returned object of the framework's, such as a response, holds. Raises if that is a failure."""
        return returned

    def run_option(self, step: Step, request: Any) -> Flow[Any]:
        return (yield step)

    def run_tool(self, tool: "Tool", step: Step, request: Any) -> Flow[Any]:
        """Run a tool's function. An override that has a transaction calls `checked` inside it."""
        return self.checked((yield step))

    def checked(self, returned: Any) -> Any:
        """A function's value. A failure that was returned is raised, so that nothing takes it for a success."""
        if type(returned) in _ONLY_DATA:
            return returned
        returned = self.value(returned)
        if isinstance(returned, (Exception, dict)) and (error := as_failure(returned)) is not None:
            raise error
        return returned
