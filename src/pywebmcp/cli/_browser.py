"""Opens a page in a browser with WebMCP on, or says how to."""

import subprocess
import sys
import threading

from platformdirs import user_state_path

from pywebmcp._chrome import WEBMCP_FLAG, BrowserNotFound, find_browser, launch_flags


def open_browser(url: str) -> None:
    """Never fails the command, since the server is of use without a window."""
    # In a thread, to notice a browser that starts and then gives up, as it does where there is no screen.
    threading.Thread(target=_run_browser, args=(url,), daemon=True).start()


def _run_browser(url: str) -> None:
    profile = user_state_path("pywebmcp", appauthor=False) / "browser-profile"
    try:
        browser = find_browser()
        status = subprocess.call(
            [browser, *launch_flags(profile), url],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # Ctrl+C is meant for the server, not for the window.
        )
    except BrowserNotFound as error:
        _advise(str(error), url)
    except OSError as error:
        _advise(f"The browser did not start: {error}.", url)
    else:
        if status:
            _advise(f"{browser} stopped with exit code {status}.", url)


def _advise(problem: str, url: str) -> None:
    print(
        f"{problem}\nOpen {url} in a Chrome started with {WEBMCP_FLAG}. "
        "In any other browser, the page's inspector can still run the tools.",
        file=sys.stderr,
        flush=True,
    )
