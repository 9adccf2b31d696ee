"""Who is calling."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple
from uuid import UUID

from pywebmcp._core.errors import SetupError

Id = str | int | UUID

_NO_TENANTS: Mapping[str, "Membership"] = {}


class Membership(NamedTuple):
    """A person's place in one tenant: their roles there, and what the tenant is called."""

    roles: Iterable[str] = frozenset()
    title: str | None = None


class Caller:
    """The signed-in person for whom the agent acts.

    Args:
        id: The person's stable id, kept as text. It is readable in the page, so it must not be a secret.
        tenant: The organisation or workspace that they are working in, kept as text.
        roles: The names of their roles there. Those of their membership of that tenant are added.
        user: The app's own object for this person.
        tenants: Every tenant that they belong to. A mount can be for any of these.
        simulated: Someone else is viewing the site as this person. Such a caller gets no tools.
    """

    __slots__ = ("id", "roles", "simulated", "tenant", "tenants", "user")

    def __init__(
        self,
        id: Id,
        *,
        tenant: Id | None = None,
        roles: Iterable[str] = frozenset(),
        user: Any = None,
        tenants: Mapping[Any, Membership] = _NO_TENANTS,
        simulated: bool = False,
    ) -> None:
        if id is None or id == "":
            raise ValueError("A Caller needs an id. For a visitor who is not signed in, use None instead of a Caller.")
        self.id: str = str(id)
        self.tenant: str | None = None if tenant is None else str(tenant)
        self.roles: frozenset[str] = roles if type(roles) is frozenset else _names(roles)
        self.user: Any = user
        self.simulated = simulated
        self.tenants: Mapping[str, Membership] = _NO_TENANTS
        if tenants:
            self.tenants = {str(key): Membership(_names(each.roles), each.title) for key, each in tenants.items()}
            if self.tenant in self.tenants:
                self.roles = self.roles.union(self.tenants[self.tenant].roles)

    @property
    def tenant_title(self) -> str | None:
        return self.tenants.get(self.tenant or "", Membership()).title

    def in_tenant(self, tenant: Id) -> "Caller | None":
        """This person in another of their tenants, with only their roles there. `None` if they do not belong."""
        if str(tenant) == self.tenant:
            return self
        if str(tenant) not in self.tenants:
            return None
        return Caller(self.id, tenant=tenant, user=self.user, tenants=self.tenants, simulated=self.simulated)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Caller) and (self.id, self.tenant, self.roles) == (other.id, other.tenant, other.roles)

    def __hash__(self) -> int:
        return hash((self.id, self.tenant, self.roles))

    def __repr__(self) -> str:
        return f"Caller({self.id!r}, tenant={self.tenant!r}, roles={sorted(self.roles)!r})"


def as_caller(found: object) -> Caller | None:
    if found is not None and not isinstance(found, Caller):
        raise SetupError(f"identify must return a Caller or None, not a {type(found).__name__}.")
    return found


def _names(roles: Iterable[str]) -> frozenset[str]:
    if isinstance(roles, str):
        raise TypeError(f"roles takes a collection of names: write roles={{{roles!r}}}.")
    return frozenset(roles)
