"""A toolset with its bound values, and everything about it that can be worked out once."""

import functools
import hashlib
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from pydantic_core import PydanticSerializationError, from_json, to_json

from pywebmcp._core.asking import SEE_ARGUMENTS, Asking
from pywebmcp._core.bound import BoundValues, bindable
from pywebmcp._core.caller import Caller
from pywebmcp._core.checks import check_known
from pywebmcp._core.encoding import for_attribute
from pywebmcp._core.errors import Refusal, SetupError
from pywebmcp._core.markers import Source
from pywebmcp._core.offer import Offer
from pywebmcp._core.requests import Request
from pywebmcp._core.settings import Settings
from pywebmcp._core.toolset import Announcer, Toolset


class FixedList(NamedTuple):
    """Descriptors that never change, joined once, so that listing does not cost more for having many."""

    text: str
    digest: str

    @classmethod
    def of(cls, offers: Iterable[Offer]) -> "FixedList":
        text = ",".join(offer.fixed_descriptor for offer in offers if offer.fixed_descriptor and offer.tool.enabled)
        return cls(text, digest(text))


def digest(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=9).hexdigest()


class Layout:
    """A toolset as it is under any mount that binds these names."""

    def __init__(self, toolset: Toolset, names: frozenset[str], settings: Settings) -> None:
        self.toolset = toolset
        self.names = sorted(names)
        self.size = len(toolset.tools)
        parameters = bindable(toolset)
        check_known(names, parameters, "bound value")
        self.bound_values = BoundValues({name: parameters[name] for name in sorted(names)})
        self.offers = {key: Offer(tool, names, self.bound_values, settings) for key, tool in toolset.tools.items()}
        self.readers = list({id(each.bound_values): each.bound_values for each in self.offers.values()}.values())

        permission: Asking | None = toolset.defaults.get("permission")
        same_for_all = permission is not None and permission.needs <= names
        same_for_all &= all(permission in offer.early_permissions for offer in self.offers.values())
        self.permission = permission if same_for_all else None
        # An agent cannot choose a file, so a tool that needs one is offered only as a form.
        listed = [offer for offer in self.offers.values() if not offer.arguments.needs_upload]
        self.live = [offer for offer in listed if offer.is_live(self.permission)]
        fixed = [offer for offer in listed if not offer.is_live(self.permission)]
        self.fixed = FixedList.of(fixed)
        self.fixed_public = FixedList.of(offer for offer in fixed if offer.tool.public)
        self.has_public = any(tool.public for tool in toolset.tools.values())


class Mount(NamedTuple):
    layout: Layout
    bound: str  # A JSON object.
    tenant: str | None = None  # Where the mount is for a named tenant, and not for whichever the caller is in.

    @property
    def written(self) -> str:
        """As the page and the token hold it, so that mounts for two tenants are never taken for the same one."""
        if self.tenant is None:
            return self.bound
        return for_attribute(b'{"tenant":' + to_json(self.tenant)) + (
            "}" if self.bound == "{}" else "," + self.bound[1:]
        )

    def caller_in(self, caller: Caller | None) -> Caller | None:
        """The caller as this mount sees them. `None` if it is for a tenant that they do not belong to."""
        return caller if self.tenant is None or caller is None else caller.in_tenant(self.tenant)

    def admit(self, caller: Caller | None) -> Caller | None:
        """The same, but raises for one who does not belong."""
        seen = self.caller_in(caller)
        if self.tenant is not None and seen is None:
            raise Refusal("denied", "This person does not belong to that workspace.")
        return seen


class Catalog:
    """The toolsets that one app serves."""

    def __init__(self, toolsets: Iterable[Toolset], settings: Settings, announcer: Announcer | None = None) -> None:
        self.toolsets: dict[str, Toolset] = {}
        self._announcer = announcer
        self.settings = settings
        # Bounded, since under client_mount a page chooses which names to bind.
        self._layout = functools.lru_cache(maxsize=1024)(self._build_layout)
        for toolset in toolsets:
            self.add(toolset)

    def add(self, toolset: Toolset) -> None:
        if not isinstance(toolset, Toolset):
            raise SetupError(f"Expected a Toolset, not {toolset!r}.")
        if self.toolsets.setdefault(toolset.name, toolset) is not toolset:
            raise SetupError(f"Two toolsets are named {toolset.name!r}.")
        self.check(toolset)
        if self._announcer is not None:
            toolset.announcers.add(self._announcer)

    def declaring(self, request: Request) -> list[Toolset]:
        """The toolset that a request for approval came from."""
        return [self.toolsets[request.toolset]]

    def check(self, toolset: Toolset) -> None:
        """Find now the mistakes that any mount of this toolset would meet."""
        required = {
            name
            for tool in toolset.tools.values()
            for name in tool.mount_only_names().union(
                *(each.needs for each in tool.option_functions if each.option not in SEE_ARGUMENTS)
            )
        }
        self._layout(toolset, frozenset(required.intersection(bindable(toolset))), len(toolset.tools))

    def bind(self, toolset: Toolset | str, bound: Mapping[str, Any]) -> Mount:
        """A mount from the app's own Python values."""
        name = toolset.name if isinstance(toolset, Toolset) else toolset
        if name not in self.toolsets or toolset not in (name, self.toolsets[name]):
            served = ", ".join(self.toolsets) or "none"
            raise SetupError(f"Toolset {name!r} was not given to this app, which serves: {served}.")
        bound = dict(bound)
        tenant = bound.pop("tenant", None)
        try:
            # Sorted, so that the page sees equal values as equal text.
            text = to_json(dict(sorted(bound.items())), inf_nan_mode="strings", by_alias=False)
        except PydanticSerializationError as error:
            raise SetupError(f"Toolset {name!r}: bound values travel as JSON, so bind an id. {error}") from None
        return self.checked(self.restore(name, for_attribute(text), frozenset(bound), tenant), bound)

    def parse(self, name: str, bound: str) -> Mount:
        """A mount from JSON text that a page wrote."""
        try:
            values = from_json(bound, allow_inf_nan=False)
        except ValueError as error:
            raise SetupError(f"Toolset {name!r}: bound is not valid JSON: {error}") from None
        if not isinstance(values, dict):
            raise SetupError(f"Toolset {name!r}: bound must be a JSON object.")
        if "tenant" not in values:
            return self.checked(self.restore(name, bound, frozenset(values), None))
        tenant = values.pop("tenant")
        return self.checked(self.restore(name, for_attribute(to_json(values)), frozenset(values), tenant))

    def restore(self, name: str, bound: str, names: frozenset[str], tenant: object) -> Mount:
        toolset = self.toolsets[name]
        return Mount(self._layout(toolset, names, len(toolset.tools)), bound, None if tenant is None else str(tenant))

    @staticmethod
    def checked(mount: Mount, given: Mapping[str, Any] | None = None) -> Mount:
        try:
            for reader in mount.layout.readers:
                values = reader.read(mount.bound)
                if given:
                    reader.check_unchanged(given, values)
        except SetupError as error:
            raise SetupError(f"Toolset {mount.layout.toolset.name!r}: {error}") from None
        return mount

    def _build_layout(self, toolset: Toolset, names: frozenset[str], size: int) -> Layout:
        """`size` is only part of the cache's key: tools may be declared after the host is set up."""
        try:
            if not self.settings.framework.supplies_dependencies:
                _refuse_host_markers(toolset)
            if toolset.tools:
                inputs = {name for tool in toolset.tools.values() for name in tool.signature.parameters}
                check_known(toolset.defaults.get("choices", ()), inputs, "parameter in choices")
            return Layout(toolset, names, self.settings)
        except SetupError as error:
            raise SetupError(f"Toolset {toolset.name!r}: {error}") from error.__cause__


def _refuse_host_markers(toolset: Toolset) -> None:
    for tool in toolset.tools.values():
        for signature in (tool.signature, *(function.signature for function in tool.option_functions)):
            for name in signature.names(Source.HOST):
                raise SetupError(
                    f"{name!r} of tool {tool.key!r} is a dependency, which only pywebmcp.fastapi can supply. "
                    "For the request, take `ctx: Context`."
                )
