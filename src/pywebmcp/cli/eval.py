"""`pywebmcp eval`: runs an evals file against a page."""

import asyncio
import json
from argparse import Namespace
from collections import Counter

from pywebmcp._extras import needs_extra
from pywebmcp.cli._errors import CommandError, Exit
from pywebmcp.cli._site import connect_options
from pywebmcp.cli._terminal import print_json, safe
from pywebmcp.client import connect
from pywebmcp.evals import Case, EvalsError, Outcome, load, run_case

_WORDS = {"passed": "PASS", "failed": "FAIL", "skipped": "SKIP"}


def run(args: Namespace) -> int:
    try:
        cases = load(args.file)
    except EvalsError as error:
        raise CommandError(str(error), Exit.USAGE) from None
    outcomes = asyncio.run(_run_all(args, cases))
    counts = Counter(outcome.status for outcome in outcomes)
    totals = {status: counts[status] for status in ("passed", "failed", "skipped")}
    matched, required = sum(each.matched for each in outcomes), sum(each.required for each in outcomes)
    if args.json:
        summary = {"url": args.url, "model": args.model, **totals, "matched": matched, "required": required}
        print_json({**summary, "cases": [outcome.as_dict() for outcome in outcomes]})
    else:
        tally = ", ".join(f"{count} {status}" for status, count in totals.items())
        print(f"{tally}; {matched} of {required} required steps met")
    if counts["skipped"] == len(cases):
        raise CommandError("no case requires a call, so nothing was tested. Run with --model")
    return Exit.FAILED if counts["failed"] else Exit.OK


async def _run_all(args: Namespace, cases: list[Case]) -> list[Outcome]:
    model = None
    if args.model is not None:
        with needs_extra("ai"):
            from pywebmcp.cli.ask import model_named
        model = model_named(args.model)
    outcomes = []
    async with connect(args.url, **connect_options(args)) as page:
        for case in cases:
            outcomes.append(await run_case(page, args.url, case, model=model, wait=args.wait, timeout=args.timeout))
            if not args.json:
                _show(outcomes[-1])
    return outcomes


def _show(outcome: Outcome) -> None:
    print(_WORDS[outcome.status], safe(outcome), flush=True)
    for call in outcome.calls:
        if call.chosen:
            sent = f"{call.tool} {json.dumps(call.arguments, ensure_ascii=False)}"
            print(safe(f"     replay chose {', '.join(call.chosen)}, and called {sent}"), flush=True)
