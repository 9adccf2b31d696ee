"""Mount tokens. Whatever differs from what the server signed must be refused."""

import base64
import json

from stress.fuzz.mutating import Mutator, as_json
from stress.fuzz.probe import probes
from stress.run import Run

INPUTS = 2500  # For each host.


def stress(run: Run) -> None:
    for probe in probes(run, "tokens"):
        token = probe.tokens["editor"]
        payload, signature = token.split(".")
        claims = json.loads(base64.urlsafe_b64decode(payload + "=="))
        other_signature = probe.tokens["types"].split(".")[1]
        mutator = Mutator(run.random(f"tokens {probe.worker.host}"), (".", "=", "==", "types", "bob", '{"note":8}'))
        run.require(probe.call("editor", "whoami", {}).outcome == "accepted", "a true token was refused", token)
        for _ in range(run.size(INPUTS)):
            dice = mutator.dice
            rewritten = base64.urlsafe_b64encode(mutator.document(claims)).rstrip(b"=").decode()
            forged = dice.choice((mutator.text(token), f"{rewritten}.{dice.choice((signature, other_signature, ''))}"))
            if forged == token:
                continue
            message = {"token": forged, "tool": "whoami", "seen": {}, "mounts": [{"token": forged}]}
            operation = dice.choice(("call", "call", "list", "events"))
            answer = probe.send(f"/webmcp/{operation}", as_json(message))
            lists = answer.reply.get("lists")
            is_refused = lists[0]["tools"] == "[]" if lists else answer.outcome in ("stale", "invalid_arguments")
            run.require(is_refused, "a changed token was accepted", f"{operation} {forged[:300]!r} gave {answer}")
