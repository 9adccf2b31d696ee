"""`pywebmcp dev`: serves a file's toolsets, and reloads on save."""

import logging
from argparse import Namespace

import watchfiles

from pywebmcp import Caller
from pywebmcp.cli._dev.worker import serve_file
from pywebmcp.cli._errors import CommandError
from pywebmcp.cli._serving import announce, listen


def run(args: Namespace) -> int:
    file = args.file.resolve()
    if not file.is_file():
        raise CommandError(f"{args.file} {'is not a file' if file.exists() else 'does not exist'}.")
    caller = Caller(args.caller, tenant=args.tenant, roles=args.role)
    logging.getLogger("watchfiles").setLevel(logging.ERROR)  # It warns of every Ctrl+C.
    with listen(args.port) as listener:
        announce(file.name, listener, browse=args.open)
        # Each save gets a fresh process, so no old module lingers. This one keeps the port open in between.
        try:
            watchfiles.run_process(
                file.parent,
                target=serve_file,
                args=(file, caller, listener),
                watch_filter=lambda change, path: path.endswith(".py") or path == str(file),
                sigint_timeout=2,
                ignore_permission_denied=True,
            )
        except OSError as error:
            raise CommandError(f"cannot watch {file.parent} for changes: {error}") from None
    return 0
