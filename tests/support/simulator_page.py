"""The simulator's page as its user works it, on a server that the browser tests share."""

import csv
import io
import json
from dataclasses import replace
from urllib.parse import parse_qs, urldefrag

from playwright.sync_api import expect
from sqlalchemy import update

from app.studies.rows import ItemRow, StudyRow
from menusim.models.fitting import fit_study
from menusim.models.spec import Spec
from menusim.study.menu import Menu
from tests.support import configurator
from tests.support.furnished import LOGIT
from tests.support.services import wait_until
from tests.support.site import small_study
from tests.support.surveys import study_of, varied_fit, varied_rows

# Each study's id is that of its published fit too.
CAFE, PHONES, GERMAN_CAFE, YEN_CAFE, BROADBAND = 1, 2, 3, 4, 5
PASTE = """(field, text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text", text);
    field.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
}"""


def _in_yen(study):
    items = tuple(
        replace(item, base_price=round(100 * item.base_price), price_levels=(), cost=None) for item in study.menu.items
    )
    tasks = replace(study.tasks, prices=(100 * study.tasks.prices).round())
    return replace(study, menu=Menu(items, study.menu.limits), tasks=tasks)


def add_studies(site, basket_fit):
    yen = _in_yen(small_study())
    for study, fit in (
        (small_study(), basket_fit),
        (study_of(varied_rows()), varied_fit()),
        (small_study(), basket_fit),
        (yen, fit_study(yen, Spec(**LOGIT))),
        (configurator.STUDY, configurator.configurator_fit()),
    ):
        site.add_fit(study_id := site.add_study(study), fit)
        site.grant(study_id)
    with site.database.begin() as session:
        session.execute(update(StudyRow).filter_by(id=GERMAN_CAFE).values(currency="EUR", locale="de-DE"))
        session.execute(update(ItemRow).filter_by(study_id=GERMAN_CAFE, name="Cookie").values(cost=None))
        session.execute(update(StudyRow).filter_by(id=YEN_CAFE).values(currency="JPY"))


def simulator_of(study):
    return f"/studies/{study}/simulator"


def settled(page, box="#simulator"):
    """The box, once it shows the answer to what is on screen."""
    expect(page.locator(f"{box}[data-ready]")).to_be_attached()
    return page.locator(box)


def price(page, offer):
    return page.get_by_label(f"Price of {offer}", exact=True).or_(page.get_by_label(f"price of {offer}", exact=True))


def button(page, name):
    """In the topmost dialog, if one is open when the button is used."""
    within = page.locator("dialog[open], body:not(:has(dialog[open]))").last
    return within.get_by_role("button", name=name, exact=True)


def press(page, name):
    button(page, name).click()


def hold(page, pattern):
    """Holds back the next such request. Gives a function that waits for it, and gives its route."""
    routes = []
    page.route(pattern, lambda route: routes.append(route), times=1)

    def held():
        page.wait_for_timeout(0)  # Playwright runs handlers only during its own calls
        return routes and routes[0]

    return lambda: wait_until(held)


def apply(page):
    press(page, "Apply")
    expect(page.locator("dialog[open]")).to_have_count(0)


def retype(field, text):
    field.select_text()
    field.press_sequentially(text)


def tab(page, name):
    chosen = page.get_by_role("tab", name=name)
    chosen.click()
    if name not in ("Demand", "Shares", "Optimise"):
        settled(page, f"#{chosen.get_attribute('aria-controls')}")


def headline(page):
    """Revenue for a menu, and our share for products."""
    return settled(page).locator("#totals .value").first.inner_text()


def save_as(page, name):
    page.get_by_label("Scenario name").fill(name)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name=name, exact=True)).to_be_visible()


def share(page):
    press(page, "Share")
    expect(page.locator("#share-dialog")).to_be_visible()


def exported_rows(page):
    share(page)
    with page.expect_download() as file:
        press(page, "CSV")
    press(page, "Close")
    return list(csv.DictReader(io.StringIO(file.value.path().read_text("utf-8-sig"))))


def content_in_address(page):
    """The parts of the content that are not at their defaults."""
    # Any click writes out an address that is still to be written.
    address = page.evaluate("document.body.click(), location.href")
    return json.loads(parse_qs(urldefrag(address).fragment).get("content", ["{}"])[0])


def saved_contents(site, study):
    listed = site.viewer.get(f"/api/v1/studies/{study}/scenarios").json()["items"]
    return {each["name"]: each["content"] for each in listed}
