"""The runtime's messages, and their headers, paths and methods."""

from typing import Any
from urllib.parse import quote

from stress.fuzz.mutating import Mutator, as_json
from stress.fuzz.probe import Probe, probes
from stress.run import Run

INPUTS = 6000  # For each host.

_HEADERS = ("content-type", "origin", "sec-fetch-site", "x-forwarded-host", "referer", "accept", "if-none-match")
_BOUND = {"product": 7, "since": "2027-01-02", "price": "1.50"}
_WORDS = ("token", "tool", "args", "id", "mounts", "rev", "page", "approval", "declined", "watch", "seen", "after")


def stress(run: Run) -> None:
    for probe in probes(run, "messages"):
        mutator = Mutator(run.random(f"messages {probe.worker.host}"), (*_WORDS, *probe.tokens))
        for number in range(run.size(INPUTS)):
            operation, message = mutator.dice.choice(_messages(probe, mutator, f"call-{number}"))
            path, chance = f"/webmcp/{operation}", mutator.dice.random()
            if chance < 0.08:
                headers = {mutator.dice.choice(_HEADERS): as_header(mutator.text(probe.worker.address))}
                probe.send(path, as_json(message), headers, mutator.dice.choice(("POST", "POST", "OPTIONS")))
            elif chance < 0.12:
                name = quote(
                    mutator.text(mutator.dice.choice((operation, "runtime.js?v=1")))[:999], "/?=%", errors="replace"
                )
                probe.send(f"/webmcp/{name}", b"", method=mutator.dice.choice(("GET", "HEAD", "POST", "PUT")))
            else:
                probe.send(path, mutator.document(message))


def as_header(text: str) -> str:
    """As much of it as HTTP can carry."""
    carried = text.encode(errors="replace").decode("latin-1")
    return "".join(each for each in carried if each >= " " and each != "\x7f").strip()[:4000]


def _messages(probe: Probe, mutator: Mutator, id: str) -> list[tuple[str, dict[str, Any]]]:
    token = probe.tokens["editor"]
    bound = mutator.document(_BOUND | mutator.dice.choice(({}, {"tenant": "acme"}))).decode(errors="replace")
    mounts = [{"token": token, "rev": "old"}, {"toolset": "cart", "bound": as_json(_BOUND).decode()}]
    save = {"token": token, "tool": "save", "args": {"size": 2}, "page": {"body": ["Milk"]}, "id": id, "watch": "w"}
    return [
        ("call", {**save, "mounts": mounts, "csrf": None}),
        ("call", {"token": token, "tool": "whoami", "args": {}}),
        ("call", {"token": token, "tool": "pay", "id": id, "approval": f"{'a' * 24}-1-{'b' * 32}", "declined": False}),
        ("list", {"mounts": mounts}),
        ("list", {"mounts": [{"toolset": "cart", "bound": bound}]}),
        ("progress", {"token": token, "seen": {"w": None, "x": {"done": 1}}}),
        ("events", {"token": token, "after": "1"}),
    ]
