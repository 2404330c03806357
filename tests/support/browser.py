"""A real server process and a real browser."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from app.accounts.access import SESSION_COOKIE
from tests.support.processes import read_url, running
from tests.support.services import PATIENCE_SECONDS, require

PATIENCE_MS = 1000 * PATIENCE_SECONDS
QUIET_CHROMIUM = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture
def live_site(sqlite_site):
    """A site that `menusim serve` also serves, at `url`, with its local worker."""
    with running(sqlite_site.settings.model_copy(update={"job_threads": 1}), "serve", "--port", "0") as process:
        sqlite_site.url = read_url(process)
        yield sqlite_site


@pytest.fixture(scope="module")
def browser():
    chromium = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    require(chromium, "Chromium is not on PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET_CHROMIUM)


@pytest.fixture
def open_page(browser):
    """`open_page(url, site, role)` is a signed-in page. A script or CSP error or a 5xx answer fails the test."""
    contexts, errors = [], []

    def note(message):
        # Chromium also logs each 4xx answer, and tests provoke those on purpose.
        refused = "status of 4" in message.text and "/static/" not in message.location["url"]
        if message.type == "error" and not refused:
            errors.append(message.text)

    def open_page(url, site=None, role="admin", **options):
        contexts.append(context := browser.new_context(base_url=url, **options))
        context.set_default_timeout(PATIENCE_MS)
        if site:
            context.add_cookies([{"name": SESSION_COOKIE, "value": site.secret("session", role), "url": url}])
        page = context.new_page()
        page.on("console", note)
        page.on("pageerror", lambda error: errors.append(str(error)))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not errors


@pytest.fixture
def page(live_site, open_page):
    """A page of `live_site`, signed in as an admin."""
    return open_page(live_site.url, live_site)
