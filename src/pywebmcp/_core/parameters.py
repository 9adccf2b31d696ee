"""Reads a function, as people really write one, into parameters."""

import functools
import inspect
import sys
import types
import typing
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic.fields import FieldInfo

from pywebmcp._core.caller import Caller
from pywebmcp._core.context import Context
from pywebmcp._core.errors import SetupError
from pywebmcp._core.markers import FromPage, Source
from pywebmcp._core.uploads import Upload

EMPTY = inspect.Parameter.empty

# These stand for something that the server supplies, so they must never be read as the agent's input.
_HOST_MARKERS = {"Depends", "Dependency", "Provide", "Header", "Cookie"}
_HOST_OBJECTS = {"HTTPConnection", "Response", "BackgroundTasks", "SecurityScopes"}


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    alias: str  # The name that the agent uses.
    source: Source
    annotation: Any
    default: Any  # EMPTY where there is none, and where pydantic's `Field` supplies it.
    required: bool
    positional_only: bool
    selector: str | None


@dataclass(frozen=True, slots=True)
class Signature:
    parameters: dict[str, Parameter]
    extra: Any  # The type of `**kwargs` values, or EMPTY.
    fixed: frozenset[str]  # Names that a partial has filled: neither shown nor open to change.

    def names(self, *sources: Source) -> list[str]:
        return [name for name, parameter in self.parameters.items() if parameter.source in sources]

    @property
    def dependencies(self) -> tuple[Parameter, ...]:
        return tuple(each for each in self.parameters.values() if each.source is Source.HOST)


def layers(function: Callable[..., Any]) -> Iterator[Any]:
    """The function, then whatever it wraps, down to the code that its author wrote."""
    layer: Any = function
    while layer is not None:
        yield layer
        layer = layer.func if isinstance(layer, functools.partial) else getattr(layer, "__wrapped__", None)


def read_signature(
    function: Callable[..., Any], local_names: Mapping[str, Any], *, typed: bool = True, skip: Collection[str] = ()
) -> Signature:
    """Read a function's parameters.

    Args:
        function: What to read.
        local_names: Where else to look for the names in postponed annotations.
        typed: Whether every annotation must resolve. An option function's are only searched for markers.
        skip: Parameters whose annotations need not resolve in any case.
    """
    *wrappers, inner = layers(function)
    fixed = frozenset(name for layer in wrappers if isinstance(layer, functools.partial) for name in layer.keywords)
    module = sys.modules.get(getattr(inner, "__module__", ""))
    global_names = getattr(inner, "__globals__", vars(module) if module else {})
    parameters: dict[str, Parameter] = {}
    extra: Any = EMPTY
    for name, declared in inspect.signature(function).parameters.items():
        if name in fixed:
            continue
        if declared.kind is declared.VAR_POSITIONAL:
            if typed:
                raise SetupError(
                    f"*{name} cannot be filled, as arguments come by name. If a decorator added it, "
                    "give that decorator functools.wraps."
                )
            continue
        try:
            annotation = _resolve(declared.annotation, global_names, local_names)
        except (NameError, AttributeError, SyntaxError) as error:
            if typed and name not in skip:
                raise SetupError(
                    f"the type of {name!r} cannot be found ({error}). Define or import it before the tool, "
                    "outside `if TYPE_CHECKING`."
                ) from error
            annotation = Any
        if declared.kind is declared.VAR_KEYWORD:
            if typing.get_origin(annotation) is typing.Unpack:
                raise SetupError(
                    f"**{name}: Unpack[...] is not read. Name the parameters, or take the TypedDict as one."
                )
            extra = annotation
        else:
            parameters[name] = _parameter(declared, annotation)
    return Signature(parameters, extra, fixed)


def _resolve(annotation: Any, global_names: dict[str, Any], local_names: Mapping[str, Any]) -> Any:
    if annotation is EMPTY:
        return Any
    # One at a time, so that an annotation that is never needed, such as the result's, need not resolve.
    holder = types.SimpleNamespace(__annotations__={"value": annotation})
    return typing.get_type_hints(holder, global_names, dict(local_names), include_extras=True)["value"]


def _parameter(declared: inspect.Parameter, annotation: Any) -> Parameter:
    default = declared.default
    if isinstance(default, FieldInfo | FromPage) or is_host_marker(default):
        annotation, default = Annotated[annotation, default], EMPTY
    kinds, marks = _unpack(annotation)
    selector = next((mark.selector for mark in marks if isinstance(mark, FromPage)), None)
    unannotated = declared.annotation is EMPTY
    if any(map(is_host_marker, marks)) or any(map(_is_host_object, kinds)):
        source = Source.HOST
    elif any(mark is Source.TENANT for mark in marks):
        source = Source.TENANT
    elif any(mark is Source.MOUNT for mark in marks):
        source = Source.MOUNT
    elif selector is not None:
        source = Source.PAGE
    elif _has_subclass([*kinds, *(item for kind in kinds for item in typing.get_args(kind))], Upload):
        source = Source.UPLOAD
    elif _has_subclass(kinds, Caller) or (unannotated and declared.name == "caller"):
        source = Source.CALLER
    elif _has_subclass(kinds, Context) or (unannotated and declared.name == "ctx"):
        source = Source.CONTEXT
    else:
        source = Source.AGENT
    field = FieldInfo.from_annotation(annotation)
    aliases = getattr(field.validation_alias, "choices", [field.validation_alias])
    return Parameter(
        name=declared.name,
        alias=next((each for each in aliases if isinstance(each, str)), declared.name),
        source=source,
        annotation=annotation,
        default=default,
        required=default is EMPTY and field.is_required(),
        positional_only=declared.kind is declared.POSITIONAL_ONLY,
        selector=selector,
    )


def _unpack(annotation: Any) -> tuple[list[Any], list[Any]]:
    """The members of a union and all their `Annotated` marks, so that `Bound[int] | None` is still bound."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is Annotated:
        kinds, marks = _unpack(arguments[0])
        return kinds, [*marks, *arguments[1:]]
    if origin in (typing.Union, types.UnionType):
        members = [_unpack(member) for member in arguments]
        return [kind for kinds, _ in members for kind in kinds], [mark for _, marks in members for mark in marks]
    if type(annotation).__name__ == "TypeAliasType":
        return _unpack(annotation.__value__)
    return [annotation], []


def accepts_none(parameter: Parameter) -> bool:
    return any(kind in (Any, type(None)) for kind in _unpack(parameter.annotation)[0])


def is_list(parameter: Parameter) -> bool:
    return any(typing.get_origin(kind) is not None for kind in _unpack(parameter.annotation)[0])


def _is_host_object(kind: Any) -> bool:
    return any(
        each.__name__ in _HOST_OBJECTS and each.__module__.startswith(("starlette.", "fastapi."))
        for each in getattr(kind, "__mro__", ())
    )


def _has_subclass(kinds: list[Any], base: type) -> bool:
    return any(base in getattr(kind, "__mro__", ()) for kind in kinds)


def is_host_marker(value: Any) -> bool:
    return any(kind.__name__ in _HOST_MARKERS for kind in type(value).__mro__)
