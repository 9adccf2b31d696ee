"""The little state that workers must share."""

from typing import Protocol


class StoreError(Exception):
    """The store cannot be reached, read or written."""


class Store(Protocol):
    """Keys with values that expire. Every method may block, and raises `StoreError` when it cannot answer."""

    def add(self, key: str, value: bytes, ttl: float | None) -> bool:
        """Set a key unless it is set, atomically across all workers. Returns whether this call set it."""

    def put(self, key: str, value: bytes, ttl: float | None) -> None:
        """Set a key."""

    def get(self, key: str) -> bytes | None:
        """A key's value, unless it is unset or has expired."""
