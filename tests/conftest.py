import os
import shutil
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings
from playwright.sync_api import expect, sync_playwright

pytest.register_assert_rewrite("tests.support")

from tests.support import PATIENCE, Agent, serving  # noqa: E402

# How long examples take says nothing on a busy machine.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")
expect.set_options(timeout=PATIENCE * 1000)


@pytest.fixture(autouse=True)
def state_directory(tmp_path, monkeypatch):
    """Keeps default stores out of the real home folder."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    return tmp_path / "state"


@pytest.fixture
def serve():
    with ExitStack() as servers:
        yield lambda app, **options: servers.enter_context(serving(app, **options))


@pytest.fixture(scope="session")
def launch():
    path = os.environ.get("PYWEBMCP_BROWSER") or shutil.which("chromium") or shutil.which("google-chrome")
    assert path, "No Chromium was found. scripts/test installs one."
    with sync_playwright() as playwright:
        yield lambda *args, **options: playwright.chromium.launch(executable_path=path, args=args, **options)


@pytest.fixture(scope="session")
def browser(launch):
    """Chromium with WebMCP on."""
    return launch("--enable-features=WebMCP")


@pytest.fixture(scope="session")
def plain_browser(launch):
    """Chromium with no WebMCP."""
    return launch()


def watched_page(browser):
    """A page that fails its test on any uncaught error. `page.console` holds its warnings and errors."""
    with browser.new_context() as context:
        context.set_default_timeout(PATIENCE * 1000)
        page = context.new_page()
        uncaught, page.console = [], []
        page.on("pageerror", lambda error: uncaught.append(error))
        page.on("console", lambda line: line.type in ("warning", "error") and page.console.append(line.text))
        yield page
        assert uncaught == []


@pytest.fixture
def page(browser):
    yield from watched_page(browser)


@pytest.fixture
def plain_page(plain_browser):
    yield from watched_page(plain_browser)


@pytest.fixture
def agent(page):
    return Agent(page)
