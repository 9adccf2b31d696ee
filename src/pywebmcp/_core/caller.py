"""Who is calling."""

from collections.abc import Iterable
from typing import Any
from uuid import UUID


class Caller:
    """The signed-in person for whom the agent acts.

    Args:
        id: The person's stable id, kept as text. It is readable in the page, so it must not be a secret.
        tenant: The organisation or workspace that they are working in, kept as text.
        roles: The names of their roles.
        user: The app's own object for this person.
    """

    __slots__ = ("id", "roles", "tenant", "user")

    def __init__(
        self,
        id: str | int | UUID,
        *,
        tenant: str | int | UUID | None = None,
        roles: Iterable[str] = frozenset(),
        user: Any = None,
    ) -> None:
        if id is None or id == "":
            raise ValueError("A Caller needs an id. For a visitor who is not signed in, use None instead of a Caller.")
        if isinstance(roles, str):
            raise TypeError(f"roles takes a collection of names: write roles={{{roles!r}}}.")
        self.id: str = str(id)
        self.tenant: str | None = None if tenant is None else str(tenant)
        self.roles: frozenset[str] = frozenset(roles)
        self.user: Any = user

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Caller) and (self.id, self.tenant, self.roles) == (other.id, other.tenant, other.roles)

    def __hash__(self) -> int:
        return hash((self.id, self.tenant, self.roles))

    def __repr__(self) -> str:
        return f"Caller({self.id!r}, tenant={self.tenant!r}, roles={sorted(self.roles)!r})"
