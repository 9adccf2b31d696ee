"""Finds Chrome or Chromium, and knows how to start it with WebMCP on."""

import os
import shutil
import sys
from pathlib import Path

WEBMCP_FLAG = "--enable-features=WebMCP"

_COMMANDS = ("google-chrome", "google-chrome-stable", "chromium", "chromium-browser", "chrome")
_MACOS_APPS = ("Google Chrome", "Chromium", "Google Chrome Canary")
_WINDOWS_APPS = ("Google/Chrome", "Chromium", "Google/Chrome SxS")


class BrowserNotFound(LookupError):
    pass


def find_browser() -> str:
    """The browser's executable: the one that `PYWEBMCP_BROWSER` names, or else the first one installed."""
    if chosen := os.environ.get("PYWEBMCP_BROWSER"):
        if found := shutil.which(chosen):
            return found
        raise BrowserNotFound(f"PYWEBMCP_BROWSER is {chosen!r}, which is not a program.")
    for candidate in (*_COMMANDS, *_usual_places()):
        if found := shutil.which(candidate):
            return found
    raise BrowserNotFound("No Chrome or Chromium was found. Install one, or set PYWEBMCP_BROWSER to its path.")


def launch_flags(profile: Path) -> list[str]:
    """A running Chrome takes over any new window of its profile and ignores the flags, so give it another."""
    flags = [WEBMCP_FLAG, f"--user-data-dir={profile}", "--no-first-run", "--no-default-browser-check"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")  # Chrome refuses to start as root without it.
    return flags


def _usual_places() -> list[str]:
    if sys.platform == "darwin":
        folders = ("/Applications", Path.home() / "Applications")
        return [f"{folder}/{app}.app/Contents/MacOS/{app}" for app in _MACOS_APPS for folder in folders]
    roots = [os.environ[name] for name in ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA") if name in os.environ]
    return [str(Path(root, app, "Application/chrome.exe")) for app in _WINDOWS_APPS for root in roots]
