"""The SDK's stdio transport, on the event loop's own pipes. By itself it takes three thread hops for each call."""

import asyncio
import os
import stat
import sys
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, suppress
from typing import Any, cast

from mcp.server.stdio import stdio_server


class _Output:
    def __init__(self, writer: asyncio.StreamWriter) -> None:
        self._writer = writer

    async def write(self, text: str) -> None:
        self._writer.write(text.encode())

    async def flush(self) -> None:
        with suppress(ConnectionError):  # The client has gone, which the end of stdin is about to say.
            await self._writer.drain()


@asynccontextmanager
async def stdio() -> AsyncIterator[tuple[Any, Any]]:
    with ExitStack() as stack:
        files = await _open_pipes(stack) if _has_pipes() else ()
        async with stdio_server(*cast(Any, files)) as streams:
            yield streams


def _has_pipes() -> bool:
    found = [os.fstat(0), os.fstat(1)]
    are_pipes = all(stat.S_ISFIFO(each.st_mode) or stat.S_ISSOCK(each.st_mode) for each in found)
    return os.name == "posix" and are_pipes and not os.path.samestat(*found)


async def _open_pipes(stack: ExitStack) -> tuple[AsyncIterator[str], _Output]:
    loop, reader = asyncio.get_running_loop(), asyncio.StreamReader(sys.maxsize // 2)
    source, sink, original = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"), os.dup(1)
    stack.callback(os.close, original)
    stack.callback(os.dup2, original, 1)
    os.dup2(2, 1)  # A stray print must not reach the client.
    reading, _ = await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), source)
    stack.callback(reading.close)
    writing, protocol = await loop.connect_write_pipe(
        lambda: asyncio.StreamReaderProtocol(asyncio.StreamReader()), sink
    )
    writing.set_write_buffer_limits(0)
    writer = asyncio.StreamWriter(writing, protocol, None, loop)
    stack.callback(writer.close)
    return (line.decode(errors="replace") async for line in reader), _Output(writer)
