"""Requests for approval, as they are kept in the store."""

import contextlib
import hashlib
import re
import secrets
import time
from typing import Any, Literal, NamedTuple

from pydantic_core import from_json, to_json

from pywebmcp._core.errors import Refusal
from pywebmcp._core.store import Store, StoreError

Kind = Literal["dialog", "caller", "other"]
"""Who answers: the page's dialog, the caller through the app, or a second person."""

State = Literal["pending", "approved", "rejected"]

_ID = re.compile(r"([0-9a-f]{24})-(\d{1,6})-[0-9a-f]{32}")


class Request(NamedTuple):
    id: str
    kind: Kind
    state: State
    fingerprint: str
    caller: str | None
    tenant: str | None
    toolset: str
    tool: str
    text: str
    expires: float
    arguments: Any = None  # Kept only where someone will read them later.
    rules: list[int] | None = None  # Which of the tool's `confirms` say who may approve.
    decided_by: str | None = None

    @property
    def stored(self) -> bytes:
        return to_json(self._asdict())


def _digest(*parts: object) -> str:
    return hashlib.blake2b(to_json(parts), digest_size=12).hexdigest()


class Requests:
    """Each caller has a fixed number of slots, which caps their requests exactly across workers. Methods may block."""

    def __init__(self, store: Store, slots: int) -> None:
        self._store = store
        self._slots = slots

    def find(self, id: str) -> Request | None:
        found = self._read(key) if (key := _slot_of(id)) else None
        return found if found is not None and secrets.compare_digest(found.id, id) else None

    def holding(self, wanted: Request) -> Request | None:
        """The request for this very call, if one has been filed."""
        return _same_call(wanted, self._taken(wanted))

    def file(self, wanted: Request) -> tuple[Request, bool]:
        """The request for this very call, and whether it is new."""
        owner, taken = _owner(wanted), self._taken(wanted)
        if same := _same_call(wanted, taken):
            return same, False
        for slot in range(self._slots):
            key = f"approval:{owner}/{slot}"
            if key in taken:
                continue
            request, ttl = wanted._replace(id=f"{owner}-{slot}-{secrets.token_hex(16)}"), wanted.expires - time.time()
            # Listed first: a listing with no request is ignored, but a request with none would never be answered.
            if request.kind != "dialog":
                self._store.put(_listing_key(request), b"", ttl)
            if self._store.add(key, request.stored, ttl):
                return request, True
            self._unlist(request)
            if (rival := self._read(key)) and rival.fingerprint == wanted.fingerprint:
                return rival, False
        raise Refusal("denied", f"{self._slots} calls are already waiting for approval. Wait until some are answered.")

    def change(self, old: Request, new: Request | None) -> bool:
        """Replace or remove a request. Of all the workers that try, exactly one succeeds."""
        changed = self._store.replace(_slot_of(old.id) or "", old.stored, None if new is None else new.stored)
        if changed:
            self._unlist(old)
        return changed

    def waiting_in(self, tenant: str | None) -> list[Request]:
        found = (self.find(key.partition("/")[2]) for key in self._store.members(f"waiting:{_digest(tenant)}"))
        return [each for each in found if each is not None and each.state == "pending"]

    def _unlist(self, request: Request) -> None:
        if request.kind != "dialog":
            with contextlib.suppress(StoreError):  # It expires anyway, and what came before it has already happened.
                self._store.replace(_listing_key(request), b"", None)

    def _taken(self, wanted: Request) -> dict[str, Request]:
        members = self._store.members(f"approval:{_owner(wanted)}")
        return {key: Request(**from_json(each)) for key, each in members.items()}

    def _read(self, key: str) -> Request | None:
        stored = self._store.get(key)
        return None if stored is None else Request(**from_json(stored))


def _owner(request: Request) -> str:
    # Visitors cannot be told apart, so a cap on all of them would let one shut out the rest.
    return _digest(request.caller, request.tenant) if request.caller else _digest(request.fingerprint)


def _same_call(wanted: Request, taken: dict[str, Request]) -> Request | None:
    # A race with a slot coming free can file one call twice, and either may be the one that was answered.
    same = (each for each in taken.values() if each.fingerprint == wanted.fingerprint)
    return min(same, key=lambda each: each.state == "pending", default=None)


def _slot_of(id: str) -> str | None:
    parts = _ID.fullmatch(id)
    return None if parts is None else f"approval:{parts[1]}/{parts[2]}"


def _listing_key(request: Request) -> str:
    return f"waiting:{_digest(request.tenant)}/{request.id}"
