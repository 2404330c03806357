"""The main job in Firefox, from a survey's files to a shared decision. Playwright drives only its own build of it."""

import shutil
from urllib.parse import urlsplit

import pytest
from marionette_driver import By
from marionette_driver.errors import (
    ElementClickInterceptedException,
    ElementNotInteractableException,
    JavascriptException,
    NoSuchElementException,
    StaleElementException,
)
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from app.accounts.access import SESSION_COOKIE
from tests.support.services import PATIENCE_SECONDS, free_port, require, wait_until
from tests.support.simulator_page import PHONES, saved_contents, simulator_of
from tests.support.site import small_study
from tests.support.study_files import write_study

# A toast may lie over a button for some seconds.
PAGE_IS_CHANGING = (
    ElementClickInterceptedException,
    ElementNotInteractableException,
    JavascriptException,
    NoSuchElementException,
    StaleElementException,
)


class Firefox:
    def __init__(self, driver):
        self.driver = driver

    def shown(self, selector, text="", click=False):
        """The first visible element that matches and holds the text, once there is one."""

        def look():
            try:
                found = self.driver.find_elements(By.CSS_SELECTOR, selector)
                element = next((each for each in found if text in each.text and each.is_displayed()), None)
                if element and click:
                    element.click()
            except PAGE_IS_CHANGING:
                return None
            return element

        return wait_until(look)

    def press(self, text):
        self.shown("dialog[open] button, body:not(:has(dialog[open])) :is(button, a)", text, click=True)

    def retype(self, selector, *keys):
        field = self.shown(selector)
        field.send_keys(Keys.CONTROL, "a")
        field.send_keys(*keys)

    def headline(self):
        return self.shown("[data-ready] #totals .value").text


@pytest.fixture
def firefox(shared_site, tmp_path):
    """Signed in as an admin."""
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    require(program, "Firefox is not on PATH")
    options = {"headless": True, "workspace": str(tmp_path), "gecko_log": str(tmp_path / "firefox.log")}
    # Marionette would click where a button was, while the page is still scrolling.
    options["prefs"] = {"general.smoothScroll": False}
    driver = Marionette(bin=program, port=free_port(), startup_timeout=PATIENCE_SECONDS, **options)
    try:
        driver.start_session()
        driver.set_window_rect(width=1400, height=1000)
        driver.navigate(f"{shared_site.url}/sign-in")
        driver.add_cookie({"name": SESSION_COOKIE, "value": shared_site.secret("session", "admin")})
        yield Firefox(driver)
    finally:
        driver.cleanup()


def test_from_files_to_a_shared_decision(firefox, shared_site, basket_fit, tmp_path):
    driver = firefox.driver
    driver.navigate(f"{shared_site.url}/imports/new")
    for name, file in zip(("responses", "menu"), write_study(small_study(), tmp_path), strict=True):
        firefox.shown(f"[type=file][name={name}]").send_keys(str(file))
    firefox.press("Check the files")
    firefox.press("Create study")
    firefox.shown(".study-bar")
    study = int(urlsplit(driver.get_url()).path.split("/")[2])
    shared_site.grant(study)
    fit = shared_site.add_fit(study, basket_fit)
    shared_site.analyst.post(f"/api/v1/fits/{fit}/publish")

    driver.navigate(shared_site.url + simulator_of(study))
    firefox.retype("[name='prices.Latte']", "4.2", Keys.ENTER)
    firefox.retype("[name='prices.Espresso']", "4..20", Keys.ESCAPE)
    firefox.shown("[data-item=Brownie] [role=switch]", click=True)
    prices = {"Latte": 4.2, "Brownie": None}
    answer = shared_site.viewer.post(f"/api/v1/fits/{fit}/simulate", json={"prices": prices}).json()
    revenue = f"${answer['totals']['revenue']['value']:,.0f}"
    assert firefox.headline() == revenue
    firefox.shown("#demand-chart canvas")
    firefox.press("Save")
    firefox.retype("#field-scenario-name", "Dearer", Keys.ENTER)
    firefox.shown(".toasts", "Saved")
    assert saved_contents(shared_site, study)["Dearer"]["prices"] == prices
    driver.refresh()
    assert firefox.headline() == revenue

    firefox.press("Optimise")
    firefox.press("Search")
    firefox.press("Use these prices")
    best = firefox.headline()
    assert best != revenue
    firefox.press("Share")
    firefox.press("Create link")
    driver.navigate(firefox.shown("#issued input").get_property("value"))
    assert firefox.headline() == best

    driver.navigate(shared_site.url + simulator_of(PHONES))
    before = firefox.headline()
    firefox.retype("#products input.price", "30")
    assert float(firefox.headline().rstrip("%")) < float(before.rstrip("%"))
