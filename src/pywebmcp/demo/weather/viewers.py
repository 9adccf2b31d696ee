"""Who is looking, and what they have changed. A real app would keep this in its database."""

import secrets

from starlette.requests import Request

from pywebmcp import Caller
from pywebmcp.dashboard import State

COOKIE = "weather_viewer"

saved: dict[str, str] = {}
only_viewing: set[str] = set()


def identify(request: Request) -> Caller:
    """Each browser is a viewer. One with no cookie yet is given this id with its first page."""
    return Caller(request.cookies.get(COOKIE) or request.scope.setdefault(COOKIE, secrets.token_hex(8)))


def load(caller: Caller) -> str | None:
    return saved.get(caller.id)


def save(caller: Caller, state: State) -> None:
    saved[caller.id] = state.model_dump_json()


def is_editing(caller: Caller) -> bool:
    return caller.id not in only_viewing
