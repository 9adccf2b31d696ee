"""Keeps other sites out. Tool calls pass through the same middleware as pages."""

from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

POLICY = "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"


async def same_origin_only(request: Request, call_next: RequestResponseEndpoint) -> Response:
    own = f"{request.url.scheme}://{request.url.netloc}"
    # Browsers send Origin with every POST, and no page can forge it.
    if request.method not in ("GET", "HEAD") and request.headers.get("origin", own) != own:
        return PlainTextResponse("Posts from other sites are refused.", status_code=403)
    response = await call_next(request)
    response.headers.setdefault("content-security-policy", POLICY)
    return response


middleware = [
    # Without this, a site could reach the app by pointing its own name at 127.0.0.1.
    Middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"]),
    Middleware(BaseHTTPMiddleware, dispatch=same_origin_only),
]
