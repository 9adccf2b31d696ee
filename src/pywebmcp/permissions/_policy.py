"""Decides who may do what."""

import functools
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, Unpack

from pywebmcp._core.caller import Caller
from pywebmcp._core.checks import check_known
from pywebmcp._core.confirm import Confirm, Granted
from pywebmcp._core.errors import Refusal, SetupError
from pywebmcp._core.log import log_fault
from pywebmcp._core.options import SharedOptions
from pywebmcp.permissions._grants import Grant, actions_of
from pywebmcp.permissions._resources import Group, ResourceAction, field_of

if TYPE_CHECKING:
    from pywebmcp.permissions._tools import PolicyToolset

Row = TypeVar("Row")

NO_ROW: Any = object()
NOT_FOUND = "There is no such row."

_NO_GRANT = "None of this person's roles allows it."
_NOT_THIS_ROW = "None of this person's roles allows it for this row."
_DENIED = "One of this person's roles forbids it."


class Decision:
    """True if the action is allowed, though perhaps only with approval.

    Attributes:
        allowed: Whether it is allowed.
        reason: Why, in words for a person or an agent.
        confirms: The approvals that it needs.
    """

    __slots__ = ("_asked", "allowed", "confirms", "reason")

    def __init__(self, asked: tuple[Any, ...], allowed: bool, reason: str, confirms: tuple[Confirm, ...] = ()) -> None:
        self._asked = asked
        self.allowed = allowed
        self.reason = reason
        self.confirms = confirms

    def __bool__(self) -> bool:
        return self.allowed

    @property
    def needs_approval(self) -> bool:
        return bool(self.confirms)

    @property
    def alternatives(self) -> list[str]:
        """The other actions of this resource that the caller could use instead, on this row if there is one."""
        policy, caller, action, row = self._asked
        if self.reason is NOT_FOUND:
            row = NO_ROW  # What they could do to another tenant's row must not differ from a missing one.
        others = (each for each in action.resource.own_actions() if each is not action)
        return [
            each.key
            for each in others
            if (
                policy.decide(caller, each, row) if each.on_instance and row is not NO_ROW else policy.may(caller, each)
            )
        ]

    def enforce(self) -> Granted:
        """The answer that a permission gives for this decision."""
        if self.allowed:
            return Granted(self.reason, self.confirms)
        alternatives = self.alternatives
        instead = f" They may use: {', '.join(alternatives)}." if alternatives else ""
        text = f"{self._asked[2].key} is not allowed. {self.reason}{instead}"
        raise Refusal("denied", text, {"reason": self.reason, "alternatives": alternatives})

    def __repr__(self) -> str:
        return f"<Decision {'allowed' if self.allowed else 'denied'}: {self.reason}>"


class _Rules(NamedTuple):
    """What one set of roles says about one action, with everything that needs no row settled."""

    refusal: str | None
    allowed_by: str | None
    confirms: tuple[Confirm, ...]
    conditional: tuple[tuple[str, Grant], ...]


_NO_RULES = _Rules(_NO_GRANT, None, (), ())


class Policy:
    """Roles, each a list of grants. Deny wins, no grant denies, and an error in a rule denies."""

    def __init__(self, roles: Mapping[str, Iterable[Grant]]) -> None:
        self._grants: dict[ResourceAction, dict[str, list[Grant]]] = {}
        self._actions: dict[str, ResourceAction] = {}
        for role, grants in roles.items():
            for grant in grants:
                if not isinstance(grant, Grant):
                    raise SetupError(f"Role {role!r} must be a list of allow(...) and deny(...), but holds {grant!r}.")
                for action in actions_of(grant):
                    if action.key not in self._actions:
                        self._actions.update((each.key, each) for each in action.resource.own_actions())
                    if self._actions[action.key] is not action:
                        raise SetupError(f"Two resources are named {action.resource.key!r}.")
                    self._grants.setdefault(action, {}).setdefault(role, []).append(grant)
        # A cache by a caller's whole set of roles would seldom be hit in a large app. Mostly, one role has a say.
        self._alone = {
            action: {role: self._gather((role,), action) for role in by_role}
            for action, by_role in self._grants.items()
        }
        self._together = functools.lru_cache(maxsize=65536)(self._gather)

    def decide(self, caller: Caller | None, action: ResourceAction | str, row: Any = NO_ROW) -> Decision:
        """Without a row, only what holds for every row is allowed."""
        if isinstance(action, str):
            action = self._action(action)
        asked = self, caller, action, row
        if caller is None:
            return Decision(asked, False, "Nobody is signed in.")
        refusal, allowed_by, confirms, conditional = self._rules(caller.roles, action)
        try:
            tenant_key = action.resource.tenant_key
            if row is None or (
                tenant_key
                and row is not NO_ROW
                and (caller.tenant is None or str(field_of(row, tenant_key)) != caller.tenant)
            ):
                return Decision(asked, False, NOT_FOUND)
            if refusal is not None:
                return Decision(asked, False, refusal)
            # Every condition is asked, so that the order of grants never matters.
            for reason, grant in conditional:
                answer = grant.where(caller, row) if row is not NO_ROW else None  # type: ignore[misc]
                if type(answer) is not bool and hasattr(answer, "__await__"):
                    raise TypeError("A condition must not be async.")
                if not grant.allows:
                    refusal = reason if answer or row is NO_ROW else refusal
                elif answer is True or (row is NO_ROW and grant.confirm):
                    allowed_by = allowed_by or (reason if answer is True else None)
                    confirms += (grant.confirm,) if grant.confirm else ()
        except Exception as error:
            return Decision(asked, False, f"A rule failed (error id {log_fault(f'A rule for {action.key}', error)}).")
        if refusal is not None or allowed_by is None:
            return Decision(asked, False, refusal or _NOT_THIS_ROW)
        return Decision(asked, True, allowed_by, confirms)

    def can(self, caller: Caller | None, action: ResourceAction | str, row: Any = NO_ROW) -> bool:
        """Whether it is allowed outright. An action that needs approval is not: ask `decide` about those."""
        decision = self.decide(caller, action, row)
        return decision.allowed and not decision.confirms

    def may(self, caller: Caller | None, action: ResourceAction | str) -> bool:
        """Whether it could be allowed for some row. This decides what is listed, never what runs."""
        action = self._action(action) if isinstance(action, str) else action
        return caller is not None and self._rules(caller.roles, action).refusal is None

    def filter(self, caller: Caller | None, action: ResourceAction | str, rows: Iterable[Row]) -> list[Row]:
        return [row for row in rows if self.can(caller, action, row)]

    def permission(self, action: ResourceAction | str) -> Callable[[Caller | None], Any]:
        """An action as a tool's `permission` or a `Confirm`'s `by`. It is decided without a row."""
        return ActionPermission(self, self._action(action) if isinstance(action, str) else action)

    def toolset(
        self,
        target: Group,
        handlers: Mapping[Any, Callable[..., Any]] | None = None,
        *,
        name: str | None = None,
        client_mount: bool = False,
        **defaults: Unpack[SharedOptions],
    ) -> "PolicyToolset":
        """A tool for each action of a resource or group that has a handler. Add more with `@toolset.handler`."""
        from pywebmcp.permissions._tools import PolicyToolset

        toolset = PolicyToolset(self, target, name or target.key, client_mount=client_mount, **defaults)
        for action, handler in (handlers or {}).items():
            toolset.handler(action)(handler)
        return toolset

    def confirms_of(self, action: ResourceAction) -> tuple[Confirm, ...]:
        """Every approval that any role could need for it."""
        grants = (grant for each in self._grants.get(action, {}).values() for grant in each)
        return tuple(dict.fromkeys(grant.confirm for grant in grants if grant.confirm))

    def _action(self, key: str) -> ResourceAction:
        if key not in self._actions:
            check_known([key], self._actions, "action")
        return self._actions[key]

    def _rules(self, roles: frozenset[str], action: ResourceAction) -> _Rules:
        by_role = self._alone.get(action)
        if by_role is None or not (with_a_say := by_role.keys() & roles):
            return _NO_RULES
        return by_role[with_a_say.pop()] if len(with_a_say) == 1 else self._together(frozenset(with_a_say), action)

    def _gather(self, roles: Iterable[str], action: ResourceAction) -> _Rules:
        by_role = self._grants[action]
        reasoned = [
            (f"The role {role!r} allows it." if grant.allows else grant.reason or _DENIED, grant)
            for role in sorted(roles)
            for grant in by_role[role]
        ]
        always = [(reason, grant) for reason, grant in reasoned if grant.where is None]
        none_allows = None if any(grant.allows for _, grant in reasoned) else _NO_GRANT
        return _Rules(
            refusal=next((reason for reason, grant in always if not grant.allows), none_allows),
            allowed_by=next((reason for reason, grant in always if grant.allows), None),
            confirms=tuple(grant.confirm for _, grant in always if grant.confirm),
            conditional=tuple((reason, grant) for reason, grant in reasoned if grant.where is not None),
        )


class ActionPermission:
    def __init__(self, policy: Policy, action: ResourceAction) -> None:
        self._policy = policy
        self._action = action
        self.action = action.key
        self.confirms = policy.confirms_of(action)

    def __call__(self, caller: Caller | None) -> Granted:
        return self._policy.decide(caller, self._action).enforce()
