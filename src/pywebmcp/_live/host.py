"""One live framework's app-wide settings."""

import contextlib
import weakref
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from pywebmcp._core.approvals import Approvals
from pywebmcp._core.checks import check_known
from pywebmcp._core.drivers import Offload, wait_in_new_loop
from pywebmcp._core.flow import optional_function
from pywebmcp._core.framework import Framework
from pywebmcp._core.requests import Request
from pywebmcp._core.settings import CoreSettings, Settings
from pywebmcp._core.threads import in_thread
from pywebmcp._core.toolset import Toolset
from pywebmcp._web.origin_trial import OriginTrials
from pywebmcp.stores import Store, StoreSetting, open_store

if TYPE_CHECKING:
    from pywebmcp._live.session import LiveSession


class LiveSettings(CoreSettings, total=False):
    identify: Callable[[Any], Any] | None
    store: StoreSetting
    origin_trial: str | Sequence[str] | None
    inspector: bool | str


class Configuration:
    """Settings as they stand for one part of the page."""

    def __init__(self, given: LiveSettings, store: Store, framework: Framework) -> None:
        check_known(given, LiveSettings.__optional_keys__, "setting")
        self.given = given
        self.store = store
        self.settings = Settings(given, store, framework)
        self.identify = optional_function(given.get("identify"))
        self.for_page = {
            "debug": self.settings.debug,
            "inspector": given.get("inspector", False),
            "originTrial": OriginTrials(given.get("origin_trial")).texts,
            "mostBytes": self.settings.limits.call_bytes,
        }


class LiveHost:
    """
    Args:
        framework: What the framework adds to the pipeline.
        wait: How the approvals' sync methods wait for async code.
        offload: Where their async twins run sync code.
    """

    def __init__(
        self,
        framework: Framework | None = None,
        *,
        wait: Callable[[Awaitable[Any]], Any] = wait_in_new_loop,
        offload: Offload = in_thread,
    ) -> None:
        self.approvals = Approvals(lambda: self, wait, offload)
        self._framework = framework or Framework()
        # A session lives in one process, so by default nothing needs to be on disk.
        self._app_wide = Configuration({}, open_store(":memory:", Path()), self._framework)
        self._overridden: ContextVar[Configuration | None] = ContextVar("pywebmcp_settings", default=None)
        self.sessions: weakref.WeakSet[LiveSession] = weakref.WeakSet()

    @property
    def configuration(self) -> Configuration:
        return self._overridden.get() or self._app_wide

    def configure(self, **settings: Unpack[LiveSettings]) -> None:
        """Set these for the whole app, for the tools that are declared from now on."""
        self._app_wide = self._changed(self._app_wide, settings)

    @contextlib.contextmanager
    def override(self, **settings: Unpack[LiveSettings]) -> Iterator[None]:
        """Set these for the tools that are declared inside the `with` block."""
        token = self._overridden.set(self._changed(self.configuration, settings))
        try:
            yield
        finally:
            self._overridden.reset(token)

    @property
    def settings(self) -> Settings:
        return self._app_wide.settings

    def declaring(self, request: Request) -> list[Toolset]:
        """Closures of one name may have different rules, so only those of the person who asked have a say."""
        groups = (group for session in list(self.sessions) for group in list(session.groups.values()))
        wanted = request.toolset, (request.caller, request.tenant)
        return [group.toolset for group in groups if (group.toolset.name, group.offered_to) == wanted]

    def _changed(self, old: Configuration, settings: LiveSettings) -> Configuration:
        given = old.given | settings
        if given == old.given:
            return old
        same_store = given.get("store") == old.given.get("store")
        store = old.store if same_store else open_store(given.get("store") or ":memory:", Path())
        return Configuration(given, store, self._framework)
