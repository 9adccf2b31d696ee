"""Parameters that hold the caller's tenant, which the server fills and the agent cannot choose."""

from typing import Any

from pywebmcp._core.arguments import adapter_for
from pywebmcp._core.caller import Caller
from pywebmcp._core.errors import Refusal
from pywebmcp._core.fields import FormFields
from pywebmcp._core.parameters import Parameter


class TenantKeys:
    def __init__(self, parameters: list[Parameter]) -> None:
        self.names = [each.name for each in parameters]
        self._aliases = [each.alias for each in parameters]
        self._adapter = adapter_for(parameters)

    def values(self, caller: Caller | None) -> dict[str, Any]:
        if caller is None or caller.tenant is None:
            raise Refusal("denied", "This tool works inside a workspace. Ask the person to choose one.")
        return self._adapter.validate_python(dict.fromkeys(self._aliases, caller.tenant))

    def take_out(self, sent: Any, caller: Caller | None) -> None:
        """An agent that names the right tenant is let through. One that names another is told so."""
        fields: Any = sent.texts if isinstance(sent, FormFields) else sent
        for alias in self._aliases:
            if isinstance(fields, dict) and alias in fields:
                given = fields.pop(alias)
                named = given if isinstance(sent, FormFields) else [given]
                if caller is None or any(str(each) != caller.tenant for each in named):
                    raise Refusal(
                        "tenant_mismatch",
                        f"{alias}: this tool works only in the current workspace. Leave it out.",
                    )
