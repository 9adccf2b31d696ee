"""What a real page would supply to a toolset, and the person types instead."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Literal

from pydantic import TypeAdapter, ValidationError
from pydantic_core import from_json, to_json

from pywebmcp import Toolset
from pywebmcp._core.bound import bindable
from pywebmcp._core.parameters import Parameter

Control = Literal["text", "checkbox", "lines"]


def bound_parameters(toolset: Toolset) -> dict[str, Parameter]:
    """The values that only a mount can give."""
    names = {name for tool in toolset.tools.values() for name in tool.mount_only_names()}
    return {name: parameter for name, parameter in sorted(bindable(toolset).items()) if name in names}


def bound_values(parameters: Mapping[str, Parameter], typed: Mapping[str, str]) -> dict[str, Any]:
    """A blank binds nothing. Text stays text where the type takes it, and is otherwise read as JSON."""
    values: dict[str, Any] = {name: text for name, text in typed.items() if text}
    for name, text in values.items():
        if parameters[name].annotation is Any or not _accepts(parameters[name], text):
            with suppress(ValueError):  # Left as text, for the mount to refuse in its own words.
                values[name] = from_json(text)
    return values


def page_controls(toolset: Toolset) -> dict[str, Control]:
    """A kind of control for each `FromPage` selector."""
    parameters = (each for tool in toolset.tools.values() for each in tool.signature.parameters.values())
    return {each.selector: _control(each) for each in parameters if each.selector}


def _control(parameter: Parameter) -> Control:
    if _accepts(parameter, ""):
        return "text"
    return "checkbox" if _accepts(parameter, True) else "lines" if _accepts(parameter, []) else "text"


def _accepts(parameter: Parameter, value: object) -> bool:
    try:
        TypeAdapter(parameter.annotation).validate_json(to_json(value), strict=True)
    except ValidationError:
        return False
    return True
