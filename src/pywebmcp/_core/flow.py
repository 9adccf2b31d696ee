"""The contract between the pipeline and its drivers.

The pipeline is a generator. It yields each piece of application code that it needs run, and gets back
that code's value or exception. A driver decides only where and how the code runs.
"""

import functools
import inspect
from collections.abc import Callable, Generator, Mapping
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypeVar

if TYPE_CHECKING:
    from pywebmcp._core.parameters import Parameter

T = TypeVar("T")

OnCancel = Literal["interrupt", "finish"] | None


class Function:
    """Application code, classified once.

    Args:
        call: What to run.
        on_cancel: Whether cancelling the call interrupts this code, or must never stop it part-way.
        quick: It is sync but never blocks, so it needs no thread. Only the library's own code may say so.
        dependencies: The parameters that the host's framework must fill, as keywords.
    """

    __slots__ = ("call", "dependencies", "is_async", "on_cancel", "quick")

    def __init__(
        self,
        call: Callable[..., Any],
        on_cancel: OnCancel = None,
        *,
        quick: bool = False,
        dependencies: "tuple[Parameter, ...]" = (),
    ) -> None:
        self.dependencies = dependencies
        self.call = call
        self.quick = quick
        self.on_cancel = on_cancel
        while isinstance(call, functools.partial):
            call = call.func
        self.is_async = inspect.iscoroutinefunction(call) or inspect.iscoroutinefunction(type(call).__call__)


Step: TypeAlias = tuple[Function, tuple[Any, ...], Mapping[str, Any]]
Flow: TypeAlias = Generator[Step, Any, T]

NO_KEYWORDS: Mapping[str, Any] = {}


def optional_function(call: Callable[..., Any] | None) -> Function | None:
    return None if call is None else Function(call)
