"""Real Chromium. Any page fails its test by throwing, breaking its policy or calling another origin."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.leases import leases_renewed  # noqa: F401

expect.set_options(timeout=15_000)

PROGRAMS = ("chromium", "chromium-browser", "google-chrome")
# Each new profile would otherwise start a renderer for an address bar, and a spare one.
LEAN = [
    "--disable-gpu",
    "--disable-software-rasterizer",
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,PreloadTopChromeWebUI,"
    "InitialWebUI,WebUIReloadButton,SpareRendererForSitePerProcess",
]


# Playwright keeps an event loop running in this thread, in which other tests could not run theirs.
@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, PROGRAMS)), None)
    if program is None:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("The console's tests need Chromium on PATH. On Debian: apt-get install chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=LEAN)


@pytest.fixture
def new_page(browser):
    """Each page has a browser profile of its own. Options are those of Playwright's `new_context`."""
    contexts, faults = [], []

    def open_page(**options):
        contexts.append(browser.new_context(**{"viewport": {"width": 1280, "height": 800}} | options))
        page = contexts[-1].new_page()
        page.set_default_timeout(15_000)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("dialog", lambda dialog: faults.append(f"A script ran: {dialog.message}") or dialog.dismiss())
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on(
            "request",
            lambda each: (
                each.url.startswith(("http://127.0.0.1:", "blob:", "file:")) or faults.append(each.url)
            ),
        )
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def page(new_page):
    return new_page()
