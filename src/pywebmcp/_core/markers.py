"""Annotations that say where a parameter's value comes from."""

from enum import Enum
from typing import Annotated, TypeAlias, TypeVar

from pywebmcp._core.errors import SetupError

T = TypeVar("T")


class Source(Enum):
    AGENT = "agent"
    MOUNT = "mount"
    PAGE = "page"
    TENANT = "tenant"
    UPLOAD = "upload"
    CALLER = "caller"
    CONTEXT = "ctx"
    HOST = "host"


Bound: TypeAlias = Annotated[T, Source.MOUNT]
"""`note_id: Bound[int]` is filled by the mount, never by the agent."""


Tenant: TypeAlias = Annotated[T, Source.TENANT]
"""`org_id: Tenant[int]` is filled with the caller's tenant. An agent that names another gets `tenant_mismatch`."""


class FromPage:
    """`Annotated[str, FromPage("textarea")]` is filled from the one matching control inside the mount's parent."""

    __slots__ = ("selector",)

    def __init__(self, selector: str) -> None:
        if not isinstance(selector, str) or not selector.strip():
            raise SetupError(f"FromPage needs a CSS selector, not {selector!r}.")
        self.selector = selector

    def __repr__(self) -> str:
        return f"FromPage({self.selector!r})"
