"""Checks a call against the stored row, and against the row that the call would leave."""

import dataclasses
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import pydantic

from pywebmcp._core.asking import ALWAYS_KNOWN, Asking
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


class Writes(NamedTuple):
    """The parameters through which a tool writes a row."""

    from_schema: list[str] | None  # Those that the resource's model validates, if the handler takes them.
    own: list[str]


class RowPermission(Asking):
    """A tool's permission in up to three stages: the roles, the stored row, and the row as it would be."""

    def __init__(self, policy: Policy, action: ResourceAction, writes: Writes | None) -> None:
        super().__init__("permission", _MayAttempt(policy, action), {})
        self._later: list[Asking] = [_StoredRow(policy, action)] if action.on_instance else []
        if writes is not None:
            self._later.append(_ResultingRow(policy, action, writes))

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
        guards.known["row"] = guards.known["ctx"]._checked["row"] = row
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

    def __init__(self, policy: Policy, action: ResourceAction, writes: Writes) -> None:
        super().__init__("permission", lambda: None, {})
        self.provides = frozenset() if action.on_instance else frozenset({"row"})
        self.action = action.key
        self._policy = policy
        self._action = action
        self._writes = writes

    def ask(self, guards: Guards) -> Flow[Any]:
        return (yield Function(self._check), (guards,), NO_KEYWORDS)

    def _check(self, guards: Guards) -> Granted:
        resource, checked = self._action.resource, guards.known["ctx"]._checked
        stored, key = checked.get("row"), resource.tenant_key
        written = {key: guards.known[key]} if key and stored is None else {}
        if (fields := self._writes.from_schema) is not None:
            # As they were sent, so that a validator that changes a value does so once.
            given = {name: guards.sent.get(name, guards.arguments[name]) for name in fields if name in guards.arguments}
            written = checked["changes"] = checked["data"] = self._validated(given | written, stored) | written
            guards.arguments.update((name, written[name]) for name in given)
        written = written | dict(self._own_fields(guards))
        row: Any
        if stored is None:
            row = guards.known["row"] = NewRow(written)
        else:
            row = {**stored, **written} if isinstance(stored, Mapping) else ChangedRow(stored, written)
        # Whatever is asked after this sees each field as the row would hold it.
        for name in set(fields or ()).difference(ALWAYS_KNOWN, ["row"]):
            guards.known[name] = row.get(name) if isinstance(row, Mapping) else getattr(row, name, None)
        return self._policy.decide(guards.known["caller"], self._action, row).enforce()

    def _own_fields(self, guards: Guards) -> Iterator[tuple[str, Any]]:
        """What the handler's own parameters could write: each by its name, and the fields of any that has some."""
        for name in self._writes.own:
            value = guards.arguments.get(name, guards.known.get(name))
            if isinstance(value, pydantic.BaseModel):
                yield from (
                    (field, each) for field, each in value if each is not None or field in value.model_fields_set
                )
            elif dataclasses.is_dataclass(value):
                yield from (
                    (each.name, held)
                    for each in dataclasses.fields(value)
                    if (held := getattr(value, each.name)) is not None
                )
            elif isinstance(value, Mapping):
                yield from value.items()
            if value is not None or name in guards.arguments:
                yield name, value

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
