"""The simulator neither loses nor misstates its user's work."""

import json
import re
from urllib.parse import urlencode, urlsplit

import pytest
from playwright.sync_api import expect

from tests.support.furnished import logit_fit
from tests.support.simulator_page import (
    CAFE,
    PASTE,
    PHONES,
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
    share,
    simulator_of,
    tab,
)
from tests.support.surveys import product

MENU, MARKET = simulator_of(CAFE), simulator_of(PHONES)
LINEUP = {"products": [product("Ours", cost=4), product("Rival", "Bolt", ours=False)]}


def with_content(path, content):
    return f"{path}#{urlencode({'content': json.dumps(content)})}"


def search(page):
    with page.expect_response(re.compile("/optimize")):
        press(page, "Search")
    expect(page.locator("#found:not([data-stale])")).to_be_visible()


def test_slips_in_prices_leave_no_trace(visit):
    page = visit(MENU)
    at_base = headline(page)
    for slip in ("42000", "4..20"):
        retype(price(page, "Latte"), slip)
        expect(price(page, "Latte")).to_have_attribute("aria-invalid", "true")
        assert headline(page) == at_base
        page.keyboard.press("Escape")
        expect(price(page, "Latte")).to_have_value("3.80")
    expect(button(page, "Undo")).to_be_disabled()

    press(page, "Change all")
    page.get_by_label("Change by").fill("€0.20")
    press(page, "Change prices")
    expect(page.locator("#adjust-dialog .field-error")).to_contain_text("That is an amount")
    press(page, "Cancel")
    press(page, "Paste")
    page.get_by_label("Cells from a spreadsheet").fill("Latte\t5\nScone\t2")
    press(page, "Use prices")
    expect(page.locator("#paste-dialog .field-error")).to_contain_text("Scone")
    press(page, "Cancel")
    assert content_in_address(page) == {}

    price(page, "Espresso").evaluate(PASTE, "#VALUE!\n3.00\n3.60")
    expect(price(page, "Espresso")).to_have_attribute("aria-invalid", "true")
    assert content_in_address(page) == {"prices": {"Americano": 3, "Cappuccino": 3.6}}


def test_words_above_a_pasted_column_never_move_a_price_unnoticed(visit):
    page = visit(MENU)
    names = [
        field.get_attribute("aria-label").removeprefix("Price of ")
        for field in settled(page).locator("input.price").all()
    ]
    for start, text, prices, said in (
        (-2, "Proposal 2027\n7\n8", {names[-2]: 7, names[-1]: 8}, "“Proposal 2027” was taken as a heading"),
        (0, "no price\n7", {names[1]: 7}, "If “no price” is a heading"),
        (0, "\n7", {names[1]: 7}, "Pasted 1 price"),
    ):
        price(page, names[start]).evaluate(PASTE, text)
        expect(page.locator(".toasts")).to_contain_text(said)
        assert content_in_address(page) == {"prices": prices}
        press(page, "Undo")


def test_a_search_is_out_of_date_when_the_studys_costs_change(visit, shared_site, basket_fit):
    shared_site.add_fit(study := shared_site.add_study(name="Costed"), basket_fit)
    page = visit(simulator_of(study), "analyst")
    price(page, "Latte").fill("4.25")
    tab(page, "Optimise")
    page.get_by_label("Find", exact=True).select_option("drop")
    page.get_by_label("How many").fill("1")
    # A search that ends looks at the costs too, and would reload the page if it saw the new ones.
    with page.expect_response("**/menu"):
        search(page)
    shared_site.analyst.patch(f"/api/v1/studies/{study}/menu", json={"costs": [{"item": "Latte", "cost": 3.0}]})
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(page.locator("#found-stale")).to_be_visible()
    expect(price(page, "Latte")).to_have_value("4.25")
    search(page)


def test_what_is_saved_and_exported_is_what_is_on_screen(visit, shared_site):
    page = visit(MENU)
    price(page, "Latte").fill("4")
    button(page, "Save").dblclick()
    page.keyboard.type("Dear")
    button(page, "Save").dblclick()
    expect(page.locator("#scenario-name")).to_have_text("Dear")
    retype(page.locator("#customers"), "8000")
    page.keyboard.press("Control+s")
    expect(page.locator("#unsaved")).to_be_hidden()
    assert saved_contents(shared_site, CAFE)["Dear"]["customers"] == 8000
    price(page, "Cookie").fill("2.5")
    button(page, "Save").dblclick()
    expect(page.locator("#unsaved")).to_be_hidden()
    expect(page.locator("dialog[open]")).to_have_count(0)

    price(page, "Latte").fill("4.5")
    tab(page, "Compare")
    page.locator("#compare-choices").get_by_label("Dear").check()
    lattes = {row["scenario"]: float(row["price"]) for row in exported_rows(page) if row["item"] == "Latte"}
    assert lattes == {"Dear (edited)": 4.5, "Dear": 4}


def test_known_sales_stay_with_the_prices_that_they_were_made_at(visit, shared_site):
    dear = {"name": "Dear", "content": {"prices": {"Latte": 4.6}}}
    shared_site.viewer.post(f"/api/v1/studies/{CAFE}/scenarios", json=dear)
    page = visit(MENU)
    press(page, "Calibrate")
    page.get_by_label("Sales of Latte").fill("25")
    apply(page)
    press(page, "Scenarios")
    press(page, "Set as base: Dear")
    press(page, "Calibration: by hand")
    expect(page.locator("#made-in")).to_be_visible()
    apply(page)
    page.locator("#reset-base").click()
    expect(settled(page).locator("tr[data-item=Latte] .value")).to_have_text("25.0%")


def test_a_search_keeps_the_users_choices_and_says_what_it_answered(visit):
    page = visit(MENU)
    price(page, "Latte").fill("4.44")
    page.get_by_role("switch", name="Cookie").uncheck()
    tab(page, "Optimise")
    press(page, "Limits and locks")
    page.get_by_label("Lock Latte").check()
    page.get_by_label("Lowest price of Espresso").fill("2.45")
    page.get_by_label("Highest price of Espresso").fill("2.47")
    apply(page)
    search(page)
    expect(page.locator("#found")).to_contain_text("base prices with Latte at $4.44 and Cookie off, for 1,000")
    press(page, "Use these prices")
    prices = content_in_address(page)["prices"]
    assert (prices["Latte"], prices["Cookie"]) == (4.44, None)
    assert 2.45 <= prices["Espresso"] <= 2.47

    stale = page.locator("#found-stale")
    expect(stale).to_be_hidden()
    page.get_by_label("Orders kept").fill("99")
    expect(stale).to_be_visible()
    page.get_by_label("Orders kept").fill("")
    page.reload()
    expect(page.locator("#found:not([data-stale])")).to_be_visible()
    press(page, "Save")
    save_as(page, "Best")
    press(page, "Scenarios")
    press(page, "Set as base: Best")
    expect(stale).to_be_visible()

    page.get_by_label("Find", exact=True).select_option("drop")
    page.get_by_label("How many").fill("1")
    search(page)
    press(page, "Take them off")
    after = content_in_address(page)["prices"]
    (dropped,) = (name for name in after if after[name] != prices.get(name, "unset"))
    assert after == prices | {dropped: None}
    expect(stale).to_be_hidden()


def test_endings_in_yen_are_whole_digits(visit):
    page = visit(simulator_of(YEN_CAFE))
    tab(page, "Optimise")
    page.get_by_label("Prices end in").fill("80")
    search(page)
    expect(page.locator("#unreliable")).to_contain_text("Ask an analyst")
    press(page, "Use these prices")
    assert {amount % 100 for amount in content_in_address(page)["prices"].values()} == {80}


def test_a_search_on_a_logit_model_leads_an_analyst_to_the_basket_model(visit, shared_site, basket_fit):
    shared_site.add_fit(study := shared_site.add_study(name="Two models"), logit_fit())
    page = visit(with_content(simulator_of(study), {"prices": {"Latte": 4.25}}), "analyst")
    tab(page, "Optimise")
    search(page)
    expect(page.locator("#unreliable")).to_contain_text("Do not rely on these prices")
    expect(button(page, "Fit the basket model")).to_be_visible()
    basket = shared_site.add_fit(study, basket_fit)
    page.reload()
    page.get_by_role("link", name="Open the basket model’s fit").click()
    page.wait_for_url(re.compile(rf"\?fit={basket}\b"))
    expect(price(page, "Latte")).to_have_value("4.25")
    search(page)
    expect(page.locator("#unreliable")).to_be_hidden()


def test_a_market_is_not_saved_with_a_refused_price_and_has_no_profit_without_a_cost(visit, shared_site):
    broken = {"name": "Broken", "content": {"products": [product("Ours", price=2500)]}}
    assert shared_site.viewer.post(f"/api/v1/studies/{PHONES}/scenarios", json=broken).is_success
    page = visit(with_content(MARKET, LINEUP))
    press(page, "Save")
    save_as(page, "Good")
    retype(price(page, "Ours"), "2500")
    page.keyboard.press("Control+s")
    expect(page.locator(".toasts")).to_contain_text("Not saved. price of Ours")
    assert saved_contents(shared_site, PHONES)["Good"]["products"][0]["attributes"]["price"] == 15
    page.keyboard.press("Escape")
    tab(page, "Compare")
    expect(page.locator("#compare-table")).to_contain_text("“Broken” cannot be forecast")
    expect(page.locator("#compare-table")).to_contain_text("Our profit")

    page.get_by_label("Unit cost of Ours").fill("")
    press(page, "Costs of levels")
    page.get_by_label("Cost of eco: Yes").fill("3")
    apply(page)
    expect(settled(page).locator("#totals")).not_to_contain_text("profit")


def test_the_best_form_of_a_rival_changes_the_screen_by_what_it_says(visit):
    page = visit(with_content(MARKET, LINEUP))
    before = float(headline(page).rstrip("%"))
    tab(page, "Best product")
    page.get_by_label("Redesign").select_option("Rival")
    page.get_by_label("for the most").select_option("share")
    promised = settled(page, "#search").locator("tbody .change").first.inner_text()
    press(page, "Use no. 1")
    points = float(headline(page).rstrip("%")) - before
    # The search reports on draws of its own.
    assert points == pytest.approx(float(promised.split()[0]), abs=1)


def test_a_calibrated_market_keeps_its_sales_through_a_new_name_and_its_report_states_its_facts(visit):
    page = visit(with_content(MARKET, LINEUP | {"segment": {"region": ["North"]}, "none": False, "customers": 2500}))
    press(page, "Calibrate")
    page.get_by_label("Sales of Ours").fill("30")
    apply(page)
    share(page)
    with page.expect_popup() as report:
        press(page, "Printable report")
    for words in ("2,500", "region", "North", "Calibrat", "None option"):
        expect(report.value.locator("#facts")).to_contain_text(words, ignore_case=True)
    press(page, "Close")
    page.get_by_role("button", name="Segment").click()
    press(page, "Everyone")
    expect(page.locator("#totals .value").first).to_have_text("30.0%")
    retype(page.get_by_label("Name of product 1"), "Rival Two")
    assert headline(page) == "30.0%"


def test_a_menus_report_states_its_costs_base_and_segment(visit):
    content = {"costs": {"Latte": 1.23}, "base": {"Cookie": 2.2}, "segment": {"age": ["50 or over"]}}
    page = visit(with_content(MENU, content))
    share(page)
    with page.expect_popup() as report:
        press(page, "Printable report")
    for words in ("1.23", "Cookie at 2.2", "age", "50 or over"):
        expect(report.value.locator("#facts")).to_contain_text(words)
    expect(report.value.locator("#warnings")).to_contain_text("Small base")


def test_an_unsaved_market_outlives_a_look_at_insights(visit):
    page = visit(MARKET)
    price(page, "Product A").fill("17.5")
    page.get_by_role("link", name="Insights").click()
    page.get_by_label("Respondents", exact=True).select_option(label="region: North")
    settled(page, "#insights")
    page.get_by_role("link", name="Open simulator").click()
    expect(price(page, "Product A")).to_have_value("17.50")
    page.go_back()
    expect(page.locator("#download")).to_have_attribute("href", re.compile("group=North"))


def test_prices_outlive_an_ended_session(visit, shared_site):
    user = {"email": "back@example.com", "name": "Back", "role": "analyst"}
    invited = shared_site.admin.post("/api/v1/users", json=user).json()
    page = visit(urlsplit(invited["link"]).path, None)
    page.get_by_label("Password").fill(password := "a long enough phrase")
    press(page, "Save and sign in")
    page.wait_for_url("**/studies")
    page.goto(MENU)
    settled(page)
    page.context.clear_cookies()
    price(page, "Latte").fill("4.25")
    page.locator("#verdict").get_by_role("link", name="Sign in").click()
    for attempt in ("a wrong one", password):
        page.get_by_label("Email").fill(user["email"])
        page.get_by_label("Password").fill(attempt)
        with page.expect_navigation():
            press(page, "Sign in")
    expect(price(page, "Latte")).to_have_value("4.25")


def test_a_viewers_page_moves_to_a_newly_published_fit(visit, shared_site, basket_fit):
    shared_site.add_fit(study := shared_site.add_study(name="Refitted"), basket_fit)
    shared_site.grant(study)
    page = visit(simulator_of(study))
    settled(page)
    newer = shared_site.add_fit(study, logit_fit())
    assert shared_site.analyst.post(f"/api/v1/fits/{newer}/publish").is_success
    price(page, "Latte").fill("4.25")
    expect(page.locator(".toasts")).to_contain_text("Another fit has been published")
    answer = shared_site.viewer.post(f"/api/v1/fits/{newer}/simulate", json={"prices": {"Latte": 4.25}}).json()
    assert headline(page) == f"${answer['totals']['revenue']['value']:,.0f}"


def test_a_viewer_who_waits_for_a_fit_keeps_their_view(visit, shared_site, basket_fit):
    shared_site.grant(study := shared_site.add_study(name="Unfitted"))
    page = visit(with_content(simulator_of(study), {"prices": {"Latte": 4.25}}))
    expect(page.get_by_text("The simulator is not ready yet")).to_be_visible()
    shared_site.add_fit(study, basket_fit)
    expect(price(page, "Latte")).to_have_value("4.25")


def test_a_jobs_link_opens_its_result_with_its_rules(visit, shared_site):
    goal = {"start": {"Cookie": None}, "endings": [0.95], "min_orders": 0.9, "bounds": {"Latte": {"highest": 4}}}
    job = shared_site.viewer.post(f"/api/v1/fits/{CAFE}/optimize", json=goal).json()
    page = visit(job["result_url"])
    expect(page.locator("#found:not([data-stale])")).to_be_visible()
    expect(page.get_by_label("Prices end in")).to_have_value("0.95")


def test_addresses_of_the_first_release_and_damaged_ones_open(visit):
    view = {"tab": "optimise", "measure": "profit", "goal": {"from": "screen", "endings": ".95", "locked": ["Latte"]}}
    content = {
        "prices": {"Latte": 4.2, "Scone": 2},
        "calibration": {"sales": {"Latte": 0.25}, "basis": "orders", "prices": {}},
    }
    page = visit(f"{with_content(MENU, content)}&{urlencode({'view': json.dumps(view)})}")
    expect(page.locator(".toasts")).to_contain_text("Scone")
    expect(price(page, "Latte")).to_have_value("4.20")
    expect(settled(page).locator("#verdict")).to_contain_text("Sales levels calibrated")
    expect(page.locator("#limits")).to_contain_text("1 item")
    page.goto(with_content(MARKET, {"products": [], "base": 3, "customers": "many"}))
    expect(settled(page).locator("#products thead td")).to_have_count(3)


def test_a_slow_tab_reads_its_answer_after_the_progress(visit):
    def slowly(route):
        lines = f'{{"progress": 0.4, "stage": "Forecasting"}}\n{route.fetch().text().splitlines()[-1]}'
        route.fulfill(body=lines, content_type="application/x-ndjson")

    page = visit(MENU)
    page.route("**/split", slowly)
    tab(page, "Segments")
    expect(page.locator("#segments tbody")).to_contain_text("Latte")
    expect(page.locator("#segments progress")).to_have_attribute("value", "0.4")
