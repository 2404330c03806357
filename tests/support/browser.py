"""A real server process and a real browser."""

import re
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright
from sqlalchemy import delete

from app.accounts.access import SESSION_COOKIE
from app.scenarios.rows import ScenarioRow, ShareLink
from tests.support.processes import read_url, running
from tests.support.services import PATIENCE_SECONDS, require
from tests.support.simulator_page import add_studies
from tests.support.site import Site

PATIENCE_MS = 1000 * PATIENCE_SECONDS
QUIET_CHROMIUM = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def _served(site):
    with running(site.settings.model_copy(update={"job_threads": 1}), "serve", "--port", "0") as process:
        site.url = read_url(process)
        yield site


@pytest.fixture
def live_site(sqlite_site):
    """A site that `menusim serve` also serves, at `url`, with its local worker."""
    with _served(sqlite_site) as site:
        yield site


@pytest.fixture(scope="session")
def _shared_server(sqlite_template, shared_app, basket_fit, tmp_path_factory):
    folder = shutil.copytree(sqlite_template.data_dir, tmp_path_factory.mktemp("shared") / "data")
    site = Site(sqlite_template.model_copy(update={"data_dir": folder}), shared_app)
    add_studies(site, basket_fit)
    with _served(site):
        yield site
    site.database.engine.dispose()


@pytest.fixture
def shared_site(_shared_server):
    """A live site with the studies of `add_studies` and no saved scenario. Tests leave those studies as they are."""
    with _shared_server.database.begin() as session:
        session.execute(delete(ScenarioRow))
        session.execute(delete(ShareLink))
    return _shared_server


@pytest.fixture
def visit(shared_site, open_page):
    """`visit(path, role)` is that page of `shared_site`. Without a role, nobody is signed in."""

    def visit(path, role="viewer", **options):
        page = open_page(shared_site.url, role and shared_site, role, **options)
        page.goto(path)
        return page

    return visit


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
        # Chromium also logs 4xx answers and files that changed on disk, and tests provoke those on purpose.
        provoked = re.search("status of 4|UPLOAD_FILE_CHANGED", message.text)
        refused = provoked and "/static/" not in message.location["url"]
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
