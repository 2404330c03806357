"""A configurator on the pages: its import, its rules and its simulator."""

import re
from dataclasses import replace

from playwright.sync_api import expect

from menusim.importing.writing import menu_sheet
from menusim.study.menu import Menu
from menusim.tables.sheets import save_sheets
from tests.support.configurator import STUDY
from tests.support.simulator_page import BROADBAND, content_in_address, press, settled, simulator_of, tab
from tests.support.study_files import write_study
from tests.support.uploads import stored


def test_the_wizard_proposes_quantities_and_features_and_an_admin_adds_a_rule(page, live_site, tmp_path):
    responses, menu = write_study(STUDY, tmp_path)
    plain = tuple(replace(item, max_quantity=1, features={}) for item in STUDY.menu.items)
    save_sheets(menu, [menu_sheet(Menu(plain, STUDY.menu.limits))])
    page.goto("/imports/new")
    for role, file in (("Responses", responses), ("Menu", menu), ("Discounts", tmp_path / "discounts.csv")):
        page.get_by_label(f"{role} file").set_input_files(file)
    press(page, "Check the files")
    expect(page.locator("#guesses")).to_contain_text("the number of units ordered")
    page.locator("#features").get_by_label("contract").check()
    expect(page.locator("#preview")).to_contain_text("no base value of 'contract'")
    press(page, "Create study")
    page.wait_for_url(re.compile(r"/studies/1$"))
    study = stored(live_site, 1)
    assert ([each.name for each in study.menu.features], study.menu.discounts) == (["contract"], STUDY.menu.discounts)
    assert (study.tasks.chosen == STUDY.tasks.chosen).all()

    page.get_by_role("link", name="Edit rules").click()
    expect(page.locator("#breaks")).to_contain_text("None.")
    for typed, box, said in (
        ("Tele", "[data-item=Landline]", "is not on the menu"),
        ("TV", "#breaks", "together with 'TV'"),
    ):
        page.get_by_label("Landline is never with").fill(typed)
        page.keyboard.press("Tab")
        expect(page.locator(box)).to_contain_text(said)
    with page.expect_event("dialog") as question:
        page.once("dialog", lambda dialog: dialog.dismiss())
        page.get_by_role("link", name="Cancel", exact=True).click(no_wait_after=True)
    assert question.value.type == "beforeunload"
    # A colleague saves other rules meanwhile.
    live_site.admin.put("/api/v1/studies/1/menu/rules", json={"discounts": []}).raise_for_status()
    page.get_by_label("What should fits do with them?").select_option("drop-tasks")
    press(page, "Save the rules")
    expect(page.locator("#costs")).to_contain_text("Never with TV")
    assert not stored(live_site, 1).menu.discounts


def test_a_marketer_changes_a_feature_and_searches_with_linked_prices(visit):
    page = visit(simulator_of(BROADBAND))
    expect(settled(page).locator("#totals")).to_contain_text("Rivals’ share")
    page.get_by_label("contract of Gigabit").select_option("Monthly")
    tab(page, "Features")
    expect(page.locator("#features")).to_contain_text("24 months")
    tab(page, "Optimise")
    press(page, "Link prices")
    for name in ("Basic 50", "Fast 250"):
        page.get_by_label("Add an item to link 1").select_option(name)
    press(page, "Search")
    press(page, "Use these prices")
    expect(page.locator("#found-stale")).to_be_hidden()
    prices = content_in_address(page)["prices"]
    assert (prices["Gigabit"]["contract"], "Rival fibre" in prices) == ("Monthly", False)
    assert round(prices.get("Fast 250", 35) - prices.get("Basic 50", 25), 6) == 10
