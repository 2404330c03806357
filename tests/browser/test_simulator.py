"""The simulator in a real browser, as a viewer."""

import re

import openpyxl
from playwright.sync_api import expect

from tests.support.accessibility import assert_accessible
from tests.support.simulator_page import (
    CAFE,
    GERMAN_CAFE,
    PASTE,
    apply,
    headline,
    hold,
    press,
    price,
    save_as,
    saved_contents,
    settled,
    share,
    simulator_of,
    tab,
)

PAGE = simulator_of(CAFE)


def test_a_whole_pricing_decision(visit, shared_site, tmp_path):
    page = visit(PAGE)
    press(page, "Change all prices in Coffee")
    page.get_by_label("Change by").fill("10")
    page.get_by_label("Round to the nearest").select_option("0.05")
    press(page, "Change prices")
    expect(price(page, "Latte")).to_have_value("4.20")
    page.get_by_role("switch", name="Cookie").uncheck()
    expect(page.locator("#demand-story")).to_contain_text("sales are lost")
    prices = {"Espresso": 2.65, "Americano": 3.2, "Cappuccino": 3.85, "Latte": 4.2, "Large latte": 0.65, "Cookie": None}
    answer = shared_site.viewer.post("/api/v1/fits/1/simulate", json={"prices": prices}).json()
    assert headline(page) == f"${answer['totals']['revenue']['value']:,.0f}"
    press(page, "Save")
    save_as(page, "<b>Coffee</b> up")

    tab(page, "Curves")
    expect(page.locator("#curve-story")).to_contain_text("tested range")
    tab(page, "Segments")
    expect(page.locator("#segments thead")).to_contain_text("Small base")
    tab(page, "Orders")
    page.get_by_label("Add an item to the set").select_option("Latte")
    expect(page.locator("#set-answer .value")).to_have_text(f"{answer['items'][3]['share']['value']:.1%}")

    tab(page, "Optimise")
    page.get_by_label("Prices end in").fill(".49, .95")
    press(page, "Add a ladder")
    for item in ("Caesar salad", "Brownie"):
        page.get_by_label("Add an item to ladder 1").select_option(item)
    press(page, "Search")
    expect(page.locator("#rules .field-error")).to_contain_text("No prices keep")
    press(page, "Remove ladder 1")
    press(page, "Limits and locks")
    page.get_by_label("Lock Latte").check()
    apply(page)
    press(page, "Search")
    expect(page.locator("#found")).to_contain_text(
        re.compile("Profit (rises|could go either way).*% less than a what-if at these prices")
    )
    press(page, "Use these prices")
    expect(price(page, "Latte")).to_have_value("4.20")
    expect(price(page, "Caesar salad")).to_have_value(re.compile(r"\.(49|95)$"))
    press(page, "Scenarios")
    press(page, "Save as new")
    save_as(page, "Best")
    press(page, "Set as base: <b>Coffee</b> up")
    tab(page, "Compare")
    expect(page.locator("#compare thead")).to_contain_text("<b>Coffee</b> up")
    with page.expect_download() as image:
        press(page, "Save image: Scenarios compared")
    assert image.value.path().read_bytes().startswith(b"\x89PNG")

    shown = headline(page)
    page.wait_for_url(re.compile("compare"))
    colleague = visit(page.url, "analyst")
    assert headline(colleague) == shown
    expect(colleague.locator("#compare thead")).to_contain_text("<b>Coffee</b> up")

    share(page)
    with page.expect_download() as file:
        press(page, "Excel workbook")
    file.value.save_as(tmp_path / "best.xlsx")
    assert {row[0] for row in openpyxl.load_workbook(tmp_path / "best.xlsx")["Totals"].values} == {
        *("scenario", "Best (edited)", "<b>Coffee</b> up")
    }
    with page.expect_popup() as report:
        press(page, "Printable report")
    expect(report.value.locator("#totals .value").first).to_have_text(shown)
    expect(page.get_by_label("Show costs and profit")).not_to_be_checked()
    press(page, "Create link")
    expect(page.locator("#issued")).to_be_visible()
    outsider = visit(page.get_by_label("The new link").input_value(), None)
    expect(outsider.locator("#totals .value").first).to_have_text(shown)
    expect(outsider.locator("#totals")).not_to_contain_text("Profit")
    assert_accessible(outsider)
    press(page, "Revoke: Best (edited)")
    expect(page.locator("#links")).to_be_hidden()
    assert outsider.reload().status == 404


def test_editing_by_keyboard_and_paste_with_bad_input(visit):
    page = visit(simulator_of(GERMAN_CAFE))
    at_base = headline(page)
    assert re.fullmatch(r"\d\.\d{3}\s€", at_base)
    for key in ["/", *"latte", "Enter", "4", ",", "1", "ArrowUp"]:
        page.keyboard.press(key)
    expect(page.locator("tr[data-item]:visible")).to_have_count(2)
    expect(price(page, "Latte")).to_have_value("4,15")
    edited = headline(page)
    page.keyboard.press("Enter")
    for text, words in [("abc", "Enter a number"), ("-1", "negative"), ("99999999", "too high")]:
        price(page, "Large latte").fill(text)
        expect(page.locator("tr[data-item='Large latte'] .field-error")).to_contain_text(words)
    assert headline(page) == edited != at_base
    page.keyboard.press("Escape")
    page.keyboard.press("Control+z")
    page.keyboard.press("Control+z")
    assert headline(page) == at_base
    page.get_by_label("Search items").fill("")

    price(page, "Espresso").evaluate(PASTE, "Preis\r\n9,50 €\r\n\r\n3.75\r\nn/a\r\n")
    values = [price(page, item).input_value() for item in ("Espresso", "Americano", "Cappuccino", "Latte")]
    assert values == ["9,50", "2,90", "3,75", "n/a"]
    expect(page.locator("tr[data-item=Espresso]").get_by_text("Extrapolated")).to_be_visible()
    expect(price(page, "Latte")).to_have_attribute("aria-invalid", "true")
    page.get_by_label("Sort by").select_option("price")
    expect(page.locator("tr[data-item]").first).to_have_attribute("data-item", "Espresso")
    press(page, "Paste")
    page.get_by_label("Cells from a spreadsheet").fill("brownie\t1.234\nScone\t2\nCookie\toff")
    press(page, "Use prices")
    expect(page.locator("#paste-dialog .field-error")).to_contain_text("“Scone” is not in the list")
    page.get_by_label("Cells from a spreadsheet").fill("brownie\t1.234\nCookie\toff")
    press(page, "Use prices")
    expect(price(page, "Brownie")).to_have_value("1234,00")
    expect(price(page, "Cookie")).to_be_disabled()
    press(page, "Reset")
    assert headline(page) == at_base

    press(page, "Enter costs")
    page.get_by_label("Cost of Cookie").fill("0,5")
    press(page, "Apply")
    expect(page.locator("#totals .value")).to_have_count(6)
    press(page, "Calibrate")
    page.get_by_label("Sales of Latte").fill("130")
    press(page, "Apply")
    expect(page.locator("#calibration-dialog .field-error")).to_contain_text("below 100%")
    page.get_by_label("Sales of Latte").fill("30 %")
    press(page, "Apply")
    expect(page.locator("tr[data-item=Latte] .value")).to_have_text(re.compile(r"30,0\s%"))
    expect(page.locator("#verdict")).to_contain_text("Sales levels calibrated")
    press(page, "Segment: Everyone")
    page.get_by_label("50 or over").check()
    press(page, "Apply")
    expect(page.locator("#warnings")).to_contain_text("Small base")


def test_a_slow_answer_and_a_colleagues_save_overwrite_nothing(visit, shared_site):
    page = visit(PAGE)
    settled(page)
    held = hold(page, "**/simulate")
    for text in ("1", "2", "4.40"):
        price(page, "Latte").fill(text)
    expect(page.locator("#simulator[data-ready]")).not_to_be_attached()
    held().continue_()
    answer = shared_site.viewer.post("/api/v1/fits/1/simulate", json={"prices": {"Latte": 4.4}}).json()
    assert headline(page) == f"${answer['totals']['revenue']['value']:,.0f}"

    page.keyboard.press("Control+s")
    save_as(page, "Shared")
    (stored,) = shared_site.viewer.get("/api/v1/studies/1/scenarios").json()["items"]
    shared_site.analyst.patch(
        f"/api/v1/scenarios/{stored['id']}", json={"version": 1, "content": {"prices": {"Latte": 3}}}
    )
    price(page, "Cookie").fill("2.5")
    press(page, "Save")
    expect(page.locator("#conflict-dialog")).to_contain_text("analyst saved")
    press(page, "Save mine as new")
    save_as(page, "Mine")
    saved = saved_contents(shared_site, CAFE)
    assert saved["Shared"]["prices"] == {"Latte": 3}
    assert saved["Mine"]["prices"] == {"Latte": 4.4, "Cookie": 2.5}


def test_axe_finds_nothing_serious_on_a_dark_phone_or_a_light_laptop(visit):
    phone = visit(PAGE, color_scheme="dark", viewport={"width": 375, "height": 740})
    laptop = visit(PAGE, viewport={"width": 1366, "height": 768})
    for page in (phone, laptop):
        price(page, "Latte").fill("5")
        page.get_by_role("switch", name="Cookie").uncheck()
        settled(page)
        assert_accessible(page)
    # The menu has been checked, and is most of the work.
    for page, tabs in ((phone, ("Curves", "Segments", "Optimise")), (laptop, ("Elasticities", "Orders", "Compare"))):
        page.get_by_label("Search items").fill("cookie")
        for name in tabs:
            tab(page, name)
            assert_accessible(page)
    press(phone, "Calibrate")
    assert_accessible(phone)
    share(laptop)
    assert_accessible(laptop)
