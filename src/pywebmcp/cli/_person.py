"""Brings what a call waits for to the person who ran it. Only they can say yes."""

import asyncio
import contextlib
import os
import sys
import threading
from typing import Any

from playwright.async_api import Error as PlaywrightError

from pywebmcp.cli._terminal import safe
from pywebmcp.client import Page, Result


class Person:
    """`refusal` says what they declined, or could not be asked."""

    def __init__(self, *, has_window: bool) -> None:
        self._has_window = has_window
        self._has_terminal = sys.stdin is not None and sys.stdin.isatty()
        self.refusal = ""

    async def see_through(self, page: Page, result: Result, timeout: float) -> Result:
        """The call's outcome, which is still `waiting` if there is nobody to ask."""
        while prompt := result.prompt:
            if self._has_window:
                _say(f"Waiting for you in the browser's window: {prompt.text}")
                result = await page.wait_for_person(result)
            elif self._has_terminal and prompt.kind != "dialog":
                _say(f"The page asks: {prompt.text}", *(f"  {': '.join(map(str, each))}" for each in prompt.fields))
                agreed = await self._agrees("Submit this form?" if prompt.kind == "form" else "Approve?")
                result = await page.answer(result, agreed, timeout=timeout)
            else:
                break
        return result

    async def answer_box(self, box: Any) -> None:
        """For `alert`, `confirm` and `prompt`, which Playwright would dismiss unseen."""
        _say(f"The page {'says' if box.type == 'alert' else 'asks'}: {box.message}")
        if self._has_window:
            return
        agreed = False
        if self._has_terminal and box.type in ("confirm", "beforeunload"):
            agreed = await self._agrees("Agree?")
        elif box.type != "alert":
            self.refusal = "The page's question was dismissed, since nobody could be asked. Use --headed."
        with contextlib.suppress(PlaywrightError):  # The call may have run out of time meanwhile.
            await (box.accept() if agreed else box.dismiss())

    async def _agrees(self, question: str) -> bool:
        if sys.platform != "win32":
            import termios

            termios.tcflush(sys.stdin, termios.TCIFLUSH)  # What was typed before the question does not answer it.
        print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
        agreed = (await _read_line()).strip().lower() in (b"y", b"yes")
        if not agreed:
            self.refusal = "You declined."
        return agreed


def _say(*lines: str) -> None:
    print(*map(safe, lines), sep="\n", file=sys.stderr)


async def _read_line() -> bytes:
    """In a daemon thread and unbuffered, so that Ctrl+C need not wait for Enter."""
    loop = asyncio.get_running_loop()
    lines: asyncio.Queue[bytes] = asyncio.Queue()

    def read() -> None:
        line = b""
        with contextlib.suppress(OSError):
            line = os.read(sys.stdin.fileno(), 1024)
        with contextlib.suppress(RuntimeError):
            loop.call_soon_threadsafe(lines.put_nowait, line)

    threading.Thread(target=read, daemon=True).start()
    return await lines.get()
