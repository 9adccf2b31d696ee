"""One tool under a mount that binds certain names: what it checks, and how it is described."""

from collections.abc import Mapping
from typing import Any

from pydantic_core import to_json

from pywebmcp._core.asking import SEE_ARGUMENTS, Asking
from pywebmcp._core.bound import BoundValues
from pywebmcp._core.budgets import overruns
from pywebmcp._core.choices import Choices
from pywebmcp._core.encoding import for_attribute, for_browser
from pywebmcp._core.errors import SetupError
from pywebmcp._core.log import logger
from pywebmcp._core.markers import Source
from pywebmcp._core.plain_schema import PlainSchema
from pywebmcp._core.schema import Schema, with_exact_enums
from pywebmcp._core.settings import Settings
from pywebmcp._core.tool import Tool


class Offer:
    def __init__(self, tool: Tool, bound: frozenset[str], shared: BoundValues, settings: Settings) -> None:
        self.tool = tool
        self.arguments = tool.arguments(bound)
        self.bound_values = shared.as_typed_by(tool)
        self.bound_parameters = [name for name in tool.signature.names(Source.MOUNT, Source.AGENT) if name in bound]
        self.budgets = settings.budgets if tool.budgets is None else tool.budgets
        self._most_choices = settings.limits.choices
        self._warned = False

        unbound = set(tool.signature.names(Source.AGENT, Source.PAGE)).difference(self.bound_parameters)
        unbound |= tool.extra_arguments - bound
        self.defaults = dict.fromkeys(tool.extra_arguments - bound) | self.arguments.defaults
        self.late_permissions = [each for each in tool.permissions if each.is_late or unbound & each.names]
        self.late_permissions.sort(key=lambda each: each.action is None)  # A policy fills in what an update leaves out.
        self.early_permissions = [each for each in tool.permissions if each not in self.late_permissions]
        self.bound_defaults = {
            name: parameter.default
            for name, parameter in tool.signature.parameters.items()
            if parameter.source is Source.MOUNT and name not in bound and not parameter.required
        }
        tenant_keys = frozenset(tool.signature.names(Source.TENANT))
        self._check_needs(bound | self.bound_defaults.keys() | tenant_keys, unbound | tool.provided)
        guards = tool.option_functions or tool.choices or tool.confirms or tenant_keys
        self.is_guarded = bool(guards) or tool.enabled is not True

        live = [each for each in tool.option_functions if each.option not in SEE_ARGUMENTS]
        # Described once, unless the description can change.
        self.fixed_descriptor: str | None = None
        if not live and not any(name in bound for name in tool.choices):
            self.fixed_descriptor = self.describe(tool.describing, tool.input_schema, tool.choices, at_setup=True)  # type: ignore[arg-type]

    def _check_needs(self, given: frozenset[str], unbound: set[str]) -> None:
        for name in self.tool.signature.names(Source.MOUNT):
            if name not in given:
                raise SetupError(f"tool {self.tool.key!r} needs {name!r}. Mount it with {name}=...")
        for function in self.tool.option_functions:
            for name in function.needs.difference(given, unbound if function.option in SEE_ARGUMENTS else ()):
                raise SetupError(
                    f"{function.option} of tool {self.tool.key!r} asks for {name!r}, which this mount does not bind."
                )
        for permission in (each for each in self.tool.option_functions if each.option in SEE_ARGUMENTS):
            for name in (permission.names - permission.needs) & (given | unbound):
                # In `lambda caller, role=role:` the default is the rule, and the agent must not get to replace it.
                if permission.signature.parameters[name].default is not None:
                    raise SetupError(
                        f"{permission.option} of tool {self.tool.key!r} has a default for {name!r}, which a call also "
                        "supplies. "
                        "Remove the default to be given the call's value, or rename it to keep your own."
                    )

    def describe(
        self,
        options: Mapping[str, Any],
        plain: PlainSchema | None,
        choices: Mapping[str, Choices],
        *,
        at_setup: bool = False,
    ) -> str:
        """The tool as the page registers it, in JSON; empty if it cannot be called with these choices."""
        schema = self._input_schema(plain, choices)
        if schema is None:
            return ""
        descriptor = self._descriptor(options, schema)
        if self.budgets and (problems := overruns(descriptor)):
            problem = f"Tool {descriptor['name']!r}: {'; '.join(problems)}."
            if self.budgets == "error" and at_setup:
                raise SetupError(problem)
            if not self._warned:
                self._warned = True
                logger.warning("%s", problem)
            if self.budgets == "error":
                descriptor["error"] = problem
        return for_attribute(to_json(descriptor))

    def _descriptor(self, options: Mapping[str, Any], schema: Schema) -> dict[str, Any]:
        hints = {
            "readOnlyHint": self.tool.read_only,
            "untrustedContentHint": options["untrusted_content"],
            "consequentialHint": options["consequential"],
        }
        descriptor = {
            "name": options["name"],
            "title": options["title"],
            "description": options["description"],
            "inputSchema": for_browser(with_exact_enums(schema)),
            "annotations": {hint: True for hint, value in hints.items() if value},
            "exposedTo": options["exposed_to"],
            "key": None if options["name"] == self.tool.key else self.tool.key,
            "page": self.arguments.selectors,
            "progress": self.tool.may_report_progress,
        }
        return {member: value for member, value in descriptor.items() if value}

    def _input_schema(self, plain: PlainSchema | None, choices: Mapping[str, Choices]) -> Schema | None:
        schema = self.arguments.schema if plain is None else plain.without(self.arguments.reserved)
        if not choices:
            return schema
        properties, required = dict(schema.get("properties", {})), list(schema.get("required", ()))
        for name, current in choices.items():
            alias = self.tool.signature.parameters[name].alias
            if alias not in properties:
                continue
            if alias not in required and not current.allows_default(self.defaults.get(name)):
                # Leaving it out would be a way round the choices.
                required.append(alias)
                properties[alias] = {
                    keyword: each for keyword, each in properties[alias].items() if keyword != "default"
                }
            if current.values:
                properties[alias] = current.narrow(properties[alias], self._most_choices)
            elif alias in required:
                return None
            else:
                del properties[alias]
        return {**schema, "properties": properties, **({"required": required} if required else {})}

    def is_live(self, shared_permission: Asking | None) -> bool:
        """Whether listing it needs anything beyond the toolset's own permission, which is asked once for all."""
        if self.fixed_descriptor is None or self.tool.tenant_keys is not None:
            return True
        return any(each is not shared_permission for each in self.early_permissions)
