"""Declares that a call needs a person's approval."""

from __future__ import annotations

import inspect
import re
import string
from collections.abc import Callable
from datetime import timedelta
from typing import TYPE_CHECKING, Any, NamedTuple

from pywebmcp._core.checks import check_seconds
from pywebmcp._core.errors import SetupError

if TYPE_CHECKING:
    from pywebmcp._core.asking import Asking

# Control characters, and those that are invisible or that reverse the text around them.
_MISLEADING = re.compile(
    "[\x00-\x1f\x7f-\x9f\u00ad\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff\U000e0000-\U000e01ef]"
)


class Confirm:
    """A call waits for approval.

    Args:
        text: What the person is asked. `{name}` is an argument or a bound value. Or a function that asks by name.
        when: Asks by name whether this call needs approval. Only `False` spares it.
        by: Who must approve instead of the caller: whatever `permission` takes, asked about the approver.
        dialog: Whether the page asks. If not, the agent gets `approval_required`, and the app asks in its own way.
        expires: Seconds, or a timedelta. Ten minutes for a dialog, and otherwise a day.
    """

    def __init__(
        self,
        text: Any = None,
        *,
        when: Callable[..., Any] | None = None,
        by: Callable[..., Any] | str | None = None,
        dialog: bool = True,
        expires: float | timedelta | None = None,
    ) -> None:
        # Imported here because it loads most of pydantic, which `import pywebmcp` alone should not pay for.
        from pywebmcp._core.asking import Asking, as_permission

        if text is True or text == "" or (when is not None and not callable(when)):
            raise SetupError("Confirm takes the text to show, and `when` must be a function.")
        self.text = None if text is None else Asking("confirm", text if callable(text) else _Template(text), {})
        self.when = None if when is None else Asking("confirm", when, {})
        self.by = None if by is None else as_permission(by, {}, "confirm")
        if self.by is not None and (self.by.function.dependencies or "row" in self.by.names):
            raise SetupError("`by` is asked long after the call, so it can name only the approver and the arguments.")
        self.dialog = dialog and by is None
        self.expires = (600 if self.dialog else 24 * 60 * 60) if expires is None else check_seconds(expires, "expires")

    @property
    def functions(self) -> list[Asking]:
        return [each for each in (self.text, self.when, self.by) if each is not None]


def as_confirm(given: Any) -> Confirm | None:
    if given is None or given is False:
        return None
    return given if isinstance(given, Confirm) else Confirm(None if given is True else given)


class Granted(NamedTuple):
    """A policy's answer in place of `True`: it allows, perhaps only with approval."""

    reason: str
    confirms: tuple[Confirm, ...]


def visible(text: str) -> str:
    """Text in which nothing can hide or rearrange what the person reads."""
    return _MISLEADING.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


class _Template:
    """Text with `{names}`, as a function that asks for them. It may be a lazy translation."""

    def __init__(self, text: Any) -> None:
        self._text = text
        try:
            fields = [field for _, field, _, _ in string.Formatter().parse(_source(text)) if field is not None]
            names = dict.fromkeys(re.split(r"[.\[]", field)[0] for field in fields)
            self.__signature__ = inspect.Signature(
                [inspect.Parameter(each, inspect.Parameter.KEYWORD_ONLY) for each in names]
            )
        except (ValueError, IndexError) as error:
            raise SetupError(f"confirm must be text whose {{fields}} are names: {error}") from None

    def __call__(self, **values: Any) -> str:
        return str(self._text).format(**values)


def _source(text: Any) -> str:
    """A lazy translation cannot be read while modules are still being imported, but Django's keeps its source."""
    return text if isinstance(text, str) else str(getattr(text, "_args", [text])[0])
