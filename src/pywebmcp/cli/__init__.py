"""The `pywebmcp` command. Each command is a module of this package with a `run(args)` that gives the exit code."""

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
    try:
        # Imported only now, so that help is quick and needs no extra.
        with needs_extra(args.extra):
            command = import_module(f"{__name__}.{args.command}")
        return int(command.run(args))
    except Exception as error:
        if (code := exit_code(error)) is None:
            raise
        print(f"pywebmcp {args.command}: {safe(error)}", file=sys.stderr)
        return int(code)
    except KeyboardInterrupt:
        return 130
