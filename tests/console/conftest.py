import contextlib

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.needs import program
from tests.support.servers import proxy


@pytest.fixture(scope="module")
def browser():
    # Playwright keeps an event loop running, so it must end before any other module's tests.
    chromium = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        expect.set_options(timeout=30_000)
        with contextlib.closing(playwright.chromium.launch(executable_path=chromium)) as launched:
            yield launched


@pytest.fixture
def visit(browser):
    """Opens a page. None may throw, break its policy, or ask anything of another host."""
    faults = []

    def open_page(admin, fragment="", **options):
        context = stack.enter_context(browser.new_context(**{"locale": "en-GB"} | options))
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("request", lambda r: r.url.startswith(admin + "/") or faults.append(r.url))
        page.on("console", lambda m: "Security Policy" in m.text and faults.append(m.text))
        page.goto(f"{admin}/{fragment}")
        return page

    with contextlib.ExitStack() as stack:
        yield open_page
    assert faults == []


@pytest.fixture(scope="module")
def acting(bot):
    with proxy("--upstream", bot.url, "--act", "--text", "full") as running:
        yield running
