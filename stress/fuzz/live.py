"""The messages that a page sends to a live host's session."""

import json
from typing import Any

from pywebmcp._core.context import Cancellation
from pywebmcp._live.host import LiveHost
from pywebmcp._live.registered import RegisteredTools
from pywebmcp._live.session import LiveSession
from stress.fuzz import app
from stress.fuzz.in_process import trying
from stress.fuzz.mutating import Mutator, as_json
from stress.run import Run

INPUTS = 20_000

_WORDS = ("op", "call", "cancel", "status", "registered", "n", "body", "mounts", "tools", "error", "origin", "approval")


def stress(run: Run) -> None:
    sent: list[str] = []
    session = LiveSession(LiveHost(), sent.append)
    token = session.mount(app.editor, {"note": 7}).token
    RegisteredTools(session)
    [watcher] = session.watchers
    session.run(session.refresh())
    mutator = Mutator(run.random("live"), _WORDS)
    state = {"isRegistered": True, "registrationError": None, "tools": [{"name": "save", "isRegistered": True}]}
    tool = {"name": "a", "title": "A", "origin": "", "inputSchema": '{"type":"object"}', "annotations": {"a": True}}
    for number in map(str, range(run.size(INPUTS))):
        body = {"token": token, "tool": "save", "args": {}, "page": {"body": ["a"]}, "id": number, "watch": "w"}
        messages: list[dict[str, Any]] = [
            {"op": "call", "n": number, "body": as_json(body).decode()},
            {"op": "cancel", "n": number},
            {"op": "status", "supported": True, "mounts": {token: state}},
            {"op": "registered", "watcher": watcher, "supported": True, "tools": [tool], "n": number},
        ]
        if mutator.dice.random() < 0.4:
            text = json.dumps({**messages[0], "body": mutator.document(body).decode(errors="replace")})
        else:
            text = mutator.document(mutator.dice.choice(messages)).decode(errors="replace")
        sent.clear()
        with trying(run, "live", text):
            if call := session.take(text):
                session.run(session.answer(call, Cancellation()))
                reply = json.loads(json.loads(sent[-1])["reply"])
                run.counts["live: accepted"] += reply["code"] is None
