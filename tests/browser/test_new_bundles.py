from playwright.sync_api import expect

from tests.support.simulator_page import (
    CAFE,
    YEN_CAFE,
    apply,
    button,
    content_in_address,
    exported_rows,
    headline,
    press,
    price,
    retype,
    save_as,
    saved_contents,
    settled,
    simulator_of,
    tab,
)


def test_a_bundle_is_built_priced_kept_and_taken_back(visit, shared_site):
    page = visit(simulator_of(CAFE))
    at_base, row = headline(page), page.locator("[data-item='Lunch deal']")
    press(page, "New bundle")
    page.get_by_label("Bundle’s name").fill("Lunch deal")
    page.get_by_label("Bundle’s price").fill("8.20")
    for part in ("Americano", "Latte"):
        page.get_by_label("Add a part", exact=True).select_option(part)
    press(page, "Apply")
    expect(page.locator("#bundle-dialog")).to_contain_text("rules allow no order")
    press(page, "Remove Latte")
    page.get_by_label("Add a part", exact=True).select_option("Cheese toastie")
    apply(page)
    expect(row).to_contain_text("Inferred")
    expect(row).to_contain_text("Net revenue")
    expect(page.locator("#warnings")).to_contain_text("'Lunch deal' is inferred")
    expect(page.locator("#verdict")).not_to_contain_text("outside the tested range")
    retype(price(page, "Lunch deal"), "7.90")
    page.keyboard.press("Tab")
    with_deal, entry = headline(page), {"price": 7.9, "bundle_of": ["Americano", "Cheese toastie"]}
    assert with_deal != at_base
    assert content_in_address(page)["prices"] == {"Lunch deal": entry}
    page.reload()
    assert headline(page) == with_deal
    for name in ("Curves", "Elasticities", "Segments", "Compare"):
        tab(page, name)
        expect(page.locator(".panel[data-failed]")).to_have_count(0)
    assert exported_rows(page)[-1]["bundle_of"] == "Americano|Cheese toastie"
    press(page, "Save")
    save_as(page, "With a deal")
    assert saved_contents(shared_site, CAFE)["With a deal"]["prices"] == {"Lunch deal": entry}
    press(page, "Edit Lunch deal")
    press(page, "Remove")
    expect(row).to_have_count(0)
    assert headline(page) == at_base
    press(page, "Undo")
    expect(price(page, "Lunch deal")).to_have_value("7.90")
    assert headline(page) == with_deal


def test_a_proposed_bundle_is_added_and_then_priced(visit):
    page = visit(simulator_of(CAFE))
    tab(page, "Optimise")
    page.get_by_label("Find").select_option("New bundles")
    page.get_by_label("How many").fill("1")
    press(page, "Search")
    page.locator("#found-table button").first.click()
    expect(settled(page).locator("#new-bundles [data-item]")).to_have_count(1)
    field = page.locator("#new-bundles .price")
    retype(field, "1")
    page.get_by_label("Find").select_option("Best prices")
    page.get_by_label("Prices end in").fill(".95")
    press(page, "Search")
    button(page, "Use these prices").click()
    expect(field).not_to_have_value("1.00")
    expect(page.locator("#found:not([data-stale])")).to_be_visible()


def test_another_model_offers_no_bundles(visit):
    page = visit(simulator_of(YEN_CAFE))
    settled(page)
    expect(button(page, "New bundle")).to_be_disabled()
