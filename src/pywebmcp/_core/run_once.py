"""A write runs at most once, though Chromium silently sends a POST again when a kept-alive connection closes."""

from pywebmcp._core.errors import Refusal
from pywebmcp._core.flow import NO_KEYWORDS, Flow
from pywebmcp._core.guards import not_offered
from pywebmcp._core.log import logger
from pywebmcp._core.settings import Settings
from pywebmcp._core.store import StoreError

CLAIM_SECONDS = 24 * 60 * 60

ALREADY_STARTED = (
    "This call had already reached the server, but its answer was lost. "
    "The tool may have run: check the outcome before calling it again."
)
STORE_IS_DOWN = (
    "The server cannot accept changes now. Try later, but check the outcome first: "
    "if the browser sent this call twice, the first may have run."
)


def claim(call_id: str | None, settings: Settings) -> Flow[None]:
    if call_id is None:
        raise not_offered()  # The page's list is from when this tool was read-only.
    try:
        entry = "call:" + call_id, b"", CLAIM_SECONDS
        claimed = settings.store_add_now and (yield settings.store_add_now, entry, NO_KEYWORDS)
        if claimed is None:
            claimed = yield settings.store_add, entry, NO_KEYWORDS
    except StoreError as error:
        raise store_is_down(error) from error
    if not claimed:
        raise Refusal("unknown_outcome", ALREADY_STARTED)


def store_is_down(error: StoreError) -> Refusal:
    logger.error("Writes and approvals are refused until the store works. Check the `store` setting. %s", error)
    # Only the store could say whether this is the second copy of a call whose worker died with it.
    return Refusal("internal", STORE_IS_DOWN)


def was_claimed(call_id: str | None, settings: Settings) -> Flow[bool]:
    if call_id is None:
        return False
    try:
        return (yield settings.store_get, ("call:" + call_id,), NO_KEYWORDS) is not None
    except StoreError:
        return False
