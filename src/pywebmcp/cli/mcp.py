"""`pywebmcp mcp URL`: serves a site's tools to an MCP client. Only the protocol is written to stdout."""

import asyncio
import ipaddress
import signal
import socket
from argparse import Namespace
from contextlib import nullcontext

from pywebmcp.bridge import Bridge
from pywebmcp.bridge._origins import Origins
from pywebmcp.cli._errors import CommandError, Exit
from pywebmcp.cli._serving import Server, listen
from pywebmcp.cli._site import connect_options
from pywebmcp.cli._terminal import say
from pywebmcp.client import connect

_PORT = 8767


def run(args: Namespace) -> int:
    if not args.http and (args.host or args.port is not None):
        raise CommandError("--host and --port need --http.", Exit.USAGE)
    try:
        origins = Origins(args.url, args.allow_origin, args.from_origins)
    except ValueError as error:
        raise CommandError(f"{error}.", Exit.USAGE) from None
    port = _PORT if args.port is None else args.port
    with _listen(args.host or "127.0.0.1", port) if args.http else nullcontext() as listener:
        asyncio.run(_serve(args, origins, listener))
    return 0


async def _serve(args: Namespace, origins: Origins, listener: socket.socket | None) -> None:
    async with connect(args.url, **connect_options(args)) as page:
        if not origins.allow(page.url):
            say("The page has left the origins that you named, so it offers no tools. See --allow-origin.")
        bridge = await Bridge.start(
            page,
            args.url,
            allow_origins=args.allow_origin,
            from_origins=args.from_origins,
            headed=args.headed,
            timeout=args.timeout,
            wait=args.wait,
        )
        await (bridge.serve_stdio() if listener is None else _serve_http(bridge, listener, args.host))


async def _serve_http(bridge: Bridge, listener: socket.socket, host: str | None) -> None:
    address, port, *_ = listener.getsockname()
    is_loopback = ipaddress.ip_address(address).is_loopback
    names = [host or address, address, *(["localhost"] if is_loopback else [])]
    hosts = [f"[{name}]:{port}" if ":" in name else f"{name}:{port}" for name in names]
    if not is_loopback:
        say("Warning: there is no sign-in. Whoever can reach this address can use the site as you.")
    say(f"Serving MCP at http://{hosts[0]}/mcp (Ctrl+C stops it)")
    # uvicorn stops on Ctrl+C and then passes it on, which would cancel the closing of the browser.
    previous = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        await Server(bridge.http_app(hosts)).serve([listener])
    finally:
        signal.signal(signal.SIGINT, previous)


def _listen(host: str, port: int) -> socket.socket:
    listener = listen(port, host)
    if ipaddress.ip_address(listener.getsockname()[0]).is_unspecified:
        listener.close()
        raise CommandError("--host takes the one address that clients use, as every other is refused.", Exit.USAGE)
    return listener
