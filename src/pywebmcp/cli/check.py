"""`pywebmcp check`: what keeps agents from using a page's tools."""

import asyncio
from argparse import Namespace

from pywebmcp.check import Report, check
from pywebmcp.cli._errors import Exit
from pywebmcp.cli._site import connect_options, waits
from pywebmcp.cli._terminal import counted, print_json, styled, wrapped
from pywebmcp.client import connect

_COLOURS = {"error": "red", "warning": "yellow", "note": "dim"}


def run(args: Namespace) -> int:
    report = asyncio.run(_check(args))
    passes = report.passes(strict=args.strict)
    if args.json:
        print_json({"ok": passes, **report.as_dict()})
    else:
        _show(report, notes=args.notes)
    return Exit.OK if passes else Exit.FAILED


async def _check(args: Namespace) -> Report:
    wait, linger = waits(args)
    # With no address at all, --cdp would take over the person's first tab.
    async with connect("about:blank", **connect_options(args)) as page:
        return await check(page, args.url, wait=wait, linger=linger, timeout=args.timeout)


def _show(report: Report, *, notes: bool) -> None:
    for finding in report.findings:
        if notes or finding.severity != "note":
            label = styled(finding.severity, _COLOURS[finding.severity])
            print(f"{label} {styled(finding.id, 'bold')}  {styled(finding.where, 'dim')}")
            print(wrapped(finding.message), wrapped(f"Fix: {finding.fix}"), "", sep="\n")
    counts = ", ".join(counted(count, severity) for severity, count in report.counts.items())
    hidden = " (--notes shows them)" if report.counts["note"] and not notes else ""
    print(f"Checked {counted(len(report.tools), 'tool')}: {counts}{hidden}.")
