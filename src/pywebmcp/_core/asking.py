"""Option functions, which ask for what they need by name."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from pywebmcp._core.confirm import Confirm
from pywebmcp._core.errors import SetupError
from pywebmcp._core.flow import Flow, Function, Step
from pywebmcp._core.markers import Source
from pywebmcp._core.parameters import EMPTY, read_signature

if TYPE_CHECKING:
    from pywebmcp._core.guards import Guards

ALWAYS_KNOWN = frozenset({"caller", "ctx"})
SEE_ARGUMENTS = ("permission", "confirm")
"""The options that may name the agent's arguments."""


class Asking:
    """An option that was given as a function."""

    provides: frozenset[str] = frozenset()  # Names that it makes known to those asked after it.
    is_late = False  # It needs the agent's arguments, whatever it names.

    def __init__(
        self, option: str, call: Callable[..., Any], local_names: Mapping[str, Any], *, quick: bool = False
    ) -> None:
        self.option = option
        self.signature = read_signature(call, local_names, typed=False)
        if self.signature.extra is not EMPTY:
            raise SetupError(f"{option} takes **kwargs, which would always be empty. Name each value that it needs.")
        self.function = Function(call, quick=quick, dependencies=self.signature.dependencies)
        asked = [parameter for parameter in self.signature.parameters.values() if parameter.source is not Source.HOST]
        self.names = frozenset(parameter.name for parameter in asked) - ALWAYS_KNOWN
        # A parameter with a default, as in `lambda caller, role=role:`, is filled only if its name is known anyway.
        self.needs = frozenset(parameter.name for parameter in asked if parameter.required) - ALWAYS_KNOWN
        # A policy's permission says which action it is, and which approvals it may ask for.
        self.action: str | None = getattr(call, "action", None) if hasattr(call, "confirms") else None
        self.confirms: tuple[Confirm, ...] = getattr(call, "confirms", ())
        self._positional = [parameter for parameter in asked if parameter.positional_only]
        self._keywords = [parameter.name for parameter in asked if not parameter.positional_only]

    def stages(self) -> Iterator["Asking"]:
        """A permission may stand for several, of which some can be asked before the arguments are known."""
        yield self

    def ask(self, guards: "Guards") -> Flow[Any]:
        return guards.framework.run_option(self.step(guards.known), guards.request)

    def step(self, known: Mapping[str, Any]) -> Step:
        positional = tuple(known.get(each.name, each.default) for each in self._positional) if self._positional else ()
        return self.function, positional, {name: known[name] for name in self._keywords if name in known}


class NamedPermission:
    """`permission="blog.change_post"`, which the caller's own user object answers."""

    def __init__(self, name: str) -> None:
        if not re.fullmatch(r"\w+\.[\w.-]+", name):
            raise SetupError(f"permission {name!r} is not of the form 'app_label.codename'.")
        self.name = name

    def __call__(self, caller: Any) -> Any:
        return caller is not None and caller.user.has_perm(self.name)


def as_permission(given: Any, local_names: Mapping[str, Any], option: str = "permission") -> Asking:
    if isinstance(given, Asking):
        return given
    if not isinstance(given, str) and not callable(given):
        hint = " For a policy's action, write policy.permission(action)." if hasattr(given, "resource") else ""
        raise SetupError(f"permission must be a function, not {given!r}.{hint}")
    return Asking(option, NamedPermission(given) if isinstance(given, str) else given, local_names)
