"""Signed proof of what was rendered, and for whom."""

import base64
import hashlib
import hmac
import secrets
import time
from collections.abc import Sequence
from typing import NamedTuple

from pydantic_core import from_json, to_json

from pywebmcp._core.errors import SetupError
from pywebmcp._core.log import logger
from pywebmcp._core.store import Store, StoreError

_RETRY_SECONDS = 5


class Claims(NamedTuple):
    toolset: str
    bound: str
    caller: str | None
    tenant: str | None
    expires: float


class Signer:
    """
    Args:
        given: The app's secret, or several: the first signs and all verify. With none, one is kept in `store`.
        store: Where workers share a generated secret.
    """

    def __init__(self, given: str | bytes | Sequence[str | bytes] | None, store: Store) -> None:
        given = [given] if isinstance(given, str | bytes) else given
        if given is not None and not (given and all(given)):
            raise SetupError("secret is empty. Give a long random string, or leave it out to have one generated.")
        self._keys = [_derive(secret) for secret in given or ()]
        self._store = store
        self._ask_store_at = 0.0
        self.must_load = given is None

    def load(self) -> None:
        """Fetch the shared secret, making it if this is the first worker to ask. This may block."""
        if time.monotonic() < self._ask_store_at:
            return
        try:
            self._store.add("secret", secrets.token_bytes(32), None)
            shared = self._store.get("secret")
        except StoreError as error:
            shared = None
            logger.error(
                "The store cannot keep a secret, so this worker's mounts work only here. "
                "Set `secret`, and check the `store` setting. %s",
                error,
            )
        if shared is None:
            self._keys = self._keys or [secrets.token_bytes(32)]
            self._ask_store_at = time.monotonic() + _RETRY_SECONDS
        else:
            self._keys = list(dict.fromkeys([_derive(shared), *self._keys]))
            self.must_load = False

    def sign(self, claims: Claims) -> str:
        payload = base64.urlsafe_b64encode(to_json(claims)).rstrip(b"=")
        return (payload + b"." + _signature(self._keys[0], payload)).decode()

    def verify(self, token: str) -> Claims | None:
        payload, _, signature = token.encode().partition(b".")
        if any(hmac.compare_digest(signature, _signature(key, payload)) for key in self._keys):
            return Claims(*from_json(base64.urlsafe_b64decode(payload + b"==")))
        return None


def _derive(secret: str | bytes) -> bytes:
    """A key of our own, so that nothing else signed with the app's secret can pass for a mount."""
    return hmac.digest(secret.encode() if isinstance(secret, str) else secret, b"pywebmcp mount 1", "sha256")


def _signature(key: bytes, payload: bytes) -> bytes:
    return base64.urlsafe_b64encode(hashlib.blake2b(payload, key=key, digest_size=24).digest())
