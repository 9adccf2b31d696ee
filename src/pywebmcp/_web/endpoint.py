"""Answers the page's two POSTs, `call` and `list`. `docs/architecture.md` describes the messages."""

import time
from typing import Any

from pydantic_core import from_json, to_json

from pywebmcp._core import results
from pywebmcp._core.context import Context
from pywebmcp._core.encoding import nests_deeper
from pywebmcp._core.errors import Refusal, SetupError
from pywebmcp._core.flow import NO_KEYWORDS, Flow
from pywebmcp._core.listing import ToolList, list_tools
from pywebmcp._core.log import log_fault, logger
from pywebmcp._core.mounts import Mount
from pywebmcp._core.pipeline import Call, run_call
from pywebmcp._core.problems import shorten
from pywebmcp._web import assets
from pywebmcp._web.http import Header, Headers, Reply
from pywebmcp._web.site import Site, check_owner

OPERATIONS = ("call", "list")

_JSON: Headers = (("content-type", "application/json"), ("cache-control", "no-store"))
_LONGEST_NAME = 128
_NOT_FOUND = Reply(404, (("content-type", "text/plain"),), b"Not found")


def answer_other(site: Site, method: str, name: str, query: str, header: Header) -> Reply:
    """Any request under the site's path but a POST to one of `OPERATIONS`."""
    if name in OPERATIONS:
        return site.origins.preflight(header) if method == "OPTIONS" else Reply(405, (("allow", "POST, OPTIONS"),), b"")
    return (assets.serve_script(name, query, header) if method in ("GET", "HEAD") else None) or _NOT_FOUND


class Exchange(Call):
    """One POST.

    Args:
        site: The app.
        header: The request's headers.
        body: Its body, or `None` if the host stopped reading at the size limit.
        ctx: The context that tools and options will get.
    """

    status = 200
    mounts: Any = None

    def __init__(self, site: Site, header: Header, body: bytes | None, ctx: Context) -> None:
        self._site = site
        self._header = header
        self._body = body
        self._ctx = ctx

    def call(self) -> Flow[Reply]:
        ctx = self._ctx
        result = yield from run_call(self._admit(), self, ctx, self._site.settings)
        more: dict[str, Any] = {}
        if result.code is not None:
            more["code"] = result.code
        if self.returned and ctx.page.effects:
            more["effects"] = ctx.page.effects
        if self.wrote:
            if self.returned:
                more["changed"] = True
            if self.mounts:
                try:
                    more.update((yield from self._lists()))
                except Exception as error:
                    log_fault("Listing after a write", error)
        return self._reply(
            b'"result":%b,%b' % (result.json, to_json(more)[1:-1]) if more else b'"result":' + result.json
        )

    def list(self) -> Flow[Reply]:
        try:
            self.mounts = self._read().get("mounts")
            if self._site.signer.must_load:
                yield self._site.load_secret, (), NO_KEYWORDS
            return self._reply(to_json((yield from self._lists()))[1:-1])
        except Refusal as refusal:
            failure = results.failure(refusal.code, str(refusal))
        except Exception as error:
            self.status = 500
            failure = results.failure("internal", f"The server failed (error id {log_fault('Listing', error)}).")
        return self._reply(b'"result":%b,"code":%b' % (failure.json, to_json(failure.code)))

    def _reply(self, members: bytes) -> Reply:
        cors = self._site.origins.cors_headers(self._header)
        return Reply(self.status, _JSON + cors if cors else _JSON, b'{"webmcp":1,%b}' % members)

    def _admit(self) -> Flow[Mount]:
        site = self._site
        message = self._read()
        key, token, call_id = message.get("tool"), message.get("token"), message.get("id")
        if type(key) is not str or len(key) > _LONGEST_NAME or type(token) is not str:
            raise self._malformed("it needs a tool and a token")
        if call_id is not None and (type(call_id) is not str or not 0 < len(call_id) <= _LONGEST_NAME):
            raise self._malformed("its id is not usable")
        self.key = key
        self.id = call_id
        self.args = message.get("args", {})
        self.page_values = message.get("page")
        self.mounts = message.get("mounts")

        if site.signer.must_load:
            yield site.load_secret, (), NO_KEYWORDS
        mount, claims = site.open(token)
        self.mount = mount
        caller = self._ctx.caller = yield from site.identify(self._ctx.request)
        check_owner(claims, caller)
        return mount

    def _read(self) -> dict[str, Any]:
        limits, body = self._site.settings.limits, self._body
        if not self._site.origins.admits(self._header):
            self.status = 403
            raise Refusal("denied", "This page's origin is not in the server's allow_origins.")
        if body is None:
            self.status = 413
            raise Refusal("too_large", f"The call is over the limit of {limits.call_bytes} bytes. Send less at a time.")
        # No form can send this type, and no other origin's script can without asking first.
        if not (self._header("content-type") or "").startswith("application/json"):
            raise self._malformed("it must be application/json")
        if nests_deeper(body, limits.depth + 1):
            self.status = 413
            raise Refusal("too_large", f"The arguments nest more than {limits.depth} levels deep.")
        try:
            message = from_json(body, allow_inf_nan=False, cache_strings="keys")
        except ValueError as error:
            raise self._malformed(f"it is not JSON with valid Unicode text ({error})") from None
        if type(message) is not dict:
            raise self._malformed("it must be an object")
        return message

    def _malformed(self, why: str) -> Refusal:
        self.status = 400
        return Refusal("invalid_arguments", f"The call could not be read: {why}.")

    def _lists(self) -> Flow[dict[str, Any]]:
        """One entry for each mount that the page named: `None` where the page's list is still right."""
        if not isinstance(self.mounts, list):
            raise self._malformed("mounts must be a list")
        began = time.time()
        # After a write this asks again, as the write may have signed the person out or changed their roles.
        self._ctx.caller = yield from self._site.identify(self._ctx.request)
        most = self._site.settings.limits.mounts
        entries = []
        for named in self.mounts[:most]:
            if type(named) is not dict:
                raise self._malformed("each mount must be an object")
            entries.append((yield from self._entry(named)))
        if len(self.mounts) > most:
            logger.warning("A page has more than %d mounts, so the rest were not listed. See Limits.mounts.", most)
        return {"lists": entries, "at": began}

    def _entry(self, named: dict[str, Any]) -> Flow[dict[str, Any] | None]:
        site, ctx, token = self._site, self._ctx, named.get("token")
        try:
            if type(token) is str:
                mount, claims = site.open(token)
                check_owner(claims, ctx.caller)
            else:
                mount = self._client_mount(named.get("toolset"), named.get("bound") or "{}")
        except (Refusal, SetupError) as refusal:
            return {"tools": "[]", "rev": "refused", "error": shorten(str(refusal), 500)}
        tools = yield from list_tools(mount, ctx, site.settings)
        if type(token) is not str:
            toolset = mount.layout.toolset
            return {**_entry(tools), "token": site.sign(mount, ctx.caller), "whileHidden": toolset.while_hidden}
        return None if tools.revision == named.get("rev") else _entry(tools)

    def _client_mount(self, name: Any, bound: Any) -> Mount:
        catalog = self._site.catalog
        toolset = catalog.toolsets.get(name) if type(name) is str else None
        if toolset is None or not toolset.client_mount or type(bound) is not str:
            raise SetupError(f"The server has no toolset {name!r} with client_mount=True.")
        return catalog.parse(name, bound)


def _entry(tools: ToolList) -> dict[str, Any]:
    return {"tools": tools.json, "rev": tools.revision}
