"""A closure as a toolset of one, kept for as long as it is declared in the same words.

Some frameworks run the whole script again for every click. Reading a signature takes milliseconds, and swapping in the
newest closures takes microseconds.
"""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from pywebmcp._core.tool import declared_name
from pywebmcp._core.toolset import Toolset


class Declaration:
    def __init__(self, function: Callable[..., Any], options: Mapping[str, Any], *, while_hidden: bool) -> None:
        self.key = declared_name(function, options)
        self._closures: list[Any] = []
        self._wording = _wording([function, options, while_hidden], self._closures)
        self.toolset = Toolset("tool", while_hidden=while_hidden)
        self.toolset.tool(function, **options)
        self.toolset.name = self.key if self.key != "<lambda>" else "tool"

    def renew(self, function: Callable[..., Any], options: Mapping[str, Any], *, while_hidden: bool) -> bool:
        """Take these closures in place of the old ones, if nothing else has changed."""
        closures: list[Any] = []
        try:
            if _wording([function, options, while_hidden], closures) != self._wording:
                return False
        except (TypeError, ValueError):  # A default such as a DataFrame, which cannot say whether it is equal.
            return False
        newer = {id(old): new for old, new in zip(self._closures, closures, strict=True)}
        tool = self.toolset.tools[self.key]
        for each in (
            tool.function,
            tool.format_output,
            tool.on_error,
            *(one.function for one in tool.option_functions),
        ):
            if each is not None:
                each.call = newer.get(id(each.call), each.call)
        self._closures = closures
        return True


def _wording(value: Any, closures: list[Any]) -> Any:
    """All that a declaration says, with each plain function as its source and not its identity."""
    if inspect.isfunction(value) and not vars(value):
        closures.append(value)
        return (
            value.__code__,
            value.__name__,
            value.__doc__,
            value.__annotations__,
            _wording([value.__defaults__, value.__kwdefaults__], []),
        )
    # Copied, as the app may change its own list or dict before it declares again.
    if type(value) is dict:
        return [(key, _wording(each, closures)) for key, each in value.items()]
    if type(value) in (list, tuple):
        return [_wording(each, closures) for each in value]
    return frozenset(value) if type(value) is set else value
