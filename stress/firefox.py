"""Firefox has no WebMCP. Pages and forms must work there as if the library were absent, with a clean console."""

import importlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from selenium import webdriver
from selenium.common.exceptions import WebDriverException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from benchmarks.serving import serving
from pywebmcp.demo.app import app as demo
from stress.fuzz import app
from stress.hosts import HOSTS, WITH_FORM_VIEWS
from stress.run import PATIENCE, Run
from stress.worker import Worker

LIVE_BOARDS = {"nicegui": "tests.live.apps.nicegui_board", "streamlit": "tests/live/apps/streamlit_board.py"}

# Unlike a page's own `console`, this also has what Firefox itself says: refused scripts, policies, bad markup.
_CONSOLE = """
const own = Services.console.getMessageArray().filter((each) => each.sourceName?.startsWith("http://127.0.0.1"));
Services.console.reset();
return own.map((each) => each.message);
"""


class Browser:
    def __init__(self, run: Run, driver: webdriver.Firefox) -> None:
        self.driver = driver
        self._run = run
        self._said: list[str] = []
        driver.script.add_console_message_handler(lambda entry: self._said.append(f"{entry.level}: {entry.text}"))
        driver.script.add_javascript_error_handler(lambda entry: self._said.append(f"uncaught: {entry.text}"))

    @contextmanager
    def checking(self, what: str) -> Iterator[None]:
        self._run.counts["checks"] += 1
        try:
            yield
        except (WebDriverException, AssertionError) as error:
            self._run.fault("a page did not work", f"{what}: {error}")
        with self.driver.context(self.driver.CONTEXT_CHROME):
            said = [*self._said, *self.driver.execute_script(_CONSOLE)]
        self._said.clear()
        self._run.require(not said, "the console was not clean", f"{what}: {said}")

    def type(self, selector: str, text: str) -> None:
        self.driver.find_element(By.CSS_SELECTOR, selector).send_keys(text)

    def click(self, selector: str) -> None:
        self.driver.find_element(By.CSS_SELECTOR, selector).click()

    def press(self, label: str) -> None:
        self.driver.find_element(By.XPATH, f"//*[self::button or self::label][normalize-space()='{label}']").click()

    def submit(self, selector: str) -> None:
        """Click, and wait for the next page."""
        self.driver.execute_script("window.isOld = true")
        self.click(selector)
        self.until("!window.isOld && document.readyState === 'complete'")

    def until(self, expression: str) -> None:
        wait = WebDriverWait(self.driver, PATIENCE, 0.05, [WebDriverException])
        wait.until(lambda driver: driver.execute_script(f"return {expression}"), f"Never true: {expression}")

    def shows(self, text: str) -> None:
        self.until(f"document.body.innerText.includes({text!r})")

    def value(self, expression: str) -> Any:
        return self.driver.execute_script(f"return {expression}")


def stress(run: Run) -> None:
    options = webdriver.FirefoxOptions()
    options.add_argument("-headless")
    options.binary_location = shutil.which("firefox-esr") or shutil.which("firefox") or ""
    options.enable_bidi = True
    service = webdriver.FirefoxService(shutil.which("geckodriver"), service_args=["--allow-system-access"])
    with webdriver.Firefox(options, service) as driver:
        run.figures["browser"] = f"Firefox {driver.capabilities['browserVersion']}"
        driver.implicitly_wait(PATIENCE)
        browser = Browser(run, driver)
        for host in HOSTS:
            with Worker(host, app.__name__, run.folder, store=":memory:") as worker:
                _use_host(run, browser, worker)
                run.require(not (errors := worker.new_errors()), "a worker logged an error", errors)
        with serving(demo) as address:
            _use_demo(browser, address)
        _use_live_hosts(browser)


def _use_host(run: Run, browser: Browser, worker: Worker) -> None:
    driver, host = browser.driver, worker.host
    driver.get(worker.address)
    driver.add_cookie({"name": "who", "value": "ann.acme"})
    with browser.checking(f"{host}: a page with mounts"):
        driver.get(worker.address)
        assert browser.value("!document.modelContext && pywebmcp.isSupported === false"), "This Firefox has the API."
        fetched = browser.value("performance.getEntriesByType('resource').map((each) => each.name)")
        assert not fetched, f"It downloaded {fetched}."
        assert not browser.value("document.querySelector('webmcp-tools').getBoundingClientRect().height")
    with browser.checking(f"{host}: a script's own call"):
        assert browser.value("pywebmcp.execute('save', {})")["content"][0]["text"] == "Saved."
    with browser.checking(f"{host}: a tool's form, which the runtime takes over after such a call"):
        browser.until("document.querySelector('#review[tooldescription]') !== null")
        browser.click("#review button")
        browser.shows("stars: is required")
    with browser.checking(f"{host}: a tool's form, with a mistake"):
        driver.get(worker.address)
        browser.type("#review [name=stars]", "many")
        browser.submit("#review button")
        browser.shows("stars: must be a whole number")
    with browser.checking(f"{host}: a tool's form, with a file"):
        (photo := run.folder / "photo.png").write_bytes(b"PNG")
        driver.get(worker.address)
        browser.type("#review [name=stars]", "4")
        browser.type("#review [name=photo]", str(photo))
        browser.submit("#review button")
        assert _last_review(browser) == [4, ["fast"], "PNG"]
    with browser.checking(f"{host}: a tool's form that needs approval"):
        driver.get(worker.address)
        browser.type("#review_carefully [name=stars]", "2")
        browser.submit("#review_carefully button")
        browser.shows("Give 2 stars?")
        browser.submit("button:last-of-type")
        assert _last_review(browser) == [2, ["fast"], None]
    if host in WITH_FORM_VIEWS:
        with browser.checking(f"{host}: the app's own form"):
            driver.get(worker.address + "/book")
            browser.type("[name=nights]", "3")
            browser.submit("button")
            assert driver.current_url.endswith("/?booked=3"), driver.current_url


def _last_review(browser: Browser) -> Any:
    return browser.value("pywebmcp.execute('last_review', {})")


def _use_demo(browser: Browser, address: str) -> None:
    with browser.checking("the demo, under its strict policy"):
        browser.driver.get(address)
        browser.type("[aria-label='New note']", "Written in Firefox")
        browser.submit("main .primary")
        browser.shows("Added “Written in Firefox”")
        browser.submit("[aria-label='Edit Written in Firefox']")
        browser.type("textarea", ", twice")
        browser.submit(".editor .primary")
        browser.shows("Written in Firefox, twice")
    with browser.checking("the inspector"):
        browser.value("pywebmcp.inspect()")
        browser.until("document.querySelector('pywebmcp-inspector').shadowRoot.textContent.includes('search_notes')")
    browser.driver.get("about:blank")


def _use_live_hosts(browser: Browser) -> None:
    for host, board in LIVE_BOARDS.items():
        with importlib.import_module(f"tests.live.hosts.{host}").serving(board) as address:
            with browser.checking(host):
                browser.driver.get(address)
                browser.shows("Count: 0")
                browser.press("Add one")
                browser.shows("Count: 1")
            browser.driver.get("about:blank")  # Or it would complain of the server's going.
