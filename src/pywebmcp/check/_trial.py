"""The checking browser has WebMCP switched on. A visitor's needs an origin-trial token."""

from collections.abc import Iterable, Iterator
from urllib.parse import urlsplit

from pywebmcp._core.errors import SetupError
from pywebmcp._web.origin_trial import TrialToken
from pywebmcp.check._findings import Finding

_SERVE = "serve it in an Origin-Trial header or <meta> tag (in pywebmcp, origin_trial=)."


def findings(url: str, texts: Iterable[str]) -> Iterator[Finding]:
    page = urlsplit(url)
    if page.scheme not in ("http", "https"):
        return
    read = [_read(text.strip()) for text in texts if text.strip()]
    tokens = [token for token in read if token and "webmcp" in token.feature.lower()]
    host = f"{page.hostname}:{page.port or (443 if page.scheme == 'https' else 80)}"
    own = [token for token in tokens if token.origin.startswith(f"{page.scheme}:") and _covers(token, host)]
    if any(not token.expired for token in own):
        return
    if own:
        id, problem = "trial-expired", f"The trial token expired on {max(each.expiry for each in own):%Y-%m-%d}"
    elif tokens:
        id, problem = "trial-origin", f"The trial token is for {', '.join(token.origin for token in tokens)}"
    elif None in read:
        id, problem = "trial-unreadable", "A trial token is cut short or garbled"
    else:
        id, problem = "trial-missing", "The page serves no origin-trial token for WebMCP"
    fix = f"Get a token for this origin from Chrome's origin trials, and {_SERVE}"
    yield Finding(id, url, f"{problem}, so ordinary visitors may get no API.", fix)


def _read(text: str) -> TrialToken | None:
    try:
        token = TrialToken.read(text)
    except SetupError:
        return None
    return token if token.expiry.tzinfo else None


def _covers(token: TrialToken, host: str) -> bool:
    try:
        return token.covers(host)
    except ValueError:
        return False
