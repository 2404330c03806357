import json
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from menusim.forecast.pick_one.market import ProductMarket, simulate_market
from tests.support.accessibility import assert_accessible
from tests.support.simulator_page import PHONES, settled, simulator_of
from tests.support.surveys import product, varied_fit

TRUTH = {
    "Brand": {"<b>Acme</b>": 0.7, "Bolt": -0.1, "Core": -0.6},
    "Battery": {"1 day": -0.4, "2 days": 0.4},
    "Price": {"$200": 0.8, "$300": 0.1, "$400": -0.9},
}
NONE, SPREAD = -0.3, 0.5


def shares_on(page):
    texts = settled(page).locator("[data-measure=share] .value").all_inner_texts()
    return [float(text.rstrip("%")) / 100 for text in texts]


def keep_two_products(page):
    page.get_by_role("button", name="Remove Product C").click()
    expect(page.locator("#products thead td")).to_have_count(2)


def true_shares(products):
    """Each of the design's effects-coded parameters varies between people by SPREAD."""
    random, utilities = np.random.default_rng(0), np.zeros((len(products), 100_000))
    for levels, chosen in zip(TRUTH.values(), zip(*products, strict=True), strict=True):
        own = random.normal(0, SPREAD, (len(levels) - 1, 100_000))
        felt = dict(zip(levels, [*own, -own.sum(axis=0)], strict=True))
        utilities += [levels[level] + felt[level] for level in chosen]
    weights = np.exp(utilities)
    return (weights / (weights.sum(axis=0) + np.exp(random.normal(NONE, SPREAD, 100_000)))).mean(axis=1)


def test_from_attributes_to_market_shares_and_on_to_the_next_design(page):
    page.goto("/designs/new")
    page.get_by_role("button", name="Add an attribute").click()
    for number, (name, levels) in enumerate(TRUTH.items(), 1):
        row = page.get_by_role("group", name=f"Attribute {number}")
        row.get_by_label("Attribute", exact=True).fill(name)
        row.get_by_label("Levels").fill("\n".join(levels))
    page.get_by_label("Offer “None of these”").check()
    page.get_by_label("Prior", exact=True).select_option("numbers")
    mean = [value for levels in TRUTH.values() for value in list(levels.values())[:-1]]
    page.get_by_label("The prior, as JSON").fill(json.dumps({"mean": [*mean, NONE]}))
    page.get_by_text("Search", exact=True).click()
    page.get_by_label("Effort").fill("0.01")
    page.get_by_role("button", name="Generate design").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Simulate answers").click()

    page.get_by_role("link", name="Import answers").click()
    answers = {"name": "answers.csv", "mimeType": "text/csv", "buffer": download.value.path().read_bytes()}
    page.get_by_label("Responses file").set_input_files(answers)
    page.get_by_role("button", name="Check the files").click()
    page.get_by_label("The answers are simulated").check()
    page.get_by_role("button", name="Create study").click()
    page.get_by_role("link", name="Fits", exact=True).click()
    page.get_by_role("button", name="Start fit").click()
    page.get_by_role("link", name="See what people value").click()
    rows = settled(page, "#insights").locator("#levels tbody tr:has(td)").all_inner_texts()
    found = {row.split("\t")[0]: float(re.search(r"\t([−\d.]+)", row)[1].replace("−", "-")) for row in rows}
    truth = {level: value for levels in TRUTH.values() for level, value in levels.items()} | {"None option": NONE}
    assert found == pytest.approx(truth, abs=0.15)
    assert_accessible(page)

    page.get_by_role("link", name="Open simulator").click()
    keep_two_products(page)
    products = [("<b>Acme</b>", "2 days", "$400"), ("Core", "1 day", "$200")]
    for name, (brand, battery, price) in zip(("Product A", "Product B"), products, strict=True):
        page.get_by_label(f"Brand of {name}").select_option(label=brand)
        page.get_by_label(f"Battery of {name}").select_option(label=battery)
        page.get_by_label(f"Price of {name}").fill(price)
    assert shares_on(page) == pytest.approx(true_shares(products), abs=0.04)

    page.get_by_role("link", name="Insights").click()
    page.get_by_role("link", name="Design the next survey").click()
    expect(page.locator("#verdict")).to_contain_text("6 parameters")
    prior = json.loads(page.get_by_label("The prior, as JSON").input_value())
    assert prior["mean"] == pytest.approx([*mean, NONE], abs=0.15)


def test_a_viewer_builds_a_market_improves_it_and_shares_it(visit):
    page = visit(simulator_of(PHONES))
    keep_two_products(page)
    products = [product("Ours", "Bolt", "S", 0, 25), product("<i>Rival</i>", "Acme", "M", 0, 15)]
    for number, each in enumerate(products, 1):
        name, (brand, size, _, price) = each["name"], each["attributes"].values()
        page.get_by_label(f"Name of product {number}").fill(name)
        for attribute, level in {"brand": brand, "size": size, "eco": "No"}.items():
            page.get_by_label(f"{attribute} of {name}").select_option(label=level)
        page.get_by_label(f"price of {name}").fill(str(price))
    expected = [each.share.value for each in simulate_market(varied_fit(), ProductMarket(products=products)).products]
    assert shares_on(page) == pytest.approx(expected, abs=6e-4)
    page.get_by_role("button", name="Use as base").click()

    price = page.get_by_label("price of Ours")
    for typed, message in (("abc", "Enter a number"), ("2500", "Check its unit")):
        price.fill(typed)
        expect(page.locator(".field-error")).to_contain_text(message)
    page.get_by_role("button", name="Undo").click()
    assert shares_on(page) == pytest.approx(expected, abs=6e-4)
    expect(price).to_have_value("25.00")
    expect(page.locator(".field-error")).to_have_count(0)

    page.get_by_label("Unit cost of Ours").fill("5")
    page.get_by_role("button", name="Costs of levels").click()
    page.get_by_label("Cost of eco: Yes").fill("30")
    page.get_by_role("button", name="Apply").click()
    page.get_by_role("tab", name="Best product").click()
    page.get_by_label("for the most").select_option("profit")
    page.locator("#keep").get_by_label("brand").check()
    settled(page, "#search").get_by_role("button", name="Use no. 1").click()
    expect(page.get_by_label("size of Ours")).to_have_value("L")
    expect(page.get_by_label("eco of Ours")).to_have_value("No")
    expect(page.locator("#verdict")).to_contain_text("Our profit rises")
    improved = shares_on(page)

    page.get_by_role("button", name="Save", exact=True).click()
    page.get_by_label("Scenario name").fill("Launch")
    page.keyboard.press("Enter")
    expect(page.locator("#unsaved")).to_be_hidden()
    for tab, panel, text in (
        ("Sensitivity", "#sensitivity", "Vary"),
        ("Segments", "#segments", "North"),
        ("Compare", "#compare", "On screen"),
    ):
        page.get_by_role("tab", name=tab).click()
        expect(settled(page, panel)).to_contain_text(text)
    assert_accessible(page)
    page.wait_for_url(re.compile("compare"))
    page.reload()
    assert shares_on(page) == improved

    page.get_by_role("button", name="Share", exact=True).click()
    page.get_by_role("button", name="Create link").click()
    expect(page.get_by_label("The new link")).to_be_visible()
    visitor = visit(page.get_by_label("The new link").input_value(), None)
    expect(settled(visitor, ".paper").locator("#report-offers")).to_contain_text("<i>Rival</i>")
    expect(visitor.locator("#totals .value").first).to_have_text(f"{improved[0]:.1%}")
