"""Checks a call against the stored row, and against the row that the call would leave."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import pydantic

from pywebmcp._core.asking import Asking
from pywebmcp._core.confirm import Granted
from pywebmcp._core.errors import Refusal
from pywebmcp._core.flow import NO_KEYWORDS, Flow, Function
from pywebmcp._core.guards import Guards
from pywebmcp._core.problems import from_validation
from pywebmcp.permissions._policy import NOT_FOUND, ActionPermission, Policy
from pywebmcp.permissions._resources import ResourceAction, field_of

LEFT_OUT: Any = object()


class ChangedRow:
    """A stored row with changes laid over it, by attribute or by item. The stored row itself is not touched."""

    def __init__(self, stored: Any, changes: Mapping[str, Any]) -> None:
        self.__dict__.update(changes)
        self.__stored = stored
        self.__changes = changes

    def __getattr__(self, name: str) -> Any:
        # A property or a method must see the changes too.
        member = getattr(type(self.__stored), name, None)
        if isinstance(member, property) and member.fget is not None:
            return member.fget(self)
        if isinstance(member, type(field_of)):
            return member.__get__(self)
        return getattr(self.__stored, name)

    def __getitem__(self, name: str) -> Any:
        return self.__changes[name] if name in self.__changes else self.__stored[name]


class NewRow(dict[str, Any]):
    """A row that is about to be created, by attribute or by item."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


class _MayAttempt(ActionPermission):
    def __call__(self, caller: Any) -> Granted:
        return Granted("", ()) if self._policy.may(caller, self._action) else super().__call__(caller)


class RowPermission(Asking):
    """A tool's permission in up to three stages: the roles, the stored row, and the row as it would be.

    Args:
        policy: The policy.
        action: The action.
        fields: The tool's parameters that are fields of the row.
        validates: Whether the resource's model validates those, as it does unless the handler chose its own.
    """

    def __init__(self, policy: Policy, action: ResourceAction, fields: list[str] | None, validates: bool) -> None:
        super().__init__("permission", _MayAttempt(policy, action), {})
        self._later: list[Asking] = [_StoredRow(policy, action)] if action.on_instance else []
        if fields is not None:
            self._later.append(_ResultingRow(policy, action, fields, validates))

    def stages(self) -> Iterator[Asking]:
        yield self
        yield from self._later


class _StoredRow(Asking):
    provides = frozenset({"row"})

    def __init__(self, policy: Policy, action: ResourceAction) -> None:
        assert action.resource.loader is not None
        super().__init__("permission", action.resource.loader, {})
        self.names |= {action.resource.row_key}
        self.action = action.key
        self._policy = policy
        self._action = action

    def ask(self, guards: Guards) -> Flow[Any]:
        try:
            row = yield from super().ask(guards)
        except Exception as error:
            if not _means_missing(error):
                raise
            row = None
        answer = yield Function(self._check), (guards.known["caller"], row), NO_KEYWORDS
        guards.known["row"] = guards.known["ctx"].checked["row"] = row
        return answer

    def _check(self, caller: Any, row: Any) -> Granted:
        decision = self._policy.decide(caller, self._action, row)
        if decision.reason is NOT_FOUND:
            raise Refusal("failed", f"There is no such {self._action.resource.name}.")
        return decision.enforce()


def _means_missing(error: Exception) -> bool:
    """A loader's own way of saying so would otherwise tell a missing row from another tenant's."""
    names = {each.__name__ for each in type(error).__mro__}
    status = getattr(error, "status_code", getattr(error, "code", None))
    return status == 404 or not names.isdisjoint({"LookupError", "ObjectDoesNotExist", "Http404", "NoResultFound"})


class _ResultingRow(Asking):
    is_late = True

    def __init__(self, policy: Policy, action: ResourceAction, fields: list[str], validates: bool) -> None:
        super().__init__("permission", lambda: None, {})
        self.provides = frozenset() if action.on_instance else frozenset({"row"})
        self.action = action.key
        self._policy = policy
        self._action = action
        self._fields = fields
        self._validates = validates

    def ask(self, guards: Guards) -> Flow[Any]:
        return (yield Function(self._check), (guards,), NO_KEYWORDS)

    def _check(self, guards: Guards) -> Granted:
        resource, checked = self._action.resource, guards.known["ctx"].checked
        given = {name: each for name in self._fields if (each := guards.arguments.get(name, LEFT_OUT)) is not LEFT_OUT}
        row: Any
        if self._action.on_instance:
            stored = checked["row"]
            changes = checked["changes"] = self._validated(given, stored) if self._validates else given
            row = {**stored, **changes} if isinstance(stored, Mapping) else ChangedRow(stored, changes)
        else:
            tenant = {resource.tenant_key: guards.known[resource.tenant_key]} if resource.tenant_key else {}
            data = checked["data"] = (self._validated(given | tenant, None) if self._validates else given) | tenant
            row = guards.known["row"] = NewRow(data)
        return self._policy.decide(guards.known["caller"], self._action, row).enforce()

    def _validated(self, given: dict[str, Any], stored: Any) -> dict[str, Any]:
        """The model's own validators see the whole row, and the handler gets what they made of the given fields."""
        resource, fields = self._action.resource, self._model.model_fields
        held = [name for name in fields if (name in stored if isinstance(stored, Mapping) else hasattr(stored, name))]
        before = {name: field_of(stored, name) for name in held}
        try:
            whole = self._model.model_validate(before | given, by_name=True, from_attributes=True)
        except pydantic.ValidationError as error:
            raise from_validation(error) from None
        kept = [name for name in fields if name != resource.row_key] if stored is None else given
        return {name: getattr(whole, name) for name in kept}

    @cached_property
    def _model(self) -> type[pydantic.BaseModel]:
        schema, key = self._action.resource.schema, self._action.resource.row_key
        assert schema is not None
        if self._action.on_instance or key not in schema.model_fields:
            return schema
        keyless: dict[str, Any] = {key: (Any, None)}  # The store gives a new row its key.
        return pydantic.create_model(schema.__name__, __base__=schema, **keyless)
