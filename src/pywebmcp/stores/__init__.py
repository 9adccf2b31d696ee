"""Where workers keep the little state that they must share."""

import hashlib
import os
from pathlib import Path

from pywebmcp._core.errors import SetupError
from pywebmcp._core.store import Store, StoreError
from pywebmcp.stores._redis import RedisStore
from pywebmcp.stores._sqlite import SQLiteStore

__all__ = ["RedisStore", "SQLiteStore", "Store", "StoreError"]

StoreSetting = Store | str | os.PathLike[str] | None


def open_store(setting: StoreSetting, app_file: Path) -> Store:
    """The store that a host's `store` setting names. `app_file` tells this app's default store from any other's."""
    if setting is None:
        from platformdirs import user_state_path

        folder = f"{app_file.parent.name}-{hashlib.sha256(os.fsencode(app_file)).hexdigest()[:12]}"
        return SQLiteStore(user_state_path("pywebmcp", appauthor=False) / folder / "store.sqlite3")
    if isinstance(setting, str) and "://" in setting:
        scheme, _, rest = setting.partition("://")
        if scheme in ("redis", "rediss", "unix"):
            return RedisStore(setting)
        if scheme in ("valkey", "valkeys"):
            return RedisStore(f"{scheme.replace('valkey', 'redis')}://{rest}")
        if scheme != "sqlite" or not rest.startswith("/"):
            raise SetupError(f"store cannot be a {scheme}:// address. Give redis://..., or the path of an SQLite file.")
        return SQLiteStore(rest[1:])
    if isinstance(setting, str | os.PathLike):
        return SQLiteStore(setting)
    return setting
