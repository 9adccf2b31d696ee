"""What the commands that open a site have in common."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager

from pywebmcp._core.checks import check_origins
from pywebmcp._core.errors import SetupError
from pywebmcp.cli._errors import CommandError, Exit
from pywebmcp.client import NoWebMCP
from pywebmcp.client._launching import ConnectOptions

_FIRST_TOOL_SECONDS = 3


def connect_options(args: Namespace) -> ConnectOptions:
    """From the arguments of `add_site_arguments`, for `connect(args.url, **options)`."""
    try:
        check_origins(args.from_origins, "--from-origin")
    except SetupError as error:
        raise CommandError(str(error), Exit.USAGE) from None
    return {
        "headless": not args.headed,
        "profile": args.profile,
        "cdp": args.cdp,
        "from_origins": args.from_origins,
        "argument_format": args.argument_format,
        "timeout": args.timeout,
    }


def waits(args: Namespace) -> tuple[float, float]:
    """How long to wait for a first tool, and how long to go on listening in any case."""
    return (_FIRST_TOOL_SECONDS, 0) if args.wait is None else (0, args.wait)


@contextmanager
def explaining_no_api() -> Iterator[None]:
    try:
        yield
    except NoWebMCP as error:
        raise NoWebMCP(f"No WebMCP here (pywebmcp check says why). {error}") from error
