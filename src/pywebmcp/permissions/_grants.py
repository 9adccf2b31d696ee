"""What a role may and may not do."""

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

from pywebmcp._core.caller import Caller
from pywebmcp._core.confirm import Confirm, as_confirm
from pywebmcp._core.errors import SetupError
from pywebmcp.permissions._resources import Group, ResourceAction

Condition = Callable[[Caller, Any], bool]


class Grant(NamedTuple):
    allows: bool
    targets: tuple[ResourceAction | Group, ...]
    where: Condition | None
    confirm: Confirm | None
    reason: str | None


def allow(*targets: ResourceAction | Group, where: Condition | None = None, confirm: Any = None) -> Grant:
    """Allow actions, or all those of a resource or a group.

    Args:
        targets: What is allowed.
        where: `where(caller, row)` must be `True`.
        confirm: It needs approval: `True`, text or a `Confirm`, which may also name `row`.
    """
    return Grant(True, _checked(targets, where), where, as_confirm(confirm), None)


def deny(*targets: ResourceAction | Group, where: Condition | None = None, reason: str | None = None) -> Grant:
    """Forbid actions, whatever any role allows. `reason` is what the agent is told."""
    return Grant(False, _checked(targets, where), where, None, reason)


def actions_of(grant: Grant) -> list[ResourceAction]:
    found = [each for target in grant.targets for each in (target.actions() if isinstance(target, Group) else [target])]
    # Of the actions on a collection, only creating has a row to test.
    return [each for each in found if grant.where is None or has_row(each)]


def has_row(action: ResourceAction) -> bool:
    return action.on_instance or action.name == "create"


def _checked(targets: tuple[Any, ...], where: Any) -> tuple[Any, ...]:
    if not targets or not all(isinstance(each, ResourceAction | Group) for each in targets):
        raise SetupError(f"A grant takes actions, resources or groups, such as post.read, not {targets!r}.")
    if where is not None:
        if not callable(where) or inspect.iscoroutinefunction(where):
            raise SetupError("where must be a plain function of the caller and the row.")
        try:
            inspect.signature(where).bind(None, None)
        except TypeError:
            raise SetupError("where must take two arguments: the caller and the row.") from None
        for each in targets:
            if isinstance(each, ResourceAction) and not has_row(each):
                raise SetupError(f"{each.key} has no one row for `where` to test. Use policy.filter() on its results.")
    return targets
