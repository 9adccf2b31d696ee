"""`pywebmcp demo`: runs the notes app, or the weather dashboard."""

from argparse import Namespace
from importlib import import_module

from pywebmcp._extras import needs_extra
from pywebmcp.cli._serving import announce, listen, serve

# Each demo goes by the extra that installs it.
_DEMOS = {"cli": "pywebmcp.demo.app", "dashboard-demo": "pywebmcp.demo.weather.app"}


def run(args: Namespace) -> int:
    with needs_extra(args.extra):
        app = import_module(_DEMOS[args.extra]).app
    with listen(args.port) as listener:
        announce("the demo", listener, browse=args.open)
        serve(app, listener)
    return 0
