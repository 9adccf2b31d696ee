"""Submissions: to a tool's form, encoded both ways, and to an app's own form view."""

import json
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from stress.fuzz.messages import as_header
from stress.fuzz.mutating import Mutator
from stress.fuzz.probe import Probe, probes
from stress.hosts import WITH_FORM_VIEWS
from stress.run import Run

INPUTS = 3000  # For each host.

URLENCODED = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data; boundary=edge"

_FIELDS = [("stars", "5"), ("tags", "fast"), ("tags", "cheap"), ("public", "on"), ("day", "2027-01-02")]
_PHOTO = ('photo"; filename="a.png', "PNG")
_WORDS = (*dict(_FIELDS), "photo", "approval", "declined", "back", "once", "&", "=", "--edge", "; charset=x")

Pairs = list[tuple[str, str]]


def stress(run: Run) -> None:
    for probe in probes(run, "forms"):
        mutator = Mutator(run.random(f"forms {probe.worker.host}"), _WORDS)
        has_view = probe.worker.host in WITH_FORM_VIEWS
        token = json.loads(str(probe.read("/book").select("form")[0]["data-webmcp"]))["token"] if has_view else ""
        for number in range(run.size(INPUTS)):
            if token and number % 4 == 0:
                sent = {"content-type": URLENCODED, "webmcp-form": token, "webmcp-call": f"call-{number:08}"}
                probe.send("/book", mutator.data(b"nights=2"), _changed_headers(mutator, sent))
            else:
                _submit(probe, mutator, number)


def multipart(pairs: Pairs) -> bytes:
    parts = (f'--edge\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n{value}\r\n' for name, value in pairs)
    return ("".join(parts) + "--edge--\r\n").encode(errors="surrogatepass")


def _submit(probe: Probe, mutator: Mutator, number: int) -> None:
    dice, origin = mutator.dice, probe.worker.address
    query = parse_qsl(urlsplit(str(dice.choice(probe.page.select("form"))["action"])).query)
    query += [("back", f"{origin}/"), *[("approval", "a")] * (number % 5 == 0)]
    is_multipart, changed = dice.random() < 0.5, dice.choice(("fields", "fields", "body", "query", "headers"))
    fields = [*_FIELDS, *[_PHOTO] * is_multipart]
    fields = _changed_pairs(mutator, fields) if changed == "fields" else fields
    body = multipart(fields) if is_multipart else _encoded(fields).encode()
    headers = {
        "content-type": MULTIPART if is_multipart else URLENCODED,
        "accept": dice.choice(("application/json", "text/html")),
        "origin": origin,
        "referer": f"{origin}/",
        "webmcp-call": f"call-{number:08}",
    }
    probe.send(
        "/webmcp/form?" + _encoded(_changed_pairs(mutator, query) if changed == "query" else query)[:8000],
        mutator.data(body) if changed == "body" else body,
        _changed_headers(mutator, headers) if changed == "headers" else headers,
    )


def _encoded(pairs: Pairs) -> str:
    return urlencode(pairs, errors="surrogatepass")


def _changed_pairs(mutator: Mutator, pairs: Pairs) -> Pairs:
    dice, changed = mutator.dice, list(pairs)
    name, value = changed.pop(dice.randrange(len(changed)))
    options: list[Pairs] = [
        [],
        [(name, value)] * 2,
        [(mutator.text(name), value)],
        *[[(name, mutator.text(value))]] * 4,
    ]
    return dice.choice(options) + changed


def _changed_headers(mutator: Mutator, headers: dict[str, Any]) -> dict[str, str]:
    name = mutator.dice.choice(list(headers))
    return {**headers, name: as_header(mutator.text(headers[name]))}
