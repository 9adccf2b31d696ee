"""A mount's values, which travel as JSON and reach functions as the types that they declare."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import pydantic
from pydantic_core import from_json

from pywebmcp._core.arguments import adapter_for
from pywebmcp._core.asking import ALWAYS_KNOWN
from pywebmcp._core.errors import SetupError
from pywebmcp._core.markers import Source
from pywebmcp._core.parameters import EMPTY, Parameter
from pywebmcp._core.problems import from_validation
from pywebmcp._core.tool import Tool
from pywebmcp._core.toolset import Toolset


def bindable(toolset: Toolset) -> dict[str, Parameter]:
    """Every name that a mount of this toolset may bind, with the parameter that gives its type."""
    asked: dict[str, Parameter] = {}
    declared: dict[str, Parameter] = {}
    for tool in toolset.tools.values():
        for name in tool.signature.names(Source.MOUNT, Source.AGENT):
            declared.setdefault(name, tool.signature.parameters[name])
        for function in tool.option_functions:
            for name in function.needs.difference(
                tool.signature.names(Source.PAGE), tool.extra_arguments, tool.provided
            ):
                if name not in asked or asked[name].annotation is Any:
                    asked[name] = function.signature.parameters[name]
    return {name: each for name, each in {**asked, **declared}.items() if name not in ALWAYS_KNOWN and name != "tenant"}


class BoundValues:
    def __init__(self, parameters: dict[str, Parameter]) -> None:
        self._parameters = parameters
        try:
            self._adapter = adapter_for([dataclasses.replace(each, default=EMPTY) for each in parameters.values()])
        except pydantic.PydanticUserError as error:
            raise SetupError(
                f"a bound value travels as JSON, so bind an id and not the object. {error.message.splitlines()[0]}"
            ) from error

    def as_typed_by(self, tool: Tool) -> "BoundValues":
        """A tool's options must see the very value that its function will, also if its siblings type it otherwise."""
        own = {
            name: tool.signature.parameters[name]
            for name in tool.signature.names(Source.MOUNT, Source.AGENT)
            if name in self._parameters
        }
        if all(each.annotation == self._parameters[name].annotation for name, each in own.items()):
            return self
        return BoundValues({**self._parameters, **own})

    def read(self, text: str) -> dict[str, Any]:
        """Fresh values on each use, so that one call cannot change what the next one gets."""
        try:
            return self._adapter.validate_json(text, by_name=True)
        except pydantic.ValidationError as error:
            raise SetupError(f"a bound value is not valid. {from_validation(error)}") from None

    def check_unchanged(self, given: Mapping[str, Any], values: dict[str, Any]) -> None:
        """Raise if a value would not come back from the page as the app gave it."""
        for name, value in given.items():
            if value == values[name] or isinstance(value, str | int | float):
                continue
            if self._parameters[name].annotation is Any:
                kind = type(value).__name__
                raise SetupError(f"{name!r} would arrive as plain JSON. Annotate it, as in `{name}: Bound[{kind}]`.")
            if type(value) is type(values[name]) and not isinstance(value, list | dict):
                raise SetupError(f"{name!r} does not survive being written into the page as JSON. Bind an id instead.")

    def as_data(self, text: str) -> dict[str, Any]:
        return {self._parameters[name].alias: value for name, value in from_json(text).items()}
