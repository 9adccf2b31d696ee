"""Holds every reply against its sender, and against the ledger of what really ran."""

import json
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from stress.load.app import CRASH
from stress.load.client import FAILING, READS, Call
from stress.run import Run

_CALM_CODES = {"refuse": "failed", "crash": "internal", "forbidden": "denied"}


def judge(run: Run, calls: list[Call], ledger: Path) -> None:
    ran: defaultdict[int, list[list[str]]] = defaultdict(list)
    for number, *who in map(str.split, ledger.read_text().splitlines()):
        ran[int(number)].append(who)
        run.counts["writes run"] += 1
    for call in calls:
        runs = ran[call.number]
        run.counts["calls"] += 1
        run.counts["calls resent after a lost connection"] += call.resent
        run.counts["calls with another person's mount"] += call.is_borrowed
        run.require(len(runs) <= 1, "a write ran twice", call)
        run.require(all(who == [call.caller, call.tenant] for who in runs), "a write ran for the wrong tenant", call)
        run.require(not (runs and (call.is_borrowed or call.tool == "forbidden")), "a refused write ran", call)
        if runs and call.answer is not None and "code" in call.answer:
            is_warned = call.answer["code"] is None or "check" in _text(call.answer)
            copy = "resent" if call.resent else "late"
            run.require(is_warned, f"a write ran, and the agent was left to repeat it, after a {copy} copy", call)
        for reply in call.replies:
            _judge_reply(run, call, reply, has_run=bool(runs))


def judge_calm(run: Run, calls: list[Call]) -> None:
    """With everything up, refusing every call would be safe, and still a fault."""
    for call in calls:
        if call.answer is not None:
            expected = "stale" if call.is_borrowed else _CALM_CODES.get(call.tool)
            run.require(call.answer.get("code") == expected, "a call failed while nothing was down", call)


def _judge_reply(run: Run, call: Call, reply: dict[str, Any], *, has_run: bool) -> None:
    if "webmcp" not in reply:
        run.fault("a reply was not a result", call)
        return
    code, whole = reply.get("code"), json.dumps(reply)
    run.counts[f"replies: {code or 'success'}"] += 1
    run.require(set(re.findall(r"tenant\d+", whole)) <= {call.tenant}, "an answer from the wrong tenant", call)
    run.require(CRASH not in whole, "an exception's text reached the agent", call)
    run.require(bool(reply["result"].get("isError")) == bool(code), "a result and its code disagree", call)
    if not reply["result"].get("isError"):
        receipt = json.dumps([call.number, call.caller, call.tenant, f"{call.tenant}-account"], separators=(",", ":"))
        is_true = not call.is_borrowed and call.tool not in FAILING and (has_run or call.tool in READS)
        run.require(is_true, "a failure read as success", call)
        run.require(not is_true or _text(reply) == receipt, "an answer to some other call", call)


def _text(reply: dict[str, Any]) -> str:
    return "".join(block["text"] for block in reply["result"]["content"])
