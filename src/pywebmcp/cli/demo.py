"""`pywebmcp demo`: runs the notes app."""

from argparse import Namespace

from pywebmcp.cli._serving import announce, listen, serve
from pywebmcp.demo.app import app


def run(args: Namespace) -> int:
    with listen(args.port) as listener:
        announce("the demo", listener, browse=args.open)
        serve(app, listener)
    return 0
