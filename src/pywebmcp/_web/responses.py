"""What an HTTP status or response of the app's means for the agent."""

from collections.abc import Iterable, Mapping
from typing import Any

from pydantic_core import from_json

from pywebmcp._core.encoding import JsonText, encode
from pywebmcp._core.errors import Code, Refusal
from pywebmcp._core.problems import invalid_arguments

_CODES: dict[int, Code] = {401: "denied", 403: "denied", 413: "too_large", 422: "invalid_arguments"}


def failure_for_status(status: int, detail: object) -> Refusal | None:
    """A server error's detail was not written for the agent, so that gives `None`."""
    if not 400 <= status < 500:
        return None
    return Refusal(_CODES.get(status, "failed"), _words(detail) or f"The site refused (HTTP {status}).")


def failure_for_response(status: int, content_type: str, body: bytes) -> Refusal | None:
    """The same for a whole response. Only JSON is quoted: HTML tells an agent nothing, and may hold secrets."""
    kind = media_type(content_type)
    try:
        data = from_json(body) if kind.endswith("json") else None
    except ValueError:
        data = None
    # RFC 9457 says that a problem is written for the client, whatever its status.
    if kind == "application/problem+json" and status >= 500 and (words := _words(data)):
        return Refusal("internal", words)
    return failure_for_status(status, data)


def value_of_response(status: int, content_type: str, body: bytes) -> Any:
    """What a response that a tool returned holds. Raises if it is a failure."""
    kind = media_type(content_type)
    if status >= 400:
        raise failure_for_response(status, kind, body) or RuntimeError(f"The response had status {status}.")
    if status >= 300:
        raise Refusal("unknown_outcome", "The site answered with a redirect, so the outcome is not known. Check it.")
    if not body:
        return None
    if kind.endswith("json"):
        return JsonText(body)
    if kind == "text/html" or not kind.startswith("text/"):
        return f"Done. The site answered with {kind or 'data'}, which is not passed on."
    return body.decode()


def failure_for_fields(errors: Mapping[str, Iterable[object]]) -> Refusal:
    """A form's errors by field. Those of the whole form come under an empty name."""
    return invalid_arguments([((name,) if name else (), " ".join(map(str, each))) for name, each in errors.items()], 50)


def media_type(content_type: str) -> str:
    return content_type.partition(";")[0].strip().lower()


def _words(detail: Any) -> str:
    if isinstance(detail, dict) and detail.keys() & {"title", "detail"}:
        return ": ".join(filter(None, (_words(detail.get("title")), _words(detail.get("detail")))))
    if isinstance(detail, list) and all(isinstance(each, dict) and {"loc", "msg"} <= each.keys() for each in detail):
        # FastAPI's validation errors, whose first step says where in the request the value was.
        return str(invalid_arguments([(tuple(each["loc"][1:]), str(each["msg"])) for each in detail]))
    return "" if detail is None else detail if isinstance(detail, str) else encode(detail).decode()
