"""What a page makes of the server's answers."""

from typing import Any

from pydantic_core import from_json

from pywebmcp._core import results
from pywebmcp._core.errors import Code
from pywebmcp._web.responses import failure_for_response
from pywebmcp.testing._servers import Response


def failure(code: Code, text: str) -> dict[str, Any]:
    return {"code": code, "result": from_json(results.failure(code, text).json)}


def reply_in(response: Response) -> dict[str, Any]:
    if response.body.startswith(b'{"webmcp":'):
        return dict(from_json(response.body))
    if response.location:
        return failure("denied", "Nothing was run. Ask the person to sign in.")
    refusal = failure_for_response(response.status, response.content_type, response.body)
    if refusal is not None and response.status < 500:
        return failure(refusal.code, str(refusal))
    return failure("unknown_outcome", str(refusal or f"The site answered HTTP {response.status} in place of a result."))
