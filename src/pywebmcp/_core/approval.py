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
from pywebmcp._core.requests import Kind, Request, Requests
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
    second = [each for each in needed if each.by is not None]
    own = [each for each in needed if each.by is None]
    kinds: list[Kind] = ["dialog" if all(each.dialog for each in own) else "caller"] if own else []
    kinds += ["other"] if second else []
    if kinds != ["dialog"] and caller is None:
        raise Refusal("denied", "Only a signed-in person can ask for this approval.")
    who = (None, None) if caller is None else (caller.id, caller.tenant)
    toolset = mount.layout.toolset.name
    rules = [tool.confirms.index(each) for each in second]
    asked_later = (name for each in second if each.by for name in each.by.names if name in guards.known)
    values = {
        **offer.defaults,
        **{name: guards.known[name] for name in (*mount.layout.names, *asked_later)},
        **call.args,
    }
    # A model may keep a field out of its own JSON, so it is shown as it was sent.
    values.update(
        (name, each) for name, each in guards.sent.items() if name in values and isinstance(each, dict | list)
    )
    context = [who, toolset, tool.key, mount.bound, call.page_values, text, rules]
    fingerprint = yield _FINGERPRINT, (context, call.sent), NO_KEYWORDS
    wanted = [
        Request(
            id="",
            kind=kind,
            state="pending",
            fingerprint=f"{kind} {fingerprint}",
            caller=who[0],
            tenant=who[1],
            toolset=toolset,
            tool=tool.key,
            text=text,
            expires=time.time() + min(each.expires for each in (second if kind == "other" else own)),
            arguments=None if kind == "dialog" else _as_json(values),
            rules=rules,
        )
        for kind in kinds
    ]
    try:
        steps = yield Function(_advance_all), (wanted, call, settings.requests), NO_KEYWORDS
    except StoreError as error:
        raise store_is_down(error) from error
    for request, step in steps:
        if step is not None:
            yield from tell_hook(step, request, settings, call.args)

    if step == "used":
        ctx.approval_id = request.id
    elif step == "declined":
        raise Refusal("declined", "The person declined, so nothing was run. Do not try again unless they ask.")
    elif request.state == "rejected":
        raise Refusal("declined", "The request was rejected, so nothing was run. Do not try again unless asked.")
    else:
        if request.kind == "dialog":
            call.dialog = {"id": request.id, "title": visible(title), "text": text, "arguments": _rows(values, choices)}
        raise Refusal("approval_required", _WAITING[request.kind])


Progress = tuple[Request, str | None]
"""A request, and what has just happened to it."""


def _advance_all(wanted: list[Request], call: Call, requests: Requests) -> list[Progress]:
    """Where both are needed, the caller's own approval is what lets a second person be asked."""
    if len(wanted) > 1 and (filed := requests.holding(wanted[-1])) and (progress := _use(filed, requests)):
        return [progress]
    steps = []
    for each in wanted:
        steps.append(_advance(each, call, requests))
        if steps[-1][1] != "used":
            break
    return steps


def _advance(wanted: Request, call: Call, requests: Requests) -> Progress:
    if wanted.kind == "dialog" and call.approval is not None:
        found = requests.find(call.approval)
        if found is not None and found.fingerprint == wanted.fingerprint and requests.change(found, None):
            return found, "declined" if call.declined else "used"
        if call.declined:
            return wanted, "declined"
    while True:
        request, is_new = requests.file(wanted)
        if progress := (request, "requested") if is_new else _use(request, requests):
            return progress


def _use(request: Request, requests: Requests) -> Progress | None:
    """`None` if another worker has used its answer first."""
    if request.state == "pending":
        return request, None
    return (request, "used" if request.state == "approved" else None) if requests.change(request, None) else None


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
