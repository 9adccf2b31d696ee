"""The `pywebmcp` command. Each command is a module of this package with a `run(args)` that gives the exit code."""

import sys
from collections.abc import Sequence
from importlib import import_module

from pywebmcp._extras import needs_extra
from pywebmcp.cli._errors import CommandError
from pywebmcp.cli._parser import build_parser

__all__ = ["main"]


def main(argv: Sequence[str] | None = None) -> int:
    args = build_parser().parse_args(argv)
    try:
        # Imported only now, so that help is quick and needs no extra.
        with needs_extra(args.extra):
            command = import_module(f"{__name__}.{args.command}")
        return int(command.run(args))
    except (CommandError, ModuleNotFoundError) as error:
        print(f"pywebmcp {args.command}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
