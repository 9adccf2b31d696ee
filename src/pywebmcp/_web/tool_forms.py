"""A plain `<form>` whose action is a tool, so that one function serves the person and the agent."""

import hashlib
import secrets
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qs, quote, urlencode, urljoin

from markupsafe import Markup
from pydantic_core import from_json

from pywebmcp._core.context import Context
from pywebmcp._core.errors import Refusal, SetupError
from pywebmcp._core.fields import FormFields
from pywebmcp._core.flow import NO_KEYWORDS, Flow
from pywebmcp._core.listing import describe_one
from pywebmcp._core.mounts import Mount
from pywebmcp._core.pipeline import run_call
from pywebmcp._core.results import Result
from pywebmcp._core.toolset import Toolset
from pywebmcp._web import html
from pywebmcp._web.endpoint import Exchange
from pywebmcp._web.http import Header, Reply
from pywebmcp._web.responses import media_type
from pywebmcp._web.site import Site

_PAGE = Markup(
    '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
    '<meta name="color-scheme" content="light dark"><title>{title}</title><h1>{title}</h1>{lines}{advice}</html>'
)
_HTML = (("content-type", "text/html; charset=utf-8"), ("content-security-policy", "frame-ancestors 'self'"))
_ROOM_FOR_FRAMING = 64 * 1024
_STATUSES = {"invalid_arguments": 422, "denied": 403, "too_large": 413, "internal": 500}


def form_attributes(
    site: Site, base: str, toolset: Toolset | str, key: str, bound: Mapping[str, Any], autosubmit: bool, ctx: Context
) -> Flow[Markup]:
    """Where the tool is not on offer to this caller, the form still posts, and is refused, but is not a tool."""
    mount = site.catalog.bind(toolset, bound)
    offer = mount.layout.offers.get(key)
    if offer is None or offer.arguments.selectors:
        problem = "has no tool" if offer is None else "cannot use FromPage in a form, in tool"
        raise SetupError(f"Toolset {mount.layout.toolset.name!r} {problem} {key!r}.")
    ctx.caller = mount.caller_in(ctx.caller)
    if mount.tenant is not None and ctx.caller is None:
        raise SetupError(f"A form for {key!r} was rendered for tenant {mount.tenant!r}, which the caller is not in.")
    if site.signer.must_load:
        yield site.load_secret, (), NO_KEYWORDS
    query = urlencode({"tool": key, "once": secrets.token_urlsafe(12), "token": site.sign(mount, ctx.caller)})
    posting = {
        "method": "post",
        "action": f"{quote(base)}/form?{query}",
        "enctype": "multipart/form-data" if offer.arguments.uploads else None,
    }
    descriptor = from_json((yield from describe_one(mount, offer, ctx, site.settings)) or "{}")
    if not descriptor or "error" in descriptor:
        return html.attributes(posting)
    properties = descriptor["inputSchema"].get("properties", {})
    about = {
        "description": descriptor["description"],
        "fields": {name: each["description"] for name, each in properties.items() if "description" in each},
        "toolset": mount.layout.toolset.name,
    }
    return html.attributes(posting) + html.form_attributes(
        descriptor["name"], descriptor.get("title"), autosubmit, about
    )


class FormExchange(Exchange):
    """One submission. The runtime asks for JSON; a browser that submits by itself gets a redirect or a page."""

    def __init__(self, site: Site, header: Header, query: str, ctx: Context) -> None:
        super().__init__(site, header, b"", ctx)
        self._query = {name: values[0] for name, values in parse_qs(query).items()}

    def submit(self) -> Flow[Reply]:
        result = yield from run_call(self._admit_form(), self, self._ctx, self._site.settings)
        text = _text_of(result)
        in_runtime = self._header("accept") == "application/json"
        # The runtime reloads the page too, unless the tool has changed it itself.
        if result.code is None and text[:1] not in '[{"' and not (in_runtime and self._ctx.page.effects):
            self._site.framework.flash(self._ctx.request, text)
        return (yield from self._reply_to_call(result)) if in_runtime else self._page(result, text)

    def _admit_form(self) -> Flow[Mount]:
        self._check_origin()
        self.key = self._name(self._query.get("tool"))
        # The token was signed for this caller, so it is the form's CSRF token too.
        mount = yield from self._open(self._query.get("token", ""))
        limit = self._site.settings.limits.call_bytes
        if not self._may_hold_files(mount):
            self._check_length(limit)
        pairs = list((yield from self._site.framework.read_form(self._ctx.request)))
        if sum(len(name) + len(value) for name, value in pairs if isinstance(value, str)) > limit:
            raise Refusal("too_large", f"The form's text is over the limit of {limit} characters.")
        # With no script to make an id, the same content from the same rendering is the same call.
        once = self._header("webmcp-call") or self._query.get("once", "")
        self.id = hashlib.sha256(repr((once, pairs)).encode(errors="backslashreplace")).hexdigest()[:32]
        self.args = FormFields(pairs)
        self._pairs = pairs
        self.approval, self.declined = self._query.get("approval"), "declined" in self._query
        return mount

    def _may_hold_files(self, mount: Mount) -> bool:
        offer = mount.layout.offers.get(self.key)
        is_multipart = media_type(self._header("content-type") or "") == "multipart/form-data"
        return is_multipart and offer is not None and bool(offer.arguments.uploads)

    def _check_length(self, limit: int) -> None:
        """Before it is read: Flask would hold a body of any size in memory, and Starlette one of a gigabyte."""
        length = self._header("content-length") or ""
        if not length.isdecimal() and self._header("transfer-encoding"):
            raise self._malformed("a form needs a Content-Length")
        # Percent-encoding triples a byte.
        if length.isdecimal() and float(length) > 3 * limit + _ROOM_FOR_FRAMING:
            raise Refusal("too_large", f"The form is over the limit of {limit} bytes.")

    def _page(self, result: Result, text: str) -> Reply:
        if result.code is None and (address := self._next_address()):
            return Reply(303, (("location", quote(address, safe="%/:?#[]@!$&'()*+,;=")),), b"")
        if self.dialog is not None and not self.sent.files:
            return Reply(200, _HTML, self._question(self.dialog).encode())
        page = _PAGE.format(
            title="Done" if result.code is None else "That did not work",
            lines=_paragraphs(text.splitlines()),
            advice=Markup("<p>Use the browser's Back button to return to the form.</p>"),
        )
        return Reply(200 if result.code is None else _STATUSES.get(result.code, 409), _HTML, page.encode())

    def _question(self, dialog: dict[str, Any]) -> Markup:
        """The dialog, for a browser that runs no script: a form that sends the same fields again."""
        action = "?" + urlencode({**self._query, "approval": dialog["id"], "back": self._back()})
        fields = (
            Markup('<input type="hidden" name="{}" value="{}">').format(*each)
            for each in self._pairs
            if isinstance(each[1], str)
        )
        form = Markup(
            '<form method="post" action="{0}">{1}<button formaction="{0}&amp;declined=1">Decline</button> '
            "<button>Approve</button></form>"
        ).format(action, Markup().join(fields))
        lines = [dialog["text"], *(": ".join(row) for row in dialog["arguments"])]
        return _PAGE.format(title=dialog["title"], lines=_paragraphs(lines), advice=form)

    def _back(self) -> str:
        # A referrer policy may have cut it down to the origin, and it may be anything if no browser sent it.
        address = self._query.get("back") or self._header("referer") or ""
        return address if address.startswith(f"{self._header('origin')}/") else ""

    def _next_address(self) -> str | None:
        back = self._back()
        asked = [effect["url"] for effect in self._ctx.page.effects if effect["type"] == "navigate"]
        return urljoin(back, asked[-1]) if asked else back or None


def _paragraphs(lines: list[str]) -> Markup:
    return Markup().join(Markup("<p>{}</p>").format(line) for line in lines)


def _text_of(result: Result) -> str:
    shown = from_json(result.json)
    blocks = shown.get("content") if isinstance(shown, dict) else None
    return (
        "\n".join(str(each.get("text", "")) for each in blocks if isinstance(each, dict))
        if isinstance(blocks, list)
        else ""
    )
