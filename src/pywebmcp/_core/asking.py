"""Option functions, which ask for what they need by name."""

from collections.abc import Callable, Mapping
from typing import Any

from pywebmcp._core.errors import SetupError
from pywebmcp._core.flow import Function, Step
from pywebmcp._core.markers import Source
from pywebmcp._core.parameters import EMPTY, read_signature

ALWAYS_KNOWN = frozenset({"caller", "ctx"})


class Asking:
    """An option that was given as a function."""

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
        self._positional = [parameter for parameter in asked if parameter.positional_only]
        self._keywords = [parameter.name for parameter in asked if not parameter.positional_only]

    def step(self, known: Mapping[str, Any]) -> Step:
        positional = tuple(known.get(each.name, each.default) for each in self._positional) if self._positional else ()
        return self.function, positional, {name: known[name] for name in self._keywords if name in known}


class NamedPermission:
    """`permission="blog.change_post"`, which the caller's own user object answers."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __call__(self, caller: Any) -> Any:
        return caller is not None and caller.user.has_perm(self.name)
