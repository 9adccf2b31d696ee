"""Every command's arguments. `extra` names the extra that the command's module needs."""

from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path
from typing import Any, NoReturn


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        parsed, rest = super().parse_known_args(args, namespace)
        # In `call URL NAME --json '{}'`, older Pythons give up on the optional JSON when they meet an option.
        if getattr(parsed, "arguments", "") is None and rest and not rest[0].startswith("--"):
            parsed.arguments = rest.pop(0)
        return parsed, rest


def build_parser() -> ArgumentParser:
    parser = _Parser(prog="pywebmcp", description="Typed Python functions as WebMCP tools in the browser.")
    commands = parser.add_subparsers(title="commands", dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, *, extra: str) -> ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary)
        added.set_defaults(extra=extra)
        return added

    demo = command("demo", "Run a notes app that the browser's agent can use.", extra="cli")
    demo.add_argument(
        "--dashboard",
        action="store_const",
        dest="extra",
        const="dashboard-demo",
        default="cli",
        help="run a weather dashboard instead",
    )
    _add_serving(demo, port=8765)

    dev = command("dev", "Serve a file's toolsets with the inspector, and reload on save.", extra="cli")
    dev.add_argument("file", type=Path, metavar="FILE.py", help="a Python file that holds Toolset objects")
    _add_serving(dev, port=8766)
    dev.add_argument("--caller", type=_name, default="dev", metavar="ID", help="the caller's id (default: dev)")
    dev.add_argument("--tenant", type=_name, metavar="ID", help="the caller's tenant")
    dev.add_argument("--role", type=_name, action="append", default=[], help="a role of the caller; may be repeated")

    listing = command("list", "List the tools that a page offers.", extra="client")
    _add_reading(listing, wait="listen this long for late tools (default: until the first, at most 3)")

    call = command("call", "Call one of a page's tools.", extra="client")
    _add_reading(call, wait="wait this long for the tool to be offered (default: 3)")
    call.add_argument("name", type=_name, metavar="NAME", help="the tool")
    call.add_argument("arguments", nargs="?", metavar="JSON", help="an object, or - for standard input")

    check = command("check", "Find what keeps agents from using a page's tools.", extra="client")
    _add_reading(check, wait="watch this long for late tools (default: until the first, at most 3)")
    check.add_argument("--strict", action="store_true", help="fail on warnings too")
    check.add_argument("--notes", action="store_true", help="show notes, which never fail a check")

    evals = command("eval", "Replay an evals file against a page, or score a model on it.", extra="client")
    add_site_arguments(evals)
    evals.add_argument("file", type=Path, metavar="FILE", help="cases in Chrome Labs' evals format")
    evals.add_argument("--model", metavar="NAME", help="let this pydantic-ai model choose the calls")
    evals.add_argument("--json", action="store_true", help="print every case, call and result as JSON")

    ask = command("ask", "Have a model do a task with a page's tools.", extra="ai")
    add_site_arguments(ask)
    ask.add_argument("task", type=_name, metavar="TASK", help="what to do, in plain words")
    ask.add_argument("--model", required=True, metavar="NAME", help="a pydantic-ai model, as provider:model")

    mcp = command("mcp", "Give any MCP client a site's tools.", extra="mcp")
    add_site_arguments(mcp)
    mcp.add_argument("--allow-origin", action="append", default=[], metavar="ORIGIN", help="another origin to work on")
    mcp.add_argument("--http", action="store_true", help="serve Streamable HTTP in place of stdio")
    mcp.add_argument("--host", type=_name, metavar="ADDRESS", help="with --http, where to listen (default: 127.0.0.1)")
    mcp.add_argument("--port", type=_port, metavar="N", help="with --http; 0 picks a free one (default: 8767)")
    for each in (evals, ask, mcp):
        each.add_argument("--wait", type=_seconds, default=5.0, metavar="S", help="wait for late tools (default: 5)")

    skill = command("skill", "Print or install the guide for coding agents.", extra="cli")
    skill.add_argument(
        "--install",
        nargs="?",
        type=Path,
        const=Path(".agents/skills"),
        metavar="FOLDER",
        help="write it to FOLDER/pywebmcp/SKILL.md (default: .agents/skills)",
    )
    return parser


def add_site_arguments(parser: ArgumentParser) -> None:
    """For a command that opens a site. `_site.connect_options` reads them."""
    parser.add_argument("url", type=_url, metavar="URL", help="the page to open")
    browser = parser.add_argument_group("browser options")
    browser.add_argument("--headed", action="store_true", help="show the browser's window")
    which = browser.add_mutually_exclusive_group()
    which.add_argument("--profile", metavar="FOLDER", help="a folder in which sign-ins are kept")
    which.add_argument("--cdp", metavar="ADDRESS", help="use a running browser, at its DevTools address")
    browser.add_argument(
        "--from-origin",
        dest="from_origins",
        action="append",
        default=[],
        metavar="ORIGIN",
        help="include the tools of this origin's frames; may be repeated",
    )
    browser.add_argument(
        "--argument-format", choices=["object", "json"], help="how a polyfill takes arguments (default: detected)"
    )
    browser.add_argument(
        "--timeout", type=_timeout, default=30.0, metavar="S", help="seconds for each load or call (default: 30)"
    )


def _add_reading(parser: ArgumentParser, *, wait: str) -> None:
    add_site_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("--wait", type=_seconds, metavar="S", help=wait)


def _add_serving(parser: ArgumentParser, *, port: int) -> None:
    parser.add_argument("--port", type=_port, default=port, metavar="N", help=f"0 picks a free one (default: {port})")
    parser.add_argument("--no-open", dest="open", action="store_false", help="do not open a browser")


def _port(text: str) -> int:
    if not (text.isdecimal() and int(text) <= 65535):
        raise ArgumentTypeError(f"{text!r} is not a number from 0 to 65535")
    return int(text)


def _name(text: str) -> str:
    if not text:
        raise ArgumentTypeError("must not be empty")
    return text


def _url(text: str) -> str:
    if not text.lower().startswith(("http://", "https://", "file://")):
        raise ArgumentTypeError(f"{text!r} does not start with http://, https:// or file://")
    return text


def _seconds(text: str) -> float:
    if not (text.replace(".", "", 1).isdecimal() and float(text) <= 86400):
        raise ArgumentTypeError(f"{text!r} is not a number of seconds from 0 to 86400")
    return float(text)


def _timeout(text: str) -> float:
    if not _seconds(text):
        raise ArgumentTypeError("must be more than 0")
    return float(text)
