"""What the commands that open a site have in common."""

from argparse import Namespace

from pywebmcp._core.checks import check_origins
from pywebmcp._core.errors import SetupError
from pywebmcp.cli._errors import CommandError, Exit
from pywebmcp.client._launching import ConnectOptions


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
