"""The step of a call at which it needs, and uses up, an approval."""

import hashlib
import json
import time
from collections.abc import Mapping
from typing import Any

from pydantic_core import PydanticSerializationError, to_json

from pywebmcp._core.call import Call
from pywebmcp._core.choices import Choices
from pywebmcp._core.confirm import Confirm, visible
from pywebmcp._core.context import Context
from pywebmcp._core.encoding import encode
from pywebmcp._core.errors import Refusal
from pywebmcp._core.fields import FormFields
from pywebmcp._core.flow import NO_KEYWORDS, Flow, Function
from pywebmcp._core.guards import Guards
from pywebmcp._core.hooks import ApprovalEvent, notify
from pywebmcp._core.mounts import Mount
from pywebmcp._core.offer import Offer
from pywebmcp._core.requests import Kind, Request
from pywebmcp._core.run_once import store_is_down
from pywebmcp._core.settings import Settings
from pywebmcp._core.store import StoreError
from pywebmcp._core.uploads import Upload

_WAITING = {
    "dialog": "This call needs the person's approval, which was not given. Nothing was run.",
    "caller": "Nothing was run yet. Ask the person to approve this on the site, then make exactly the same call again.",
    "other": "Nothing was run yet. A second person must approve this. Then make exactly the same call again.",
}


def require_approval(
    call: Call,
    mount: Mount,
    offer: Offer,
    guards: Guards,
    choices: Mapping[str, Choices],
    ctx: Context,
    settings: Settings,
) -> Flow[None]:
    """Return if the call may run now. It comes after every other check, and all of them run again on the repeat."""
    tool = offer.tool
    needed: list[Confirm] = []
    for confirm in dict.fromkeys([*filter(None, [tool.confirm]), *guards.confirms]):
        if confirm.when is None or (yield from guards.value(confirm.when)) is not False:
            needed.append(confirm)
    if not needed:
        return
    title = str((yield from guards.value(tool.describing["title"])) or tool.key)
    texts = []
    for confirm in needed:
        texts.append(visible(str((yield from guards.value(confirm.text)) or f"Run {title}?")))
    text = "\n".join(dict.fromkeys(texts))

    caller = ctx.caller
    second = [tool.confirms.index(each) for each in needed if each.by is not None]
    kind: Kind = "other" if second else "dialog" if all(each.dialog for each in needed) else "caller"
    if kind != "dialog" and caller is None:
        raise Refusal("denied", "Only a signed-in person can ask for this approval.")
    who = (None, None) if caller is None else (caller.id, caller.tenant)
    toolset = mount.layout.toolset.name
    values = {name: guards.known[name] for name in (*offer.defaults, *mount.layout.names, *call.args)}
    values = {name: call.args.get(name, each) for name, each in values.items()}
    fingerprint = yield (
        _FINGERPRINT,
        ([who, toolset, tool.key, mount.bound, call.page_values, text, kind, second], call.sent),
        NO_KEYWORDS,
    )
    wanted = Request(
        id="",
        kind=kind,
        state="pending",
        fingerprint=fingerprint,
        caller=who[0],
        tenant=who[1],
        toolset=toolset,
        tool=tool.key,
        text=text,
        expires=time.time() + min(each.expires for each in needed),
        arguments=None if kind == "dialog" else _as_json(values),
        rules=second,
    )
    try:
        request, step = yield Function(_advance), (wanted, call.approval, call.declined, settings), NO_KEYWORDS
    except StoreError as error:
        raise store_is_down(error) from error
    if step is not None:
        yield from tell_hook(step, request, settings, call.args)

    if step == "used":
        ctx.approval_id = request.id
    elif step == "declined":
        raise Refusal("declined", "The person declined, so nothing was run. Do not try again unless they ask.")
    elif request.state == "rejected":
        raise Refusal("declined", "The request was rejected, so nothing was run. Do not try again unless asked.")
    else:
        if kind == "dialog":
            call.dialog = {"id": request.id, "title": visible(title), "text": text, "arguments": _rows(values, choices)}
        raise Refusal("approval_required", _WAITING[kind])


def _advance(wanted: Request, answered: str | None, declined: bool, settings: Settings) -> tuple[Request, str | None]:
    """The request for this call, and what has just happened to it."""
    requests = settings.requests
    if wanted.kind == "dialog" and answered is not None:
        found = requests.find(answered)
        matches = found is not None and found.fingerprint == wanted.fingerprint
        if found is not None and matches and requests.change(found, None):
            return found, "declined" if declined else "used"
        if declined:
            return wanted, "declined"
    while True:
        request, is_new = requests.file(wanted)
        if request.state == "pending":
            return request, "requested" if is_new else None
        if requests.change(request, None):
            return request, "used" if request.state == "approved" else None
        # Another worker has used that answer, so this call needs one of its own.


def tell_hook(step: Any, request: Request, settings: Settings, args: Any) -> Flow[None]:
    if settings.on_approval is not None:
        event = ApprovalEvent(
            step=step,
            id=request.id,
            name=request.tool,
            toolset=request.toolset,
            caller=request.caller,
            tenant=request.tenant,
            kind=request.kind,
            by=request.decided_by,
            text=request.text if settings.include_args else None,
            args=dict(args) if settings.include_args else None,
        )
        yield from notify(settings.on_approval, event)


def _fingerprint(context: list[Any], sent: Any) -> str:
    """Of what was sent, not of what it became: a secret's masked form would make two values look alike."""
    if isinstance(sent, FormFields):
        sent = [sent.texts, {name: [_file_digest(each) for each in files] for name, files in sent.files.items()}]
    return hashlib.sha256(json.dumps([context, sent], sort_keys=True).encode()).hexdigest()


def _file_digest(upload: Upload) -> list[str]:
    digest = hashlib.sha256()
    while chunk := upload.file.read(1 << 20):
        digest.update(chunk)
    upload.file.seek(0)
    return [upload.name, digest.hexdigest()]


def _as_json(values: Mapping[str, Any]) -> dict[str, str]:
    """Each value as JSON text, which keeps long numbers whole. A sentinel default stands for no value."""
    shown = {}
    for name, value in values.items():
        try:
            shown[name] = to_json(value, by_alias=False, inf_nan_mode="strings").decode()
        except PydanticSerializationError:
            if isinstance(value, Upload | list):
                shown[name] = encode(repr(value)).decode()
    return shown


def _rows(values: Mapping[str, Any], choices: Mapping[str, Choices]) -> list[list[str]]:
    rows = []
    for name, text in _as_json(values).items():
        label = choices[name].label_of(values[name]) if name in choices else None
        # Text keeps its line breaks, since a long note is unreadable without them.
        lines = values[name].split("\n") if type(values[name]) is str and values[name].strip() else [text]
        rows.append([visible(name), "\n".join(map(visible, lines)) + (f" ({visible(label)})" if label else "")])
    return rows


_FINGERPRINT = Function(_fingerprint)
