"""Makes tools of a resource's actions and their handlers."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, TypeVar, Unpack

import pydantic

from pywebmcp._core.checks import check_known
from pywebmcp._core.context import Context
from pywebmcp._core.errors import SetupError
from pywebmcp._core.flow import Function
from pywebmcp._core.markers import Source
from pywebmcp._core.options import SharedOptions, ToolOptions
from pywebmcp._core.parameters import EMPTY, Signature, read_signature
from pywebmcp._core.tool import read_docstring
from pywebmcp._core.toolset import Toolset, declaring_scope
from pywebmcp.permissions._grants import has_row
from pywebmcp.permissions._policy import Policy
from pywebmcp.permissions._resources import Group, Resource, ResourceAction
from pywebmcp.permissions._rows import LEFT_OUT, RowPermission, Writes

F = TypeVar("F", bound=Callable[..., Any])

_CHECKED = ("row", "changes", "data")
_CONTEXT = "pywebmcp_context"


class PolicyToolset(Toolset):
    """A toolset whose tools are a policy's actions. Plain tools can be added to it too."""

    def __init__(
        self, policy: Policy, target: Group, name: str, *, client_mount: bool, **defaults: Unpack[SharedOptions]
    ) -> None:
        super().__init__(name, client_mount=client_mount, **defaults)
        self._policy = policy
        self._actions = {action.key.removeprefix(target.key + "."): action for action in target.actions()}

    def handler(self, action: ResourceAction | str, /, **options: Unpack[ToolOptions]) -> Callable[[F], F]:
        """Declare the function that carries out an action. `options` override what the resource says of it.

        It asks by name for `row`, the stored row; `changes`, the fields that an update sets; or `data`, those of a
        new row. Its other parameters are an ordinary tool's, and can stand in place of the resource's schema.
        """

        def declare(function: F) -> F:
            try:
                found = self._find(action)
                if "permission" in options:
                    raise SetupError("the policy is its permission. Give a further one to the toolset.")
                call, permission = _tool_for(self._policy, found, function)
            except SetupError as error:
                raise SetupError(f"Handler for {getattr(action, 'key', action)!r}: {error}") from error.__cause__
            given: Any = {**_described(found, function, options), "permission": permission}
            self.tool(call, **given)
            return function

        return declare

    def _find(self, action: ResourceAction | str) -> ResourceAction:
        known = {**{each.key: each for each in self._actions.values()}, **self._actions}
        key = action if isinstance(action, str) else action.key
        check_known([key], known, "action")
        return known[key]


def _described(action: ResourceAction, function: Callable[..., Any], options: ToolOptions) -> dict[str, Any]:
    about, words = action.about, f"{action.name} {action.resource.name}".replace("_", " ").capitalize()
    described = {
        "name": action.key.replace(".", "_"),
        "title": about.title or words,
        "description": (read_docstring(function).description or "").strip() or about.description or f"{words}.",
        "read_only": action.read_only,
        **{hint: True for hint in ("untrusted_content", "consequential") if getattr(about, hint)},
        **options,
    }
    text = described["description"]
    if action.resource.tenant_key and not callable(text):
        # So that an agent with two tabs open can tell the workspaces apart.
        described["description"] = lambda caller: (
            f"{text} Workspace: {caller.tenant_title}." if caller.tenant_title else text
        )
    return described


def _tool_for(policy: Policy, action: ResourceAction, handler: Callable[..., Any]) -> tuple[Callable[..., Any], Any]:
    resource, signature = action.resource, read_signature(handler, declaring_scope(), skip=_CHECKED)
    wants = [name for name in _CHECKED if name in signature.parameters]
    is_update = action.on_instance and (action.name == "update" or "changes" in wants)
    is_create = not action.on_instance and has_row(action)
    for name, fits in (("row", action.on_instance), ("changes", is_update), ("data", is_create)):
        if name in wants and not fits:
            raise SetupError(f"this action has no {name!r} to give.")
    if action.on_instance and resource.loader is None:
        raise SetupError(f"resource {resource.key!r} needs load=..., so that the stored row can be checked.")
    if signature.extra is not EMPTY:
        raise SetupError("**kwargs would let fields past the policy unseen. Take `changes` or `data`.")

    parameters = _own_parameters(signature, resource)
    own_fields = [name for name in signature.names(Source.AGENT, Source.MOUNT, Source.PAGE) if name not in _CHECKED]
    from_schema = "changes" in wants or "data" in wants
    fields = _schema_parameters(resource, all_optional=is_update) if from_schema else {}
    parameters = {**_keys(action), **fields, **parameters, _CONTEXT: _keyword(_CONTEXT, Context)}
    own = [name for name in own_fields if name != resource.tenant_key and name not in fields]
    passed = [name for name in signature.parameters if name not in _CHECKED]

    def call(**values: Any) -> Any:
        checked = values[_CONTEXT]._checked
        return handler(
            **{name: values[name] for name in passed if name in values}, **{name: checked[name] for name in wants}
        )

    async def call_async(**values: Any) -> Any:
        return await call(**values)

    tool: Any = call_async if Function(handler).is_async else call
    tool.__signature__ = inspect.Signature(list(parameters.values()))
    tool.__doc__ = handler.__doc__
    if not has_row(action):
        return tool, policy.permission(action)
    return tool, RowPermission(
        policy, action, Writes(list(fields) if from_schema else None, own) if is_update or is_create else None
    )


def _keyword(name: str, annotation: Any, default: Any = EMPTY) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation, default=default)


def _as_tenant(annotation: Any) -> Any:
    return Annotated[annotation, Source.TENANT]


def _own_parameters(signature: Signature, resource: Resource) -> dict[str, inspect.Parameter]:
    parameters = {}
    for name, each in signature.parameters.items():
        # An unannotated `caller` or `ctx` has to stay so.
        annotation = EMPTY if each.annotation is Any else each.annotation
        if name not in _CHECKED:
            parameters[name] = _keyword(
                name, _as_tenant(each.annotation) if name == resource.tenant_key else annotation, each.default
            )
    return parameters


def _keys(action: ResourceAction) -> dict[str, inspect.Parameter]:
    resource = action.resource
    keys = {}
    if action.on_instance:
        assert resource.loader is not None
        asked = read_signature(resource.loader, {}, typed=False).parameters.get(resource.row_key)
        if asked is None:
            raise SetupError(f"load must take the row's key as a parameter named {resource.row_key!r}.")
        kind = _type_of(resource, resource.row_key, asked.annotation)
        keys[resource.row_key] = _keyword(
            resource.row_key, Annotated[kind, pydantic.Field(description=f"Which {resource.name}.")]
        )
    if resource.tenant_key:
        keys[resource.tenant_key] = _keyword(
            resource.tenant_key, _as_tenant(_type_of(resource, resource.tenant_key, str))
        )
    return keys


def _type_of(resource: Resource, name: str, otherwise: Any) -> Any:
    field = resource.schema.model_fields.get(name) if resource.schema else None
    return otherwise if field is None else field.annotation


def _schema_parameters(resource: Resource, *, all_optional: bool) -> dict[str, inspect.Parameter]:
    """The model's fields without their defaults: an update leaves alone what it is not given."""
    if resource.schema is None:
        raise SetupError(f"resource {resource.key!r} needs schema=... to say which fields there are.")
    return {
        name: _keyword(
            name,
            Annotated[field.annotation, *field.metadata, pydantic.Field(description=field.description)],
            LEFT_OUT if all_optional or not field.is_required() else EMPTY,
        )
        for name, field in resource.schema.model_fields.items()
        if name not in (resource.row_key, resource.tenant_key) and not field.frozen
    }
