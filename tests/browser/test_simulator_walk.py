"""After any sequence of edits, the screen, the address, the saved scenario, the export and the API agree."""

import os
from random import Random

import pytest
from playwright.sync_api import expect

from tests.support.simulator_page import (
    BROADBAND,
    CAFE,
    PASTE,
    PHONES,
    content_in_address,
    exported_rows,
    headline,
    press,
    retype,
    save_as,
    saved_contents,
    simulator_of,
)

SEEDS = range(int(os.environ.get("MENUSIM_TEST_WALKS", 1)))
STEPS, STEPS_BETWEEN_SAVES = 30, 10
SLIPS = ("4..20", "42000000", "-3", "abc")
# A field's value, or None where it is marked as refused.
FIELDS = """() => Object.fromEntries([...document.querySelectorAll("#simulator :is(input, select)")]
    .filter((field) => field.type !== "range")
    .map((field) => [field.ariaLabel ?? field.id, field.type === "checkbox" ? field.checked
        : field.ariaInvalid ? null : field.value]))"""


class Walk:
    """The moves of a user of either simulator. Their names start with `move_`."""

    def __init__(self, page, site, random):
        self.page, self.site, self.random = page, site, random
        self.route = f"/api/v1/fits/{self.study}/{self.route}"

    def any_of(self, selector):
        found = self.page.locator(selector)
        return found.nth(self.random.randrange(found.count()))

    def type_into(self, field, text):
        retype(field, self.random.choice([text, text, text, self.random.choice(SLIPS)]))
        if key := self.random.choice([None, "Tab", "Enter", "Escape"]):
            self.page.keyboard.press(key)

    def end_dialog(self, *others):
        """Where the page or the server refuses, the user gives up."""
        press(self.page, self.random.choice(["Apply", "Apply", "Cancel", *others]))
        expect(self.page.locator("dialog[open] form[aria-busy]")).to_have_count(0)
        if self.page.locator("dialog[open]").count():
            press(self.page, "Cancel")

    def move_price(self):
        self.type_into(self.any_of("#simulator input.price:enabled"), self.any_price())

    def move_slider(self):
        slider = self.any_of("#simulator [type=range]:enabled")
        slider.click(position={"x": self.random.uniform(0.2, 0.8) * slider.bounding_box()["width"], "y": 10})

    def move_switch(self):
        self.any_of("#simulator [role=switch]:enabled").click()

    def move_customers(self):
        self.type_into(self.page.locator("#customers"), str(self.random.randrange(2000, 9000)))

    def move_history(self):
        self.page.keyboard.press(self.random.choice(["Control+z", "Control+z", "Control+Shift+z"]))

    def move_segment(self):
        self.page.locator("[data-open=segment-dialog]").click()
        self.any_of("#segment-dialog [type=checkbox]").click()
        self.end_dialog("Everyone")

    def move_costs(self):
        self.page.locator(".toolbar [data-open=costs-dialog]").click()
        self.any_of("#costs-dialog input").fill(self.random.choice(["0.4", "1", "x"]))
        self.end_dialog()

    def move_calibration(self):
        self.page.locator("[data-open=calibration-dialog]").click()
        self.any_of("#calibration-dialog input.price").fill(self.random.choice(["12", "20%", "120"]))
        self.end_dialog("Use none")

    def move_base(self):
        if self.page.locator("#reset-base").is_visible():
            self.page.locator("#reset-base").click()
        else:
            press(self.page, "Scenarios")
            press(self.page, "Set as base: Walk")

    def move_tab(self):
        self.any_of("[role=tab]").click()

    def move_reload(self):
        before = self.content()
        self.page.reload()
        headline(self.page)
        assert self.content() == before

    def content(self):
        return self.defaults | content_in_address(self.page)

    def forecast(self, content):
        return self.site.viewer.post(self.route, json=content).raise_for_status().json()

    def check_screen(self):
        shown, content = headline(self.page), self.content()
        forecast, fields = self.forecast(content), self.page.evaluate(FIELDS)
        assert shown == self.headline_of(forecast)
        expected = self.fields_of(forecast) | {"customers": content.get("customers", 1000)}
        for label, value in expected.items():
            if (text := fields[label]) is not None:
                assert (text if isinstance(value, bool | str) else float(text.replace(",", ""))) == value, label
        return forecast

    def check_saved_and_exported(self, forecast):
        if self.page.locator("[aria-invalid]:visible").count():
            before = saved_contents(self.site, self.study)
            press(self.page, "Save")
            expect(self.page.locator(".toasts")).to_contain_text("Not saved")
            assert saved_contents(self.site, self.study) == before
            press(self.page, "Undo")
        press(self.page, "Save")
        expect(self.page.locator("#save[aria-busy]")).to_have_count(0)
        expect(self.page.locator("#unsaved")).to_be_hidden()
        assert self.forecast(saved_contents(self.site, self.study)["Walk"]) == forecast
        rows = [row for row in exported_rows(self.page) if "None" not in row.values() and row["share"]]
        offers = forecast[f"{self.noun}s"]
        assert {row["scenario"] for row in rows} == {"Walk"}
        for measure in ("share", "revenue"):
            assert [float(row[measure]) for row in rows] == pytest.approx(
                [each[measure]["value"] for each in offers], rel=1e-4, abs=1e-4
            )


class MenuWalk(Walk):
    study, route, noun = CAFE, "simulate", "item"

    @property
    def defaults(self):
        return {}

    def any_price(self):
        return f"{self.random.uniform(2, 6):.2f}"

    def move_paste(self):
        cells = [self.random.choice([self.any_price(), "", "#N/A", "off"]) for _ in range(2)]
        self.any_of("#menu input.price:enabled").evaluate(PASTE, "\n".join([self.any_price(), *cells]))

    def move_change_all(self):
        self.any_of("[data-adjust]").click()
        self.page.get_by_label("Change by").fill(self.random.choice(["5", "-10%"]))
        press(self.page, self.random.choice(["Change prices", "Cancel"]))

    def move_reset(self):
        press(self.page, "Reset")

    def headline_of(self, forecast):
        revenue = forecast["totals"]["revenue"]
        return f"${revenue['value']:,.{0 if revenue['base'] >= 1000 else 2}f}"

    def fields_of(self, forecast):
        prices = {each["item"]: each["price"] for each in forecast["items"]}
        return {f"{name} is on the menu": price is not None for name, price in prices.items()} | {
            f"Price of {name}": price for name, price in prices.items() if price is not None
        }


class ConfiguratorWalk(MenuWalk):
    study = BROADBAND

    def any_price(self):
        return f"{self.random.uniform(10, 40):.2f}"

    def move_level(self):
        self.any_of("#menu select:enabled").select_option(index=self.random.randrange(3))

    def move_fee(self):
        self.type_into(self.any_of("#menu .term input:enabled"), str(self.random.randrange(70)))

    def move_discount(self):
        self.type_into(self.any_of("#discounts input"), str(self.random.randrange(1, 5)))

    def fields_of(self, forecast):
        (discount,) = forecast["changed_discounts"] or [{"at_least": 3, "percent": 10}]
        features = {
            f"{name} of {each['item']}": value for each in forecast["items"] for name, value in each["features"].items()
        }
        terms = {"At least of Three or more": discount["at_least"], "% off of Three or more": discount["percent"]}
        return super().fields_of(forecast) | features | terms


class MarketWalk(Walk):
    study, route, noun = PHONES, "market", "product"

    @property
    def defaults(self):
        return self.site.viewer.get(self.route).json()["example"]

    def any_price(self):
        return f"{self.random.uniform(10, 25):.1f}"

    def move_name(self):
        self.type_into(self.any_of("#products thead input"), self.random.choice(["Product B", "Product Bis", "Neo"]))

    def move_level(self):
        self.any_of("#simulator :is(#products select, #rule)").select_option(index=self.random.randrange(2))

    def move_unit_cost(self):
        self.type_into(self.any_of("#products [name$=cost]"), "4.5")

    def move_products(self):
        self.any_of("#products button:enabled, #add-product, #set-base").click()

    def headline_of(self, forecast):
        return f"{forecast['ours']['share']['value']:.1%}"

    def fields_of(self, forecast):
        fields = {}
        for number, each in enumerate(forecast["products"], 1):
            shown = {key: each["attributes"][key] for key in ("brand", "size", "price")}
            shown |= {"Ours": each["ours"], "On the market": each["available"]}
            fields |= {f"{key} of {each['name']}": value for key, value in shown.items()}
            fields[f"Name of product {number}"] = each["name"]
        return fields


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", [MenuWalk, ConfiguratorWalk, MarketWalk])
def test_a_random_walk_finds_no_disagreement(kind, seed, visit, shared_site):
    page, random = visit(simulator_of(kind.study)), Random(seed)
    walk = kind(page, shared_site, random)
    press(page, "Save")
    save_as(page, "Walk")
    # Every move is made at least once, and prices are typed most often.
    moves = [name for name in dir(walk) if name.startswith("move_")]
    moves += random.choices([*moves, *["move_price"] * 5], k=STEPS - len(moves))
    for step, move in enumerate(random.sample(moves, STEPS), 1):
        print(step, move)
        getattr(walk, move)()
        forecast = walk.check_screen()
        if step % STEPS_BETWEEN_SAVES == 0:
            walk.check_saved_and_exported(forecast)
