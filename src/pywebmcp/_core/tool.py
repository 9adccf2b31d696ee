"""One declared tool: its function, its options, and everything that can be checked before it is mounted."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import docstring_parser

from pywebmcp._core.arguments import Arguments
from pywebmcp._core.asking import SEE_ARGUMENTS, Asking, as_permission
from pywebmcp._core.checks import check_known, check_name, check_value, is_lazy_text
from pywebmcp._core.choices import Choices
from pywebmcp._core.confirm import Confirm, as_confirm
from pywebmcp._core.context import Context
from pywebmcp._core.errors import SetupError
from pywebmcp._core.flow import Function, Step, optional_function
from pywebmcp._core.markers import Source
from pywebmcp._core.options import Budgets
from pywebmcp._core.parameters import EMPTY, accepts_none, layers, read_signature
from pywebmcp._core.plain_schema import PlainSchema
from pywebmcp._core.tenants import TenantKeys

if TYPE_CHECKING:
    from pywebmcp._core.toolset import Toolset

DESCRIBING = ("name", "title", "description", "untrusted_content", "consequential", "exposed_to")
_MAY_BE_LIVE = (*DESCRIBING, "input_schema", "enabled", "public")


def declared_name(function: Callable[..., Any], options: Mapping[str, Any]) -> str:
    """The name that identifies a tool in its toolset, also when the name that agents see is computed."""
    if isinstance(name := options.get("name"), str):
        return name
    names = (layer.__name__ for layer in layers(function) if hasattr(layer, "__name__"))
    return next(names, type(function).__name__)


def read_options(options: Mapping[str, Any], local_names: Mapping[str, Any]) -> dict[str, Any]:
    """Options with each function wrapped as `Asking` and each value checked."""
    read = dict(options)
    for option, value in options.items():
        if option == "choices":
            read[option] = {
                # An Enum class is callable too, but it is a collection of values.
                name: Asking(option, values, local_names)
                if callable(values) and not isinstance(values, Iterable)
                else Choices(values)
                for name, values in value.items()
            }
        elif option == "input_schema" and isinstance(value, type):
            raise SetupError("input_schema takes a JSON Schema. To use a model, make it a parameter's type.")
        elif option == "permission" and value is not None:
            read[option] = as_permission(value, local_names)
        elif option == "confirm":
            read[option] = as_confirm(value)
        elif option in ("title", "description") and is_lazy_text(value):
            read[option] = Asking(option, lambda *, _text=value: _text, {}, quick=True)
        elif option in _MAY_BE_LIVE and callable(value):
            read[option] = Asking(option, value, local_names)
        elif option == "input_schema" and value is not None:
            read[option] = PlainSchema.of(value)
        else:
            read[option] = check_value(option, value)
    return read


def option_functions(options: Mapping[str, Any]) -> Iterator[Asking]:
    for value in (*options.values(), *options.get("choices", {}).values()):
        if isinstance(value, Asking):
            yield from value.stages()
        elif isinstance(value, Confirm):
            yield from value.functions


class Tool:
    def __init__(
        self,
        key: str,
        function: Callable[..., Any],
        options: Mapping[str, Any],
        toolset: Toolset,
        local_names: Mapping[str, Any],
    ) -> None:
        self.key = key
        self.signature = read_signature(function, local_names)
        docstring = read_docstring(function)
        own = read_options(options, local_names)
        documented = {"description": docstring.description.strip()} if docstring.description else {}
        merged = {"name": key, **toolset.defaults, **documented, **own}

        self.describing = {option: merged.get(option) for option in DESCRIBING}
        self.parameter_docs = {each.arg_name: " ".join((each.description or "").split()) for each in docstring.params}
        self.read_only: bool = merged.get("read_only", False)
        self.raw: bool = merged.get("raw", False)
        self.budgets: Budgets | None = merged.get("budgets")
        self.public: bool | Asking = merged.get("public", False)
        self.enabled: bool | Asking = merged.get("enabled", True)
        self.input_schema: PlainSchema | Asking | None = merged.get("input_schema")
        both = filter(None, (toolset.defaults.get("permission"), own.get("permission")))
        self.permissions: list[Asking] = [stage for permission in both for stage in permission.stages()]
        self.confirm: Confirm | None = merged.get("confirm")
        granted = (confirm for permission in self.permissions for confirm in permission.confirms)
        self.confirms: list[Confirm] = [*filter(None, [self.confirm]), *granted]
        if self.confirms:
            self.describing["consequential"] = True
        tenant_keys = [self.signature.parameters[name] for name in self.signature.names(Source.TENANT)]
        self.tenant_keys = TenantKeys(tenant_keys) if tenant_keys else None
        # Names that neither the agent nor a mount supplies.
        self.provided = frozenset(self.signature.names(Source.TENANT)).union(
            *(each.provides for each in self.permissions)
        )
        inputs = self.signature.names(Source.AGENT, Source.MOUNT, Source.PAGE)
        shared_choices = {name: each for name, each in toolset.defaults.get("choices", {}).items() if name in inputs}
        self.choices: dict[str, Choices | Asking] = {**shared_choices, **own.get("choices", {})}
        self.option_functions = [
            *option_functions({**merged, "choices": self.choices, "permission": None, "confirm": None}),
            *self.permissions,
            *(function for confirm in self.confirms for function in confirm.functions),
        ]
        self.extra_arguments = self._extra_arguments()
        self.function = Function(
            function, "interrupt" if self.read_only else "finish", dependencies=self.signature.dependencies
        )
        self.format_output = optional_function(merged.get("format_output"))
        self.on_error = optional_function(merged.get("on_error"))

        self._callers = self.signature.names(Source.CALLER)
        self._contexts = self.signature.names(Source.CONTEXT)
        self.may_report_progress = bool(self._contexts)
        self._positional = [each for each in self.signature.parameters.values() if each.positional_only]
        self._arguments: dict[frozenset[str], Arguments] = {}

        check_known(self.choices, inputs, "parameter in choices")
        self._check_description()
        self._check_function(function)
        self._check_option_names(own, toolset)
        self._check_trust(toolset)
        self.arguments(frozenset()).check_against(self.input_schema)

    def arguments(self, bound: frozenset[str]) -> Arguments:
        """The agent's side of the signature, under a mount that binds these names."""
        bound = bound.intersection(self.signature.names(Source.AGENT))
        if bound not in self._arguments:
            self._arguments[bound] = Arguments(self.signature, bound, self.parameter_docs)
        return self._arguments[bound]

    def step(self, values: dict[str, Any], ctx: Context) -> Step:
        if self._callers or self._contexts or self._positional:
            values = values.copy()
            for name in self._callers:
                values[name] = ctx.caller
            for name in self._contexts:
                values[name] = ctx
            if self._positional:
                return self.function, tuple(values.pop(each.name, each.default) for each in self._positional), values
        return self.function, (), values

    def mount_only_names(self) -> set[str]:
        """The names that only a mount can supply."""
        asked = {name for function in self.option_functions for name in function.needs}
        return asked.difference(
            self.signature.names(Source.AGENT, Source.PAGE), self.extra_arguments, self.provided
        ).union(self.signature.names(Source.MOUNT))

    def _extra_arguments(self) -> frozenset[str]:
        """The names that a permission asks for and that would reach the function through `**kwargs`."""
        if self.signature.extra is EMPTY:
            return frozenset()
        listed = self.input_schema.properties if isinstance(self.input_schema, PlainSchema) else {}
        return frozenset(
            name
            for permission in self.option_functions
            if permission.option in SEE_ARGUMENTS
            for name in permission.names.difference(self.signature.parameters)
            if name in listed or permission.signature.parameters[name].default is None
        )

    def _check_description(self) -> None:
        for option in ("name", "description"):
            if not isinstance(self.describing[option], Asking):
                check_value(option, self.describing[option])
        if self.key != "<lambda>":
            check_name(self.key)

    def _check_function(self, function: Callable[..., Any]) -> None:
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise SetupError("a generator cannot be a tool. Return a list instead of yielding.")
        first = next(iter(inspect.signature(function).parameters.values()), None)
        if first is not None and first.name in ("self", "cls") and first.annotation is EMPTY:
            raise SetupError(
                f"{first.name!r} would be the agent's to fill. Declare the method of an instance: "
                f"toolset.tool(instance.{self.key})."
            )

    def _check_option_names(self, own: Mapping[str, Any], toolset: Toolset) -> None:
        """A name that only the toolset's own options use may be any mount's to bind, so that is checked later."""
        known = {
            "caller",
            "ctx",
            *self.extra_arguments,
            *self.provided,
            *self.signature.names(Source.AGENT, Source.MOUNT, Source.PAGE),
        }
        granted = (function for each in self.confirms if each is not self.confirm for function in each.functions)
        for function in (*option_functions(own), *granted):
            unknown = function.needs.difference(known, function.signature.names(Source.MOUNT))
            if unknown:
                known.update(name for shared in option_functions(toolset.defaults) for name in shared.needs)
                known.update(name for tool in toolset.tools.values() for name in tool.mount_only_names())
                try:
                    check_known(unknown, known, "name")
                except SetupError as error:
                    raise SetupError(
                        f"{function.option} asks for an {error} A value that only the mount gives is declared as "
                        "a parameter of type Bound[...]."
                    ) from None

    def _check_trust(self, toolset: Toolset) -> None:
        if "tenant" in self.mount_only_names():
            raise SetupError("a mount's `tenant` names whom it is for. Use `tenant: Tenant[str]`, or `caller.tenant`.")
        for name in self._callers:
            if self.public is not False and not accepts_none(self.signature.parameters[name]):
                raise SetupError(f"a public tool may have no caller. Write `{name}: Caller | None`.")
        if toolset.client_mount and not self.permissions and (names := self.mount_only_names()):
            raise SetupError(
                f"under client_mount any page can choose {', '.join(sorted(names))}, so a permission must check it."
            )


def read_docstring(function: Callable[..., Any]) -> docstring_parser.Docstring:
    for layer in layers(function):
        # A bare partial's docstring is that of `functools.partial` itself.
        if isinstance(layer, functools.partial) and "__doc__" not in vars(layer):
            continue
        own_call = type(layer).__call__
        if text := (inspect.isfunction(own_call) and own_call.__doc__) or inspect.getdoc(layer):
            return docstring_parser.parse(text)
    return docstring_parser.Docstring()
