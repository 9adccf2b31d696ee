"""The `pywebmcp` command. Each command is a module of this package with a `run(args)` that gives the exit code."""

import io
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from pywebmcp._extras import needs_extra
from pywebmcp.cli._errors import exit_code
from pywebmcp.cli._parser import build_parser
from pywebmcp.cli._terminal import safe

__all__ = ["main"]


def main(argv: Sequence[str] | None = None) -> int:
    args = build_parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A page's text need not fit the terminal's encoding.
    try:
        # Imported only now, so that help is quick and needs no extra.
        with needs_extra(args.extra):
            command = import_module(f"{__name__}.{args.command}")
        status = int(command.run(args))
        if not sys.stdout.closed:
            sys.stdout.flush()  # While a closed pipe can still be caught.
        return status
    except BrokenPipeError:
        # The reader has had enough, as `head` does. Python would complain again as it flushes on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Exception as error:
        if (code := exit_code(error)) is None:
            raise
        print(f"pywebmcp {args.command}: {safe(error)}", file=sys.stderr)
        return int(code)
    except KeyboardInterrupt:
        # Ctrl+C also stops Playwright's driver, whose unanswered requests asyncio would then report.
        logging.getLogger("asyncio").disabled = True
        return 130
