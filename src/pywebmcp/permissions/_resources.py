"""The things that a policy is about, and what can be done to them."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import pydantic

from pywebmcp._core.errors import SetupError

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]*")
_READS = ("read", "list")


@dataclasses.dataclass(frozen=True)
class Action:
    """What a tool for an action says about itself. `read` and `list` are read-only unless they say otherwise."""

    title: Any = None
    description: Any = None
    read_only: bool | None = None
    untrusted_content: bool = False
    consequential: bool = False


@dataclasses.dataclass(frozen=True, eq=False)
class ResourceAction:
    """One action of one resource, such as `post.update`."""

    resource: Resource
    name: str
    key: str
    on_instance: bool
    about: Action

    @property
    def read_only(self) -> bool:
        return self.name in _READS if self.about.read_only is None else self.about.read_only

    def __repr__(self) -> str:
        return f"<action {self.key}>"


class Group:
    """Resources, and other groups, under one name: `billing.invoice.read`."""

    def __init__(self, name: str, *, group: Group | None = None) -> None:
        self.name = name
        self.key = _key(name, group)
        self.members: list[Group] = []
        if group is not None:
            if any(member.name == name for member in group.members):
                raise SetupError(f"Group {group.key!r} already has a member named {name!r}.")
            group.members.append(self)

    def actions(self) -> Iterator[ResourceAction]:
        for member in self.members:
            yield from member.actions()


class Resource(Group):
    """A kind of row. Its actions are its attributes, `post.update`, and its items, `post["update"]`.

    Args:
        name: Its name.
        collection: Actions that concern no one row, such as `list` and `create`: names, or a mapping to `Action`s.
        instance: Actions on one row, such as `read`, `update` and `delete`.
        schema: A pydantic model of a row, from which tools take their parameters.
        load: Gives the stored row, or `None`. It asks for the key by name, and may ask for `caller`, `ctx` or a
            dependency.
        key: The field that identifies a row.
        tenant_key: The field that says which tenant a row belongs to.
        group: The group that it is in.
    """

    def __init__(
        self,
        name: str,
        *,
        collection: Iterable[str] | Mapping[str, Action] = (),
        instance: Iterable[str] | Mapping[str, Action] = (),
        schema: type[pydantic.BaseModel] | None = None,
        load: Callable[..., Any] | None = None,
        key: str = "id",
        tenant_key: str | None = None,
        group: Group | None = None,
    ) -> None:
        self._actions: dict[str, ResourceAction] = {}
        super().__init__(name, group=group)
        if schema is not None and not (isinstance(schema, type) and issubclass(schema, pydantic.BaseModel)):
            raise SetupError(
                f"Resource {self.key!r}: schema must be a pydantic model. The rows themselves need not be."
            )
        self.schema, self.loader, self.row_key, self.tenant_key = schema, load, key, tenant_key
        for on_instance, declared in ((False, collection), (True, instance)):
            if isinstance(declared, str):
                raise SetupError(f"Resource {self.key!r}: actions go in a list: [{declared!r}].")
            for each in declared:
                if each in self._actions:
                    raise SetupError(f"Resource {self.key!r} has two actions named {each!r}.")
                about = declared[each] if isinstance(declared, Mapping) else Action()
                self._actions[each] = ResourceAction(self, each, _key(each, self), on_instance, about)

    def actions(self) -> Iterator[ResourceAction]:
        yield from self._actions.values()
        yield from super().actions()

    def own_actions(self) -> Iterable[ResourceAction]:
        return self._actions.values()

    def __getitem__(self, name: str) -> ResourceAction:
        return self._actions[name]

    def __getattr__(self, name: str) -> ResourceAction:
        if name.startswith("_") or name not in self._actions:
            raise AttributeError(f"This resource has no action {name!r}.")
        return self._actions[name]


def field_of(row: Any, name: str) -> Any:
    return row[name] if isinstance(row, Mapping) else getattr(row, name)


def _key(name: str, within: Group | None) -> str:
    if not _NAME.fullmatch(name):
        raise SetupError(f"{name!r} is not a valid name: use letters, digits and '_'.")
    return name if within is None else f"{within.key}.{name}"
