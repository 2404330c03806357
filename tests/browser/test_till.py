"""Learning from a till's sales in a real browser."""

import io
import re

import openpyxl
from playwright.sync_api import expect

from tests.support.accessibility import assert_accessible
from tests.support.furnished import logit_fit
from tests.support.simulator_page import hold, press, price, settled
from tests.support.tills import cafe_till

PAGE = "/studies/1/simulator"
BOTH = "Sales levels and price response calibrated"


def test_an_analyst_learns_and_publishes_a_calibration_and_a_viewer_opens_with_it(live_site, open_page):
    live_site.add_fit(study := live_site.add_study(), logit_fit())
    live_site.grant(study)
    page = open_page(live_site.url, live_site, "analyst")
    page.goto(PAGE)
    page.get_by_role("button", name="Calibrate", exact=True).click()
    page.get_by_role("button", name="Learn from till data…").click()
    page.get_by_label("Calibration name").fill("Spring")
    for data, outcome in ((b"item,sales\nLatte,3\n", "'price' is missing"), (cafe_till().data, "times the survey’s")):
        page.get_by_label("Till file").set_input_files({"name": "till.csv", "mimeType": "text/csv", "buffer": data})
        page.get_by_role("button", name="Learn", exact=True).click()
        expect(page.locator("dialog[open]").last).to_contain_text(outcome)
    expect(page.locator("#back-test canvas")).to_be_visible()
    assert_accessible(page)
    page.keyboard.press("Escape")
    expect(page.locator("#verdict")).to_contain_text(BOTH)
    page.get_by_role("button", name="Calibration: Spring").click()
    page.get_by_role("button", name="Publish: Spring").click()
    expect(page.locator("#calibrations")).to_contain_text("published")

    viewer = open_page(live_site.url, live_site, "viewer")
    viewer.goto(PAGE)
    expect(viewer.locator("#verdict")).to_contain_text(BOTH)
    viewer.get_by_role("button", name="Calibration: Spring").click()
    expect(viewer.locator("#calibrations button")).to_have_text(["Use"])
    viewer.get_by_role("button", name="Use none", exact=True).click()
    expect(viewer.locator("#verdict")).not_to_contain_text(BOTH)
    viewer.reload()
    viewer.get_by_role("button", name="Calibrate", exact=True).click()
    viewer.get_by_label("Scale of the price response").fill("1,5")
    viewer.get_by_role("button", name="Apply", exact=True).click()
    expect(viewer.locator("#verdict")).to_contain_text("Price response set by hand")
    viewer.get_by_role("button", name="Share", exact=True).click()
    with viewer.expect_download() as download:
        viewer.get_by_role("button", name="Download spreadsheet").click()
    book = openpyxl.load_workbook(io.BytesIO(download.value.path().read_bytes()))
    assert "Price response set by hand" in book["Simulator"]["A2"].value

    viewer.goto(PAGE)
    expect(viewer.locator("#verdict")).to_contain_text(BOTH)
    with page.expect_response("**/calibrations/1"):
        press(page, "Withdraw: Spring")
    with viewer.expect_event("load"):
        price(viewer, "Latte").fill("4.25")
    expect(settled(viewer).locator("#verdict")).not_to_contain_text(BOTH)
    expect(price(viewer, "Latte")).to_have_value("4.25")


def test_a_cancelled_dialog_cancels_its_job_and_leaves_the_screen_alone(visit, shared_site):
    shared_site.add_fit(study := shared_site.add_study(name="Tills"), logit_fit())
    page = visit(f"/studies/{study}/simulator", "analyst")
    press(page, "Calibrate")
    press(page, "Learn from till data…")
    page.get_by_label("Calibration name").fill("Spring")
    page.get_by_label("Till file").set_input_files(
        {"name": "t.csv", "mimeType": "text/csv", "buffer": cafe_till().data}
    )
    held = hold(page, re.compile(r"/api/v1/jobs/\d+$"))
    press(page, "Learn")
    progress = held()
    with page.expect_response("**/cancel"):
        press(page, "Cancel")
    progress.continue_()
    expect(page.locator("#till-dialog form")).not_to_have_attribute("aria-busy", "true")
    expect(page.locator("#till-report-dialog")).to_be_hidden()
    expect(page.locator(".toolbar [data-open=calibration-dialog]")).to_have_text("Calibrate")
